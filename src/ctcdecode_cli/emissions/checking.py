"""Checking a matrix of scores, and turning it into log-probabilities."""

from typing import Any, Literal, get_args

import numpy as np

from ..errors import InputError, first_line, some
from .record import Emissions, Matrix
from .softmax import FILLER, IMPOSSIBLE, INFINITE, NAN, NORMALISER, ZEROS, normalise

ScoreKind = Literal["probabilities", "logits"]  # log-probabilities are logits too

_FAULTS = {
    NAN: "holds NaN; check the model for overflow",
    INFINITE: "holds +inf; check the model for overflow",
    IMPOSSIBLE: "gives every token -inf; if it is padding, give the lengths",
    ZEROS: "is all zeros; if it is padding, give the lengths",
    FILLER: "is all one value of -100 or less; if it is padding, give the lengths",
}
_ROUNDING = 0.05  # how far from 1 a row of stored probabilities may sum
_BELOW_ZERO = -1e-4  # how far rounding may take a probability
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
    if matrix[0, 0] < _BELOW_ZERO or matrix[0, -1] < _BELOW_ZERO:  # settles most without a pass
        return "logits"
    in_range = matrix.min() >= _BELOW_ZERO and matrix.max() <= 1 + _ROUNDING
    return "probabilities" if in_range else "logits"


def to_log_probs(matrix: np.ndarray, kind: ScoreKind | None = None, first_frame: int = 0) -> Matrix:
    """A new array, normalised in each frame. `first_frame` is for messages."""
    log_probs = np.empty(matrix.shape, _F32)
    logits, normalisers = to_logits(matrix, kind, first_frame), np.empty(len(matrix), NORMALISER)
    frame, fault = normalise(logits.ravel(), matrix.shape[1], log_probs.ravel(), normalisers)
    if fault:
        raise InputError(f"frame {first_frame + frame} {_FAULTS[fault]}")
    return log_probs


def to_logits(matrix: np.ndarray, kind: ScoreKind | None = None, first_frame: int = 0) -> Matrix:
    """As kernels take them, and perhaps the matrix itself. Normalising finds their faults."""
    if len(matrix) and (kind or find_kind(matrix)) == "probabilities":
        matrix = _logs(matrix, first_frame)
    if matrix.dtype != _F32 or not matrix.flags.carray:  # so that the kernel is compiled once
        with np.errstate(over="ignore"):
            return np.array(matrix, _F32, order="C")
    return matrix


def _logs(probabilities: np.ndarray, first_frame: int) -> np.ndarray:
    sums = probabilities.sum(1, dtype=np.float64)
    faulty = abs(sums - 1) > _ROUNDING
    if probabilities.min() < 0:
        faulty |= (probabilities < _BELOW_ZERO).any(1)
        probabilities = probabilities.clip(0)
    for frame in np.flatnonzero(faulty):
        fault = _FAULTS[ZEROS] if not probabilities[frame].any() else (
            f"looks like probabilities but sums to {sums[frame]:.3g}; "
            "give all the columns, or say `scores=logits`"
        )  # fmt: skip
        raise InputError(f"frame {first_frame + frame} {fault}")
    with np.errstate(divide="ignore"):
        return np.log(probabilities, dtype=np.promote_types(probabilities.dtype, _F32))
