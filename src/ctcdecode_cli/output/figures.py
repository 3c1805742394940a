"""A corpus's figures as JSON, plain text and Markdown."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from json.encoder import encode_basestring
from pathlib import Path
from typing import Any

from ..files.writing import write_text
from ..scoring.comparison import Comparison
from ..scoring.edits import Counts
from ..scoring.summary import Summary
from . import changes
from .table import LISTED, Table, confusion_cells
from .terminal import describe, printable

_MARKDOWN_ROWS = 50
FORMATS = ("text", "json", "markdown")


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
        return "Gate failed: " * bool(self.failed_gates) + (
            f"{summary.metric.name.upper()} {summary.total.error_rate:.2f}%  "
            f"(95% interval {low:.2f} to {high:.2f}, by {summary.resampled})"
        )

    def facts(self) -> Iterator[tuple[str, str]]:
        summary, run = self.summary, self.run
        yield from (("Gate", reason) for reason in self.failed_gates)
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
        if run.get("token_kind") and ("vocab" in run or run["token_kind"] != "phonemes"):
            blank = f"blank {run['blank']!r} in column {run['blank_column']}"
            yield "Tokens", f"{run['token_kind']}, {blank}, word boundary {run['boundary']!r}"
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
            yield "Changes", changes.tally(other)
        if summary.failed:
            unscored = sum(not row.reference for row in summary.failed)
            how = f"; {unscored:,} of them have no reference to count" if unscored else ""
            yield "Failed", f"{len(summary.failed):,} utterances, counted as deleted{how}"

    def tables(self) -> Iterator[Table]:
        summary = self.summary
        columns = ["error rate", "errors", summary.metric.unit]
        if summary.speakers:
            ranked = sorted(summary.speakers.items(), key=lambda item: -item[1].error_rate)
            rows = [[speaker, *_cells(counts)] for speaker, counts in ranked]
            yield Table("By speaker", ["speaker", *columns], rows)
        common = summary.confusions.most_common(LISTED)
        rows = [[*confusion_cells(pair), f"{count:,}"] for pair, count in common]
        yield Table("Commonest confusions", ["reference", "hypothesis", "count"], rows)
        rows = [[row.id, *_cells(counts)] for row, counts in summary.worst(LISTED)]
        yield Table("Worst utterances", ["id", *columns], rows)


def write_figures(figures: Figures, path: Path | None, format: str, details: bool = False) -> None:
    render = {"json": as_json, "markdown": as_markdown, "samples": as_samples}.get(format)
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
        "failed_gates": figures.failed_gates,
        **figures.run,
        **figures.measured,
        **({"baseline": changes.as_object(other)} if other else {}),
        "speakers": {name: _numbers(counts) for name, counts in summary.speakers.items()},
        "confusions": [
            {"reference": said, "hypothesis": heard, "count": count}
            for (said, heard), count in summary.confusions.most_common(LISTED)
        ],
        "worst": [{"id": row.id, **_numbers(counts)} for row, counts in summary.worst(LISTED)],
    }
    # Few sets of counts are distinct, so each is encoded once.
    encoded = cache(lambda *counts: json.dumps(_numbers(Counts(*counts)))[1:])
    own = ", ".join(
        f'{{"id": {encode_basestring(row.id)}, '
        + encoded(c.substitutions, c.deletions, c.insertions, c.reference_length)
        for row, c in zip(summary.rows, summary.counts, strict=True)
    )
    return f'{json.dumps(fields, ensure_ascii=False)[:-1]}, "by_utterance": [{own}]}}\n'


def as_text(figures: Figures, details: bool) -> str:
    lines = [figures.headline, *(f"{name + ':':<10}{fact}" for name, fact in figures.facts())]
    if other := figures.comparison:
        lines += (line for table in changes.count_tables(other) for line in _text_table(table))
        for title, _, rows in changes.utterance_tables(other, changes.in_brackets):
            lines += ["", title]
            for name, errors, *texts in rows:
                lines.append(f"  {name}: from {errors} errors")
                lines += map("    {:<11}{}".format, changes.SIDES, texts, strict=True)
    if details:
        lines += (line for table in figures.tables() for line in _text_table(table))
    return "".join(printable(line) + "\n" for line in lines)


def as_markdown(figures: Figures) -> str:
    lines = [f"### {figures.headline}", ""]
    lines += [f"- **{name}:** {_escape(fact)}" for name, fact in figures.facts()]
    tables = list(map(_escaped, figures.tables()))
    if other := figures.comparison:
        counted = map(_escaped, changes.count_tables(other))
        tables = [*counted, *changes.utterance_tables(other, _in_bold), *tables]
    for title, columns, rows in tables:
        lines += ["", f"#### {title}", "", _row(columns), "|" + "---|" * len(columns)]
        lines += map(_row, rows)
    return "\n".join(lines) + "\n"


def as_samples(figures: Figures) -> str:
    show = figures.summary.metric.show
    return "".join(
        f"Expected: {show(row.reference)}\nGot     : {show(row.hypothesis)}\n\n"
        for row in figures.summary.rows
    )


def _numbers(counts: Counts) -> dict[str, float]:
    return {
        "error_rate": counts.error_rate,
        "substitutions": counts.substitutions,
        "deletions": counts.deletions,
        "insertions": counts.insertions,
        "reference_length": counts.reference_length,
    }


def _cells(counts: Counts) -> list[str]:
    return [f"{counts.error_rate:.2f}%", f"{counts.errors:,}", f"{counts.reference_length:,}"]


def _text_table(table: Table) -> list[str]:
    rows = [table.columns, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ("  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
    return ["", table.title, *padded]


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def _escaped(table: Table) -> Table:
    return table._replace(rows=[list(map(_escape, row)) for row in table.rows[:_MARKDOWN_ROWS]])


def _in_bold(text: str, differs: bool) -> str:
    """Asterisks do not make bold next to a space or a sign, and the tag always does."""
    return f"<b>{_escape(text)}</b>" if differs else _escape(text)


def _escape(text: str) -> str:
    return re.sub(r"[<>&|*_`~\[\]\\@#$!]", lambda match: f"&#{ord(match[0])};", printable(text))
