"""A Kaldi data directory: `wav.scp`, `text`, and optionally `utt2spk` and `segments`."""

import re
from pathlib import Path

from ..errors import InputError, about
from ..files.tables import read_keyed
from .folder import audio_files
from .locations import base_folder, locate
from .segments import seconds, span
from .utterance import Utterance

FILES = ("wav.scp", "text", "utt2spk", "segments")

_SEGMENT = re.compile(r"(\S+)\s+(\S+)\s+(?:-1(?:\.0*)?|(\S+))(?:\s+([0-9]{1,3}))?")


def matches(path: Path) -> bool:
    return (path / "wav.scp").is_file() or ((path / "text").is_file() and not audio_files(path))


def read(path: Path) -> list[Utterance]:
    """An utterance with no audio that we can read fails only when its audio is wanted."""
    recordings, texts, speakers, segments = (
        read_keyed(path / name) if (path / name).exists() else {} for name in FILES
    )
    scp = path / "wav.scp"
    base = base_folder(scp, recordings.values())
    segments = segments or {name: f"{name} 0 -1" for name in recordings}
    utterances = []
    for name in segments | texts:
        with about(f"{path / 'segments'}, {name}"):
            fields = _SEGMENT.fullmatch(segments.get(name, "- 0 -1"))
            if not fields:
                raise InputError("expected a recording, a start, an end and perhaps a channel")
            times = span(seconds(fields[2]), seconds(fields[3]) if fields[3] else None)
        entry, error = recordings.get(fields[1]), None
        if not entry:
            error = f"{path}: there is no audio for {name}; list it in wav.scp and any segments"
        elif entry.endswith("|"):
            error = f"{scp}, {fields[1]}: commands are never run; list an audio file instead"
        audio = locate(base, entry) if entry and not error else scp
        text, speaker = texts.get(name), speakers.get(name)
        channel = int(fields[4]) if fields[4] else None
        utterances.append(Utterance(name, audio, text, speaker, *times, channel, audio_error=error))
    return utterances
