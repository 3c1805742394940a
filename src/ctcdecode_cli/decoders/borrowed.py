"""What a hypothesis keeps of the caller's scores, to find its times from when they are read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..alignment.spans import find_spans
from ..emissions.record import Matrix
from ..emissions.softmax import take_logs
from ..hypothesis import Hypothesis, Spans
from ..runtime.jit import index, kernel

_MOST_COPIED = 256  # columns; to copy this many is quicker than to pick some out


class BorrowedFrames:
    """Logits that the caller may overwrite once `keep_for` has been called."""

    def __init__(self, logits: Matrix, normalisers: np.ndarray) -> None:
        self._scores, self._normalisers = logits, normalisers
        self._columns: np.ndarray | None = None
        self._log_probs: Matrix | None = None

    def keep_for(self, hypotheses: Sequence[Hypothesis], blank: int) -> None:
        """Copy the columns that these hypotheses' times and confidences depend on."""
        if self._scores.shape[1] <= _MOST_COPIED:
            # `copy` would hand over the GIL, and a batch's threads would wait to get it back.
            self._scores = np.ndarray(self._scores.shape, np.float32, bytearray(self._scores.data))
        else:
            self._columns = np.array(sorted({blank}.union(*(h.token_ids for h in hypotheses))))
            kept = np.empty((len(self._scores), len(self._columns)), np.float32)
            _take(self._scores, self._columns, kept)
            self._scores = kept

    def find_spans(self, *arguments: Any) -> Spans:
        if self._log_probs is None:
            scores, log_probs = self._scores, np.empty_like(self._scores)
            take_logs(scores.ravel(), scores.shape[1], log_probs.ravel(), self._normalisers)
            self._log_probs = log_probs
        return find_spans([self._log_probs], *arguments, columns=self._columns)  # type: ignore[misc]


@kernel
def _take(scores: Matrix, columns: np.ndarray, kept: Matrix) -> None:
    """Several times as quick as `np.take`."""
    for t in range(len(scores)):
        for i in range(len(columns)):
            kept[t, i] = scores[t, index(columns[i])]
