"""The HTML report: one file that needs no network. The page builds itself from embedded JSON."""

import json
from pathlib import Path
from typing import Any

from ..files.writing import write_text
from ..scoring.edits import Pair, Transcribed
from ..scoring.word_groups import align_by_word
from . import changes
from .figures import Figures


def write_report(figures: Figures, path: Path) -> None:
    summary, other = figures.summary, figures.comparison

    def groups(row: Transcribed) -> list[tuple[str, list[str | Pair | None]]]:
        aligned = align_by_word(summary.metric, row)
        return [(word, [a if a == b else (a, b) for a, b in pairs]) for word, pairs in aligned]

    utterances: dict[str, dict[str, Any]] = {
        row.id: {
            "id": row.id,
            "speaker": row.speaker or "",
            "rate": round(counts.error_rate, 2),
            "errors": counts.errors,
            "length": counts.reference_length,
            "failure": row.error,
            "groups": groups(row),
        }
        for row, counts in zip(summary.rows, summary.counts, strict=True)
    }
    if other:
        for change, (before, after) in zip(other.utterances, other.rows.values(), strict=True):
            utterances[change.name]["change"] = change.errors
            if before.hypothesis != after.hypothesis:
                utterances[change.name]["baseline"] = groups(before)
    data = {
        "headline": figures.headline,
        "failed": bool(figures.failed_gates),
        "compared": bool(other),
        "facts": list(figures.facts()),
        "unit": summary.metric.unit,
        "tables": [*(changes.count_tables(other) if other else ()), *figures.tables()],
        "confusions": [[*pair, count] for pair, count in summary.confusions.most_common(3000)],
        "utterances": list(utterances.values()),
    }
    # With no `<` in it, nothing in the data can end its script element.
    embedded = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    page = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    with write_text(path) as file:
        file.write(page.replace("{{DATA}}", embedded))
