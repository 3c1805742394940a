"""Parsing the n-gram lines of an ARPA file, straight from bytes."""

import math

import numpy as np

from ..runtime.hashtable import probe
from ..runtime.jit import index, inline_kernel, kernel, record_dtype

WORD = record_dtype([("key", np.uint64), ("id", np.int64)])
FULL, MORE, SECTION, MALFORMED, POSITIVE, UNKNOWN_WORD = range(6)

_NEWLINE, _RETURN, _SPACE, _TAB, _BACKSLASH, _MINUS, _PLUS, _POINT, _ZERO, _E, _I = (
    b"\n\r \t\\-+.0ei"
)
_LOWER_CASE = 0x20
_LN_10 = math.log(10)
_NEVER = -99.0  # log10; what ARPA files write for a probability of zero
_TENS = 10.0 ** np.arange(-330, 301)


@inline_kernel
def _ends_line(byte: int) -> bool:
    return (byte == _NEWLINE) | (byte == _RETURN)


@inline_kernel
def _skip_gap(data: np.ndarray, at: int) -> int:
    while data[index(at)] == _SPACE or data[index(at)] == _TAB:
        at += 1
    return at


@inline_kernel
def _read_word(data: np.ndarray, at: int) -> tuple[np.uint64, int]:
    """The word's FNV-1a hash, never 0, and where it ends."""
    key = np.uint64(0xCBF29CE484222325)
    while data[index(at)] != _SPACE and data[index(at)] != _TAB and not _ends_line(data[index(at)]):
        key = (key ^ np.uint64(data[index(at)])) * np.uint64(0x100000001B3)
        at += 1
    return max(key, np.uint64(1)), at


@inline_kernel
def _read_digits(data: np.ndarray, at: int, value: float) -> tuple[float, int]:
    while _ZERO <= data[index(at)] <= _ZERO + 9:
        value = value * 10 + (data[index(at)] - _ZERO)
        at += 1
    return value, at


@inline_kernel
def _read_number(data: np.ndarray, at: int) -> tuple[float, int]:
    """The number, or NaN if there is none, and where it ends."""
    sign = -1.0 if data[index(at)] == _MINUS else 1.0
    at += data[index(at)] == _MINUS or data[index(at)] == _PLUS
    if sign < 0 and data[index(at)] | _LOWER_CASE == _I:  # -inf
        return _NEVER, _read_word(data, at)[1]
    value, end = _read_digits(data, at, 0.0)
    digits, exponent = end - at, 0.0
    if data[index(end)] == _POINT:
        at = end + 1
        value, end = _read_digits(data, at, value)
        digits, exponent = digits + end - at, at - end
    if data[index(end)] | _LOWER_CASE == _E:
        down = data[index(end + 1)] == _MINUS
        power, end = _read_digits(data, end + 1 + (down or data[index(end + 1)] == _PLUS), 0.0)
        exponent += -power if down else power
    if not 0 < digits < 300 or data[index(end)] > _SPACE:
        return math.nan, end
    return max(sign * value * _TENS[int(min(max(exponent, -330), 300)) + 330], _NEVER), end


@kernel
def parse_lines(
    data: np.ndarray,
    at: int,
    words: np.ndarray,
    next_id: int,
    ids: np.ndarray,
    numbers: np.ndarray,
    places: np.ndarray,
) -> tuple[int, int, int]:
    """Read lines of one order from `data`, which ends in a line end, until something stops it.

    Each line gives a row of `ids`; of `numbers`, ln P and ln back-off; and of `places`, where its
    last word starts and ends. New unigrams are added to `words`, from `next_id` on.

    Returns:
        Why it stopped, the start of the line at which it did, and how many rows were filled.
    """
    row, order = 0, ids.shape[1]
    while at < len(data):
        line = at = _skip_gap(data, at)
        if _ends_line(data[index(at)]):
            at += 1
            continue
        if data[index(at)] == _BACKSLASH:
            return SECTION, line, row
        if row == len(ids):
            return FULL, line, row
        log_prob, at = _read_number(data, at)
        if math.isnan(log_prob):
            return MALFORMED, line, row
        if log_prob > 1e-3:  # some tools' rounding gives a little above 0
            return POSITIVE, line, row

        for position in range(order):
            start = _skip_gap(data, at)
            key, at = _read_word(data, start)
            if at == start:
                return MALFORMED, line, row
            entry = words[probe(words, key)]
            if entry.key == 0:
                if order > 1:
                    return UNKNOWN_WORD, line, row
                entry.key, entry.id = key, next_id
                next_id += 1
            ids[row, position], places[row, 0], places[row, 1] = entry.id, start, at

        at, backoff = _skip_gap(data, at), 0.0
        if not _ends_line(data[index(at)]):
            backoff, at = _read_number(data, at)
            if not backoff < -_NEVER or not _ends_line(data[_skip_gap(data, at)]):
                return MALFORMED, line, row
        numbers[row, 0], numbers[row, 1] = min(log_prob, 0.0) * _LN_10, backoff * _LN_10
        row += 1
    return MORE, at, row
