"""Transcripts with several readings: NIST's `{ colour / color / @ }` and `(optional)`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from .metric import Metric

MAX_UNITS = 200_000  # in one text with alternatives
MAX_STORED_COSTS = 1 << 27

_OPTIONAL = re.compile(r"(?<![^\s{}/])(\([^\s(){}]+\))(?![^\s{}/])")
_NO_WORD = re.compile(r"(?<!\S)@(?!\S)")


@dataclass(frozen=True)
class Piece:
    """A run of words. A reading is a chain of pieces from the first to the last."""

    text: str
    follows: tuple[int, ...] = ()  # the places of the earlier pieces that can come just before
    left_out: str = ""  # the optional word that this empty piece stands in for


class Alternatives(str):
    """A text with several readings. To code that knows nothing of them, it is the first one."""

    pieces: Sequence[Piece]


def parse_alternatives(text: str) -> str:
    """The text's `Alternatives`, or a plain string. Raises ValueError if braces do not match."""
    if "{" not in text and "}" not in text and not _OPTIONAL.search(text):
        return " ".join(_NO_WORD.sub("", text).split()) if "@" in text else text
    pieces = [Piece("")]
    ends: tuple[int, ...] = (0,)
    groups: list[tuple[tuple[int, ...], list[int]]] = []  # what each open one follows, and its ends
    for part in re.split(r"([{}])", text):
        if part == "{":
            groups.append((ends, []))
        elif part == "}":
            if not groups:
                raise ValueError("a } has no {")
            ends = (*groups.pop()[1], *ends)
        else:
            for index, words in enumerate(part.split("/") if groups else [part]):
                if index:
                    groups[-1][1].extend(ends)
                    ends = groups[-1][0]
                ends = _add_words(pieces, words, ends)
    if groups:
        raise ValueError("a { has no }")
    chain = [len(pieces) - 1]
    while chain[-1]:
        chain.append(pieces[chain[-1]].follows[0])
    parsed = Alternatives(" ".join(filter(None, (pieces[i].text for i in reversed(chain)))))
    parsed.pieces = pieces
    return parsed


def _add_words(pieces: list[Piece], words: str, ends: tuple[int, ...]) -> tuple[int, ...]:
    for index, run in enumerate(_OPTIONAL.split(words)):
        if index % 2:
            pieces += [Piece(run, ends), Piece("", ends, left_out=run)]
            ends = (len(pieces) - 2, len(pieces) - 1)
        else:
            pieces.append(Piece(" ".join(_NO_WORD.sub("", run).split()), ends))
            ends = (len(pieces) - 1,)
    return ends


def convert_alternatives(metric: Metric, text: Alternatives, converted: str) -> Alternatives:
    """`converted`, the first reading in the metric's terms, with the others in them too."""
    result = Alternatives(converted)
    result.pieces = text.pieces
    if converted != text:
        written = [piece.text or piece.left_out for piece in text.pieces]
        result.pieces = [
            replace(piece, left_out=new) if piece.left_out else replace(piece, text=new)
            for piece, new in zip(text.pieces, metric.convert(written), strict=True)
        ]
    return result


def resolve(metric: Metric, reference: str, hypothesis: str) -> tuple[str, str, int]:
    """The readings of two converted texts that have the fewest errors between them.

    Among those it takes the ones that sclite's weights prefer. The third value is the number of
    units in optional words that were left out. They count as correct, and so add to the length.
    """
    if not isinstance(reference, Alternatives) and not isinstance(hypothesis, Alternatives):
        return reference, hypothesis, 0
    said, heard = (
        text.pieces if isinstance(text, Alternatives) else [Piece(text)]
        for text in (reference, hypothesis)
    )
    said = _best_chain(metric, said, heard)
    heard = _best_chain(metric, heard, [Piece(_joined(metric, said))])
    left_out = sum(len(metric.split(_bare(piece.left_out))) for piece in (*said, *heard))
    return _joined(metric, said), _joined(metric, heard), left_out


def _bare(text: str) -> str:
    return text[1:-1] if _OPTIONAL.fullmatch(text) else text


def _joined(metric: Metric, chain: Sequence[Piece]) -> str:
    return _space(metric).join(_bare(piece.text) for piece in chain if piece.text)


def _space(metric: Metric) -> str:
    return " | " if metric.name == "per" else " "


def _best_chain(
    metric: Metric, pieces: Sequence[Piece], others: Sequence[Piece]
) -> Sequence[Piece]:
    """The reading of `pieces` that is nearest to some reading of `others`.

    This is the edit distance's table, a row at a time. Each of `others` has a column for its start
    and one for each unit. A cell packs three numbers, so that a minimum compares them in turn: the
    errors, what sclite charges beyond 3 for each error, and the column where the path entered the
    current piece. So only each piece's last row is needed to trace the path back.
    """
    if len(pieces) == 1:
        return pieces
    import numpy as np

    # The unit that stands between words, if the metric counts one.
    between = list(metric.split(f"a{_space(metric)}b")[1:-1])
    numbers: dict[str, int] = {}

    def units(piece: Piece) -> list[int]:
        found = list(metric.split(_bare(piece.text))) if piece.text else []
        found += between if found else []
        return [numbers.setdefault(unit, len(numbers)) for unit in found]

    down, across = list(map(units, pieces)), list(map(units, others))
    columns = np.array([unit for run in across for unit in (-1, *run)])
    width, height = len(columns), sum(map(len, down)) + len(down)
    if max(width, height) > MAX_UNITS or width * len(pieces) > MAX_STORED_COSTS:
        raise InputError("a transcript with alternatives is too long; cut it into segments")
    error = width * 2 * (width + height)
    substitution, leaving_out = error + width, 2 * width
    places = np.arange(width)
    insertions, never = places * error, (width + height) * 2 * error
    mismatch = np.where(columns < 0, never, substitution)[1:]
    stops = np.cumsum([len(run) + 1 for run in across]).tolist()
    spans = list(zip(others, [0, *stops], stops, strict=False))

    def insert(row: np.ndarray) -> np.ndarray:
        for other, start, stop in spans:
            for before in other.follows:
                cost = row[stops[before] - 1] + leaving_out * bool(other.left_out)
                row[start] = min(row[start], cost)
            ramp = insertions[start:stop]
            row[start:stop] = np.minimum.accumulate(row[start:stop] - ramp) + ramp
        return row

    last_rows: list[np.ndarray] = []
    for piece, run in zip(pieces, down, strict=True):
        if piece.follows:
            row = np.minimum.reduce([last_rows[before] for before in piece.follows])
        else:
            row = insert(np.where(places, never, 0))
        row += places - row % width + leaving_out * bool(piece.left_out)
        for unit in run:
            diagonal = row[:-1] + mismatch * (columns[1:] != unit)
            row += error
            np.minimum(row[1:], diagonal, out=row[1:])
            insert(row)
        last_rows.append(row)

    chain, column = [len(pieces) - 1], width - 1
    while follows := pieces[chain[-1]].follows:
        column = last_rows[chain[-1]][column] % width
        chain.append(min(follows, key=lambda before: last_rows[before][column] // width))
    return [pieces[index] for index in reversed(chain)]
