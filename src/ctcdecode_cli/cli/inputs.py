"""From the shared options to utterances and a source of their emissions."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import click
from click.core import ParameterSource

from ..corpora import folder, open_corpus
from ..corpora.librispeech import SPLITS
from ..corpora.manifest import has_manifest_name, name_by_path
from ..corpora.utterance import Corpus, Utterance
from ..emissions.arrays import READERS
from ..errors import InputError
from ..jobs.references import attach, read_references
from ..jobs.saved_source import SavedSource
from ..jobs.sources import AudioSource, Source
from ..models import load_model
from ..runtime.parallel import usable_cores
from .guard import refuse_overwriting
from .head_start import get_a_head_start

log = logging.getLogger(__name__)

_MATRIX_OPTIONS = ("vocab", "blank", "boundary", "token_kind", "scores", "frame_seconds", "lengths")


def threads(given: SimpleNamespace) -> int:
    return given.threads or usable_cores()


def open_model(given: SimpleNamespace, utterances: Sequence[Utterance] = ()) -> AudioSource:
    for name in _MATRIX_OPTIONS:
        if getattr(given, name, None) is not None:
            raise InputError(f"--{name.replace('_', '-')} is for saved emissions; leave it out")
    get_a_head_start(given, utterances)
    return AudioSource(load_model(given.model, given.device, given.precision))


def open_files(given: SimpleNamespace, text: str | None = None) -> tuple[Source, list[Utterance]]:
    """For `decode` and `align`: the FILE arguments, or --index and --split."""
    if given.files and (given.index or given.split):
        raise InputError("give files, or --index and --split, not both")
    if not given.files and not given.index and not given.split and not given.limit:
        raise InputError("give an audio file, saved emissions, or --index N")
    saved = [_is_saved(name) for name in given.files]
    if any(saved) != all(saved) and saved:
        raise InputError("give audio or saved emissions, not both at once")
    source = _open_saved(given, given.files) if any(saved) else None
    if source:
        utterances = source.utterances
    elif given.files:
        found = [_audio_utterances(name, given.root) for name in given.files]
        utterances = [utterance for some in found for utterance in some]
        if len(found) > 1:
            utterances = name_by_path(utterances)
    else:
        corpus = open_corpus(given.split or "dev-clean", given.root)
        utterances = [corpus.at(index) for index in given.index] or corpus.utterances
    utterances = utterances[: given.limit]
    if given.references:
        utterances = attach(utterances, read_references(given.references, given.root))
    if text is not None:
        if len(utterances) > 1:
            raise InputError("one text cannot serve several recordings; use --references")
        utterances = [replace(utterances[0], text=text)]
    refuse_overwriting(vars(given), (utterance.path for utterance in utterances))
    return source or open_model(given, utterances), utterances


def open_whole(given: SimpleNamespace) -> tuple[Source, Corpus]:
    """For `eval`, `emit` and `tune`: CORPUS, cut down by --limit and --shard."""
    source = _open_saved(given, [given.corpus]) if _is_saved(given.corpus) else None
    corpus = (
        Corpus(given.corpus, source.utterances) if source else open_corpus(given.corpus, given.root)
    )
    utterances, size = corpus.utterances, corpus.full_size or len(corpus.utterances)
    if getattr(given, "references", None):
        references = read_references(given.references, given.root)
        utterances, size = attach(utterances, references), max(size, len(references.texts))
    index, count = getattr(given, "shard", None) or (0, 1)
    if not (utterances := utterances[: given.limit][index::count]):
        raise InputError(f"shard {index}/{count} has no utterances; use fewer shards")
    refuse_overwriting(vars(given), (utterance.path for utterance in utterances))
    corpus = replace(corpus, utterances=utterances, full_size=size)
    return source or open_model(given, utterances), corpus


def _is_saved(name: str) -> bool:
    return Path(name).suffix.lower() in READERS


def _open_saved(given: SimpleNamespace, names: Sequence[str]) -> SavedSource:
    if not hasattr(given, "vocab"):
        raise InputError(f"{names[0]} holds emissions already; give a corpus")
    if click.get_current_context().get_parameter_source("model") == ParameterSource.COMMANDLINE:
        log.warning("--model is not used: %s holds a model's output already", names[0])
    blank = given.blank
    if blank is not None and blank.removeprefix("-").isdecimal():
        blank = int(blank)
    return SavedSource(
        [Path(name) for name in names],
        given.vocab,
        given.frame_seconds,
        given.lengths,
        blank=blank,
        kind=given.token_kind,
        boundary=given.boundary,
    )


def _audio_utterances(name: str, root: Path | None) -> list[Utterance]:
    path = Path(name)
    if name == "-" or path.is_fifo():  # audio libraries need to seek, so a pipe goes to a file
        scratch = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
        copy = Path(scratch, "stdin" if name == "-" else path.name)
        with copy.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer if name == "-" else path.open("rb"), file)
        return [Utterance(copy.stem, copy)]
    if name in (*SPLITS, "demo") or path.is_dir() or has_manifest_name(path):
        return open_corpus(name, root).utterances
    return [folder.recording(path)]
