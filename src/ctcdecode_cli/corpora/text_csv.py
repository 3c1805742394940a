"""A folder with `text.csv`: rows of `name,text,duration`, and audio at `name.wav`."""

import os
import re
from pathlib import Path

from ..errors import InputError
from ..files.naming import AUDIO_SUFFIXES
from ..files.tables import Shape, read_table
from . import manifest
from .utterance import Utterance

_NAMES = {"path": manifest.NAMES["path"] + " name id", "text": manifest.NAMES["text"]}
_NAME = re.compile(r"[^\t,;|]+")
_DURATION = re.compile(r"(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")


def matches(path: Path) -> bool:
    return (path / "text.csv").is_file() or (path.name == "text.csv" and path.is_file())


def read(path: Path) -> list[Utterance]:
    path = path / "text.csv" if path.is_dir() else path

    def fits(cells: list[str]) -> object:
        if len(cells) == 1:  # a title, or a recording with no transcript
            return os.path.isfile(f"{path.parent}/{cells[0]}.wav")
        return _NAME.fullmatch(cells[0]) and (len(cells) == 2 or _DURATION.fullmatch(cells[-1]))

    shape = Shape("a name, a text and a duration", fits)
    table = read_table(path, _NAMES, _NAMES, shape, comments=("# ",))
    if not table:
        raise InputError(f"{path}: no row has {shape.description}; separate them with commas")
    at, joint = table.columns.get("path", 0), f"{table.separator} "
    if table.header and any(row[at].lower().endswith(AUDIO_SUFFIXES) for _, row in table.rows):
        return manifest.read(path)
    header = ("audio_filepath", "utt_id", *(table.header or ["text"]))
    entries = []
    for line, row in table.rows:  # with no header the duration is last, so a text needs no quotes
        rest = row if table.header else [joint.join(row[1:-1] or row[1:])]
        entries.append((line, header, [row[at] and f"{row[at]}.wav", row[at], *rest]))
    return manifest.from_entries(path, entries)
