"""A corpus's figures as JSON, plain text and Markdown."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ..scoring.edits import Counts
from ..scoring.summary import Comparison, Summary
from .terminal import describe, printable

Table = tuple[str, Sequence[str], list[Sequence[str]]]  # a title, column names, rows

_LISTED = 10


@dataclass(frozen=True)
class Figures:
    summary: Summary
    run: dict[str, Any]  # what is needed to repeat it
    measured: dict[str, Any] = field(default_factory=dict)  # such as speed
    comparison: Comparison | None = None
    full_size: int | None = None

    @property
    def headline(self) -> str:
        summary = self.summary
        low, high = summary.interval
        return (
            f"{summary.rule.metric.upper()} {summary.total.error_rate:.2f}%  "
            f"(95% interval {low:.2f} to {high:.2f}, by {summary.resampled})"
        )

    def facts(self) -> Iterator[tuple[str, str]]:
        summary, run = self.summary, self.run
        yield "Errors", f"{describe(summary.total, summary.rule.unit)}; {summary.rule}"
        count = len(summary.rows)
        part = f" of {self.full_size:,}" if self.full_size and self.full_size > count else ""
        yield "Corpus", f"{run['corpus']}, {count:,}{part} utterances"
        if "model" in run:
            settings = "".join(f", {key} {value}" for key, value in run.get("options", {}).items())
            yield "Model", f"{run['model']}, {run.get('decoder')} decoder{settings}"
        if speed := self.measured.get("times_real_time"):
            seconds, wall = self.measured["audio_seconds"], self.measured["wall_seconds"]
            yield "Speed", f"{speed:,.0f}x real time ({seconds:,.0f} s of audio in {wall:.1f} s)"
        elif wall := self.measured.get("wall_seconds"):
            yield "Time", f"{wall:.2f} s"
        if resumed := self.measured.get("resumed"):
            yield "Resumed", f"{resumed:,} utterances were done already"
        if other := self.comparison:
            before = f"{other.baseline_error_rate:.2f}% on {other.utterances:,} utterances"
            test = f"p = {other.p_value:.2g} by {other.paired_by}: {other.verdict}"
            yield "Baseline", f"{before}; {other.difference:+.2f} points, {test}"
        if summary.failed:
            yield "Failed", f"{len(summary.failed):,} utterances, counted as deleted"

    def tables(self) -> Iterator[Table]:
        summary = self.summary
        columns = ["error rate", "errors", summary.rule.unit]
        if summary.speakers:
            ranked = sorted(summary.speakers.items(), key=lambda item: -item[1].error_rate)
            yield "By speaker", ["speaker", *columns], [[s, *_cells(c)] for s, c in ranked]
        common = summary.confusions.most_common(_LISTED)
        rows: list[Sequence[str]] = [[str(a), str(b), f"{n:,}"] for (a, b), n in common]
        yield "Commonest confusions", ["reference", "hypothesis", "count"], rows
        rows = [[row.id, *_cells(counts)] for row, counts in summary.worst(_LISTED)]
        yield "Worst utterances", ["id", *columns], rows


def as_json(figures: Figures) -> str:
    summary, other = figures.summary, figures.comparison
    fields = {
        "metric": summary.rule.metric,
        **_numbers(summary.total),
        "interval": summary.interval,
        "interval_by": summary.resampled,
        "utterances": len(summary.rows),
        **({"corpus_utterances": figures.full_size} if figures.full_size else {}),
        "failed": [{"id": row.id, "error": row.error} for row in summary.failed],
        **figures.run,
        **figures.measured,
        **({"baseline": {**asdict(other), "verdict": other.verdict}} if other else {}),
        "speakers": {name: _numbers(counts) for name, counts in summary.speakers.items()},
        "confusions": [
            {"reference": said, "hypothesis": heard, "count": count}
            for (said, heard), count in summary.confusions.most_common(_LISTED)
        ],
        "worst": [{"id": row.id, **_numbers(counts)} for row, counts in summary.worst(_LISTED)],
    }
    return json.dumps(fields, ensure_ascii=False) + "\n"


def as_text(figures: Figures, details: bool) -> str:
    lines = [figures.headline, *(f"{name + ':':<10}{fact}" for name, fact in figures.facts())]
    for title, columns, rows in figures.tables() if details else ():
        widths = [max(map(len, column)) for column in zip(columns, *rows, strict=True)]
        lines += ["", title]
        lines += [
            "  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in (columns, *rows)
        ]
    return "".join(printable(line) + "\n" for line in lines)


def as_markdown(figures: Figures) -> str:
    lines = [f"### {figures.headline}", ""]
    lines += [f"- **{name}:** {_escape(fact)}" for name, fact in figures.facts()]
    for title, columns, rows in figures.tables():
        lines += ["", f"#### {title}", "", _row(columns), "|" + "---|" * len(columns)]
        lines += map(_row, rows[:50])
    return "\n".join(lines) + "\n"


def as_samples(figures: Figures) -> Iterator[str]:
    for row in figures.summary.rows:
        said, heard = row.reference, row.hypothesis
        if figures.summary.rule.metric != "per":
            rule = figures.summary.rule
            joint = " " if rule.metric == "wer" else ""
            said, heard = joint.join(rule.split(said)), joint.join(rule.split(heard))
        yield f"Expected: {said}\nGot     : {heard}\n\n"


def _numbers(counts: Counts) -> dict[str, float]:
    return {"error_rate": counts.error_rate, **asdict(counts)}


def _cells(counts: Counts) -> list[str]:
    return [f"{counts.error_rate:.2f}%", f"{counts.errors:,}", f"{counts.reference_length:,}"]


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(_escape, cells)) + " |"


def _escape(text: str) -> str:
    return re.sub(r"[<>&|*_`~\[\]\\@#$!]", lambda match: f"&#{ord(match[0])};", printable(text))
