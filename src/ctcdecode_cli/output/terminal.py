"""Results for people to read."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from ..scoring.edits import Counts, Pair, count_edits
from ..scoring.word_groups import Group, align_by_word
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
        groups = align_by_word(result.metric, result.scored)
        if result.ipa and result.metric.name == "per":
            groups = [(word, list(map(_in_ipa, pairs))) for word, pairs in groups]
        yield from _aligned(groups, gap="" if result.metric.name == "cer" else " ")
        metric = result.metric
        yield f"{metric.name.upper()} {counts.error_rate:.2f}%  ({metric})\n"
        yield describe(counts, metric.unit) + "\n"
    elif len(result.hypotheses) == 1:
        yield printable(result.text(result.hypotheses[0])) + "\n"
    if len(result.hypotheses) > 1:
        for rank, hypothesis in enumerate(result.hypotheses, 1):
            yield f"{rank:>2}. {hypothesis.score:9.3f}  {printable(result.text(hypothesis))}\n"
    if not result.hypotheses:
        yield "(nothing that is allowed fits)\n"
    elif best := result.match:
        other = f"  (unconstrained: {printable(result.unconstrained(best))})"
        yield f"margin {best.margin:.2f}{other if best.margin >= 0.005 else ''}\n"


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


def _aligned(groups: Iterable[Group], gap: str) -> Iterator[str]:
    """Blocks as wide as the terminal. A word is broken only if it is wider than that."""
    import shutil  # `score` does without it, and its compression modules are slow to import

    room = min(shutil.get_terminal_size((100, 0)).columns, 120) - len("REF: ")
    words, columns, used = "", list[tuple[str, ...]](), 0

    def block() -> str:
        rows = zip(("REF: ", "HYP: ", "     "), zip(*columns, strict=True), strict=False)
        lines = [f"     {words}"] * bool(words) + [label + "".join(row) for label, row in rows]
        return "".join(line.rstrip() + "\n" for line in lines)

    for word, pairs in groups:
        widths = [max(_width(said or ""), _width(heard or ""), 1) for said, heard in pairs]
        whole = sum(widths) + len(gap) * (len(widths) - 1)
        for i, (pair, width) in enumerate(zip(pairs, widths, strict=True)):
            starts_word = word and i == 0
            if columns and used + (max(whole, _width(word)) if starts_word else width) > room:
                yield block()
                words, columns, used = "", [], 0
            if starts_word:
                words += " " * (used - _width(words)) + printable(word)
            after = len(gap)
            if word and i == len(pairs) - 1:
                after += max(_width(word) - whole, 0) + 1
            columns.append(tuple(cell + " " * after for cell in _cells(pair, width)))
            used += width + after
    yield block()


def _cells(pair: Pair, width: int) -> Iterator[str]:
    """A column's reference, hypothesis and mark."""
    said, heard = pair
    mark = "" if said == heard else "I" if said is None else "D" if heard is None else "S"
    for text in (printable(said or "*" * width), printable(heard or "*" * width), mark):
        cell = text + " " * (width - _width(text))
        yield click.style(cell, fg=_COLOURS[mark]) if mark else cell


def _in_ipa(pair: Pair) -> Pair:
    said, heard = pair
    return said and to_ipa(said), heard and to_ipa(heard)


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
    mismatches = result.mismatches()[::-1]

    def mismatches_until(time: float) -> Iterator[str]:
        while mismatches and mismatches[-1][1].start <= time:
            kind, span = mismatches.pop()
            line = f"{span.start:8.2f} {span.end:8.2f}         ({kind}: {printable(span.label)})"
            yield click.style(line, fg="yellow") + "\n"

    for word in result.words:
        yield from mismatches_until(word.start)
        first = at
        while at < len(tokens) and tokens[at].start < word.end:
            at += 1
        labels = " ".join(token.label for token in tokens[first:at])
        line = f"{word.start:8.2f} {word.end:8.2f}  {word.confidence:5.2f}  "
        line += printable(f"{word.label:<{width}}  {labels}")
        if word.confidence < _DOUBTFUL ** (at - first):
            line += "  <- doubtful"
            if heard := [i for i in range(first, at) if i in result.heard]:
                swaps = (f"{result.heard[i] or 'nothing'} for {tokens[i].label}" for i in heard)
                line += f" (heard {printable(', '.join(swaps))})"
            line = click.style(line, fg="red")
        yield line + "\n"
    yield from mismatches_until(float("inf"))
