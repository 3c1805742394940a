"""Where a corpus's audio files are, and the ids made from their names."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..errors import InputError
from ..files.naming import ids_from_paths
from .utterance import Utterance


def base_folder(listing: Path, written: Iterable[str]) -> Path:
    """What the paths in a file are relative to, as its first ones show.

    That is its own folder, or else Common Voice's `clips`, or the current folder, as in the
    recipes of Kaldi and NeMo.
    """
    first = [path for path in islice(written, 20) if path.strip() and "\0" not in path]
    folders = (listing.parent, listing.parent / "clips", Path())
    return max(folders, key=lambda base: sum(os.path.isfile(locate(base, p)) for p in first))


def locate(base: Path, written: str) -> Path:
    """A path as a corpus gives it, perhaps from Windows."""
    path = written.strip().replace("\\", "/")
    if not path or "\0" in path:
        raise InputError("the path is missing; fill it in")
    return base / (os.path.expanduser(path) if path[0] == "~" else path)


def name_by_path(utterances: list[Utterance]) -> list[Utterance]:
    """Make ids out of file names: with folders, suffixes, times and channels if need be."""
    if len({utterance.id for utterance in utterances}) == len(utterances):
        return utterances
    starts = [u.start if u.end else None for u in utterances]
    ids = ids_from_paths([u.path for u in utterances], starts)
    if len(set(ids)) < len(ids):
        ids = [
            i + f"-{u.channel}" * (u.channel is not None)
            for i, u in zip(ids, utterances, strict=True)
        ]
    return [replace(u, id=name) for u, name in zip(utterances, ids, strict=True)]
