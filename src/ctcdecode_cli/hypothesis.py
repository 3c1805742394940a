"""What a decoder returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from . import limits


@dataclass(frozen=True, slots=True)
class Span:
    """A token or a word, from `start` to `end` seconds, with a confidence from 0 to 1."""

    label: str
    start: float
    end: float
    confidence: float


@dataclass(frozen=True)
class Clock:
    """How a model's frames map to the time at which things were said.

    Attributes:
        frame_seconds: The step between frames. At 1, times are frame numbers.
        delay: How long after a sound begins the model emits its token.
        hold: How long a sound may last past its token's frames, if the next one leaves room.
        padding: How many seconds of the last frames lie past the end of the audio.
    """

    frame_seconds: float = 1.0
    delay: float = 0.0
    hold: float = 0.0
    padding: float = 0.0

    def __post_init__(self) -> None:
        limits.check_range("`frame_seconds`", self.frame_seconds, 1e-6, 1000)
        limits.check_range("the delay", self.delay, -10, 10)
        limits.check_range("the hold", self.hold, 0, 10)
        limits.check_range("the padding", self.padding, 0, 10)

    def seconds(self, frames: int) -> float:
        """The length of the audio that gave this many frames."""
        step = self.frame_seconds
        return max(frames * step - self.padding, min(frames, 1) * step / 4)

    def times(
        self, firsts: np.ndarray, lasts: np.ndarray, frames: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Starts and ends of tokens that take up frames `firsts` to just before `lasts`."""
        step, end = self.frame_seconds, self.seconds(frames)
        # Near either end there is no room for the whole delay, yet each token needs a duration.
        least = min(step / 4, end / max(frames, 1))
        starts = np.maximum(firsts * step - self.delay, firsts * least)
        starts = np.minimum(starts, end - (frames - firsts) * least)
        ends = np.maximum(lasts * step - self.delay, lasts * least) + self.hold
        return starts, np.minimum(ends, np.append(starts[1:], end)[: len(ends)])


Spans = tuple[Sequence[Span], Sequence[Span]]
WordEnds = Sequence[tuple[str, int]]  # each word, and the position just after its last token


@dataclass(frozen=True)
class Hypothesis:
    """One reading of an utterance. Scores are natural logs.

    Attributes:
        score: `acoustic_score + lm_weight * lm_score` and the word and hotword bonuses.
        token_ids: The columns read, with no blanks or repeats, and with word boundaries.
    """

    text: str
    score: float
    acoustic_score: float
    lm_score: float
    token_ids: Sequence[int]
    find_spans: Callable[[], Spans] = field(repr=False, compare=False)

    @cached_property
    def _spans(self) -> Spans:  # on demand: for a short utterance they cost more than the search
        spans = self.find_spans()
        vars(self)["find_spans"] = partial(tuple, spans)  # the old one holds the whole matrix
        return spans

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the spans, which are found for it, and not the matrix."""
        return {**vars(self), "find_spans": partial(tuple, self._spans)}

    @property
    def tokens(self) -> Sequence[Span]:
        """The spoken tokens: word boundaries and markers such as `<s>` are left out."""
        return self._spans[0]

    @property
    def words(self) -> Sequence[Span]:
        return self._spans[1]
