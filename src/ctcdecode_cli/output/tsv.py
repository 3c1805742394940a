"""A table of words and tokens, for spreadsheets and data frames."""

from collections.abc import Iterator

from .transcription import Transcription

HEADER = "id\ttier\tstart\tend\tlabel\tconfidence\n"


def render_tsv(result: Transcription) -> Iterator[str]:
    name = text_cell(result.id)
    tiers = {
        "word": result.words,
        "token": result.tokens,
        "passed_over": result.passed_over,
        "unspoken": result.unspoken,
    }
    for tier, spans in tiers.items():
        for span in spans:
            times = f"{span.start:.3f}\t{span.end:.3f}"
            yield f"{name}\t{tier}\t{times}\t{text_cell(span.label)}\t{span.confidence:.4f}\n"


def text_cell(text: str) -> str:
    text = " ".join(text.split())
    if text.startswith(("=", "+", "-", "@")):  # a spreadsheet would take it for a formula
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
