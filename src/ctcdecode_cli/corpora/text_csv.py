"""A folder with `text.csv`: no header, rows of `name,text,duration`, audio at `name.wav`."""

from pathlib import Path

from ..errors import InputError, about
from ..files.reading import read_text
from ..files.tables import SEPARATORS, read_rows
from . import table
from .manifest import audio_path, seconds
from .utterance import Utterance


def matches(path: Path) -> bool:
    return (path / "text.csv").is_file() or (path.name == "text.csv" and path.is_file())


def read(path: Path) -> list[Utterance]:
    path = path / "text.csv" if path.is_dir() else path
    lines = read_text(path).split("\n")
    start = _find_first_row(path, lines)
    if start is None:
        try:
            return table.read(path)
        except InputError:
            raise InputError(
                f"{path}: no row starts with the name of a .wav file; check that the audio is there"
            ) from None
    first, separator = start
    utterances = []
    for number, cells in read_rows(path, lines, separator, first):
        while not cells[-1]:
            cells.pop()
        with about(f"{path}, line {number}"):
            if len(cells) < 3:
                raise InputError("expected a name, a text and a duration")
            seconds(cells[-1])
            audio = audio_path(path, f"{cells[0]}.wav")
        utterances.append(Utterance(cells[0], audio, f"{separator} ".join(cells[1:-1])))
    return utterances


def _find_first_row(path: Path, lines: list[str]) -> tuple[int, str] | None:
    """Rows end in a duration, unlike a title. One that has audio shows the separator."""
    names = {file.relative_to(path.parent).as_posix() for file in path.parent.rglob("*.wav")}
    for separator in SEPARATORS:
        rows = [[cell.strip(' "') for cell in line.rstrip(separator).split(separator)]
                for line in lines[:1000]]  # fmt: skip
        if any(len(row) > 2 and row[0].replace("\\", "/") + ".wav" in names for row in rows):
            timed = (i for i, row in enumerate(rows) if len(row) > 2 and row[-1][:1].isdigit())
            return next(timed, 0), separator
    return None
