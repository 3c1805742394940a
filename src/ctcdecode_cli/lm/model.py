"""A language model: its words and probabilities, whichever kind of file they are in."""

import math
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, some
from ..runtime.jit import record_dtype
from .arpa_cache import load_arpa
from .folder import find_files, read_attributes, read_unigrams
from .kenlm_binary import Binary, is_binary, open_binary
from .kenlm_kernel import empty_state
from .marks import END, IMPOSSIBLE, MARKS, START, UNKNOWN, rarest
from .ngrams import EMPTY
from .query import score_words


class LanguageModel:
    """A back-off n-gram model. Decoders may share one.

    Args:
        path: An ARPA file, plain or gzipped; a KenLM binary; or a folder as pyctcdecode saves it.
        unigrams: Words, or a file of them, in place of a folder's `unigrams.txt`. A search with no
            lexicon takes all others for unknown. A binary built with `-v` needs them.

    Attributes:
        path: The file that holds the n-grams.
        words: Every unigram, in the file's order.
        known: For each of `words`, whether it is among `unigrams`; all are, if none were given.
        alpha, beta, unk_score_offset: From a folder's `attrs.json`, or else None.
        score_boundary: Whether a search starts at `<s>` and ends with `</s>`.
    """

    ngrams: np.ndarray | Binary

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        unigrams: Iterable[str] | str | os.PathLike[str] | None = None,
    ) -> None:
        files = find_files(Path(path))
        self.path = files.model
        attributes = read_attributes(files.attributes) if files.attributes else {}
        self.alpha: float | None = attributes.get("alpha")
        self.beta: float | None = attributes.get("beta")
        self.unk_score_offset: float | None = attributes.get("unk_score_offset")
        self.score_boundary: bool = attributes.get("score_boundary", True)

        given = files.unigrams if unigrams is None else unigrams
        if isinstance(given, str | os.PathLike):
            given = read_unigrams(Path(given))
        listed = [] if given is None else list(given)
        if is_binary(self.path):
            self._open_binary(listed)
        else:
            self.ngrams, names, self.order = load_arpa(self.path)
            self.words = names.decode().split("\n")[:-1]
            self._empty_state = np.int32(EMPTY)
        self.known = self._among(listed) if listed else np.ones(len(self.words), bool)

    def _open_binary(self, unigrams: list[str]) -> None:
        binary, self.words = open_binary(self.path, unigrams)
        self.ngrams, self.order = binary, len(binary.levels)
        self._empty_state = empty_state(self.order)
        log_probs, _ = self._score(self._empty_state, np.arange(len(self.words)), in_turn=False)
        self.ngrams = binary._replace(rarest=rarest(self.words, log_probs))

    def _among(self, unigrams: list[str]) -> np.ndarray:
        known = np.fromiter(map(set(unigrams).difference(MARKS).__contains__, self.words), bool)
        if not known.any():
            raise InputError(
                f"{self.path} has none of the unigrams given with it ({some(unigrams, 3)}); "
                "give its own words, in its own case"
            )
        return known

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def unigrams(self) -> np.ndarray:
        """ln P with no history: of each word, and then of the stand-in for unknown ones."""
        return self._score(self._empty_state, np.arange(len(self.words) + 1), in_turn=False)[0]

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

    @property
    def start_state(self) -> Any:
        return self._sentence_start if self.score_boundary else self._empty_state

    def state_after(self, words: Sequence[str], *, sentence: bool) -> Any:
        """A search's state, which is a NumPy scalar whose type depends on the kind of file."""
        ids = [self.ids.get(word, self.unknown) for word in words]
        return self._score(self._sentence_start if sentence else self._empty_state, ids)[1]

    @cached_property
    def _sentence_start(self) -> Any:
        return self._score(self._empty_state, [self.ids[START]] if START in self.ids else [])[1]

    def log10_probs(self, words: Sequence[str], *, sentence: bool = True) -> list[float]:
        """log10 P of each word, as KenLM gives it. A `sentence` starts at `<s>` and adds `</s>`."""
        words = words.split() if isinstance(words, str) else words
        words = [*words, END] if sentence and END in self.ids else words
        ids = [self.ids.get(word, self._unk) for word in words]
        log_probs, _ = self._score(self._sentence_start if sentence else self._empty_state, ids)
        return (log_probs / math.log(10)).tolist()

    def _score(
        self, state: Any, ids: Sequence[int] | np.ndarray, in_turn: bool = True
    ) -> tuple[np.ndarray, Any]:
        """ln P of each word, and the last state."""
        history = np.empty(2, record_dtype([("lm_state", state.dtype)]))
        history["lm_state"], log_probs = state, np.empty(len(ids))
        score_words(self.ngrams, history, np.array(ids, np.int32), in_turn, log_probs)
        return log_probs, history["lm_state"][1]
