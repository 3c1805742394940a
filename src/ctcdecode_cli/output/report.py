"""The HTML report: one file that needs no network. The page builds itself from embedded JSON."""

import json
from pathlib import Path

from ..files.writing import write_text
from ..scoring.edits import align_units
from .figures import Figures


def write_report(figures: Figures, path: Path) -> None:
    summary = figures.summary
    data = {
        "headline": figures.headline,
        "facts": list(figures.facts()),
        "unit": summary.metric.unit,
        "tables": list(figures.tables()),
        "confusions": [[*pair, count] for pair, count in summary.confusions.most_common(3000)],
        "utterances": [
            {
                "id": row.id,
                "speaker": row.speaker or "",
                "rate": round(counts.error_rate, 2),
                "errors": counts.errors,
                "length": counts.reference_length,
                "failure": row.error,
                "pairs": [a if a == b else [a, b] for a, b in align_units(summary.metric, row)],
            }
            for row, counts in zip(summary.rows, summary.counts, strict=True)
        ],
    }
    # With no `<` in it, nothing in the data can end its script element.
    embedded = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    page = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    with write_text(path) as file:
        file.write(page.replace("{{DATA}}", embedded))
