"""How a run differs from a baseline, on the utterances that both have."""

import heapq
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .edits import Counts, Pair, Transcribed
from .statistics import paired_p_value
from .summary import Summary

SIGNIFICANT = 0.05
FEWEST_PAIRS = 6  # n pairs cannot give a two-sided p below 2 / 2 ** n
_SPEAKERS_TO_TEST = 8  # with fewer, hardly any difference between them could be significant


class Change(NamedTuple):
    """An utterance's or a speaker's counts in the baseline and in this run."""

    name: str
    before: Counts
    after: Counts

    @property
    def errors(self) -> int:
        return self.after.errors - self.before.errors


class Comparison:
    """The baseline's rows must be of this run's utterances, scored by the same `Scorer`."""

    def __init__(self, run: Summary, baseline: Sequence[Transcribed]) -> None:
        ours = {row.id: row for row in run.rows}
        self.rows = {row.id: (row, ours[row.id]) for row in baseline}
        self.before = Summary(run.metric, baseline)
        same = list(self.rows) == list(ours)
        self.after = run if same else Summary(run.metric, [ours[name] for name in self.rows])
        self.utterances = list(
            map(Change, self.rows, self.before.counts, self.after.counts, strict=True)
        )
        speakers = self.after.by_speaker(self.before.counts)
        self.speakers = [Change(s, speakers[s], now) for s, now in self.after.speakers.items()]
        by_speaker = len(self.speakers) >= _SPEAKERS_TO_TEST
        self.paired_by = "speaker" if by_speaker else "utterance"
        pairs = self.speakers if by_speaker else self.utterances
        self.p_value = paired_p_value(change.errors for change in pairs)
        self.difference = self.after.total.error_rate - self.before.total.error_rate  # in points

    @property
    def verdict(self) -> str:
        if self.p_value >= SIGNIFICANT:
            return "no significant difference"
        return "significantly worse" if self.difference > 0 else "significantly better"

    def is_worse(self, tolerance: float) -> bool:
        """Significantly, and by more than `tolerance` points."""
        return self.p_value < SIGNIFICANT and round(self.difference, 9) > tolerance

    def grown_confusions(self, most: int) -> list[tuple[Pair, int, int]]:
        """The substitutions that grew most, each with its counts before and after."""
        before, after = self.before.confusions, self.after.confusions
        return [(pair, before[pair], after[pair]) for pair, _ in (after - before).most_common(most)]


def largest(changes: Iterable[Change], sign: int, most: int) -> list[Change]:
    """Those that gained the most errors if `sign` is 1, or lost the most if it is -1."""
    moved = (change for change in changes if sign * change.errors > 0)
    return heapq.nlargest(most, moved, key=lambda change: sign * change.errors)
