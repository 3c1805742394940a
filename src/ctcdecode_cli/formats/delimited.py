"""Rows of CSV and TSV files."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError

SEPARATORS = "\t,;|"
_WHOLLY_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def read_rows(
    path: Path, lines: list[str], separator: str, first: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row from `lines[first]` on that is not blank, with its line number."""
    # Most programs write tabs with no quoting, and a sentence may well start with a lone quote.
    quoting = csv.QUOTE_NONE if separator in "\t|" else csv.QUOTE_MINIMAL
    reader = csv.reader(
        (line.rstrip(" ") + "\n" for line in lines[first:]),
        delimiter=separator,
        quoting=quoting,  # type: ignore[arg-type]
        skipinitialspace=True,
        strict=True,
    )
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if quoting == csv.QUOTE_NONE:
                cells = [_unquote(cell) for cell in cells]
            if any(cells):
                yield first + reader.line_num, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, line {first + reader.line_num}: {error}; check the quotation marks"
        ) from None


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _WHOLLY_QUOTED.fullmatch(cell) else cell
