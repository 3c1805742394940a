"""A language model, compiled once from its ARPA file and memory-mapped after that."""

import math
import os
import struct
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from ..files.paths import cache_path, digest, file_stamp
from ..files.writing import write_atomically
from .arpa import read_arpa
from .ngrams import EMPTY, NGRAM, query_all

START, END, UNKNOWN = "<s>", "</s>", "<unk>"

_CACHE = "lm-1"  # a new number whenever the table's layout or hash changes
_HEADER = struct.Struct("<32s3q8x")  # the source's stamp, the order, slots, bytes of words
Compiled = tuple[np.ndarray, bytes, int]


class LanguageModel:
    """An ARPA n-gram model, plain or gzipped. Decoders may share one.

    Attributes:
        words: Every unigram, in the file's order.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.ngrams, names, self.order = _load(self.path)
        self.words = names.decode().split("\n")[:-1]
        self.known = np.ones(len(self.words), bool)
        self.alpha = self.beta = self.unk_score_offset = None
        self.score_boundary = True

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def unigrams(self) -> np.ndarray:
        """Each word's natural log-probability with no history."""
        return self._query(EMPTY, range(len(self.words)), in_turn=False)[0]

    @cached_property
    def unknown(self) -> int:
        """The word that stands for unknown ones: `<unk>`, or else the model's rarest."""
        found = self.ids.get(UNKNOWN, self.ids.get(UNKNOWN.upper()))
        if found is not None and self.unigrams[found] > -90:
            return found
        rarity = np.where(self.unigrams > -90, self.unigrams, np.inf)
        rarity[[self.ids[mark] for mark in (START, END) if mark in self.ids]] = np.inf
        return int(rarity.argmin())

    @cached_property
    def start_state(self) -> int:
        return np.int32(self._query(EMPTY, [self.ids[START]] if START in self.ids else [])[1])

    def log10_probs(self, words: Sequence[str], *, sentence: bool = True) -> list[float]:
        """log10 P of each word, as ARPA counts. A `sentence` starts at `<s>` and adds `</s>`."""
        words = words.split() if isinstance(words, str) else words
        words = [*words, END] if sentence and END in self.ids else words
        ids = [self.ids.get(word, self.unknown) for word in words]
        log_probs, _ = self._query(self.start_state if sentence else EMPTY, ids)
        return (log_probs / math.log(10)).tolist()

    def _query(
        self, state: int, ids: Sequence[int], in_turn: bool = True
    ) -> tuple[np.ndarray, int]:
        log_probs = np.empty(len(ids))
        return log_probs, query_all(self.ngrams, state, np.array(ids, np.int32), in_turn, log_probs)


def _load(path: Path) -> Compiled:
    """A cache that is stale, damaged or cannot be written only costs time."""
    if not path.is_file():  # a pipe has no stamp
        return _read_only(read_arpa(path))
    stamp, name = digest(file_stamp(path)).encode(), digest(str(path.resolve()))
    with suppress(OSError, ValueError, struct.error):
        return _map(cache_path(_CACHE, name), stamp)
    ngrams, names, order = compiled = read_arpa(path)
    with suppress(OSError), write_atomically(cache_path(_CACHE, name)) as file:
        file.write(_HEADER.pack(stamp, order, len(ngrams), len(names)))
        file.write(ngrams.view(np.uint8).data)
        file.write(names)
    return _read_only(compiled)


def _map(cached: Path, stamp: bytes) -> Compiled:
    data = np.memmap(cached, np.uint8, "r").view(np.ndarray)
    its_stamp, order, slots, name_bytes = _HEADER.unpack_from(data.data)
    end = _HEADER.size + slots * NGRAM.itemsize
    if its_stamp != stamp or len(data) != end + name_bytes:
        raise ValueError("the cache is out of date")
    return data[_HEADER.size : end].view(NGRAM), data[end:].tobytes(), order


def _read_only(compiled: Compiled) -> Compiled:
    compiled[0].flags.writeable = False  # like a mapped table, so that kernels are compiled once
    return compiled
