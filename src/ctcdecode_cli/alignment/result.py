"""What `align` and `segment` return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ..hypothesis import Hypothesis, Span


@dataclass(frozen=True)
class Alignment(Hypothesis):
    """A text placed in time. `text`, `words` and `tokens` hold only what was said.

    Attributes:
        passed_over: Speech that is not in the text, labelled with the model's greedy reading.
        unspoken: Sentences that were not said. Each starts and ends at the time of its omission.
        fits: False of a lone sentence that was placed although it does not seem to be said.
    """

    passed_over: Sequence[Span]
    unspoken: Sequence[Span]
    fits: bool
    find_heard: Callable[[], Mapping[int, str]] = field(repr=False, compare=False)

    @cached_property
    def heard(self) -> Mapping[int, str]:
        """For the index in `tokens` of each doubtful one, the tokens heard there, perhaps none."""
        return self.find_heard()


@dataclass(frozen=True)
class Segment:
    """A line of a text. One that was not said has no times."""

    text: str
    start: float | None
    end: float | None
    confidence: float
    status: Literal["kept", "doubtful", "unspoken"]
