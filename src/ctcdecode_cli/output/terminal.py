"""Results for people to read."""

import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from ..scoring.edits import Counts, Pair, align_units, count_edits
from ..text.phonemes import to_ipa

if TYPE_CHECKING:  # it imports NumPy, which `score` does without
    from .transcription import Transcription

_COLOURS = {"S": "yellow", "D": "red", "I": "cyan"}
_DOUBTFUL = 0.05  # the geometric mean of a word's tokens' confidences, below which it is marked


def render_text(result: "Transcription") -> Iterator[str]:
    """With colour codes, which are stripped unless they go to a terminal."""
    yield click.style(printable(result.id), bold=True) + f"  ({result.settings})\n"
    if result.is_alignment:
        yield from _word_table(result)
    elif result.metric and result.scored:
        counts = count_edits(result.metric, result.scored)
        yield f"Text: {printable(result.transcript or '')}\n\n"
        pairs: Iterable[Pair] = align_units(result.metric, result.scored)
        if result.ipa and result.metric.name == "per":
            pairs = ((said and to_ipa(said), heard and to_ipa(heard)) for said, heard in pairs)
        yield from _aligned(pairs, gap="" if result.metric.name == "cer" else " ")
        metric = result.metric
        yield f"{metric.name.upper()} {counts.error_rate:.2f}%  ({metric})\n"
        yield describe(counts, metric.unit) + "\n"
    elif len(result.hypotheses) == 1:
        yield printable(result.text(result.hypotheses[0])) + "\n"
    if len(result.hypotheses) > 1:
        for rank, hypothesis in enumerate(result.hypotheses, 1):
            yield f"{rank:>2}. {hypothesis.score:9.3f}  {printable(result.text(hypothesis))}\n"


def describe(counts: Counts, unit: str) -> str:
    edits = {
        "substitution": counts.substitutions,
        "deletion": counts.deletions,
        "insertion": counts.insertions,
    }
    listed = ", ".join(f"{count:,} {name}{'s' * (count != 1)}" for name, count in edits.items())
    return f"{listed} in {counts.reference_length:,} {unit}"


def printable(text: str) -> str:
    """Users' text must not move the cursor or recolour a terminal."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def _aligned(pairs: Iterable[Pair], gap: str) -> Iterator[str]:
    room = min(shutil.get_terminal_size((100, 0)).columns, 120) - len("REF: ")
    columns: list[tuple[str, ...]] = []
    used = 0

    def block() -> str:
        rows = zip(("REF: ", "HYP: ", "     "), zip(*columns, strict=True), strict=False)
        return "".join(f"{label}{gap.join(row)}".rstrip() + "\n" for label, row in rows)

    for said, heard in pairs:
        width = max(_width(said or ""), _width(heard or ""), 1)
        if columns and used + width > room:
            yield block()
            columns, used = [], 0
        mark = "" if said == heard else "I" if said is None else "D" if heard is None else "S"
        texts = printable(said or "*" * width), printable(heard or "*" * width), mark
        cells = (text + " " * (width - _width(text)) for text in texts)
        columns.append(tuple(click.style(c, fg=_COLOURS[mark]) if mark else c for c in cells))
        used += width + len(gap)
    yield block()


def _width(text: str) -> int:
    """In a terminal's columns, where a Chinese character takes two and a combining mark none."""
    if text.isascii():
        return len(text)
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in ("W", "F")) for c in shown)


def _word_table(result: "Transcription") -> Iterator[str]:
    width = min(max(len(word.label) for word in result.words), 30)
    yield f"{'start':>8} {'end':>8}  score  {'word':<{width}}  tokens\n"
    tokens, at = result.tokens, 0
    for word in result.words:
        first = at
        while at < len(tokens) and tokens[at].start < word.end:
            at += 1
        labels = " ".join(token.label for token in tokens[first:at])
        line = f"{word.start:8.2f} {word.end:8.2f}  {word.confidence:5.2f}  "
        line += printable(f"{word.label:<{width}}  {labels}")
        doubtful = word.confidence < _DOUBTFUL ** (at - first)
        yield (click.style(f"{line}  <- doubtful", fg="red") if doubtful else line) + "\n"
