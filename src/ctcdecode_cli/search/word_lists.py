"""Lexicons and hotword lists."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..files.reading import read_lines

DEFAULT_BONUS = 5.0

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_COLON_BONUS = re.compile(rf"(.*\S)\s*:\s*({_NUMBER}|[-+]?(?:nan|inf))")
_COLUMN_BONUS = re.compile(rf'"?([^\t]*?[^\s"])"? *[\t,;]\s*"?({_NUMBER})"?')
_HEADER = re.compile(
    r'"?(hotwords?|phrases?|words?)"?\s*[\t,;:]\s*"?(bonus|weight|pronunciation|phonemes|tokens)"?',
    re.IGNORECASE,
)
_CELLS = re.compile(r'"?([^\s",;]+)"?\s*[,;]\s*"?([^\s",;][^",;]*)"?')
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = re.compile(r"\d*\.\d+")


def parse_hotword(text: str) -> tuple[str, float]:
    """`PHRASE` or `PHRASE:BONUS`."""
    match = _COLON_BONUS.fullmatch(text.strip()) if len(text) < 2000 else None
    return (match[1], float(match[2].replace(",", "."))) if match else (text.strip(), DEFAULT_BONUS)


def read_hotwords(path: Path) -> dict[str, float]:
    """A phrase a line, with any bonus after a colon or in a second column."""
    hotwords = {}
    for line in _rows(path):
        if len(line) < 2000 and (":" not in line) and (match := _COLUMN_BONUS.fullmatch(line)):
            line = f"{match[1]}:{match[2]}"
        phrase, bonus = parse_hotword(line.strip('"'))
        hotwords[phrase] = bonus
    if not hotwords:
        raise InputError(f"{path} lists no hotwords; give one phrase on each line")
    return hotwords


def read_lexicon(path: Path) -> list[tuple[str, Sequence[str]]]:
    """A word and its tokens on each line, as CMUdict, Kaldi, MFA and flashlight write them."""
    entries: list[tuple[str, Sequence[str]]] = []
    for line in _rows(path):
        cells = _CELLS.fullmatch(line)
        fields = [cells[1], *cells[2].split()] if cells else line.partition(" # ")[0].split()
        if len(fields) > 1 and fields[0][0] == fields[-1][-1] == '"':
            fields = " ".join(fields).replace('"', " ").split() or fields
        word, *tokens = fields
        while len(tokens) > 1 and _PROBABILITY.fullmatch(tokens[0]):
            del tokens[0]
        entries.append((_VARIANT.sub("", word), tokens))
    return entries


def _rows(path: Path) -> list[str]:
    """Lines less comments, empty spreadsheet cells, and any header with the title above it."""
    lines = [line for _, line in read_lines(path) if not line.startswith((";;;", "# "))]
    rows = [row for line in lines if (row := line.rstrip(",;\t "))]
    header = next((i for i, row in enumerate(rows[:10]) if _HEADER.fullmatch(row)), -1)
    return rows[header + 1 :]
