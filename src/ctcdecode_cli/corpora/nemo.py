"""A NeMo manifest: a JSON object a line, with `audio_filepath` and `text`."""

from pathlib import Path

from ..errors import InputError, about
from ..files.json_lines import read_objects
from .manifest import audio_path, name_by_path, seconds, times
from .utterance import Utterance


def matches(path: Path) -> bool:
    return path.is_file() and path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))


def read(path: Path) -> list[Utterance]:
    utterances = []
    for number, written in read_objects(path):
        row = {key.lower(): value for key, value in written.items() if value is not None}
        with about(f"{path}, line {number}"):
            if not isinstance(row.get("audio_filepath"), str):
                raise InputError('there is no "audio_filepath"; add it')
            if not isinstance(row.get("text", ""), str):
                raise InputError('"text" is not a string; put it in quotes')
            audio = audio_path(path, row["audio_filepath"])
            start, end = seconds(row.get("offset", 0)), None
            if "offset" in row and "duration" in row:  # alone, a duration only describes the file
                end = start + seconds(row["duration"])
            speaker = str(row.get("speaker", row.get("speaker_id", ""))) or None
            name = str(row.get("id", audio.stem))
            utterances.append(Utterance(name, audio, row.get("text"), speaker, *times(start, end)))
    return name_by_path(utterances)
