"""A corpus's figures as JSON, plain text and Markdown."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..files.writing import write_text
from ..scoring.comparison import Comparison
from ..scoring.edits import Counts
from ..scoring.summary import Summary
from .terminal import describe, printable

Table = tuple[str, Sequence[str], list[Sequence[str]]]  # a title, column names, rows

_LISTED = 10
_SUFFIXES = {".json": "json", ".md": "markdown"}


@dataclass(frozen=True)
class Figures:
    summary: Summary
    run: dict[str, Any]  # what is needed to repeat it
    measured: dict[str, Any] = field(default_factory=dict)  # such as speed
    comparison: Comparison | None = None
    full_size: int | None = None
    failed_gates: Sequence[str] = ()  # the reason for each

    @property
    def headline(self) -> str:
        summary = self.summary
        low, high = summary.interval
        return (
            f"{summary.metric.name.upper()} {summary.total.error_rate:.2f}%  "
            f"(95% interval {low:.2f} to {high:.2f}, by {summary.resampled})"
        )

    def facts(self) -> Iterator[tuple[str, str]]:
        summary, run = self.summary, self.run
        yield "Errors", f"{describe(summary.total, summary.metric.unit)}; {summary.metric}"
        count = len(summary.rows)
        part = f" of {self.full_size:,}" if self.full_size and self.full_size > count else ""
        yield "Corpus", f"{run['corpus']}, {count:,}{part} utterances"
        if "hypothesis_format" in run:
            said, heard = run["reference_format"], run["hypothesis_format"]
            yield "Read as", f"{said} references, {heard} hypotheses"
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
            before = f"{other.before.total.error_rate:.2f}% on {len(other.rows):,} utterances"
            test = f"p = {other.p_value:.2g} by {other.paired_by}: {other.verdict}"
            yield "Baseline", f"{before}; {other.difference:+.2f} points, {test}"
        if summary.failed:
            unscored = sum(not row.reference for row in summary.failed)
            how = f"; {unscored:,} of them have no reference to count" if unscored else ""
            yield "Failed", f"{len(summary.failed):,} utterances, counted as deleted{how}"

    def tables(self) -> Iterator[Table]:
        summary = self.summary
        columns = ["error rate", "errors", summary.metric.unit]
        if summary.speakers:
            ranked = sorted(summary.speakers.items(), key=lambda item: -item[1].error_rate)
            yield "By speaker", ["speaker", *columns], [[s, *_cells(c)] for s, c in ranked]
        common = summary.confusions.most_common(_LISTED)
        rows: list[Sequence[str]] = [[str(a), str(b), f"{n:,}"] for (a, b), n in common]
        yield "Commonest confusions", ["reference", "hypothesis", "count"], rows
        rows = [[row.id, *_cells(counts)] for row, counts in summary.worst(_LISTED)]
        yield "Worst utterances", ["id", *columns], rows


def write_figures(
    figures: Figures, path: Path | None, format: str | None, details: bool = False
) -> None:
    """With no format given, the path's suffix chooses it."""
    format = format or _SUFFIXES.get(path.suffix.lower() if path else "")
    render = {"json": as_json, "markdown": as_markdown, "samples": as_samples}.get(format or "")
    with write_text(path) as file:
        file.write(render(figures) if render else as_text(figures, details))


def as_json(figures: Figures) -> str:
    summary, other = figures.summary, figures.comparison
    fields = {
        "metric": summary.metric.name,
        **_numbers(summary.total),
        "interval": summary.interval,
        "interval_by": summary.resampled,
        "utterances": len(summary.rows),
        **({"corpus_utterances": figures.full_size} if figures.full_size else {}),
        "failed": [{"id": row.id, "error": row.error} for row in summary.failed],
        **figures.run,
        **figures.measured,
        **({"baseline": _baseline(other)} if other else {}),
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


def as_samples(figures: Figures) -> str:
    show = figures.summary.metric.show
    return "".join(
        f"Expected: {show(row.reference)}\nGot     : {show(row.hypothesis)}\n\n"
        for row in figures.summary.rows
    )


def _baseline(other: Comparison) -> dict[str, Any]:
    return {
        "baseline_error_rate": other.before.total.error_rate,
        "difference": other.difference,
        "p_value": other.p_value,
        "paired_by": other.paired_by,
        "utterances": len(other.rows),
        "verdict": other.verdict,
    }


def _numbers(counts: Counts) -> dict[str, float]:
    return {"error_rate": counts.error_rate, **asdict(counts)}


def _cells(counts: Counts) -> list[str]:
    return [f"{counts.error_rate:.2f}%", f"{counts.errors:,}", f"{counts.reference_length:,}"]


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(_escape, cells)) + " |"


def _escape(text: str) -> str:
    return re.sub(r"[<>&|*_`~\[\]\\@#$!]", lambda match: f"&#{ord(match[0])};", printable(text))
