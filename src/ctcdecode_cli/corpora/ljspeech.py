"""LJSpeech's layout: `metadata.csv` with rows of `id|text|normalised text`, and `wavs/id.wav`."""

from pathlib import Path

from ..errors import InputError
from ..files.tables import Shape, Table, read_table
from .manifest import NAMES
from .utterance import Utterance

_ROW = Shape("an id and one or two texts", lambda cells: cells[0] and len(cells) in (2, 3))


def matches(path: Path) -> bool:
    file = _listing(path)
    if file.name.lower() != "metadata.csv" or not file.is_file():
        return False
    try:
        table = _read_table(file)
    except InputError:  # a folder of audio may have any file of that name
        return file.with_name("wavs").is_dir()
    return bool(table and not table.header)


def read(path: Path) -> list[Utterance]:
    """Of two texts the last is taken. Some corpora have one, or a speaker in place of the other."""
    file = _listing(path)
    table = _read_table(file)
    rows = [cells for _, cells in table.rows] if table else []
    has_sentences = [any(" " in row[at] for row in rows) for at in (1, -1)]
    at = 1 if has_sentences == [True, False] else -1
    utterances = []
    for row in rows:
        name = row[0].removesuffix(".wav")
        audio = file.parent / ("" if "/" in name else "wavs") / f"{name}.wav"
        utterances.append(Utterance(name, audio, row[at], text_path=file))
    return utterances


def _listing(path: Path) -> Path:
    return path / "metadata.csv" if path.is_dir() else path


def _read_table(file: Path) -> Table | None:
    """Commas are not tried: with no header, a third cell could be the rest of a sentence."""
    return read_table(file, NAMES, ("text",), _ROW, separators="|\t")
