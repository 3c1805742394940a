"""Log-softmax and exp, as kernels that use vector instructions."""

import math

import numpy as np

from ..runtime.jit import inline_kernel, kernel, vector_kernel
from .record import Matrix

FINE, NAN, INFINITE, IMPOSSIBLE, ZEROS, FILLER = range(6)
_F32 = np.float32
_BLOCK = 4096  # scores, which stay in the fastest cache


@inline_kernel
def _ordered(bits: np.int32) -> np.int32:
    """Maps a float's bits to an integer that sorts as the float does, and back again."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@vector_kernel
def _exp(x: np.float32) -> np.float32:
    """For x <= 0, to float32's precision; 0 below -85. It is 2^n * exp(r), with |r| < 0.35."""
    near = x if x > -85 else _F32(-85)  # a NaN stays in r, and so in the result
    n = np.int32(near * _F32(1.442695041) - _F32(0.5))
    r = x - _F32(n) * _F32(0.6931471806)
    series = _F32(1 / 24) + r * (_F32(1 / 120) + r * _F32(1 / 720))
    series = _F32(1) + r * (_F32(1) + r * (_F32(1 / 2) + r * (_F32(1 / 6) + r * series)))
    return _F32(0) if x < -85 else series * np.int32((n + 127) << 23).view(_F32)


@vector_kernel
def exponentiate(log_probs: np.ndarray, probs: np.ndarray) -> None:
    for i in range(len(log_probs)):
        probs[i] = _exp(log_probs[i])


@vector_kernel
def normalise(scores: Matrix, log_probs: Matrix, totals: np.ndarray) -> tuple[int, int]:
    """Log-softmax of each row. Returns the first faulty frame and its fault, if there is one."""
    rows = _BLOCK // scores.shape[1] + 1
    for first in range(0, len(scores), rows):
        frame, fault = _normalise_block(scores[first : first + rows], log_probs[first:], totals)
        if fault:
            return first + frame, fault
    return 0, FINE


@vector_kernel
def _normalise_block(scores: Matrix, log_probs: Matrix, totals: np.ndarray) -> tuple[int, int]:
    """Each step has its own pass, so that no frame waits on the step before. The inner loops have
    no calls or float comparisons, so that they become vector instructions.
    """
    frames, columns = scores.shape
    for t in range(frames):
        highest = np.int32(-(2**31))
        for v in range(columns):
            highest = max(highest, _ordered(_F32(scores[t, v]).view(np.int32)))
        totals[t] = np.int32(_ordered(highest)).view(_F32)
    for t in range(frames):
        top, total = totals[t], _F32(0)
        for v in range(columns):
            log_probs[t, v] = x = scores[t, v] - top
            total += _exp(x)
        totals[t] = total
        if not total < columns:
            fault = _fault(top, total, columns)
            if fault:
                return t, fault
    for t in range(frames):
        totals[t] = math.log(totals[t])
    for t in range(frames):
        log_total = totals[t]
        for v in range(columns):
            log_probs[t, v] -= log_total
    return 0, FINE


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


@vector_kernel
def normalise_each(matrices: tuple[Matrix, ...], log_probs: Matrix, totals: np.ndarray) -> int:
    at = 0
    for matrix in matrices:
        _, fault = normalise(matrix, log_probs[at:], totals)
        if fault:
            return fault
        at += len(matrix)
    return FINE
