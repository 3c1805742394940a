"""Which column is the blank: by its name, checked against the scores."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from .subwords import uses_underscores

Wins = Counter[int]  # for each column, the number of frames in which it scores highest

SAMPLE_FRAMES = 2000
MARKER = re.compile(r"<.+>|\[.+\]")
PADS = {"<pad>", "[pad]"}

_BLANK = re.compile(r"[<\[](ctc|blk|(ctc[_ -]?)?blank)[>\]]|<b>|", re.IGNORECASE)
_ALSO_TEXT = {"_", "ε"}


def count_wins(matrix: Any) -> Wins:
    """From the first frames of a (T, V) array, leaving out rows of padding."""
    rows = matrix[:SAMPLE_FRAMES]
    return Counter(rows.argmax(1)[rows.max(1) > rows.min(1)].tolist())


def says_blank(token: str) -> bool:
    return bool(token and _BLANK.fullmatch(token))


def named_blanks(tokens: Sequence[str]) -> list[int]:
    """The columns whose names are usual for the blank, and are not also text."""
    return [
        column
        for column, token in enumerate(tokens)
        if _BLANK.fullmatch(token) or token.lower() in PADS or token == "<eps>"
    ]


def dominant(wins: Wins) -> int | None:
    """The column that wins as only a blank does, in a sample large and varied enough to tell."""
    if wins.total() < 20 or len(wins) < 4:
        return None
    (column, most), (_, next_most) = wins.most_common(2)
    return column if 3 * most >= wins.total() and most >= 2 * next_most else None


def rival_blank(tokens: Sequence[str], wins: Wins, presumed: int | None) -> int | None:
    """The column that the scores show to be the blank, if it is not the presumed one.

    A few frames are enough for a token that is often the blank, as `<s>` is in fairseq.
    """
    least = 0 if presumed is None else 10 * wins[presumed]
    for column, count in wins.most_common(3):
        token = tokens[column]
        usual = token == "<s>" or named_blanks([token])
        possible = MARKER.fullmatch(token) or token in _ALSO_TEXT or column in (0, len(tokens) - 1)
        likely = (usual and count >= max(2, wins.total() / 4)) or (
            possible and column == dominant(wins)
        )
        if likely and count > least:
            return column
    return None


def find_blank(tokens: Sequence[str], wins: Wins, presumed: int | None = None) -> int:
    """`presumed` is the column that a tokenizer or a file's format gives to the blank."""
    found = [presumed] if presumed is not None else named_blanks(tokens)
    if not found:
        names = _ALSO_TEXT - {"ε"} if {"α", "Α"} & set(tokens) else _ALSO_TEXT  # Greek has ε
        names = names - {"_"} if uses_underscores(tokens) else names
        found = [column for column, token in enumerate(tokens) if token in names]
    presumed = found[0] if len(found) == 1 else None
    rival = rival_blank(tokens, wins, presumed)
    if rival is not None:
        # A letter, or a marker beside `<blank>`, suggests that the columns have shifted.
        is_text = tokens[rival].isalnum() or tokens[rival] in ("'", " ")
        shifted = is_text or any(says_blank(tokens[i]) for i in found)
        if shifted and rival not in named_blanks(tokens):
            raise contradiction(tokens, rival)
        return rival
    if presumed is not None:
        return presumed
    options = " or ".join(repr(tokens[i]) for i in found[:4])
    cause = f"the blank could be {options}" if found else "no token looks like the blank"
    raise InputError(f"{cause}; name its token or column with `blank`")


def contradiction(tokens: Sequence[str], rival: int) -> InputError:
    return InputError(
        f"by the scores, the blank is column {rival}, which the vocabulary calls "
        f"{tokens[rival]!r}; check the order of the tokens, or name the blank with `blank`"
    )
