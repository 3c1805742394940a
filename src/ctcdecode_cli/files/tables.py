"""Tables: CSV and its kin, with a header or without, and Kaldi's lines of `KEY VALUE`.

The separator and the header are settled once, from the first rows. After that, a row that does not
fit is an error that names its line.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .. import limits
from ..errors import InputError, some
from .reading import read_text

SEPARATORS = "\t,;|"
SUFFIXES = {".csv": ",", ".tsv": "\t", ".psv": "|"}

_FIRST_ROWS = 50
_LONGEST_HEADING = 30
_EXCEL_HINT = re.compile(r'^\ufeff?"?sep=.?[",;\t ]*$', re.MULTILINE)
_WHOLLY_QUOTED = re.compile(r'"(?:[^"]|"")*"')

Row = tuple[int, list[str]]  # the number of the line on which it starts, and its cells


@dataclass(frozen=True)
class Shape:
    """What the rows of a table with no header look like."""

    description: str  # completes "expected ..."
    fits: Callable[[list[str]], object]  # is given the cells, less any empty ones at the end
    sparse: bool = False  # most rows may have one cell, and those say nothing of the separator


@dataclass(frozen=True)
class Table:
    separator: str
    header: list[str]  # as written; empty if there is none
    columns: dict[str, int]  # where each of the caller's columns is in the header
    rows: list[Row]

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row by column. It lacks the columns that it stops short of."""
        columns = self.columns.items()
        for line, cells in self.rows:
            yield line, {name: cells[i] for name, i in columns if i < len(cells)}


def read_table(
    path: Path,
    names: Mapping[str, str],
    needed: Collection[str],
    headerless: Shape | None = None,
    *,
    text: str | None = None,
    separators: str = SEPARATORS,
    comments: tuple[str, ...] = (),
) -> Table | None:
    """The file's table, or None if its first rows show neither a header nor the `headerless` shape.

    `names` gives each column's possible headings, best first, in `plain` form with spaces between.
    A header names all the `needed` columns. A space among `separators` means any white space.
    """
    text = read_text(path) if text is None else text
    lines = (_EXCEL_HINT.sub("", text) if "sep=" in text else text).split("\n")
    if comments:
        lines = ["" if line.startswith(comments) else line for line in lines]
    usual = SUFFIXES.get(suffix(path))
    separators = "".join(sorted(separators, key=lambda separator: separator != usual))
    if found := find_header(lines, names, needed, separators):
        line, table = found
        rows = _split(path, lines, table.separator, line)
        return _with_header(path, table, rows, () if headerless and headerless.sparse else needed)
    if not headerless:
        return None
    samples = {separator: _evidence(lines, separator, headerless) for separator in separators}
    fitting = {
        separator: [cells for _, cells in rows if len(cells) > 1 and headerless.fits(_trim(cells))]
        for separator, rows in samples.items()
    }
    separator = max(fitting, key=lambda separator: len(fitting[separator]))
    if len(fitting[separator]) <= (0 if usual else len(samples[separator]) / 2):
        return None
    start = _below_title(lines, separator, len(_trim(fitting[separator][0])), headerless)
    return _without_header(path, separator, _split(path, lines, separator, start), headerless)


def find_header(
    lines: Iterable[str],
    names: Mapping[str, str],
    needed: Collection[str],
    separators: str = SEPARATORS,
) -> tuple[int, Table] | None:
    """The number of the line near the top that names the most columns, and a table with no rows."""
    first = list(
        islice(((n, line) for n, line in enumerate(lines, 1) if line.strip(",; \t")), _FIRST_ROWS)
    )
    headers = [
        (number, Table(separator, cells, columns, []))
        for separator in separators
        for number, line in first
        if separator in line or separator == " " or len(line) < _LONGEST_HEADING
        for _, cells in _loose_rows([line], separator)
        if (columns := find_columns(cells, names)) and columns.keys() >= set(needed)
    ]
    return max(headers, key=lambda found: len(found[1].columns), default=None)


