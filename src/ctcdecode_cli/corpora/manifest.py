"""A manifest: a table with a header, or JSON objects as NeMo writes them."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ..errors import InputError
from ..files.json_lines import read_objects
from ..files.reading import read_text
from ..files.tables import SUFFIXES, find_columns, find_header, read_table, suffix
from .folder import with_transcript
from .locations import base_folder, locate, name_by_path
from .segments import NoSampleRate, time_columns
from .utterance import Utterance

NAMES = {  # each column's headings, best first
    "path": "audiofilepath path audiopath audiofilename audiofile wavfilename wavpath filepath "
    "filename audio file wav",
    "text": "text sentence transcript transcription normalizedtext wrd words phonemes",
    "text_path": "textfilepath",
    "id": "id utteranceid uttid",
    "speaker": "speaker speakerid clientid spkid spk",
}
_NEMO_TIMES = ("offset", "duration")
_JSON = (".json", ".jsonl")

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
        return any("path" in find_columns(row, NAMES) for _, row in islice(read_objects(path), 1))
    lines = read_text(path).split("\n")
    return any(find_header(lines, NAMES, ("path", text)) for text in ("text", "text_path"))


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


def _json_entries(path: Path) -> Iterator[Entry]:
    for line, written in read_objects(path):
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
    """The keys to read, and those of the audio and the text, or none if there is no audio."""
    columns = _columns(keys)
    strings = [keys[columns[name]] for name in ("path", "text") if name in columns]
    if "offset" in keys:  # it is NeMo's, where other times say where a clip was cut from
        keys = tuple(k for i, k in enumerate(keys) if i in columns.values() or k in _NEMO_TIMES)
    return keys, strings if "path" in columns else []


def from_entries(
    path: Path, entries: list[Entry], empty_text: str | None = None
) -> list[Utterance]:
    """An empty cell is no transcript. JSON has null for that, so there "" means silence."""
    base = base_folder(path, (cells[_columns(header)["path"]] for _, header, cells in entries))
    utterances = []
    for line, header, cells in entries:
        columns = _columns(header)
        row = {name: cells[i] for name, i in columns.items() if i < len(cells)}
        try:
            if "text" in columns and "text" not in row:
                raise InputError("there are too few cells; give one for each column")
            audio = locate(base, row["path"])
            try:
                span, error = time_columns(header).span(cells, audio), None
            except NoSampleRate as cause:
                span, error = (0.0, None), str(cause)
            text = (row["text"] or empty_text) if "text" in row else None
            name, speaker = row.get("id") or audio.stem, row.get("speaker") or None
            utterance = Utterance(name, audio, text, speaker, *span, audio_error=error)
            if text is None and row.get("text_path"):
                file = locate(base_folder(path, [row["text_path"]]), row["text_path"])
                utterance = with_transcript(utterance, file)
        except InputError as cause:
            raise InputError(f"{path}, line {line}: {cause}") from None
        utterances.append(utterance)
    return utterances


@lru_cache(64)
def _columns(header: tuple[str, ...]) -> dict[str, int]:
    return find_columns(header, NAMES)
