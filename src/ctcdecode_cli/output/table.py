"""A table of figures, before it is laid out as text, Markdown or HTML."""

from collections.abc import Sequence
from typing import NamedTuple

from ..scoring.edits import Pair

LISTED = 10  # rows, in a table of the worst or the commonest


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


def confusion_cells(pair: Pair) -> list[str]:
    return ["␣" if unit == " " else str(unit) for unit in pair]
