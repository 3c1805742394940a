"""A model's output for one utterance."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

WINDOW_SECONDS = 40.0  # the most audio in one forward pass; above any LibriSpeech utterance


@dataclass(frozen=True)
class Emissions:
    """Frame by frame: `scores` is (T, V), and `encoded` (T, E) is for an attention decoder."""

    scores: Matrix
    encoded: Matrix | None = None

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, frames: slice) -> Emissions:
        return Emissions(
            self.scores[frames], None if self.encoded is None else self.encoded[frames]
        )

    @staticmethod
    def join(parts: list[Emissions]) -> Emissions:
        if len(parts) == 1:
            return parts[0]
        encoded = [part.encoded for part in parts if part.encoded is not None]
        scores = np.concatenate([part.scores for part in parts])
        return Emissions(scores, np.concatenate(encoded) if encoded else None)


class AttentionModel(Protocol):
    """An attention decoder, which reads `Emissions.encoded`."""

    def beam_search(
        self, encoded: list[Matrix], beam_size: int
    ) -> list[list[tuple[list[int], float]]]:
        """For each utterance, token sequences with their log-probabilities, best first."""

    def score(self, encoded: Matrix, candidates: list[list[int]]) -> list[float]:
        """The log-probability of each token sequence."""

    def attention_weights(self, encoded: Matrix, tokens: list[int]) -> Matrix:
        """(tokens + 1, T): the frames attended to for each token, and for the end."""
