"""Checking a matrix of scores, and turning it into log-probabilities."""

import math
from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np

from .emissions import Emissions, Matrix
from .errors import InputError, first_line, some
from .jit import inline_kernel, kernel, vector_kernel

ScoreKind = Literal["probabilities", "logits"]  # log-probabilities are logits too

MOST_JOINED = 16

_FINE, _NAN, _INFINITE, _IMPOSSIBLE, _ZEROS, _FILLER = range(6)
_FAULTS = {
    _NAN: "holds NaN; check the model for overflow",
    _INFINITE: "holds +inf; check the model for overflow",
    _IMPOSSIBLE: "gives every token -inf; if it is padding, give the lengths",
    _ZEROS: "is all zeros; if it is padding, give the lengths",
    _FILLER: "is all one value of -100 or less; if it is padding, give the lengths",
}
_ROUNDING = 0.05  # how far from 1 a row of stored probabilities may sum
_BLOCK = 4096  # scores, which stay in the fastest cache
_F32 = np.float32


def as_matrix(scores: Any, columns: int) -> np.ndarray:
    """A (T, V) array from an array, a tensor, nested lists or `Emissions`."""
    if type(scores) is not np.ndarray:
        if isinstance(scores, Emissions):
            return as_matrix(scores.scores, columns)
        scores = as_array(scores)
    if scores.ndim == 3 and len(scores) == 1:
        scores = scores[0]
    if scores.ndim == 2 and scores.shape[1] == columns and scores.dtype.kind == "f":
        return scores
    if scores.shape == (0,):
        return np.zeros((0, columns), _F32)
    if scores.dtype.kind not in "fiu":
        raise InputError(f"the scores are of type {scores.dtype}; give real numbers")
    if scores.ndim != 2:
        remedy = (
            "save a batch in a file of its own, or in Python use decode_batch"
            if scores.ndim == 3
            else "give one row for each frame"
        )
        raise InputError(f"the scores have shape {scores.shape}, not (frames, tokens); {remedy}")
    if scores.shape[1] == columns:
        return scores.astype(_F32)
    remedy = "transpose them" if len(scores) == columns else "give this model's own vocabulary"
    raise InputError(
        f"the scores have shape {scores.shape}, but the vocabulary has {columns} tokens; {remedy}"
    )


def as_array(scores: Any) -> np.ndarray:
    if hasattr(scores, "detach"):  # a torch tensor, known without importing torch
        scores = scores.detach().cpu()
        half = scores.is_floating_point() and scores.element_size() < 4
        scores = scores.float() if half else scores
    try:
        return np.asarray(scores)
    except (ValueError, TypeError) as error:
        raise InputError(f"the scores are not a matrix ({first_line(error)[:80]})") from None


def check_batch_first(batch: Any) -> None:
    """Refuse (T, B, V), as `ctc_loss` takes it, where no lengths say that it is (B, T, V)."""
    count, frames, _ = batch.shape
    if count < 32 or count <= 2 * frames or 0 in batch.shape:
        return
    if frames > 1:  # a token often lasts two frames, but seldom six, or into the next utterance
        best = as_array(batch[:512, :64]).argmax(2)
        spoken = best != np.bincount(best.ravel()).argmax()
        near, far = ((spoken[lag:] & (best[lag:] == best[:-lag])).sum() for lag in (1, 5))
        across = (spoken[:, 1:] & (best[:, 1:] == best[:, :-1])).sum()
        if near < 3 * max(far, across) + 20:
            return
    raise InputError(
        f"the batch has shape {tuple(batch.shape)}, which looks like (T, B, V); transpose it to "
        "(B, T, V), or if it is that already, give its lengths"
    )


def check_kind(kind: str | None) -> None:
    if kind is not None and kind not in get_args(ScoreKind):
        raise InputError(
            f"unknown kind of scores {kind!r}; choose from {some(get_args(ScoreKind))}"
        )


