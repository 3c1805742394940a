"""Parsing the n-gram lines of an ARPA file, straight from bytes into the table."""

import math

import numpy as np

from ..hashtable import pair_key, probe
from ..jit import inline_kernel, kernel
from .ngrams import EMPTY

WORD = np.dtype([("key", np.uint64), ("id", np.int64)])
MORE, SECTION, MALFORMED, POSITIVE, UNKNOWN_WORD, NO_CONTEXT, REPEATED, TOO_MANY = range(8)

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
    while data[at] == _SPACE or data[at] == _TAB:
        at += 1
    return at


@inline_kernel
def _read_word(data: np.ndarray, at: int) -> tuple[np.uint64, int]:
    """The word's FNV-1a hash, never 0, and where it ends."""
    key = np.uint64(0xCBF29CE484222325)
    while data[at] != _SPACE and data[at] != _TAB and not _ends_line(data[at]):
        key = (key ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
        at += 1
    return max(key, np.uint64(1)), at


@inline_kernel
def _read_digits(data: np.ndarray, at: int, value: float) -> tuple[float, int]:
    while _ZERO <= data[at] <= _ZERO + 9:
        value = value * 10 + (data[at] - _ZERO)
        at += 1
    return value, at


@inline_kernel
def _read_number(data: np.ndarray, at: int) -> tuple[float, int]:
    """The number, or NaN if there is none, and where it ends."""
    sign = -1.0 if data[at] == _MINUS else 1.0
    at += data[at] == _MINUS or data[at] == _PLUS
    if sign < 0 and data[at] | _LOWER_CASE == _I:  # -inf
        return _NEVER, _read_word(data, at)[1]
    value, end = _read_digits(data, at, 0.0)
    digits, exponent = end - at, 0.0
    if data[end] == _POINT:
        at = end + 1
        value, end = _read_digits(data, at, value)
        digits, exponent = digits + end - at, at - end
    if data[end] | _LOWER_CASE == _E:
        down = data[end + 1] == _MINUS
        power, end = _read_digits(data, end + 1 + (down or data[end + 1] == _PLUS), 0.0)
        exponent += -power if down else power
    if not 0 < digits < 300 or data[end] > _SPACE:
        return math.nan, end
    return max(sign * value * _TENS[int(min(max(exponent, -330), 300)) + 330], _NEVER), end


@kernel
def read_ngrams(
    data: np.ndarray,
    at: int,
    order: int,
    is_highest: bool,
    room: int,
    ngrams: np.ndarray,
    words: np.ndarray,
    names: np.ndarray,
    counts: np.ndarray,
) -> tuple[int, int]:
    """Read lines of one order from `data`, which ends in a line end, until something stops it.

    New words are added to `words`, and spelled into `names`, each with a newline.
    `counts` holds how many n-grams this section has had, and how much of `names` is filled.

    Returns:
        Why it stopped, and the start of the line at which it did.
    """
    while at < len(data):
        line = at = _skip_gap(data, at)
        if _ends_line(data[at]):
            at += 1
            continue
        if data[at] == _BACKSLASH:
            return SECTION, line
        if counts[0] == room:
            return TOO_MANY, line
        log_prob, at = _read_number(data, at)
        if math.isnan(log_prob):
            return MALFORMED, line
        if log_prob > 1e-3:  # some tools' rounding gives a little above 0
            return POSITIVE, line

        slot = context = EMPTY
        word = 0
        for position in range(order):
            start = _skip_gap(data, at)
            key, at = _read_word(data, start)
            if at == start:
                return MALFORMED, line
            entry = words[probe(words, key)]
            if entry.key == 0:
                if order > 1:
                    return UNKNOWN_WORD, line
                entry.key, entry.id = key, counts[0]
                for i in range(start, at + 1):
                    names[counts[1]] = data[i] if i < at else _NEWLINE
                    counts[1] += 1
            context, word = slot, entry.id
            slot = probe(ngrams, pair_key(context, word))
            if (ngrams[slot].key == 0) != (position == order - 1):
                return REPEATED if position == order - 1 else NO_CONTEXT, line

        at, backoff = _skip_gap(data, at), 0.0
        if not _ends_line(data[at]):
            backoff, at = _read_number(data, at)
            if not backoff < -_NEVER or not _ends_line(data[_skip_gap(data, at)]):
                return MALFORMED, line
        shorter, state = EMPTY, context
        while state != EMPTY:
            state = ngrams[state].shorter
            shorter = probe(ngrams, pair_key(state, word))
            if ngrams[shorter].key != 0:
                break
        ngram = ngrams[slot]
        ngram.key, ngram.shorter = pair_key(context, word), shorter
        ngram.log_prob = min(log_prob, 0.0) * _LN_10
        ngram.backoff = math.nan if is_highest else backoff * _LN_10
        counts[0] += 1
    return MORE, at
