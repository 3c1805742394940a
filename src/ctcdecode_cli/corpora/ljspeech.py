"""LJSpeech's layout: `metadata.csv` with rows of `id|text|normalised text`, and `wavs/id.wav`."""

import re
from pathlib import Path

from ..errors import InputError
from ..files.reading import read_lines, read_text
from ..files.tables import find_columns
from .manifest import NAMES
from .utterance import Utterance

_ROW = re.compile(r"[^|,;\t]+(\|[^|]*){1,2}")


def matches(path: Path) -> bool:
    file = _listing(path)
    if file.name != "metadata.csv" or not file.is_file():
        return False
    first = read_text(file).lstrip().partition("\n")[0]
    is_header = "text" in find_columns(first.split("|"), NAMES)
    return bool(_ROW.fullmatch(first)) and not is_header


def read(path: Path) -> list[Utterance]:
    """Of two texts the last is taken. Some corpora have one, or a speaker in place of the other."""
    file, rows = _listing(path), []
    for number, line in read_lines(file):
        if not _ROW.fullmatch(line):
            raise InputError(f"{file}, line {number}: expected `ID|TEXT`; fix the line")
        rows.append([cell.strip() for cell in line.split("|")])
    has_sentences = [any(" " in row[at] for row in rows) for at in (1, -1)]
    at = 1 if has_sentences == [True, False] else -1
    utterances = []
    for row in rows:
        name = row[0].removesuffix(".wav")
        audio = file.parent / ("" if "/" in name else "wavs") / f"{name}.wav"
        utterances.append(Utterance(name, audio, row[at] or None, text_path=file))
    return utterances


def _listing(path: Path) -> Path:
    return path / "metadata.csv" if path.is_dir() else path
