"""ARPA files, compiled once and memory-mapped after that."""

import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..files.paths import cache_path, digest, file_stamp
from ..files.writing import write_atomically
from ..runtime.jit import kernel
from .arpa import read_arpa
from .ngrams import NGRAM

_FOLDER = "lm-1"
_VERSION = 2  # a new number whenever the table's layout or hash changes
_HEADER = struct.Struct("<32s3q8x")  # the seal, the order, slots, bytes of words
Compiled = tuple[np.ndarray, bytes, int]


def load_arpa(path: Path) -> Compiled:
    """As `read_arpa`. A cache that is stale, damaged or cannot be written only costs time."""
    if not path.is_file():  # a pipe has no stamp
        return _compile(path)
    stamp, name = file_stamp(path), digest(str(path.resolve()))
    with suppress(OSError, ValueError, struct.error):
        return _map(cache_path(_FOLDER, name), stamp)
    ngrams, names, order = compiled = _compile(path)
    with suppress(OSError), write_atomically(cache_path(_FOLDER, name)) as file:
        file.write(_HEADER.pack(_seal(stamp, compiled), order, len(ngrams), len(names)))
        file.write(ngrams.view(np.uint8).data)
        file.write(names)
    return compiled


def _compile(path: Path) -> Compiled:
    compiled = read_arpa(path)
    compiled[0].flags.writeable = False  # like a mapped table, so that kernels are compiled once
    return compiled


def _map(cached: Path, stamp: object) -> Compiled:
    data = np.memmap(cached, np.uint8, "r").view(np.ndarray)
    seal, order, slots, name_bytes = _HEADER.unpack_from(data.data)
    end = _HEADER.size + slots * NGRAM.itemsize
    if len(data) == end + name_bytes:
        compiled = data[_HEADER.size : end].view(NGRAM), data[end:].tobytes(), order
        if seal == _seal(stamp, compiled):
            return compiled
    raise ValueError("the cache is out of date or damaged")


def _seal(stamp: object, compiled: Compiled) -> bytes:
    """Covers the source's stamp and every byte, since a query trusts the table's links."""
    ngrams, names, order = compiled
    checksums = _checksum(ngrams.view(np.uint32)), zlib.crc32(names)
    return digest(_VERSION, stamp, order, checksums).encode()


@kernel
def _checksum(values: np.ndarray) -> np.uint64:
    """A sum weighted by position, which unlike a CRC is as quick as reading the memory."""
    total = np.uint64(0)
    for i in range(len(values)):
        total += np.uint64(values[i]) * np.uint64(np.uint32(2 * i + 1))
    return total
