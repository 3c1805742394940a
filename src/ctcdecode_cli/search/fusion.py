"""Shallow fusion: compiling a language model, a lexicon and hotwords into the search's tables."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from ..hypothesis import WordEnds
from ..lm.model import END, LanguageModel
from ..lm.ngrams import EMPTY, NGRAM
from ..text.scripts import join_words
from ..tokens.symbols import BREAK
from ..tokens.vocabulary import Vocabulary
from .alphabet import Alphabet
from .extension import SETTINGS, FusionTables, fill_root, prefix_dtype
from .hotwords import build_automaton
from .lm_units import NOT_SCORED, LmUnit, find_unit, token_words
from .prefixes import empty_prefix
from .steps import build_steps, most_symbols
from .word_table import empty_table, lexicon_table, lm_table
from .words import AllowedWords, Lexicon, Phrase, hotword_phrases, lexicon_words

_MOST_PRONUNCIATIONS = 256  # of one hotword phrase
_NO_NGRAMS = np.frombuffer(bytes(NGRAM.itemsize), NGRAM)


@dataclass(frozen=True)
class FusionOptions:
    """What can change while the tables of words stay. `BeamDecoder` says what each means."""

    lm_weight: float
    word_bonus: float
    unknown_cost: float
    hotwords: Mapping[str, float]
    prune: float  # less what the LM's weight adds to its default
    token_prune: float  # less what an n-best list adds
    lm_context: Sequence[str]
    sentence: bool


class ShallowFusion:
    """The tables for one vocabulary.

    Attributes:
        root: The empty prefix.
        most_steps: Of any token.
        recombines: Whether the same tokens can be cut into words in many ways.
    """

    tables: FusionTables
    root: np.ndarray

    def __init__(
        self,
        vocabulary: Vocabulary,
        options: FusionOptions,
        *,
        lm: LanguageModel | None = None,
        lm_unit: LmUnit | None = None,
        lexicon: Lexicon | None = None,
        language: str | None = None,
    ) -> None:
        self._vocabulary, self._lm, self._language = vocabulary, lm, language
        self._lexicon = list(lexicon) if isinstance(lexicon, Iterator) else lexicon
        self._alphabet = Alphabet(vocabulary, lm, language)
        allowed = self._read_lexicon()
        self.lm_unit = find_unit(lm, vocabulary, allowed, lm_unit) if lm else None
        self._word_lm = word_lm = lm if self.lm_unit == "words" else None
        if not allowed:
            self._words = lm_table(word_lm, self._alphabet) if word_lm else empty_table()
        self.recombines = bool(allowed or word_lm) and self._alphabet.has_unspaced

        self._steps, self._symbols = build_steps(self._alphabet, has_lexicon=bool(allowed))
        if lm and self.lm_unit == "tokens":
            self._steps["lm_word"][: len(vocabulary)] = token_words(lm, vocabulary)
        self.most_steps = int(self._steps["parts"].max()) + 1
        self._most_symbols = most_symbols(self._steps, has_lexicon=bool(allowed))
        self._add_hotwords(options, allowed)
        self._place_in_text(options)
        self._assemble(options)

    def replace(self, options: FusionOptions) -> ShallowFusion:
        """Only a lexicon's table has to be built again, for other hotwords or `unknown_cost`."""
        other, old = copy.copy(self), self._options
        same_cost = self._lexicon is None or options.unknown_cost == old.unknown_cost
        if not (same_cost and options.hotwords == old.hotwords and options.prune == old.prune):
            other._add_hotwords(options, self._read_lexicon())
        if (options.sentence, options.lm_context) != (old.sentence, old.lm_context):
            other._place_in_text(options)
        other._assemble(options)
        return other

    def _read_lexicon(self) -> AllowedWords | None:
        if self._lexicon is None:
            return None
        return AllowedWords(lexicon_words(self._lexicon, self._alphabet))

    def _add_hotwords(self, options: FusionOptions, allowed: AllowedWords | None) -> None:
        """Their words join a lexicon. With none, they are spared a word LM's `unknown_cost`."""
        phrases = hotword_phrases(options.hotwords, self._alphabet, allowed, self._language)
        words = [word for phrase, _ in phrases for word in phrase]
        if allowed:
            allowed.add_hotwords(words)
            self._words = lexicon_table(
                allowed, self._word_lm, self._alphabet, options.unknown_cost
            )
        spared = [symbols for _, symbols in words] if self._word_lm and not allowed else []
        patterns = _patterns(phrases, allowed, self._alphabet)
        self._automaton = build_automaton(patterns, spared, self._most_symbols, options.prune)

    def _place_in_text(self, options: FusionOptions) -> None:
        """What the LM takes to come before the utterance, and after it."""
        lm_state = np.int32(EMPTY)
        if lm := self._lm:
            lm_state = lm.state_after(options.lm_context, sentence=options.sentence)
            end = lm.ids.get(END, NOT_SCORED) if options.sentence else NOT_SCORED
            self._steps = _copy(self._steps)
            self._steps["lm_word"][len(self._vocabulary)] = end
        self._start = empty_prefix(prefix_dtype(lm_state.dtype))
        self._start["lm_state"] = lm_state

    def _assemble(self, options: FusionOptions) -> None:
        lm, words, automaton = self._lm, self._words, self._automaton
        self._options, self.most_homophones = options, words.most_homophones
        self.tables = FusionTables(
            settings=self._settings(options),
            steps=self._steps,
            symbols=self._symbols,
            ngrams=lm.ngrams if lm else _NO_NGRAMS,
            word_edges=words.edges,
            word_nodes=words.nodes,
            word_entries=words.entries,
            hotword_edges=automaton.edges,
            hotword_states=automaton.states,
        )
        self.root = _copy(self._start)
        fill_root(self.tables, self.root)

    def _settings(self, options: FusionOptions) -> np.ndarray:
        settings, word_lm = np.zeros(1, SETTINGS), self._word_lm
        if self._lm:
            settings["lm_weight"], settings["word_bonus"] = options.lm_weight, options.word_bonus
        settings["unknown_lm_word"] = word_lm.unknown if word_lm else NOT_SCORED
        if word_lm:
            settings["unknown_log_prob"] = word_lm.unigrams[word_lm.unknown]
            settings["letter_cost"] = options.unknown_cost
        if word_lm and word_lm.order > 1:
            settings["history_bits"] = math.ceil(64 / (word_lm.order - 1))
        if self.recombines:  # any token may close a word, so the bounds alone would let most by
            for_hotwords = max(options.hotwords.values(), default=0) + options.token_prune / 2
            settings["min_token_ratio"] = math.exp(-max(options.token_prune, for_hotwords))
        settings["hotword_root"] = self._automaton.word_root
        settings["end_step"], settings["most_parts"] = len(self._vocabulary), self.most_steps - 1
        settings["has_lexicon"] = has_lexicon = self._lexicon is not None
        settings["has_word_trie"] = has_lexicon or bool(word_lm)
        settings["has_token_lm"] = self.lm_unit == "tokens"
        settings["has_hotwords"], settings["recombines"] = bool(options.hotwords), self.recombines
        return settings

    def is_inside_phrase(self, prefixes: np.ndarray) -> bool:
        """Whether any of these prefixes has begun a hotword that could go on past a pause."""
        return bool(self.tables.hotword_states["in_phrase"][prefixes["hotword_state"]].any())

    def token_ids(self, steps: np.ndarray) -> list[int]:
        return (steps if self.most_steps == 1 else steps[steps < len(self._vocabulary)]).tolist()

    def words(self, path: np.ndarray, last_word: int) -> tuple[str, WordEnds] | None:
        """The text in the lexicon's words, if there is one, along a prefix's `backtrace`."""
        if self._words.names is None:
            return None
        entries = np.append(path[1], last_word)
        places = np.flatnonzero(entries >= 0)
        closed = list(
            zip(self._words.names[entries[places]].tolist(), places.tolist(), strict=True)
        )
        if self.recombines:
            return _join_unspaced(closed, path[0], self._vocabulary)
        return " ".join([name for name, _ in closed]), closed


def _copy(records: np.ndarray) -> np.ndarray:
    return records.view(np.uint8).copy().view(records.dtype)  # far quicker than by fields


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
            if starts or not vocabulary.pieces[ids[end - 1]]:
                runs.append([])
    if waiting:
        ends.append((join_words(waiting), tokens_before[closed[-1][1]] + 1))
    return " ".join(join_words(run) for run in runs if run), ends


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
