"""Greedy decoding."""

import numpy as np

from ..emissions.record import Matrix
from ..hypothesis import Hypothesis
from .base import Decoder, Search


class GreedyDecoder(Decoder):
    """Takes each frame's likeliest token. The score is that one path's."""

    def start(self) -> Search:
        return _GreedySearch(self)


class _GreedySearch(Search):
    def __init__(self, decoder: Decoder) -> None:
        super().__init__(decoder)
        self._ids: list[int] = []
        self._last = self.vocabulary.blank
        self._score = 0.0

    def advance(self, log_probs: Matrix) -> None:
        path = log_probs.argmax(1)
        fresh = (path != np.append(self._last, path[:-1])) & (path != self.vocabulary.blank)
        self._ids += path[fresh].tolist()
        self._last = int(path[-1])
        self._score += float(log_probs[np.arange(len(path)), path].sum(dtype=np.float64))

    def finish(self) -> list[Hypothesis]:
        return [self.hypothesis(self._ids.copy(), self._score)]
