"""Rows of CSV and TSV files."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError, some
from .reading import read_text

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


def read_keyed(path: Path) -> dict[str, str]:
    """Lines of `KEY VALUE`, as all of Kaldi's tables are."""
    return unique_keys(path, split_keys(filled_lines(read_text(path))))


def filled_lines(text: str) -> list[str]:
    lines = map(str.strip, text.split("\n"))
    return [line for line in lines if line.strip(",;") and not line.startswith((";;", "# "))]


def split_keys(lines: list[str]) -> Iterable[tuple[str, str]]:
    for line in lines:
        fields = line.split(None, 1)
        yield fields[0], fields[1] if len(fields) > 1 else ""


def unique_keys(path: Path, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    rows = list(pairs)
    table = dict(rows)
    if len(table) < len(rows):
        repeated = [key for key, count in Counter(key for key, _ in rows).items() if count > 1]
        raise InputError(f"{path}: duplicate ids ({some(repeated)}); keep one line for each")
    return table
