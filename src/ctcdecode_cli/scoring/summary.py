"""A corpus's figures."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from .edits import Counts, Pair, Transcribed, count_edits
from .rule import Rule
from .statistics import bootstrap_interval, paired_p_value

_SIGNIFICANT = 0.05
_SPEAKERS_TO_TEST = 8  # with fewer, hardly any difference between them could be significant


@dataclass(frozen=True)
class Comparison:
    baseline_error_rate: float
    difference: float  # in points; positive if this run is worse
    p_value: float
    paired_by: str
    utterances: int

    @property
    def verdict(self) -> str:
        if self.p_value >= _SIGNIFICANT:
            return "no significant difference"
        return "significantly worse" if self.is_worse else "significantly better"

    @property
    def is_worse(self) -> bool:
        return self.p_value < _SIGNIFICANT and self.difference > 0


class Summary:
    def __init__(self, rule: Rule, rows: Sequence[Transcribed]) -> None:
        self.rule, self.rows = rule, rows
        self.confusions: Counter[Pair] = Counter()
        self.counts = [count_edits(rule, row, self.confusions) for row in rows]
        self.total = Counts.total(self.counts)
        self.failed = [row for row in rows if row.error]
        self.speakers = _by_speaker(rows, self.counts)
        self.resampled = "speaker" if len(self.speakers) > 1 else "utterance"
        units = self.speakers.values() if self.resampled == "speaker" else self.counts
        self.interval = bootstrap_interval((unit.errors, unit.reference_length) for unit in units)

    def worst(self, most: int) -> list[tuple[Transcribed, Counts]]:
        """The utterances with the most errors."""
        scored = zip(self.rows, self.counts, strict=True)
        worst = heapq.nlargest(most, scored, key=lambda pair: pair[1].errors)
        return [pair for pair in worst if pair[1].errors]

    def compare(self, baseline: Mapping[str, str]) -> Comparison:
        """Against other hypotheses, converted by the same rule, on the utterances in both."""
        shared = [i for i, row in enumerate(self.rows) if row.id in baseline]
        if not shared:
            raise InputError("the baseline has none of these utterances; give a run on this corpus")
        rows, ours = [self.rows[i] for i in shared], [self.counts[i] for i in shared]
        theirs = [count_edits(self.rule, replace(row, hypothesis=baseline[row.id])) for row in rows]
        by = "utterance"
        if len(speakers := _by_speaker(rows, ours)) >= _SPEAKERS_TO_TEST:
            by, ours = "speaker", list(speakers.values())
            theirs = list(_by_speaker(rows, theirs).values())
        p_value = paired_p_value(a.errors - b.errors for a, b in zip(ours, theirs, strict=True))
        before = Counts.total(theirs).error_rate
        return Comparison(before, Counts.total(ours).error_rate - before, p_value, by, len(rows))


def _by_speaker(rows: Sequence[Transcribed], counts: Sequence[Counts]) -> dict[str, Counts]:
    """Empty if no speaker is known. An utterance with none, among others, is its own."""
    groups = defaultdict(list)
    if any(row.speaker for row in rows):
        for row, its_counts in zip(rows, counts, strict=True):
            groups[row.speaker or f"({row.id})"].append(its_counts)
    return {speaker: Counts.total(groups[speaker]) for speaker in sorted(groups)}
