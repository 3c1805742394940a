"""Praat's TextGrid, in its long text form."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ..hypothesis import Span
from .transcription import Transcription


def render_textgrid(result: Transcription) -> Iterator[str]:
    end = round(max(result.seconds, result.tokens[-1].end if result.tokens else 0.001), 6)
    tiers = {"words": result.words, "phones" if result.phoneme_tokens else "tokens": result.tokens}
    if result.passed_over:
        tiers["passed over"] = result.passed_over
    size = len(tiers) + bool(result.unspoken)
    yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
    yield f"xmin = 0\nxmax = {end:f}\ntiers? <exists>\nsize = {size}\nitem []:\n"
    for number, (name, spans) in enumerate(tiers.items(), 1):
        yield (
            f'    item [{number}]:\n        class = "IntervalTier"\n        name = "{name}"\n'
            f"        xmin = 0\n        xmax = {end:f}\n"
            f"        intervals: size = {sum(1 for _ in _intervals(spans, end))}\n"
        )
        for i, (start, stop, label) in enumerate(_intervals(spans, end), 1):
            quoted = label.replace('"', '""')
            yield (
                f"        intervals [{i}]:\n            xmin = {start:f}\n"
                f'            xmax = {stop:f}\n            text = "{quoted}"\n'
            )
    if result.unspoken:
        yield from _point_tier(size, "unspoken", result.unspoken, end)


def _point_tier(number: int, name: str, spans: Sequence[Span], end: float) -> Iterator[str]:
    """Praat allows one point at each time."""
    groups = groupby(spans, lambda span: round(span.start, 6))
    points = [(time, " ".join(span.label for span in group)) for time, group in groups]
    yield (
        f'    item [{number}]:\n        class = "TextTier"\n        name = "{name}"\n'
        f"        xmin = 0\n        xmax = {end:f}\n        points: size = {len(points)}\n"
    )
    for i, (time, label) in enumerate(points, 1):
        quoted = label.replace('"', '""')
        yield (
            f'        points [{i}]:\n            number = {time:f}\n            mark = "{quoted}"\n'
        )


def _intervals(spans: Sequence[Span], end: float) -> Iterator[tuple[float, float, str]]:
    """A tier has no gaps: each pause is an interval with no text."""
    at = 0.0
    for span in spans:
        for edge, label in ((round(span.start, 6), ""), (round(span.end, 6), span.label)):
            if edge > at:
                yield at, edge, label
                at = edge
    if at < end:
        yield at, end, ""
