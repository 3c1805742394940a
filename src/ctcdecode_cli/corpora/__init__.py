"""Corpora by name or by path. A layout is a module with `matches(path)` and `read(path)`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files.paths import PACKAGE
from ..files.reading import mend
from . import folder, kaldi, librispeech, ljspeech, manifest, text_csv
from .utterance import Corpus, Utterance

LAYOUTS = (kaldi, text_csv, ljspeech, manifest, librispeech, folder)  # the first match is used


def open_corpus(name: str, root: Path | None = None) -> Corpus:
    """`demo`, a LibriSpeech split (downloaded if it is not under `root`), or a path."""
    if name in librispeech.SPLITS:
        return librispeech.open_split(name, root)
    path = PACKAGE / "data" / "demo" if name == "demo" else Path(name)
    if not path.exists():
        raise InputError(
            f"{name!r} is neither a split nor a path; give demo, "
            f"{', '.join(librispeech.SPLITS)}, or the path of a corpus"
        )
    for layout in LAYOUTS:
        if layout.matches(path):
            found = layout.read(path)  # an id may be a file's name, which need not be UTF-8
            return Corpus(name, [u if u.id.isascii() else replace(u, id=mend(u.id)) for u in found])
    raise InputError(f"{name} is not a corpus; give a folder, or a CSV, TSV or JSONL manifest")


def is_corpus(name: str) -> bool:
    """Whether a name is for `open_corpus`, or else a file of transcripts by id."""
    path = Path(name)
    if name in (*librispeech.SPLITS, "demo") or not path.exists():
        return True
    return any(
        layout.matches(path) for layout in (folder, text_csv, ljspeech)
    ) or manifest.lists_audio(path)


def corpus_files(name: str, utterances: Iterable[Utterance]) -> set[Path]:
    """The files that were read to open a corpus, if one is named, and those of `utterances`."""
    path = Path(name)
    listings = (path, *(path / file for file in (*kaldi.FILES, "text.csv"))) if name else ()
    files = (file for u in utterances for file in (u.path, u.text_path) if file)
    return {*filter(Path.is_file, listings), *files}