def find_kind(matrix: np.ndarray) -> ScoreKind:
    """Scores that all lie from 0 to 1 can only be meant as probabilities."""
    if matrix[0, 0] < 0 or matrix[0, -1] < 0:  # settles most matrices without a pass over them
        return "logits"
    return "probabilities" if matrix.min() >= 0 and matrix.max() <= 1 + _ROUNDING else "logits"


def to_log_probs(matrix: np.ndarray, kind: ScoreKind | None = None, first_frame: int = 0) -> Matrix:
    """A new array, normalised in each frame. `first_frame` is for messages."""
    log_probs = np.empty(matrix.shape, _F32)
    totals = np.empty(len(matrix), _F32)
    frame, fault = _normalise(_logits(matrix, kind, first_frame), log_probs, totals)
    if fault:
        raise InputError(f"frame {first_frame + frame} {_FAULTS[fault]}")
    return log_probs


def joined_log_probs(matrices: Sequence[np.ndarray], kind: ScoreKind | None) -> Matrix:
    """`to_log_probs` of up to MOST_JOINED matrices, end to end, with one release of the GIL."""
    logits = [_logits(matrix, kind, 0) for matrix in matrices]
    logits += [logits[0][:0]] * (MOST_JOINED - len(logits))  # a tuple's length is part of its type
    log_probs = np.empty((sum(map(len, logits)), logits[0].shape[1]), _F32)
    if fault := _normalise_each(tuple(logits), log_probs, np.empty(len(log_probs), _F32)):
        raise InputError(f"a frame {_FAULTS[fault]}")
    return log_probs


def _logits(matrix: np.ndarray, kind: ScoreKind | None, first_frame: int) -> Matrix:
    if len(matrix) and (kind or find_kind(matrix)) == "probabilities":
        matrix = _logs(matrix, first_frame)
    if matrix.dtype != _F32 or not matrix.flags.carray:  # so that the kernel is compiled once
        with np.errstate(over="ignore"):
            return np.array(matrix, _F32, order="C")
    return matrix


def _logs(probabilities: np.ndarray, first_frame: int) -> np.ndarray:
    sums = probabilities.sum(1, dtype=np.float64)
    for frame in np.flatnonzero((abs(sums - 1) > _ROUNDING) | (probabilities < 0).any(1)):
        fault = _FAULTS[_ZEROS] if not probabilities[frame].any() else (
            f"looks like probabilities but sums to {sums[frame]:.3g}; "
            "give all the columns, or say --scores logits"
        )  # fmt: skip
        raise InputError(f"frame {first_frame + frame} {fault}")
    with np.errstate(divide="ignore"):
        return np.log(probabilities, dtype=np.promote_types(probabilities.dtype, _F32))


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
def _normalise(scores: Matrix, log_probs: Matrix, totals: np.ndarray) -> tuple[int, int]:
    """Log-softmax of each row. Returns the first faulty frame and its fault, if there is one."""
    rows = _BLOCK // scores.shape[1] + 1
    for first in range(0, len(scores), rows):
        frame, fault = _normalise_block(scores[first : first + rows], log_probs[first:], totals)
        if fault:
            return first + frame, fault
    return 0, _FINE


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
    return 0, _FINE


@kernel
def _fault(top: np.float32, total: np.float32, columns: int) -> int:
    """For a row whose total is NaN, or whose scores are all the same."""
    if math.isinf(top):
        return _INFINITE if top > 0 else _IMPOSSIBLE
    if math.isnan(total):
        return _NAN
    if columns > 1 and (top == 0 or top <= -100):
        return _ZEROS if top == 0 else _FILLER
    return _FINE


@vector_kernel
def _normalise_each(matrices: tuple[Matrix, ...], log_probs: Matrix, totals: np.ndarray) -> int:
    at = 0
    for matrix in matrices:
        _, fault = _normalise(matrix, log_probs[at:], totals)
        if fault:
            return fault
        at += len(matrix)
    return _FINE
