"""Querying a KenLM binary in place.

Both of its layouts find an n-gram from its last word backwards. In a probing file each order is a
hash table, keyed by a hash of the words. In a trie each entry points to a run of the next order's
entries, which are sorted by the word that they add.

Nothing in the file is trusted: `_read` cannot leave it, every loop ends whatever it reads, and a
query's result is always finite.
"""

import math
from typing import Any

import numpy as np

from ..runtime.jit import index, inline_kernel, kernel, record_dtype

ABSENT = -1
NUMBER = record_dtype(
    [
        ("at", np.int64),  # within its entry
        ("bits", np.int64),
        ("bins", np.int64),  # where the floats that it indexes start, or 0 if it is a float itself
    ]
)
LEVEL = record_dtype(  # The entries of one order. All places and sizes are in bits.
    [
        ("start", np.int64),
        ("stride", np.int64),
        ("entries", np.int64),
        ("log_prob", NUMBER),
        ("backoff", NUMBER),
        ("most_probes", np.int64),  # 0 in a trie, which has the fields below instead
        ("word_bits", np.int64),
        ("words", np.int64),  # how many the model has
        ("pointer_at", np.int64),
        ("pointer_bits", np.int64),
        # If pointers are compressed: for each value of their high bits, the first entry with it.
        ("highs", np.int64),
        ("high_count", np.int64),
    ]
)

_U64 = np.uint64
_ALL = _U64(2**64 - 1)
_HISTORY_FACTOR, _WORD_FACTOR = _U64(8978948897894561157), _U64(17894857484156487943)
_MURMUR_FACTOR, _MURMUR_SHIFT = _U64(0xC6A4A7935BD1E995), _U64(47)
_LN_10 = math.log(10)
_NEVER, _FURTHEST = -99.0, 300.0  # log10


def empty_state(order: int) -> Any:
    """The last words, latest first, and the back-off of the n-gram that each one starts."""
    room = 5 if order <= 6 else 31  # few sizes, since the search is compiled for each
    fields = [("length", np.int32), ("words", np.int32, room), ("backoffs", np.float32, room)]
    return np.zeros(1, record_dtype(fields))[0]


@kernel
def query(table: Any, state: Any, word: int) -> float:
    """ln P(word | state), after which `state` ends in the word."""
    data, levels, length = table.data, table.levels, state.length
    entry = added = int(np.int64(table.ids[index(word)]))
    key, log_prob = _U64(max(entry, 0)), table.rarest / _LN_10
    state.length = 0
    for n in range(length + 1):  # the word, with n words before it
        if entry == ABSENT:
            break
        level = levels[n]
        at = level.start + entry * level.stride
        log_prob = -abs(_number(data, at, level.log_prob))
        if n == len(levels) - 1:
            break
        backoff = _number(data, at, level.backoff)
        if backoff != 0 or not np.signbit(backoff):  # -0 marks an n-gram that is no context
            state.length = n + 1
        earlier, earlier_backoff = int(np.int64(state.words[n])), state.backoffs[n]
        state.words[n], state.backoffs[n] = added, backoff
        if n == length:
            break
        if level.most_probes:
            key = key * _HISTORY_FACTOR ^ _U64(earlier + 1) * _WORD_FACTOR
            is_longest = _read(data, at + level.log_prob.at + 31, 1)  # the probability's sign
            entry = ABSENT if is_longest else _probe(data, levels[n + 1], key)
        else:
            first, stop = _pointer(data, level, entry), _pointer(data, level, entry + 1)
            stop = min(stop, first + level.words)
            entry = _search(data, levels[n + 1], first, stop, _U64(earlier), _U64(level.words))
        added = earlier
        if entry == ABSENT:
            log_prob += earlier_backoff
    if entry == ABSENT:
        for longer in range(n, length):
            log_prob += state.backoffs[longer]
    return _LN_10 * (log_prob if abs(log_prob) < _FURTHEST else _NEVER)


