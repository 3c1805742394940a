"""An open-addressing table keyed by 64-bit integers, for use inside kernels.

A table is any record array with a `key` field and at least one empty slot, whose key is 0.
"""

import numpy as np

from .jit import index, inline_kernel

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


def slots_for(entries: int) -> int:
    return entries * 3 // 2 + 2


@inline_kernel
def pair_key(parent: int, label: int) -> np.uint64:
    """The key of an edge in a tree. `parent` may be -1."""
    return (np.uint64(parent + 2) << _HALF) | np.uint64(label)


@inline_kernel
def home(table: np.ndarray, key: np.uint64) -> int:
    """The first slot that is tried for `key`."""
    mixed = key * _SCRAMBLE
    mixed = ((mixed ^ (mixed >> _HALF)) * _SCRAMBLE) >> _HALF
    return int(np.int64((mixed * np.uint64(len(table))) >> _HALF))


@inline_kernel
def probe(table: np.ndarray, key: np.uint64) -> int:
    """The slot that holds `key`, or else the empty one where it belongs."""
    slot = home(table, key)
    while table[index(slot)].key != key and table[index(slot)].key != 0:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot
