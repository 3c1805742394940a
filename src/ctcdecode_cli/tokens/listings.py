"""The tokens in a text file: one on each line, or a table with their ids, counts or scores."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ..errors import InputError, about
from ..files.tables import Shape, read_table
from .blank import Wins, named_blanks
from .columns import fit, in_column_order, unused
from .kinds import Kind

_NUMBER = re.compile(r"-?\d{1,18}([.,]\d+)?([eE][-+]?\d+)?")
_ROW = Shape(
    "a token and its number",
    lambda cells: len(cells) == 2 and _NUMBER.fullmatch(cells[1]),
)
_HEADINGS = {"token": "token symbol piece label unit char character", "id": "id index idx column"}
_SPACE_ROW = re.compile(r"\s[ \t]\d+\s*")
_ARROWED = re.compile(r"""(['"])(.*)\1 => (\d{1,9})""")
_DISAMBIGUATION = re.compile(r"#\d+")  # Kaldi's extra symbols, which no model emits
_COMMENT = re.compile(r"# +[^\d\s]")
_FAIRSEQ = ["<s>", "<pad>", "</s>", "<unk>"]  # its first columns, which its files leave out


@dataclass(frozen=True)
class Listing:
    """Tokens in column order, with what their file says about them."""

    tokens: list[str]
    blank: int | None = None
    boundary: str | None = None
    kind: Kind | None = None


def read_listing(
    path: Path, text: str, columns: int | None, blank: int | str | None, wins: Wins
) -> Listing:
    lines = text.split("\n")
    if pairs := _speechbrain_pairs(lines):
        with about(path):
            return Listing(in_column_order(pairs))
    rows = _table_rows(path, lines)
    with about(path):
        if rows:
            return _from_table(rows, columns)
        if _has_comments(lines):  # DeepSpeech's alphabet, whose blank comes last
            lines = _filled(lines) if " " in lines else list(filter(None, lines))
            tokens = _tokens([line for line in lines if line[0] != "#"])
            tokens = ["#" if token == "\\#" else token for token in tokens]
            unlisted = blank is None and not named_blanks(tokens) and columns != len(tokens)
            return Listing(tokens + ["<blank>"] * unlisted)
        return Listing(_from_lines(text.strip("\n").split("\n"), columns, blank, wins))


def _has_comments(lines: list[str]) -> bool:
    """`#word` may be a token, but not in a list that is otherwise of single characters."""
    long = [line for line in lines if len(line.strip()) > 1 and line != "\\#"]
    only_comments = bool(long) and all(re.match(r"#[^#\d]", line) for line in long)
    return only_comments or any(map(_COMMENT.match, long))


def _speechbrain_pairs(lines: list[str]) -> list[tuple[str, int]]:
    """`'a' => 1`, above a rule of = signs. Empty if the lines are not such."""
    above = takewhile(lambda line: line[:3] != "===", filter(None, map(str.strip, lines)))
    rows = list(map(_ARROWED.fullmatch, above))
    return [(row[2], int(row[3])) for row in rows if row] if all(rows) else []


def _table_rows(path: Path, lines: list[str]) -> list[tuple[str, str]]:
    """Each token with its number. Empty if the file is not a table."""
    # A table cannot hold a token of white space unquoted, so a letter stands in for it.
    spaces = {i: line[0] for i, line in enumerate(lines, 1) if _SPACE_ROW.fullmatch(line)}
    text = "\n".join(
        "x" + line[1:] if i in spaces else line.removesuffix(" #fairseq:overwrite")
        for i, line in enumerate(lines, 1)
    )
    table = read_table(path, _HEADINGS, ("token", "id"), _ROW, text=text, separators="\t,; ")
    if table is None:
        return []
    token, number = table.columns.get("token", 0), table.columns.get("id", 1)
    for line, cells in table.rows:
        if not _NUMBER.fullmatch(cells[number]):
            raise InputError(f"{path}, line {line}: {cells[number][:40]!r} is not an id; fix it")
    return [(spaces.get(line, cells[token] or " "), cells[number]) for line, cells in table.rows]


def _from_table(rows: list[tuple[str, str]], columns: int | None) -> Listing:
    if not all(number.isdecimal() for _, number in rows):  # SentencePiece's log-probabilities
        return Listing([token for token, _ in rows])
    numbers = [int(number) for _, number in rows]
    counted = _FAIRSEQ + [token for token, _ in rows if token not in _FAIRSEQ]
    falling = numbers == sorted(numbers, reverse=True)
    are_ids = len(set(numbers)) == len(numbers) and max(numbers) < (columns or 2 * len(rows))
    if columns == len(counted):
        are_counts = falling or not are_ids
    else:
        are_counts = not are_ids and (falling or max(numbers) > 100 * len(rows))
    if are_counts:
        return Listing(counted, blank=0)
    pairs = [(token, int(i)) for token, i in rows if not _DISAMBIGUATION.fullmatch(token)]
    return Listing(numbered_tokens(pairs, columns))


def numbered_tokens(pairs: list[tuple[str, int]], columns: int | None) -> list[str]:
    """Ids from 1 leave column 0 to the blank, unless there is no column to spare."""
    tokens = in_column_order(pairs)
    if pairs and min(i for _, i in pairs) == 1:
        if columns == len(tokens) - 1 and tokens[0] == unused(0):
            return tokens[1:]
        if columns == len(tokens) + 1:  # ESPnet 1 ends with `<eos>`
            return [*tokens, unused(len(tokens))]
    return tokens


def _from_lines(
    lines: list[str], columns: int | None, blank: int | str | None, wins: Wins
) -> list[str]:
    """White space is a token. Whether an empty line has a column depends on their number."""
    filled = _tokens(_filled(lines))
    if columns is None:
        return filled

    def fitted(tokens: list[str]) -> list[str]:
        """Empty if they do not fit, or if the blank would take the place of a letter."""
        with suppress(InputError):
            tokens = fit(tokens, columns, blank, wins)
            taken = tokens[blank % columns] if isinstance(blank, int) else ""
            return [] if taken.isalnum() or taken == "|" else tokens
        return []

    tidy, exact = fitted(filled), fitted(_tokens(lines)) if len(lines) > len(filled) else []
    if tidy and exact and tidy != exact:
        raise InputError(
            "its empty lines may or may not stand for columns; remove them, or give a JSON list"
        )
    visible = [token for token in filled if token.strip()]
    no_spaces = fitted(visible) if columns - len(visible) < 2 and "|" in visible else []
    return tidy or exact or no_spaces or (visible if len(visible) == columns else filled)


def _filled(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip() or len(line) == 1]


def _tokens(lines: list[str]) -> list[str]:
    if spaced := [line for line in lines if len(line.split()) > 1]:
        raise InputError(f"{spaced[0][:40]!r} is not one token; give a token on each line")
    return [line.strip() or line[:1] for line in lines]
