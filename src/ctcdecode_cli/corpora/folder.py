"""A folder of audio, each file with its transcript in a `.txt` or `.lab` beside it."""

import re
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files.naming import AUDIO_SUFFIXES
from ..files.reading import read_text
from .locations import name_by_path
from .utterance import Utterance

_TIMIT_SAMPLES = re.compile(r"\A0 \d{4,7} (?=\D)")  # where the sentence starts and ends
_OUR_OUTPUT = re.compile(  # how each format starts, should it be saved as a .txt
    r"""
    .*\ \ \(model:\ .*\)$
    | \{"id":
    | \S+\ 1\ \d+\.\d{3}\ \d+\.\d{3}\ \S+\ \d\.\d{4}$
    | ;;\ (?:passed\ over|unspoken):
    | File\ type\ =\ "ooTextFile"
    | 1\n[\d:,]+\ -->
    | WEBVTT$
    | id\ttier\t
    """,
    re.VERBOSE | re.MULTILINE,
)


def matches(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in AUDIO_SUFFIXES


def read(path: Path) -> list[Utterance]:
    files = audio_files(path) if path.is_dir() else [path]
    return name_by_path([recording(file) for file in files])


def audio_files(folder: Path) -> list[Path]:
    files = sorted(folder.rglob("[!.]*"))
    return [file for file in files if file.suffix.lower() in AUDIO_SUFFIXES and not file.is_dir()]


def recording(path: Path) -> Utterance:
    utterance = Utterance(path.stem, path)
    for suffix in (".txt", ".lab", ".TXT", ".LAB"):
        file = path.with_suffix(suffix)
        if not utterance.text_path and file != path and file.is_file():
            utterance = with_transcript(utterance, file)
    return utterance


def with_transcript(utterance: Utterance, file: Path) -> Utterance:
    """Add the text of a file, unless it is what `decode` or `align` wrote."""
    try:
        text = read_text(file)
    except InputError as error:
        return replace(utterance, text_path=file, text_error=str(error))
    trn_id = "(" + re.sub(r"[\s();]", "_", utterance.id) + ")"
    if _OUR_OUTPUT.match(text) or text.split()[-1:] == [trn_id]:
        return utterance
    return replace(utterance, text=_TIMIT_SAMPLES.sub("", " ".join(text.split())), text_path=file)
