"""Where a run differs from its baseline: the utterances, the speakers and the confusions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from ..scoring.comparison import Change, Comparison, largest
from ..scoring.edits import Transcribed, align_units
from ..scoring.metric import Metric
from .table import LISTED, Table, confusion_cells

Mark = Callable[[str, bool], str]  # renders a run of text, given whether the two runs differ there

SIDES = ("reference", "baseline", "this run")
_DIRECTIONS = {"worse": 1, "better": -1}
_EXCERPT = {"wer": 30, "per": 40, "cer": 100}  # reference units
_EXCERPT_CHARACTERS = 300  # in one run of text, such as endless insertions


def in_brackets(text: str, differs: bool) -> str:
    return f"[{text}]" if differs else text


def tally(comparison: Comparison) -> str:
    """Such as `12 utterances worse and 3 better; 2 speakers worse and 0 better`."""
    groups = {"utterance": comparison.utterances, "speaker": comparison.speakers}
    return "; ".join(
        f"{worse:,} {name}{'s' * (worse != 1)} worse and {better:,} better"
        for name, changes in groups.items()
        if changes
        for worse, better in [[sum(sign * c.errors > 0 for c in changes) for sign in (1, -1)]]
    )


def count_tables(comparison: Comparison) -> Iterator[Table]:
    for direction, sign in _DIRECTIONS.items():
        if changes := largest(comparison.speakers, sign, LISTED):
            rows = [
                [c.name, *(f"{n.error_rate:.2f}%" for n in (c.before, c.after)), f"{c.errors:+,}"]
                for c in changes
            ]
            yield Table(f"Speakers that got {direction}", ["speaker", *SIDES[1:], "errors"], rows)
    if grown := comparison.grown_confusions(LISTED):
        rows = [[*confusion_cells(pair), f"{old:,}", f"{new:,}"] for pair, old, new in grown]
        yield Table("Confusions that grew", ["reference", "hypothesis", *SIDES[1:]], rows)


def utterance_tables(comparison: Comparison, mark: Mark) -> Iterator[Table]:
    """Every cell has been through `mark`."""
    for direction, sign in _DIRECTIONS.items():
        rows = [
            [
                mark(change.name, False),
                f"{change.before.errors:,} to {change.after.errors:,}",
                *_excerpts(comparison.after.metric, *comparison.rows[change.name], mark),
            ]
            for change in largest(comparison.utterances, sign, LISTED)
        ]
        if rows:
            yield Table(f"Utterances that got {direction}", ["id", "errors", *SIDES], rows)


def as_object(comparison: Comparison) -> dict[str, Any]:
    """For JSON, which lists every utterance and speaker that changed, the worst first."""

    def listed(changes: list[Change]) -> list[Change]:
        return sorted((c for c in changes if c.errors), key=lambda c: -c.errors)

    def numbers(change: Change) -> dict[str, int]:
        return {
            "baseline_errors": change.before.errors,
            "errors": change.after.errors,
            "reference_length": change.after.reference_length,
        }

    return {
        "baseline_error_rate": comparison.before.total.error_rate,
        "difference": comparison.difference,
        "p_value": comparison.p_value,
        "paired_by": comparison.paired_by,
        "utterances": len(comparison.rows),
        "verdict": comparison.verdict,
        "changed_speakers": [
            {"speaker": change.name, **numbers(change)} for change in listed(comparison.speakers)
        ],
        "grown_confusions": [
            {"reference": said, "hypothesis": heard, "baseline_count": old, "count": new}
            for (said, heard), old, new in comparison.grown_confusions(LISTED)
        ],
        "changed_utterances": [
            {
                "id": change.name,
                **numbers(change),
                "reference": after.reference,
                "baseline_hypothesis": before.hypothesis,
                "hypothesis": after.hypothesis,
            }
            for change in listed(comparison.utterances)
            for before, after in [comparison.rows[change.name]]
        ],
    }


def _excerpts(metric: Metric, before: Transcribed, after: Transcribed, mark: Mark) -> list[str]:
    """The reference and both hypotheses, from just before the first place where those differ."""
    joint, size = "" if metric.name == "cer" else " ", _EXCERPT[metric.name]
    said = [[unit] for unit in metric.split(after.reference)] or [[]]
    old, new = (
        _by_place(metric, row) for row in (replace(before, reference=after.reference), after)
    )
    differs = [a != b for a, b in zip(old, new, strict=True)]
    first = differs.index(True) if any(differs) else 0
    start = max(min(first - size // 5, len(said) - size), 0)
    places = range(start, min(start + size, len(said)))

    def excerpt(side: list[list[str]]) -> str:
        runs = (
            (joint.join(unit for i in run for unit in side[i]), changed)
            for changed, run in groupby(places, differs.__getitem__)
        )
        shown = joint.join(
            mark(_clipped(text) or "*", changed) for text, changed in runs if text or changed
        )
        return "... " * (start > 0) + shown + " ..." * (places.stop < len(said))

    return [excerpt(side) for side in (said, old, new)]


def _by_place(metric: Metric, row: Transcribed) -> list[list[str]]:
    """What was heard for each unit of the reference, with any insertions beside it."""
    places: list[list[str]] = [[]]
    started = False
    for said, heard in align_units(metric, row):
        if said is not None and started:
            places.append([])
        started = started or said is not None
        if heard is not None:
            places[-1].append(heard)
    return places


def _clipped(text: str) -> str:
    return text if len(text) <= _EXCERPT_CHARACTERS else text[:_EXCERPT_CHARACTERS] + "..."
