"""A slip on the command line must not cost a user their data."""

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from ..corpora.utterance import AUDIO_SUFFIXES
from ..errors import InputError

_WRITTEN = ("output", "report", "samples", "plot", "results")
_READ = (
    *("corpus", "references", "reference", "baseline", "model", "vocab", "lengths", "lm"),
    *("lexicon", "hotwords", "text_file"),
)
_READ_MANY = ("files", "hypotheses", "texts")
_CORPUS_FILES = ("text", "wav.scp", "utt2spk", "segments", "text.csv")


def refuse_overwriting(given: Mapping[str, Any], recordings: Iterable[Path] = ()) -> None:
    """No output may be one of the command's inputs, another of its outputs, or a recording."""
    outputs = [Path(given[name]).resolve() for name in _WRITTEN if given.get(name)]
    if len(set(outputs)) < len(outputs):
        raise InputError("two outputs name the same file; give each its own")
    if not (existing := [output for output in outputs if output.is_file()]):
        return
    names = [given.get(name) for name in _READ]
    names += [item for name in _READ_MANY for item in given.get(name, ())]
    named = [Path(name) for name in names if name]
    in_folders = (path / name for path in named for name in _CORPUS_FILES)
    beside = (path.with_suffix(s) for path in recordings for s in (path.suffix, ".txt", ".lab"))
    for path in chain(named, in_folders, beside):
        if path.is_file() and any(map(path.samefile, existing)):
            raise InputError(f"{path} is both an input and an output; write somewhere else")
    for output in existing:
        if output.suffix.lower() in AUDIO_SUFFIXES:
            raise InputError(
                f"{output.name} is a recording and would be lost; write somewhere else"
            )
