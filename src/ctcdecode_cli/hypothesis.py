"""What a decoder returns."""

from collections.abc import Callable, Iterator, Sequence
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


class _UnfrozenSpan:
    __slots__ = Span.__slots__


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
        end = self.seconds(frames)
        starts, ends = token_times(firsts, lasts, frames, end, self.frame_seconds, self.delay)
        return starts, np.minimum(ends + self.hold, np.append(starts[1:], end)[: len(ends)])


def token_times(
    first: Any, last: Any, frames: int, end: float, step: float, delay: float
) -> tuple[Any, Any]:
    """`Clock.times` before the hold, for arrays or, in a kernel, for one token."""
    # Near either end there is no room for the whole delay, yet each token needs a duration.
    least = min(step / 4, end / max(frames, 1))
    start = np.maximum(first * step - delay, first * least)
    start = np.minimum(start, end - (frames - first) * least)
    return start, np.maximum(last * step - delay, last * least)


class PackedSpans(Sequence[Span]):
    """Spans that become objects only when they are read, at a quarter of the memory.

    `numbers` has a row for each label: its start, end and confidence.
    """

    def __init__(self, labels: Sequence[str] | np.ndarray, numbers: np.ndarray) -> None:
        self.labels, self.numbers = labels, numbers

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return PackedSpans(self.labels[index], self.numbers[index])
        return Span(self.labels[index], *self.numbers[index].tolist())

    def __iter__(self) -> Iterator[Span]:
        for first in range(0, len(self), _MOST_UNPACKED):
            yield from self[first : first + _MOST_UNPACKED].unpacked()

    def unpacked(self) -> list[Span]:
        """A frozen dataclass is slow to make: each field goes through `object.__setattr__`."""
        spans: list[Any] = []
        for label, start, end, confidence in zip(
            self.labels, *self.numbers.T.tolist(), strict=True
        ):
            span: Any = _UnfrozenSpan()
            span.label, span.start, span.end, span.confidence = label, start, end, confidence
            span.__class__ = Span
            spans.append(span)
        return spans


def _listed(spans: Sequence[Span]) -> Sequence[Span]:
    """A list, unless there are so many that they had better stay packed."""
    if isinstance(spans, PackedSpans) and len(spans.labels) <= _MOST_UNPACKED:
        return spans.unpacked()
    return spans


_MOST_UNPACKED = 1 << 13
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
    def _spans(self) -> Spans:  # on demand: many callers want only the text
        spans = self.find_spans()
        vars(self)["find_spans"] = partial(tuple, spans)  # the old one holds the whole matrix
        return spans

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the spans, which are found for it, and not the matrix."""
        return {**vars(self), "find_spans": partial(tuple, self._spans)}

    @cached_property
    def tokens(self) -> Sequence[Span]:
        """The spoken tokens: word boundaries and markers such as `<s>` are left out."""
        return _listed(self._spans[0])

    @cached_property
    def words(self) -> Sequence[Span]:
        return _listed(self._spans[1])


@dataclass(frozen=True)
class Match(Hypothesis):
    """A reading that a pattern or a list of choices allows.

    Attributes:
        margin: How far the best score with no such constraint lies above `score`. It is 0 where
            the model would have written this text anyway, and large where the speech does not fit.
        unconstrained: The text that has that score.
    """

    margin: float
    unconstrained: str


def best_of(hypotheses: Sequence[Hypothesis]) -> Hypothesis:
    """Where nothing fits a pattern or choices, what is scored and written is an empty text."""
    return (
        hypotheses[0] if hypotheses else Hypothesis("", -np.inf, -np.inf, 0.0, [], lambda: ([], []))
    )
