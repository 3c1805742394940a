"""A corpus's figures."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from .edits import Counts, Pair, Transcribed, count_edits
from .metric import Metric
from .statistics import bootstrap_interval


class Summary:
    def __init__(self, metric: Metric, rows: Sequence[Transcribed]) -> None:
        self.metric, self.rows = metric, rows
        self.confusions: Counter[Pair] = Counter()
        self.counts = [count_edits(metric, row, self.confusions) for row in rows]
        self.total = Counts.total(self.counts)
        self.failed = [row for row in rows if row.error]
        self.speakers = self.by_speaker(self.counts)
        self.resampled = "speaker" if len(self.speakers) > 1 else "utterance"

    @cached_property
    def interval(self) -> tuple[float, float]:
        units = self.speakers.values() if self.resampled == "speaker" else self.counts
        return bootstrap_interval((unit.errors, unit.reference_length) for unit in units)

    def worst(self, most: int) -> list[tuple[Transcribed, Counts]]:
        """The utterances with the most errors."""
        scored = zip(self.rows, self.counts, strict=True)
        worst = heapq.nlargest(most, scored, key=lambda pair: pair[1].errors)
        return [pair for pair in worst if pair[1].errors]

    def by_speaker(self, counts: Sequence[Counts]) -> dict[str, Counts]:
        """Totals of a count for each row, or nothing if no speaker is known.

        An utterance with no speaker, among others that have one, is its own.
        """
        groups = defaultdict(list)
        if any(row.speaker for row in self.rows):
            for row, its_counts in zip(self.rows, counts, strict=True):
                groups[row.speaker or f"({row.id})"].append(its_counts)
        return {speaker: Counts.total(groups[speaker]) for speaker in sorted(groups)}
