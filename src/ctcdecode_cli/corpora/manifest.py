"""A manifest: a table with a header, or JSON objects as NeMo writes them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.json_lines import read_objects
from ..files.reading import read_text
from ..files.tables import SUFFIXES, find_columns, find_header, read_table, suffix
from .folder import with_transcript
from .locations import base_folder, locate, name_by_path
from .segments import NoSampleRate, time_columns
from .utterance import FIRST_OR_SECOND, Utterance

NAMES = {  # each column's headings, best first
    "path": "audiofilepath path audiopath audiofilename audiofile wavfilename wavpath filepath "
    "filename audio file wav",
    "text": "text sentence transcript transcription normalizedtext wrd words phonemes",
    "text_path": "textfilepath",
    "id": "id utteranceid uttid",
    "speaker": "speaker speakerid clientid spkid spk",
    "channel": "channel channelid",
}
_NEMO_TIMES = ("offset", "duration")
_JSON = (".json", ".jsonl")
_CHANNELS = {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}
_DATA_ROOT = re.compile(r"^(\{data_root\}|\$data_root)[/\\]")  # SpeechBrain's, for the corpus

Entry = tuple[int, tuple[str, ...], list[str]]  # a line's number, its headings and its cells


def has_manifest_name(path: Path) -> bool:
    return suffix(path) in (*SUFFIXES, *_JSON)


def matches(path: Path) -> bool:
    return path.is_file() and (has_manifest_name(path) or suffix(path) == ".txt")


def lists_audio(path: Path) -> bool:
    """Whether a file's texts go with audio files, where a file of transcripts has only ids."""
    if not matches(path):
        return False
    if suffix(path) in _JSON:
        return any("path" in find_columns(row, NAMES) for _, row in islice(_json_rows(path), 1))
    found = find_header(read_text(path).split("\n", 1000)[:1000], NAMES, ("path",))
    return bool(found and found[1].columns.keys() & {"text", "text_path"})


def read(path: Path) -> list[Utterance]:
    if suffix(path) in _JSON:
        return name_by_path(from_entries(path, list(_json_entries(path)), empty_text=""))
    table = read_table(path, NAMES, ("path",))
    if not table:
        raise InputError(f"{path}: no header names the audio column; add one such as path,text")
    header = tuple(table.header)
    entries = [(line, header, cells) for line, cells in table.rows]
    utterances = from_entries(path, entries)
    return utterances if "id" in table.columns else name_by_path(utterances)


def _json_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object is a row, but for SpeechBrain's, which holds a row under each id."""
    for line, written in read_objects(path):
        if not written or not all(isinstance(row, dict) for row in written.values()):
            yield line, written
            continue
        for name, row in written.items():
            if isinstance(part := row.get("wav"), dict):
                times = {"start_sample": part.get("start"), "end_sample": part.get("stop")}
                row = row | times | {"wav": part.get("file")}
            yield line, row | {"id": name}


def _json_entries(path: Path) -> Iterator[Entry]:
    for line, written in _json_rows(path):
        keys = tuple(key for key, value in written.items() if value is not None)
        header, strings = _json_header(keys)
        if not strings:
            raise InputError(f'{path}, line {line}: there is no "audio_filepath"; add it')
        for key in strings:
            if not isinstance(written[key], str):
                raise InputError(f'{path}, line {line}: "{key}" is not a string; put it in quotes')
        yield line, header, [str(written[key]) for key in header]


@lru_cache(64)
def _json_header(keys: tuple[str, ...]) -> tuple[tuple[str, ...], list[str]]:
    """The keys to read, and those that must hold strings. No audio key leaves the latter empty."""
    columns = _columns(keys)
    strings = [keys[columns[name]] for name in ("path", "text") if name in columns]
    if "offset" in keys:  # NeMo ignores other times, which say where a clip was cut from
        keys = tuple(k for i, k in enumerate(keys) if i in columns.values() or k in _NEMO_TIMES)
    return keys, strings if "path" in columns else []


def from_entries(
    path: Path, entries: list[Entry], empty_text: str | None = None
) -> list[Utterance]:
    """An empty cell is no transcript. JSON has null for that, so there "" means silence."""
    rows = [
        {name: cells[i] for name, i in _columns(header).items() if i < len(cells)}
        for _, header, cells in entries
    ]
    paths = [_DATA_ROOT.sub("", row["path"]) for row in rows]
    base = base_folder(path, paths)
    channels = _channels({row["channel"] for row in rows if "channel" in row})
    utterances = []
    for (line, header, cells), row, written in zip(entries, rows, paths, strict=True):
        try:
            if "text" not in row and "text" in _columns(header):
                raise InputError("there are too few cells; give one for each column")
            audio = locate(base, written)
            try:
                span, error = time_columns(header).span(cells, audio), None
            except NoSampleRate as cause:
                span, error = (0.0, None), str(cause)
            text = (row["text"] or empty_text) if "text" in row else None
            name, speaker = row.get("id") or audio.stem, row.get("speaker") or None
            channel = channels.get(row.get("channel", ""))
            utterance = Utterance(name, audio, text, speaker, *span, channel, audio_error=error)
            if text is None and row.get("text_path"):
                file = locate(base_folder(path, [row["text_path"]]), row["text_path"])
                utterance = with_transcript(utterance, file)
        except InputError as cause:
            raise InputError(f"{path}, line {line}: {cause}") from None
        utterances.append(utterance)
    return utterances


def _channels(cells: set[str]) -> dict[str, int]:
    """The channel, from 0, that each cell names. Other cells, such as `mono`, name none."""
    numbers = {cell: int(float(cell)) for cell in cells if re.fullmatch(r"\d\d?(\.0)?", cell)}
    if set(numbers.values()) == {1}:
        numbers = dict.fromkeys(numbers, FIRST_OR_SECOND)
    elif 0 not in numbers.values():
        numbers = {cell: number - 1 for cell, number in numbers.items()}
    return numbers | {cell: _CHANNELS[cell.lower()] for cell in cells if cell.lower() in _CHANNELS}


@lru_cache(64)
def _columns(header: tuple[str, ...]) -> dict[str, int]:
    return find_columns(header, NAMES)
