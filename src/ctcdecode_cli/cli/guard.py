"""A slip on the command line must not cost a user their data."""

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import InputError

_WRITTEN = ("output", "report", "samples", "plot", "results")
_READ = (
    *("corpus", "references", "reference", "baseline", "model", "vocab", "lengths", "lm"),
    *("lexicon", "hotwords", "text_file"),
)
_READ_MANY = ("files", "hypotheses", "texts")


def refuse_overwriting(given: Mapping[str, Any], more_inputs: Iterable[Path] = ()) -> None:
    """No output may be one of the command's inputs, or another of its outputs."""
    outputs = [Path(given[name]).resolve() for name in _WRITTEN if given.get(name)]
    if len(set(outputs)) < len(outputs):
        raise InputError("two outputs name the same file; give each its own")
    named = [given.get(name) for name in _READ]
    named += [item for name in _READ_MANY for item in given.get(name, ())]
    if existing := [output for output in outputs if output.is_file()]:
        for path in chain(map(Path, filter(None, named)), more_inputs):
            if path.is_file() and any(map(path.samefile, existing)):
                raise InputError(f"{path} is both an input and an output; write somewhere else")
