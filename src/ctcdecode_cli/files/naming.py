"""Ids for the rows of a manifest, which a file of hypotheses for those rows must arrive at too."""

import os
from collections.abc import Sequence
from pathlib import Path

AUDIO_SUFFIXES = (
    ".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".sph", ".aif", ".aiff", ".au", ".caf",
    ".w64", ".m4a", ".mp4", ".aac", ".webm", ".mka",
)  # fmt: skip


def ids_from_paths(paths: Sequence[Path], starts: Sequence[float | None]) -> list[str]:
    """The files' names, with folders, suffixes and segments' starts only if they are needed."""
    paths = [Path(os.path.abspath(path)) for path in paths]
    common = os.path.commonpath([path.parent for path in paths])
    names = [path.relative_to(common).as_posix() for path in paths]
    ids = [os.path.splitext(name)[0] for name in names]
    if len(set(ids)) < len(set(names)):
        ids = names
    if len(set(ids)) < len(ids):
        ids = [i if at is None else f"{i}-{at:.3f}" for i, at in zip(ids, starts, strict=True)]
    return ids
