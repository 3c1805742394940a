"""Where a corpus's audio files are, and the ids made from their names."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..errors import InputError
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
    if not written.strip() or "\0" in written:
        raise InputError("the path is missing; fill it in")
    return base / os.path.expanduser(written.strip().replace("\\", "/"))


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
        pairs = zip(ids, utterances, strict=True)
        ids = [f"{i}-{u.start:.3f}" if u.start or u.end else i for i, u in pairs]
    return [replace(u, id=name) for u, name in zip(utterances, ids, strict=True)]
