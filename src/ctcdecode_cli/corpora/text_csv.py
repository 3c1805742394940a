"""A folder with `text.csv`: rows of `name,text,duration`, and audio at `name.wav`."""

import re
from pathlib import Path

from ..errors import InputError, about
from ..files.tables import Shape, read_table
from . import manifest
from .locations import locate
from .utterance import AUDIO_SUFFIXES, Utterance

_NAMES = {"path": manifest.NAMES["path"] + " name id", "text": manifest.NAMES["text"]}
_NAME = re.compile(r"[^\t,;|]+")
_DURATION = re.compile(r"\d*[.,]?\d+([eE][-+]?\d+)?|\d+\.")
_ROW = Shape(
    "a name, a text and a duration",
    lambda cells: (
        len(cells) > 1
        and _NAME.fullmatch(cells[0])
        and (len(cells) == 2 or _DURATION.fullmatch(cells[-1]))
    ),
)


def matches(path: Path) -> bool:
    return (path / "text.csv").is_file() or (path.name == "text.csv" and path.is_file())


def read(path: Path) -> list[Utterance]:
    path = path / "text.csv" if path.is_dir() else path
    table = read_table(path, _NAMES, _NAMES, _ROW, comments=("# ",))
    if not table:
        raise InputError(f"{path}: no row has {_ROW.description}; separate them with commas")
    if table.header:
        rows = [(row["path"], row["text"]) for _, row in table.records()]
        if any(name.lower().endswith(AUDIO_SUFFIXES) for name, _ in rows):
            return manifest.read(path)
    else:  # the duration comes last, so a text need not be quoted
        joint = f"{table.separator} "
        rows = [(cells[0], joint.join(cells[1:-1] or cells[1:])) for _, cells in table.rows]
    with about(path):
        return [
            Utterance(name, locate(path.parent, f"{name}.wav"), text or None) for name, text in rows
        ]
