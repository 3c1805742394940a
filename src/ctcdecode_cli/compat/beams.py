"""pyctcdecode's list of beams."""

from collections import UserList
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

from ..hypothesis import Hypothesis


class Beams(UserList[tuple[Any, ...]]):
    """A list of result tuples, each made when it is read.

    Finding the frames of every beam's words would take many times as long as the search, and most
    callers read only the first beam.
    """

    _hypotheses: Sequence[Hypothesis] = ()
    _state_after: Callable[[str], Any] | None = None

    @classmethod
    def of(
        cls, hypotheses: Sequence[Hypothesis], state_after: Callable[[str], Any] | None = None
    ) -> Self:
        beams = cls.__new__(cls)  # with no `data` yet
        beams._hypotheses, beams._state_after = hypotheses, state_after
        return beams

    @cached_property
    def data(self) -> list[tuple[Any, ...]]:  # type: ignore[override]
        return list(map(self._beam, self._hypotheses))

    def __len__(self) -> int:
        return len(vars(self).get("data", self._hypotheses))

    def __getitem__(self, place: Any) -> Any:
        if "data" in vars(self):
            return self.data[place]
        found = self._hypotheses[place]
        return list(map(self._beam, found)) if isinstance(place, slice) else self._beam(found)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.data,)

    def _beam(self, hypothesis: Hypothesis) -> tuple[Any, ...]:
        words = [(word.label, (int(word.start), int(word.end))) for word in hypothesis.words]
        state = [self._state_after(hypothesis.text)] if self._state_after else []
        return hypothesis.text, *state, words, hypothesis.acoustic_score, hypothesis.score
