"""Shallow fusion: compiling a language model, a lexicon and hotwords into the search's tables."""

import copy
import math
from itertools import islice, product

import numpy as np

from .. import limits
from ..hypothesis import WordEnds
from ..lm.model import END, LanguageModel
from ..lm.ngrams import EMPTY, NGRAM
from ..text.scripts import join_words
from ..tokens.symbols import BREAK
from ..tokens.vocabulary import Vocabulary
from .alphabet import Alphabet
from .extension import SETTINGS, FusionTables, estimate, prefix_dtype
from .hotwords import build_automaton
from .lm_units import NOT_SCORED, LmUnit, find_unit, token_words
from .prefixes import empty_prefix
from .steps import build_steps, most_symbols
from .trie import child
from .word_table import empty_table, lexicon_table, lm_table
from .words import AllowedWords, Hotwords, Lexicon, Phrase, hotword_phrases, lexicon_words

_MOST_PRONUNCIATIONS = 256  # of one hotword phrase
_NO_NGRAMS = np.frombuffer(bytes(NGRAM.itemsize), NGRAM)


class ShallowFusion:
    """The tables for one vocabulary. They are ready for a search once `weighted`.

    Attributes:
        root: The empty prefix.
        most_steps: Of any token.
    """

    root: np.ndarray

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        lm: LanguageModel | None,
        lm_unit: LmUnit | None,
        unknown_cost: float,
        lexicon: Lexicon | None,
        hotwords: Hotwords,
        language: str | None,
        prune: float,
    ) -> None:
        alphabet = Alphabet(vocabulary, lm, language)
        allowed = None if lexicon is None else AllowedWords(lexicon_words(lexicon, alphabet))
        self.lm_unit = find_unit(lm, vocabulary, allowed, lm_unit) if lm else None
        word_lm = lm if self.lm_unit == "words" else None
        phrases = hotword_phrases(hotwords, alphabet, allowed, language)
        phrase_words = [word for phrase, _ in phrases for word in phrase]

        if allowed:
            allowed.add_hotwords(phrase_words)
            table = lexicon_table(allowed, word_lm, alphabet, unknown_cost)
        elif word_lm:
            table = lm_table(word_lm, phrase_words, alphabet, unknown_cost)
        else:
            table = empty_table()

        steps, symbols = build_steps(alphabet, has_lexicon=bool(allowed))
        if lm and self.lm_unit == "tokens":
            steps["lm_word"][: len(vocabulary)] = token_words(lm, vocabulary)
        if lm and lm.score_boundary:
            steps["lm_word"][len(vocabulary)] = lm.ids.get(END, NOT_SCORED)

        settings = _lm_settings(word_lm, unknown_cost)
        settings["end_step"], settings["most_parts"] = len(vocabulary), steps["parts"].max()
        settings["has_lexicon"], settings["has_word_trie"] = bool(allowed), bool(allowed or word_lm)
        settings["has_token_lm"], settings["has_hotwords"] = self.lm_unit == "tokens", bool(phrases)
        settings["recombines"] = self.recombines = (
            bool(allowed or word_lm) and alphabet.has_unspaced
        )

        patterns = _patterns(phrases, allowed, alphabet)
        edges, states = build_automaton(patterns, most_symbols(steps, bool(allowed)), prune)
        self.tables = FusionTables(
            settings=settings,
            steps=steps,
            symbols=symbols,
            ngrams=lm.ngrams if lm else _NO_NGRAMS,
            word_edges=table.edges,
            word_nodes=table.nodes,
            word_entries=table.entries,
            hotword_edges=edges,
            hotword_states=states,
        )
        self.most_homophones, self.most_steps = table.most_homophones, int(steps["parts"].max()) + 1
        self._vocabulary, self._lm, self._names = vocabulary, lm, table.names

    def weighted(self, lm_weight: float, word_bonus: float) -> "ShallowFusion":
        limits.check_range("`lm_weight`", lm_weight, 0, limits.LM_WEIGHT)
        limits.check_range("`word_bonus`", word_bonus, -limits.BONUS, limits.BONUS)
        other = copy.copy(self)
        other.tables = tables = self.tables._replace(settings=self.tables.settings.copy())
        if self._lm:
            tables.settings["lm_weight"], tables.settings["word_bonus"] = lm_weight, word_bonus
        lm_state = self._lm.start_state if self._lm else np.int32(EMPTY)
        other.root = root = empty_prefix(prefix_dtype(lm_state.dtype))
        root["lm_state"] = lm_state
        after_break = child(tables.hotword_edges, tables.hotword_states, 0, ord(BREAK))
        root["hotword_state"] = max(after_break, 0)
        estimate(tables, root[0])
        return other

    def is_inside_phrase(self, prefixes: np.ndarray) -> bool:
        """Whether any of these prefixes has begun a hotword that could go on past a pause."""
        return bool(self.tables.hotword_states["in_phrase"][prefixes["hotword_state"]].any())

    def token_ids(self, steps: np.ndarray) -> list[int]:
        return (steps if self.most_steps == 1 else steps[steps < len(self._vocabulary)]).tolist()

    def words(self, path: np.ndarray, last_word: int) -> tuple[str, WordEnds] | None:
        """The text in the lexicon's words, if there is one, along a prefix's `backtrace`."""
        if self._names is None:
            return None
        entries = np.append(path[1], last_word)
        places = np.flatnonzero(entries >= 0)
        closed = list(zip(self._names[entries[places]].tolist(), places.tolist(), strict=True))
        if self.recombines:
            return _join_unspaced(closed, path[0], self._vocabulary)
        return " ".join([name for name, _ in closed]), closed


