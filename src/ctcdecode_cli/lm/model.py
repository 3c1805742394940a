"""A language model, compiled once from its ARPA file and memory-mapped after that."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from .arpa_cache import load_arpa
from .marks import END, IMPOSSIBLE, START, UNKNOWN
from .ngrams import EMPTY, query_all


class LanguageModel:
    """An ARPA n-gram model, plain or gzipped. Decoders may share one.

    Attributes:
        words: Every unigram, in the file's order.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.ngrams, names, self.order = load_arpa(self.path)
        self.words = names.decode().split("\n")[:-1]
        self.known = np.ones(len(self.words), bool)
        self.alpha = self.beta = self.unk_score_offset = None
        self.score_boundary = True

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def unigrams(self) -> np.ndarray:
        """ln P with no history: of each word, and then of the stand-in for unknown ones."""
        return self._query(EMPTY, range(len(self.words) + 1), in_turn=False)[0]

    @cached_property
    def unknown(self) -> int:
        """What the search scores an unknown word as.

        `<unk>` may hold the probability of all unknown words together, as irstlm's does, and then
        any short non-word would beat most words. So it serves only if no word is rarer.
        """
        is_fair = IMPOSSIBLE < self.unigrams[self._unk] <= self.unigrams[-1]
        return self._unk if is_fair else len(self.words)

    @cached_property
    def _unk(self) -> int:
        return self.ids.get(UNKNOWN, self.ids.get(UNKNOWN.upper(), len(self.words)))

    @cached_property
    def start_state(self) -> int:
        return np.int32(self._query(EMPTY, [self.ids[START]] if START in self.ids else [])[1])

    def log10_probs(self, words: Sequence[str], *, sentence: bool = True) -> list[float]:
        """log10 P of each word, as ARPA counts. A `sentence` starts at `<s>` and adds `</s>`."""
        words = words.split() if isinstance(words, str) else words
        words = [*words, END] if sentence and END in self.ids else words
        ids = [self.ids.get(word, self._unk) for word in words]
        log_probs, _ = self._query(self.start_state if sentence else EMPTY, ids)
        return (log_probs / math.log(10)).tolist()

    def _query(
        self, state: int, ids: Sequence[int], in_turn: bool = True
    ) -> tuple[np.ndarray, int]:
        log_probs = np.empty(len(ids))
        return log_probs, query_all(self.ngrams, state, np.array(ids, np.int32), in_turn, log_probs)
