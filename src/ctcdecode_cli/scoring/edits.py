"""The fewest edits that turn a reference into a hypothesis."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from rapidfuzz.distance import Editops, Levenshtein

from .metric import Metric

Pair = tuple[str | None, str | None]  # a reference unit and a hypothesis unit, either one missing

_LONG = 1000  # units


@dataclass(slots=True)
class Counts:
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    reference_length: int = 0

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def error_rate(self) -> float:
        """In percent. Against an empty reference, each insertion counts as 100."""
        return 100 * self.errors / max(self.reference_length, 1)

    @staticmethod
    def total(parts: Iterable[Counts]) -> Counts:
        total = Counts()
        for part in parts:
            total.substitutions += part.substitutions
            total.deletions += part.deletions
            total.insertions += part.insertions
            total.reference_length += part.reference_length
        return total


@dataclass(slots=True)
class Transcribed:
    """An utterance's reference and hypothesis, both converted by the metric."""

    id: str
    reference: str
    hypothesis: str
    speaker: str | None = None
    error: str | None = None  # why the utterance failed
    left_out: int = 0  # units of optional words that were not said, which count as correct
    transcript: str | None = None  # the reference as it was written, if it has been pronounced


def count_edits(
    metric: Metric, row: Transcribed, confusions: Counter[Pair] | None = None
) -> Counts:
    """Substituted pairs are added to `confusions`."""
    reference = metric.split(row.reference)
    hypothesis = reference if row.hypothesis == row.reference else metric.split(row.hypothesis)
    length = len(reference) + row.left_out
    if reference == hypothesis:
        return Counts(0, 0, 0, length)
    edits: list[Any] = _editops(reference, hypothesis).as_list()
    swapped = [(reference[i], hypothesis[j]) for kind, i, j in edits if kind == "replace"]
    if confusions is not None:
        for pair in swapped:
            confusions[pair] = confusions.get(pair, 0) + 1
    deletions = (len(edits) - len(swapped) + len(reference) - len(hypothesis)) // 2
    return Counts(len(swapped), deletions, len(edits) - len(swapped) - deletions, length)


def align_units(metric: Metric, row: Transcribed) -> Iterator[Pair]:
    """The alignment that `count_edits` counts."""
    reference, hypothesis = metric.split(row.reference), metric.split(row.hypothesis)
    blocks: list[Any] = _editops(reference, hypothesis).as_opcodes().as_list()
    for kind, i, i_end, j, j_end in blocks:
        said: Sequence[str | None] = (
            reference[i:i_end] if kind != "insert" else [None] * (j_end - j)
        )
        heard: Sequence[str | None] = (
            hypothesis[j:j_end] if kind != "delete" else [None] * len(said)
        )
        yield from zip(said, heard, strict=True)


def _editops(reference: Sequence[str], hypothesis: Sequence[str]) -> Editops:
    """Long sequences are compared as small numbers, in a band that widens only as errors need."""
    if len(reference) < _LONG:
        return Levenshtein.editops(reference, hypothesis)
    commonest = Counter(chain(reference, hypothesis)).most_common()
    numbers = {unit: i for i, (unit, _) in enumerate(commonest)}
    said, heard = ([numbers[unit] for unit in side] for side in (reference, hypothesis))
    return Levenshtein.editops(said, heard, score_hint=64)
