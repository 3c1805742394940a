"""A CSV or TSV with a header that names its columns. Common Voice's files are such."""

import re
from pathlib import Path

from ..errors import InputError, about
from ..files.reading import read_text
from ..files.tables import SEPARATORS, read_rows
from .manifest import audio_path, name_by_path, seconds, times
from .utterance import Utterance

_NAMES = {  # best first
    "path": "path audiofilepath audiopath wavfilename filepath filename audio file wav",
    "text": "text sentence transcript transcription wrd words phonemes",
    "id": "id utteranceid uttid",
    "speaker": "speaker speakerid clientid spkid spk",
    "start": "start",
    "end": "end",
}
_TITLE_LINES = 50


def matches(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    return path.is_file() and name.endswith((".csv", ".tsv", ".txt", ".psv"))


def read(path: Path) -> list[Utterance]:
    lines = read_text(path).split("\n")
    first, separator, header = _find_header(path, lines)
    columns = _columns(header)
    utterances = []
    for number, cells in read_rows(path, lines, separator, first + 1):
        if cells == header:  # files joined end to end
            continue
        with about(f"{path}, line {number}"):
            if any(cells[len(header) :]):
                remedy = "quote any text that holds" if separator in ",;" else "rid the text of"
                raise InputError(f"there are more cells than columns; {remedy} {separator!r}")
            if len(cells) <= max(columns["path"], columns.get("text", 0)):
                raise InputError(f"there are too few cells; separate them with {separator!r}")
            row = {name: cells[i] for name, i in columns.items() if i < len(cells)}
            audio = audio_path(path, row["path"])
            if "clientid" in map(_plain, header) and not audio.exists():
                audio = audio_path(path, f"clips/{row['path']}")
            end = seconds(row["end"]) if row.get("end") else None
            span = times(seconds(row.get("start") or 0), end)
        name, speaker = row.get("id") or audio.stem, row.get("speaker") or None
        utterances.append(Utterance(name, audio, row.get("text"), speaker, *span))
    return utterances if "id" in columns else name_by_path(utterances)


def _plain(cell: str) -> str:
    return re.sub(r"[^a-z0-9]", "", cell.lower())


def _columns(header: list[str]) -> dict[str, int]:
    cells = [_plain(cell) for cell in header]
    found = {
        column: [cells.index(name) for name in names.split() if name in cells]
        for column, names in _NAMES.items()
    }
    return {column: indices[0] for column, indices in found.items() if indices}


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The line near the top that names the most columns. Whatever is above it is a title."""
    readings = [
        (number, separator, [cell.strip().strip('"').strip() for cell in line.split(separator)])
        for number, line in enumerate(lines[:_TITLE_LINES])
        for separator in SEPARATORS
    ]
    headers = [reading for reading in readings if "path" in _columns(reading[2])]
    if not headers:
        raise InputError(f"{path}: no header names the audio column; add one such as `path,text`")
    number, separator, header = max(headers, key=lambda reading: len(_columns(reading[2])))
    names = [_plain(cell) for cell in header]
    for index in _columns(header).values():
        if names.count(names[index]) > 1:
            raise InputError(f"{path}: two columns are called {header[index]!r}; rename one")
    return number, separator, header
