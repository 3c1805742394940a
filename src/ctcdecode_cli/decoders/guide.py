"""Compiling a language model, a lexicon and hotwords into the search's rules."""

import copy
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice, product

import numpy as np

from .. import limits
from ..hypothesis import Spelling
from ..lm.model import END, LanguageModel
from ..lm.ngrams import EMPTY, NGRAM
from ..spelling import BREAK, fold, token_symbols
from ..vocabulary import Vocabulary
from .hotwords import build_automaton
from .lm_units import MARKS, find_unit, mismatch, token_words
from .lm_units import LmUnit as LmUnit
from .prefixes import (
    NOT_SCORED,
    SETTINGS,
    TOKEN,
    WORD_ENTRY,
    WORD_NODE,
    Rules,
    anticipate,
    empty_prefix,
)
from .trie import build_trie, child, encode
from .words import Hotwords as Hotwords
from .words import Lexicon as Lexicon
from .words import Word, hotword_phrases, lexicon_words

_FIRST_HOT_SYMBOL = 0x40000  # past every letter and phoneme symbol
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
        self._vocabulary, self._lm, self._closed = vocabulary, lm, lexicon is not None
        self._spell = _choose_case(vocabulary, lm)
        words = [] if lexicon is None else lexicon_words(lexicon, vocabulary, self._spell)
        listed: dict[str, list[str]] = defaultdict(list)
        for word, symbols in words:
            listed[word.lower()].append(symbols)
        unit = lm and find_unit(lm, vocabulary, listed if self._closed else None, lm_unit)
        self._word_lm = lm if unit == "words" else None

        phrases = hotword_phrases(hotwords, vocabulary, self._spell, listed)
        hot_words = [word for phrase, _ in phrases for word in phrase]
        self._hot_symbols: dict[str, int] = {}
        for word, symbols in hot_words:
            if self._closed:  # a hotword joins the lexicon
                self._hot_symbols.setdefault(
                    word.lower(), _FIRST_HOT_SYMBOL + len(self._hot_symbols)
                )
                if word.lower() not in listed:
                    words.append((word, symbols))
                    listed[word.lower()].append(symbols)

        tokens, symbols_array = self._tokens(lm if unit == "tokens" else None)
        longest = int((tokens["stop"] - tokens["first"] + tokens["may_start_word"]).max())
        automaton = build_automaton(self._patterns(phrases, listed), longest + self._closed, prune)
        settings = np.zeros(1, SETTINGS)
        settings["closed"], settings["has_words"] = self._closed, self._closed or unit == "words"
        settings["has_token_lm"], settings["has_hotwords"] = unit == "tokens", bool(phrases)
        settings["unknown_word"], settings["letter_cost"] = NOT_SCORED, unknown_cost
        if lm and unit == "words":
            settings["unknown_word"] = lm.unknown
            settings["unknown_log_prob"] = lm.unigrams[lm.unknown]
        tables = self._word_tables(words, hot_words, unknown_cost)
        ngrams = lm.ngrams if lm else _NO_NGRAMS
        self.rules = Rules(settings, tokens, symbols_array, ngrams, *tables, *automaton)

    def weighted(self, lm_weight: float, word_bonus: float) -> "Guide":
        limits.check_range("--lm-weight", lm_weight, 0, limits.LM_WEIGHT)
        limits.check_range("--word-bonus", word_bonus, -limits.BONUS, limits.BONUS)
        other = copy.copy(self)
        other.rules = rules = self.rules._replace(settings=self.rules.settings.copy())
        if self._lm:
            rules.settings["lm_weight"], rules.settings["word_bonus"] = lm_weight, word_bonus
        root = empty_prefix()
        root["lm_state"] = self._lm.start_state if self._lm else EMPTY
        root["hot_state"] = max(child(rules.hot_edges, 0, ord(BREAK)), 0)
        anticipate(rules, root[0])
        other.root = root
        return other

    def spelling(self, path: np.ndarray, last: int) -> Spelling | None:
        """The lexicon's words along a prefix, given its `trace`."""
        if not self._closed:
            return None
        words = np.append(path[1], last)
        ends = np.flatnonzero(words >= 0)
        return list(zip(self._names[words[ends]].tolist(), ends.tolist(), strict=True))

    def _tokens(self, token_lm: LanguageModel | None) -> tuple[np.ndarray, np.ndarray]:
        vocabulary = self._vocabulary
        symbols, stops = encode([*token_symbols(vocabulary, self._spell), ""])
        tokens = np.zeros(len(stops), TOKEN)
        tokens["first"][1:], tokens["stop"] = stops[:-1], stops
        tokens["starts_word"] = tokens["may_start_word"] = [*vocabulary.starts_word, True]
        if self._closed and not vocabulary.has_words:
            tokens["may_start_word"] |= tokens["stop"] > tokens["first"]
        tokens["lm_word"][:-1] = token_words(token_lm, vocabulary) if token_lm else NOT_SCORED
        tokens["lm_word"][-1] = self._lm.ids.get(END, NOT_SCORED) if self._lm else NOT_SCORED
        return tokens, symbols

    def _patterns(
        self, phrases: list[tuple[list[Word], float]], listed: dict[str, list[str]]
    ) -> dict[str, float]:
        """Hotwords match whole words, wherever the search can tell words apart."""
        edge = BREAK if self._closed or self._vocabulary.has_words else ""
        patterns = {}
        for phrase, bonus in phrases:
            forms = [
                [f"{said}{chr(self._hot_symbols[word.lower()])}" for said in listed[word.lower()]]
                if self._closed
                else [symbols]
                for word, symbols in phrase
            ]
            for form in islice(product(*forms), _MOST_PRONUNCIATIONS):
                patterns[edge + edge.join(form) + edge] = bonus
        return patterns

    def _word_tables(
        self, words: list[Word], hot_words: list[Word], letter_cost: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The word trie's edges and nodes, and the entries of the words that end at each."""
        lm = self._word_lm
        if self._closed:
            names, strings = [word for word, _ in words], [symbols for _, symbols in words]
            entries = self._lexicon_entries(names, letter_cost)
        else:
            names = []
            strings, entries = (
                self._lm_entries(lm, hot_words) if lm else ([], np.zeros(0, WORD_ENTRY))
            )
        trie = build_trie(strings)
        worth = (lm.unigrams[entries["lm_word"]] if lm else 0) - entries["spelling_cost"]
        nodes = np.zeros(len(trie), WORD_NODE)
        nodes["look_ahead"] = trie.best_below(worth)
        if lm and not self._closed:
            unknown = lm.unigrams[lm.unknown] - letter_cost * trie.depths
            nodes["look_ahead"] = np.maximum(nodes["look_ahead"], unknown)

        # Homophones that nothing tells apart would fill the beam with ties: the first one stays.
        keys = np.stack([entries["hot_symbol"], entries["lm_word"], trie.ends])
        order = np.lexsort([entries["spelling_cost"], *keys])
        order = order[np.diff(keys[:, order], prepend=-2).any(0)]
        counts = np.bincount(trie.ends[order], minlength=len(trie))
        nodes["stop"] = np.cumsum(counts)
        nodes["first"] = nodes["stop"] - counts
        self.most_homophones = max(int(counts.max()), 1)
        self._names = np.array(names, object)[order] if names else np.empty(0)
        return trie.edges, nodes, entries[order]

    def _lexicon_entries(self, names: list[str], letter_cost: float) -> np.ndarray:
        entries = np.zeros(len(names), WORD_ENTRY)
        entries["lm_word"] = NOT_SCORED
        if self._hot_symbols:
            entries["hot_symbol"] = [self._hot_symbols.get(name.lower(), 0) for name in names]
        if lm := self._word_lm:
            folded = {fold(lm.words[i]): i for i in np.argsort(lm.unigrams).tolist()}
            ids = np.array([lm.ids.get(name, folded.get(fold(name), -1)) for name in names])
            shared = len(np.unique(ids[ids >= 0]))
            if 10 * shared < min(len(set(names)), len(lm.words)) - len(MARKS) or not shared:
                raise mismatch(lm, shared, "are in the lexicon", "give an LM over its words")
            entries["lm_word"] = np.where(ids < 0, lm.unknown, ids)
            pays = (ids < 0) & (entries["hot_symbol"] == 0)
            entries["spelling_cost"] = letter_cost * pays * np.array(list(map(len, names)))
        return entries

    def _lm_entries(self, lm: LanguageModel, hot_words: list[Word]) -> tuple[list[str], np.ndarray]:
        """With no lexicon, the LM's own words; a hotword that it lacks is `<unk>` at no cost."""
        strings = self._spell("\n".join(lm.words)).split("\n")
        alphabet = set("".join(token_symbols(self._vocabulary, self._spell)))
        usable = np.fromiter(map(alphabet.issuperset, strings), bool, len(strings))
        usable[[lm.ids[mark] for mark in MARKS if mark in lm.ids]] = False
        ids = np.flatnonzero(usable).tolist()
        if 10 * len(ids) < len(strings) - len(MARKS) or not ids:
            raise mismatch(
                lm, len(ids), "can be spelled in this model's tokens", "give an LM for it"
            )
        strings = [strings[i] for i in ids]
        new = sorted({symbols for _, symbols in hot_words}.difference(strings)) if hot_words else []
        entries = np.zeros(len(strings) + len(new), WORD_ENTRY)
        entries["lm_word"] = ids + [lm.unknown] * len(new)
        return strings + new, entries


def _choose_case(vocabulary: Vocabulary, lm: LanguageModel | None) -> Callable[[str], str]:
    """Case is ignored, unless both the tokens and the LM's words come in both cases."""

    def mixed(text: str) -> bool:
        return text != text.lower() and text != text.upper()

    cased_tokens = mixed("".join(vocabulary.pieces))
    if lm and cased_tokens and mixed("".join(word for word in lm.words if word not in MARKS)):
        return partial(unicodedata.normalize, "NFD")
    return fold
