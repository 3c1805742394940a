"""Softmax and log-softmax, as kernels that use vector instructions."""

import math
from functools import partial

import numpy as np

from ..runtime.jit import inline_kernel, kernel, record_dtype, vector_kernel
from .record import Matrix

FINE, NAN, INFINITE, IMPOSSIBLE, ZEROS, FILLER = range(6)
# A frame's probabilities are `exp(score - shift) * scale`, where `scale` is `1 / total`.
NORMALISER = record_dtype([("shift", np.float32), ("total", np.float32), ("scale", np.float64)])
_F32 = np.float32
_BLOCK = 4096  # scores, which stay in the fastest cache
_WIDE = 256  # columns; shorter rows fill vector registers only when laid end to end
_LEAST_SUM, _MOST_SUM = _F32(0.9), _F32(1e30)  # between them, a row's exps have lost nothing


@inline_kernel
def _ordered(bits: np.int32) -> np.int32:
    """Maps a float's bits to an integer that sorts as the float does, and back again."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@vector_kernel
def _exp(x: np.float32) -> np.float32:
    """To float32's precision up to 85, and 0 below -85. It is 2^n * exp(r), with |r| < 0.35."""
    near = x if x < 85 else _F32(85)  # a NaN stays in r, and so in the result
    n = np.rint((near if near > -85 else _F32(-85)) * _F32(1.442695041))
    r = x - n * _F32(0.6931471806)
    series = _F32(1 / 24) + r * (_F32(1 / 120) + r * _F32(1 / 720))
    series = _F32(1) + r * (_F32(1) + r * (_F32(1 / 2) + r * (_F32(1 / 6) + r * series)))
    return _F32(0) if x < -85 else series * np.int32((np.int32(n) + 127) << 23).view(_F32)


@partial(vector_kernel, forceinline=False)  # inlined, its sums could differ between callers
def exponentiate(
    scores: Matrix, columns: int, exps: np.ndarray, normalisers: np.ndarray
) -> tuple[int, int]:
    """Softmax of flattened rows, as `exps` and a NORMALISER for each.

    Returns the first faulty frame and its fault, if there is one.

    Log-probabilities and most logits need no shift, which spares a pass to find the largest.
    """
    if columns < _WIDE:
        _sum_exps(scores, _F32(0), exps)
    for t in range(len(normalisers)):
        first, shift, total = t * columns, _F32(0), _F32(0)
        if columns < _WIDE:
            for v in range(columns):
                total += exps[np.uint64(first + v)]
        else:
            total = _sum_exps(scores[first : first + columns], shift, exps[first:])
        if not _LEAST_SUM < total < _MOST_SUM or total == columns:
            shift = _largest(scores[first : first + columns])
            total = _sum_exps(scores[first : first + columns], shift, exps[first:])
            fault = FINE if total < columns else _fault(shift, total, columns)
            if fault:
                return t, fault
        normaliser = normalisers[t]
        normaliser.shift, normaliser.total, normaliser.scale = shift, total, 1 / np.float64(total)
    return 0, FINE


@partial(vector_kernel, forceinline=False)  # on its own, it keeps its constants in registers
def _sum_exps(scores: np.ndarray, shift: np.float32, exps: np.ndarray) -> np.float32:
    total = _F32(0)
    for i in range(len(scores)):
        exps[i] = x = _exp(scores[i] - shift)
        total += x
    return total


@vector_kernel
def _largest(scores: np.ndarray) -> np.float32:
    highest = np.int32(-(2**31))
    for v in range(len(scores)):
        highest = max(highest, _ordered(_F32(scores[v]).view(np.int32)))
    return np.int32(_ordered(highest)).view(_F32)


def likeliest_tokens(scores: Matrix) -> np.ndarray:
    """`scores.argmax(1)`, which is slow on short rows. The scores have been checked for NaN."""
    tokens = np.empty(len(scores), np.intp)
    _find_likeliest(scores.ravel(), scores.shape[1], tokens)
    return tokens


@kernel
def _find_likeliest(scores: Matrix, columns: int, tokens: np.ndarray) -> None:
    for t in range(len(tokens)):
        best = np.int64(-(2**63))
        for v in range(columns):  # the score in the high half, and the column in the low one
            bits = _F32(scores[np.uint64(t * columns + v)] + _F32(0)).view(np.int32)
            best = max(best, (np.int64(_ordered(bits)) << 32) - v)
        tokens[t] = -best & 0xFFFFFFFF


@kernel
def normalise(
    scores: Matrix, columns: int, log_probs: np.ndarray, normalisers: np.ndarray
) -> tuple[int, int]:
    """Log-softmax of flattened rows. It returns what `exponentiate` does."""
    rows = _BLOCK // columns + 1
    for first in range(0, len(normalisers), rows):
        block, own = scores[first * columns : (first + rows) * columns], normalisers[first:][:rows]
        frame, fault = exponentiate(block, columns, log_probs[first * columns :], own)
        if fault:
            return first + frame, fault
        take_logs(block, columns, log_probs[first * columns :], own)
    return 0, FINE


@kernel
def take_logs(scores: Matrix, columns: int, log_probs: np.ndarray, normalisers: np.ndarray) -> None:
    """Log-probabilities of flattened rows, which may be only some columns of those normalised."""
    for t in range(len(normalisers)):
        shift, log_scale = normalisers[t].shift, math.log(normalisers[t].scale)
        for v in range(columns):
            at = np.uint64(t * columns + v)
            log_prob = _F32(np.float64(scores[at] - shift) + log_scale)
            log_probs[at] = log_prob if log_prob < 0 else _F32(0)  # rounding can pass 0


@kernel
def _fault(top: np.float32, total: np.float32, columns: int) -> int:
    """For a row whose total is NaN, or whose scores are all the same."""
    if math.isinf(top):
        return INFINITE if top > 0 else IMPOSSIBLE
    if math.isnan(total):
        return NAN
    if columns > 1 and (top == 0 or top <= -100):
        return ZEROS if top == 0 else FILLER
    return FINE
