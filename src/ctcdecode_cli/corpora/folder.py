"""A folder of audio, each file with its transcript in a `.txt` or `.lab` beside it."""

from pathlib import Path

from ..files.reading import read_text
from .manifest import name_by_path
from .utterance import AUDIO_SUFFIXES, Utterance


def matches(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in AUDIO_SUFFIXES


def read(path: Path) -> list[Utterance]:
    if not path.is_dir():
        return [recording(path)]
    files = [
        file
        for file in sorted(path.rglob("[!.]*"))
        if file.suffix.lower() in AUDIO_SUFFIXES and not file.is_dir()
    ]
    return name_by_path([recording(file) for file in files])


def recording(path: Path) -> Utterance:
    beside = (path.with_suffix(suffix) for suffix in (".txt", ".lab", ".TXT", ".LAB"))
    transcript = next((file for file in beside if file != path and file.is_file()), None)
    text = " ".join(read_text(transcript).split()) if transcript else None
    return Utterance(path.stem, path, text)