def _join_unspaced(
    closed: WordEnds, steps: np.ndarray, vocabulary: Vocabulary
) -> tuple[str, WordEnds]:
    """An unspaced script has spaces only where the model wrote them.

    `closed` has the step that closed each word. Words that share a token share their times too.
    """
    is_token = steps < len(vocabulary)
    ids, tokens_before = steps[is_token].tolist(), [0, *np.cumsum(is_token).tolist()]
    runs: list[list[str]] = [[]]
    ends, waiting = [], []
    for name, place in closed:
        runs[-1].append(name)
        waiting.append(name)
        if is_token[place - 1]:
            end = tokens_before[place]
            ends.append((join_words(waiting), end))
            waiting = []
            starts = end < len(ids) and vocabulary.starts_word[ids[end]]
            if starts or ids[end - 1] == vocabulary.boundary:
                runs.append([])
    if waiting:
        ends.append((join_words(waiting), tokens_before[closed[-1][1]] + 1))
    return " ".join(join_words(run) for run in runs if run), ends


def _lm_settings(word_lm: LanguageModel | None, letter_cost: float) -> np.ndarray:
    settings = np.zeros(1, SETTINGS)
    settings["unknown_lm_word"], settings["letter_cost"] = NOT_SCORED, letter_cost
    if word_lm:
        settings["unknown_lm_word"] = word_lm.unknown
        settings["unknown_log_prob"] = word_lm.unigrams[word_lm.unknown]
        settings["history_bits"] = math.ceil(64 / (word_lm.order - 1)) if word_lm.order > 1 else 0
    return settings


def _patterns(
    phrases: list[Phrase], allowed: AllowedWords | None, alphabet: Alphabet
) -> dict[str, float]:
    """Hotwords match whole words, wherever the search can tell words apart."""
    has_boundary = alphabet.vocabulary.has_words
    edge = BREAK if allowed or has_boundary or alphabet.has_unspaced else ""
    patterns = {}
    for phrase, bonus in phrases:
        if allowed:
            forms = [allowed.hotword_forms(word) for word, _ in phrase]
        else:
            words = [symbols for _, symbols in phrase]
            words = words if has_boundary else ["".join(words)]
            forms = [[piece] for word in words for piece in alphabet.split(word)]
        for form in islice(product(*forms), _MOST_PRONUNCIATIONS):
            patterns[edge + edge.join(form) + edge] = bonus
    return patterns