def suffix(path: Path) -> str:
    """The suffix that says what a file holds, in lower case, and whether gzipped or not."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def plain(heading: str) -> str:
    """`Audio_Path` and `audio path` are both `audiopath`."""
    return re.sub(r"[\W_]", "", heading[:100].lower())


def find_columns(header: Iterable[str], names: Mapping[str, str]) -> dict[str, int]:
    """Where each column's best heading is."""
    places = {plain(cell): index for index, cell in enumerate(header)}
    return {
        column: places[name]
        for column, headings in names.items()
        for name in reversed(headings.split())
        if name in places
    }


def _loose_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Each line as a row on its own, so that a stray quote in a title spoils no other."""
    for number, line in enumerate(lines, 1):
        for _, cells in _cells([line], separator, strict=False) if line else ():
            if any(cells):
                yield number, cells


def _evidence(lines: list[str], separator: str, shape: Shape) -> list[Row]:
    """The first rows that speak for or against a separator."""
    if shape.sparse and not any(separator in line for line in lines):
        return []
    telling = (
        line for line in lines if not shape.sparse or separator in line or not shape.fits([line])
    )
    return list(islice(_loose_rows(telling, separator), _FIRST_ROWS))


def _below_title(lines: list[str], separator: str, width: int, shape: Shape) -> int:
    """How many lines to skip. A title does not fit, and has fewer cells than the rows below it."""
    rows = ((line, _trim(cells)) for line, cells in _loose_rows(lines, separator))
    width = max(width, 2)
    return next(line - 1 for line, cells in rows if len(cells) >= width or shape.fits(cells))


def _with_header(path: Path, table: Table, rows: list[Row], needed: Collection[str]) -> Table:
    header, separator = table.header, table.separator
    headings = [plain(cell) for cell in header]
    for index in table.columns.values():
        if headings.count(headings[index]) > 1:
            raise InputError(f"{path}: two columns are called {header[index]!r}; rename one")
    least = max((table.columns[name] for name in needed), default=0) + 1
    most = len(_trim(header))
    for line, cells in rows:
        if len(cells) > most and any(cells[most:]):
            remedy = "quote any text that holds" if separator in ",;" else "rid the text of"
            raise InputError(
                f"{path}, line {line}: there are more cells than columns; {remedy} {separator!r}"
            )
        if len(cells) < least:
            raise InputError(
                f"{path}, line {line}: there are too few cells; separate them with {separator!r}"
            )
        if cells != header:  # which comes again where files were joined end to end
            table.rows.append((line, cells))
    return table


def _without_header(path: Path, separator: str, rows: list[Row], shape: Shape) -> Table:
    rows = [(line, _trim(cells)) for line, cells in rows]
    for line, cells in rows:
        if not shape.fits(cells):
            raise InputError(
                f"{path}, line {line}: expected {shape.description}, "
                f"not {separator.join(cells)[:40]!r}; fix the line"
            )
    return Table(separator, [], {}, rows)


def _split(path: Path, lines: list[str], separator: str, start: int) -> list[Row]:
    """The rows from `lines[start]` on that are not blank."""
    rows = []
    line = start + 1
    try:
        for read, cells in _cells(lines[start:], separator, strict=True):
            if any(cells):
                rows.append((line, cells))
            line = start + read + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; check the quotation marks") from None
    return rows


def _cells(lines: list[str], separator: str, strict: bool) -> Iterator[Row]:
    """Each row, after the count of lines read so far. A quoted space stays a space."""
    if separator in ",;":
        csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_BYTES))
        ended = (line.rstrip(" \t") + "\n" for line in lines)
        reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
        for row in reader:
            yield reader.line_num, [cell.strip() or cell for cell in row]
        return
    # Most programs write tabs with no quoting, and a sentence may well start with a lone quote.
    for number, line in enumerate(lines, 1):
        row = line.split(None if separator == " " else separator)
        cells = [cell.strip() or cell.strip(" \t") for cell in row]
        yield number, [unquote(cell) for cell in cells] if '"' in line else cells


def _trim(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def unquote(cell: str) -> str:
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
