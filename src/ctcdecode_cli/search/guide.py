"""Compiling a language model, a lexicon and hotwords into the search's rules."""

import copy
from collections.abc import Callable
from itertools import islice, product

import numpy as np

from .. import limits
from ..hypothesis import Spelling
from ..lm.model import END, LanguageModel
from ..lm.ngrams import EMPTY, NGRAM
from ..tokens.symbols import BREAK, token_symbols
from ..tokens.vocabulary import Vocabulary
from .hotwords import build_automaton
from .lm_units import LmUnit, choose_spelling, find_unit, optional_marks, token_words
from .prefixes import NOT_SCORED, SETTINGS, TOKEN, Rules, anticipate, empty_prefix
from .trie import child, encode
from .word_table import empty_table, lexicon_table, lm_table
from .words import AllowedWords, Hotwords, Lexicon, Phrase, hotword_phrases, lexicon_words

_MOST_PRONUNCIATIONS = 256  # of one hotword phrase
_NO_NGRAMS = np.frombuffer(bytes(NGRAM.itemsize), NGRAM)


class Guide:
    root: np.ndarray  # the empty prefix, once `weighted`

    def __init__(
        self,
        vocabulary: Vocabulary,
        lm: LanguageModel | None,
        lm_unit: LmUnit | None,
        unknown_cost: float,
        lexicon: Lexicon | None,
        hotwords: Hotwords,
        prune: float,
    ) -> None:
        spell, marks = choose_spelling(vocabulary, lm), optional_marks(vocabulary, lm)
        allowed = (
            None if lexicon is None else AllowedWords(lexicon_words(lexicon, vocabulary, spell))
        )
        unit = find_unit(lm, vocabulary, allowed, lm_unit) if lm else None
        word_lm = lm if unit == "words" else None
        phrases = hotword_phrases(hotwords, vocabulary, spell, allowed)
        hot_words = [word for phrase, _ in phrases for word in phrase]

        if allowed:
            allowed.add_hotwords(hot_words)
            table = lexicon_table(allowed.words, allowed.hot_symbols, word_lm, unknown_cost, marks)
        elif word_lm:
            alphabet = set("".join(token_symbols(vocabulary, spell)))
            table = lm_table(word_lm, hot_words, spell, alphabet, unknown_cost, marks)
        else:
            table = empty_table()
        self._lm, self._names, self.most_homophones = lm, table.names, table.most_homophones

        tokens, symbols = _tokens(vocabulary, spell, lm, unit, closed=bool(allowed))
        longest = int((tokens["stop"] - tokens["first"] + tokens["may_start_word"]).max())
        patterns = _patterns(phrases, allowed, vocabulary)
        self.rules = Rules(
            _settings(word_lm, unit, unknown_cost, closed=bool(allowed), hot=bool(phrases)),
            tokens,
            np.where(np.isin(symbols, encode([marks])[0]), -symbols, symbols),
            lm.ngrams if lm else _NO_NGRAMS,
            table.edges,
            table.nodes,
            table.entries,
            *build_automaton(patterns, longest + bool(allowed), prune),
        )

    def weighted(self, lm_weight: float, word_bonus: float) -> "Guide":
        limits.check_range("--lm-weight", lm_weight, 0, limits.LM_WEIGHT)
        limits.check_range("--word-bonus", word_bonus, -limits.BONUS, limits.BONUS)
        other = copy.copy(self)
        other.rules = rules = self.rules._replace(settings=self.rules.settings.copy())
        if self._lm:
            rules.settings["lm_weight"], rules.settings["word_bonus"] = lm_weight, word_bonus
        root = empty_prefix()
        root["lm_state"] = self._lm.start_state if self._lm else EMPTY
        root["hot_state"] = max(child(rules.hot_edges, rules.hot_states, 0, ord(BREAK)), 0)
        anticipate(rules, root[0])
        other.root = root
        return other

    def spelling(self, path: np.ndarray, last: int) -> Spelling | None:
        """The lexicon's words along a prefix, given its `trace`."""
        if self._names is None:
            return None
        words = np.append(path[1], last)
        ends = np.flatnonzero(words >= 0)
        return list(zip(self._names[words[ends]].tolist(), ends.tolist(), strict=True))


def _settings(
    word_lm: LanguageModel | None, unit: LmUnit | None, letter_cost: float, closed: bool, hot: bool
) -> np.ndarray:
    settings = np.zeros(1, SETTINGS)
    settings["closed"], settings["has_words"] = closed, closed or unit == "words"
    settings["has_token_lm"], settings["has_hotwords"] = unit == "tokens", hot
    settings["unknown_word"], settings["letter_cost"] = NOT_SCORED, letter_cost
    if word_lm:
        settings["unknown_word"] = word_lm.unknown
        settings["unknown_log_prob"] = word_lm.unigrams[word_lm.unknown]
    return settings


def _tokens(
    vocabulary: Vocabulary,
    spell: Callable[[str], str],
    lm: LanguageModel | None,
    unit: LmUnit | None,
    closed: bool,
) -> tuple[np.ndarray, np.ndarray]:
    symbols, stops = encode([*token_symbols(vocabulary, spell), ""])
    tokens = np.zeros(len(stops), TOKEN)
    tokens["first"][1:], tokens["stop"] = stops[:-1], stops
    tokens["starts_word"] = tokens["may_start_word"] = [*vocabulary.starts_word, True]
    if closed and not vocabulary.has_words:
        tokens["may_start_word"] |= tokens["stop"] > tokens["first"]
    tokens["lm_word"][:-1] = token_words(lm, vocabulary) if lm and unit == "tokens" else NOT_SCORED
    tokens["lm_word"][-1] = lm.ids.get(END, NOT_SCORED) if lm and lm.score_boundary else NOT_SCORED
    return tokens, symbols


def _patterns(
    phrases: list[Phrase], allowed: AllowedWords | None, vocabulary: Vocabulary
) -> dict[str, float]:
    """Hotwords match whole words, wherever the search can tell words apart."""
    edge = BREAK if allowed or vocabulary.has_words else ""
    patterns = {}
    for phrase, bonus in phrases:
        forms = [allowed.hot_forms(word) if allowed else [symbols] for word, symbols in phrase]
        for form in islice(product(*forms), _MOST_PRONUNCIATIONS):
            patterns[edge + edge.join(form) + edge] = bonus
    return patterns
