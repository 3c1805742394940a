"""A slip on the command line must not cost a user their data."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ..corpora import corpus_files, is_corpus, open_corpus
from ..corpora.utterance import Utterance
from ..errors import InputError
from ..files.naming import AUDIO_SUFFIXES
from .options import Request


def guard(
    request: Request, utterances: Sequence[Utterance] = (), outputs: Iterable[Path] | None = None
) -> None:
    """Check every path that a job will write, before it does any work.

    `outputs` are the files that the option `output` stands for, if it is not just one.
    """
    written = request.output.writes()
    if outputs is not None:
        written.pop("output", None)
    _refuse_overwriting([*written.values(), *(outputs or ())], _inputs(request, utterances))


def _inputs(request: Request, utterances: Sequence[Utterance]) -> Iterator[Path]:
    for path in request.reads():
        yield from (path, *corpus_files(str(path), ()))
    for folder in (request.model.name, request.search.lm, request.matrices.vocab):
        yield from Path(folder).rglob("*") if folder else ()
    yield from corpus_files("", utterances)
    if (name := request.inputs.references) and is_corpus(name):
        yield from corpus_files(name, open_corpus(name, request.inputs.root).utterances)


def _refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """No output may be one of the command's inputs, another of its outputs, or a recording.

    `inputs` is gone through only if an output exists already.
    """
    targets = [path.resolve() for path in outputs if str(path) != "-"]
    if len(set(targets)) < len(targets):
        raise InputError("two outputs name the same file; give each its own")
    existing = {_identity(path): path for path in targets if path.is_file()}
    for path in chain(inputs, [Path("/dev/stdin")]) if existing else ():
        if os.path.isfile(path) and _identity(path) in existing:
            name = existing[_identity(path)].name
            raise InputError(f"{name} is both an input and an output; write somewhere else")
    for path in existing.values():
        if path.suffix.lower() in AUDIO_SUFFIXES:
            raise InputError(f"{path.name} is a recording and would be lost; write somewhere else")


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name of a file: links, and other cases where case does not count."""
    status = path.stat()
    return status.st_dev, status.st_ino