@kernel
def find_words(data: np.ndarray, vocabulary: np.ndarray, text: np.ndarray, ids: np.ndarray) -> None:
    """The file's id for each word of `text`, in which a zero ends each; 0 for one that it lacks."""
    level, start = vocabulary[0], 0
    for i in range(len(ids)):
        stop = start
        while text[stop]:
            stop += 1
        key, start = _murmur(text[start:stop]), stop + 1
        if level.most_probes:
            entry = _probe(data, level, key)
            found = _read(data, level.start + entry * level.stride + 64, 32)
            ids[i] = 0 if entry == ABSENT or found >= level.words else found
        else:
            ids[i] = _search(data, level, 0, level.entries, key, _ALL) + 1


@inline_kernel
def _read(data: np.ndarray, at: int, bits: int) -> np.uint64:
    """Up to 57 bits from anywhere, or 64 from the start of a byte."""
    first = min(_U64(at >> 3), _U64(len(data) - 8))
    value = _U64(0)
    for i in range(8):  # compiled to one load
        value |= _U64(data[first + _U64(i)]) << _U64(8 * i)
    value >>= _U64((at - 8 * np.int64(first)) & 63)
    return value if bits == 64 else value & (_U64(1) << _U64(bits)) - _U64(1)


@inline_kernel
def _number(data: np.ndarray, at: int, field: Any) -> float:
    value = _read(data, at + field.at, field.bits)
    if field.bins:
        value = _read(data, field.bins + 32 * np.int64(value), 32)
    return float(np.uint32(value).view(np.float32))


@inline_kernel
def _probe(data: np.ndarray, level: Any, key: np.uint64) -> int:
    entry = int(np.int64(key % _U64(level.entries)))
    for _ in range(level.most_probes):
        found = _read(data, level.start + entry * level.stride, 64)
        if found == key:
            return entry
        if found == 0:
            break
        entry = entry + 1 if entry + 1 < level.entries else 0
    return ABSENT


@inline_kernel
def _search(
    data: np.ndarray, level: Any, first: int, stop: int, key: np.uint64, above: np.uint64
) -> int:
    """Interpolation search, for keys spread evenly below `above`.

    In single precision it lands where KenLM does, which decides between a word's two listings.
    """
    below = _U64(0)
    while first < stop:
        share = np.float32(key - below) / np.float32(max(above - below, _U64(1)))
        entry = first + min(int(share * np.float32(stop - first)), stop - first - 1)
        found = _read(data, level.start + entry * level.stride, level.word_bits)
        if found == key:
            return entry
        if found < key:
            first, below = entry + 1, found
        else:
            stop, above = entry, found
    return ABSENT


@inline_kernel
def _pointer(data: np.ndarray, level: Any, entry: int) -> int:
    """Where an entry's run starts in the next order."""
    high, left = 0, level.high_count
    while left > 1:
        half = left >> 1
        high += half if _read(data, level.highs + 64 * (high + half), 64) <= _U64(entry) else 0
        left -= half
    low = _read(data, level.start + entry * level.stride + level.pointer_at, level.pointer_bits)
    return int(high << level.pointer_bits | np.int64(low))


@inline_kernel
def _murmur(word: np.ndarray) -> np.uint64:
    """Austin Appleby's MurmurHash64A, with a seed of 0."""
    value = _U64(len(word)) * _MURMUR_FACTOR
    for start in range(0, len(word), 8):
        block = _U64(0)
        for i in range(min(8, len(word) - start)):
            block |= _U64(word[start + i]) << _U64(8 * i)
        if start + 8 <= len(word):
            block *= _MURMUR_FACTOR
            block = (block ^ block >> _MURMUR_SHIFT) * _MURMUR_FACTOR
        value = (value ^ block) * _MURMUR_FACTOR
    value = (value ^ value >> _MURMUR_SHIFT) * _MURMUR_FACTOR
    return value ^ value >> _MURMUR_SHIFT
