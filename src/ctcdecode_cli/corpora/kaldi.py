"""A Kaldi data directory: `wav.scp`, `text`, and optionally `utt2spk` and `segments`."""

from pathlib import Path

from ..errors import InputError, about, some
from ..files.tables import read_keyed
from .manifest import audio_path, seconds, times
from .utterance import Utterance


def matches(path: Path) -> bool:
    return (path / "wav.scp").is_file()


def read(path: Path) -> list[Utterance]:
    def optional(name: str) -> dict[str, str]:
        return read_keyed(path / name) if (path / name).exists() else {}

    scp = path / "wav.scp"
    recordings = {}
    for name, entry in read_keyed(scp).items():
        with about(f"{scp}, {name}"):
            if entry.endswith("|"):
                raise InputError("commands are never run; convert the audio and list its file")
            recordings[name] = audio_path(scp, entry)
            if not recordings[name].exists() and Path(entry).exists():
                recordings[name] = Path(entry)  # Kaldi's own recipes are relative to where they run

    texts, speakers = optional("text"), optional("utt2spk")
    segments = optional("segments") or {name: f"{name} 0 -1" for name in recordings}
    if unheard := texts.keys() - segments.keys():
        raise InputError(
            f"{path / 'text'}: no audio for {some(sorted(unheard))}; list or drop them"
        )
    utterances = []
    for name, segment in segments.items():
        with about(f"{path / 'segments'}, {name}"):
            fields = segment.split()
            if len(fields) != 3 or fields[0] not in recordings:
                raise InputError("expected a recording of wav.scp, a start and an end")
            span = times(seconds(fields[1]), None if fields[2] == "-1" else seconds(fields[2]))
        audio = recordings[fields[0]]
        utterances.append(Utterance(name, audio, texts.get(name), speakers.get(name), *span))
    return utterances
