"""What all manifests share: audio paths, times and ids."""

import math
import os
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from .utterance import Utterance


def has_manifest_name(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".json", ".jsonl"))


def audio_path(manifest: Path, written: str) -> Path:
    """A path as a manifest gives it, perhaps from Windows, taken relative to the manifest."""
    if not written.strip() or "\0" in written:
        raise InputError("the audio path is missing; fill it in")
    return manifest.parent / written.strip().replace("\\", "/")


def seconds(written: object) -> float:
    try:
        value = float(str(written).replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < 1e9:
        raise InputError(f"{str(written)[:40]!r} is not a time; give seconds, such as 1.5")
    return value


def times(start: float, end: float | None) -> tuple[float, float | None]:
    if end is not None and end <= start:
        raise InputError(f"it ends at {end} s, not after its start at {start} s; fix the times")
    return start, end


def name_by_path(utterances: list[Utterance]) -> list[Utterance]:
    """Make ids out of file names: with folders, suffixes and times only if they are needed."""
    if len({utterance.id for utterance in utterances}) == len(utterances):
        return utterances
    paths = [Path(os.path.abspath(utterance.path)) for utterance in utterances]
    common = os.path.commonpath([path.parent for path in paths])
    names = [path.relative_to(common).as_posix() for path in paths]
    ids = [os.path.splitext(name)[0] for name in names]
    if len(set(ids)) < len(set(names)):
        ids = names
    if len(set(ids)) < len(ids):
        ids = [f"{i}-{u.start:.3f}" if u.end else i for i, u in zip(ids, utterances, strict=True)]
    return [replace(u, id=name) for u, name in zip(utterances, ids, strict=True)]
