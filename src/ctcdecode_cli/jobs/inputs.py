"""From a request to its utterances, and a source of their emissions."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpora import folder, open_corpus
from ..corpora.librispeech import SPLITS
from ..corpora.locations import name_by_path
from ..corpora.manifest import has_manifest_name
from ..corpora.utterance import Corpus, Utterance
from ..emissions.arrays import READERS
from ..errors import InputError
from ..files.reading import read_text
from ..models import language_model_folder, load_model
from ..runtime.parallel import usable_cores
from .delivery import transcription_paths
from .guard import guard
from .head_start import get_a_head_start
from .options import InputOptions, Request
from .references import Selection, attach, read_references, select
from .saved_source import SavedSource
from .sources import AudioSource, Source

log = logging.getLogger(__name__)


def thread_count(request: Request) -> int:
    return request.model.threads or usable_cores()


@contextmanager
def open_inputs(
    request: Request, searches: bool = True
) -> Iterator[tuple[Source, list[Utterance]]]:
    """For jobs with a result for each input: files, or utterances of a split by index."""
    inputs = request.inputs
    if inputs.files and (inputs.index or inputs.split):
        raise InputError("give files, or `index` and `split`, not both")
    if not (inputs.files or inputs.index or inputs.split or inputs.limit):
        raise InputError("give an audio file, saved emissions, or `index=N`")
    are_saved = set(map(_is_saved, inputs.files))
    if len(are_saved) > 1:
        raise InputError("give audio or saved emissions, not both at once")
    text = _given_text(inputs)
    with ExitStack() as cleanup:
        saved = _open_saved(request, inputs.files) if any(are_saved) else None
        utterances = (saved.utterances if saved else _recordings(inputs, cleanup))[: inputs.limit]
        if inputs.references:
            texts = read_references(inputs.references, inputs.root, inputs.transcript_format)
            utterances = attach(utterances, texts)
        if text is not None:
            if len(utterances) > 1:
                raise InputError("one text cannot serve several recordings; use `references`")
            utterances = [replace(utterances[0], text=text)]
        guard(request, utterances, transcription_paths(request, utterances))
        transcripts = [u.text for u in utterances if u.text]
        yield saved or open_model(request, transcripts, searches), utterances


def open_corpus_source(request: Request, takes_saved: bool = True) -> tuple[Source, Selection]:
    """For jobs with one result for a whole corpus, or for a shard of it."""
    inputs, name = request.inputs, request.inputs.corpus or ""
    if _is_saved(name) and not takes_saved:
        raise InputError(f"{name} holds emissions already; give a corpus")
    saved = _open_saved(request, [name]) if _is_saved(name) else None
    corpus = Corpus(name, saved.utterances) if saved else open_corpus(name, inputs.root)
    guard(request, corpus.utterances)
    part = select(corpus, inputs)
    transcripts = [u.text for u in part.utterances if u.text and takes_saved]
    return saved or open_model(request, transcripts, searches=takes_saved), part


def open_model(
    request: Request, transcripts: Sequence[str] = (), searches: bool = True
) -> AudioSource:
    for name in request.matrices.given():
        raise InputError(f"`{name}` is for saved emissions; leave it out")
    get_a_head_start(request, transcripts, searches)
    model = request.model
    return AudioSource(load_model(model.name, model.device, model.precision, **_labels(request)))


def with_the_models_lm(request: Request) -> Request:
    """Add the `language_model` folder of a Hugging Face model, unless the options rule it out."""
    search, inputs = request.search, request.inputs
    if search.lm and search.no_lm:
        raise InputError("give `lm` or `no_lm`, not both")
    is_saved = any(map(_is_saved, [*inputs.files, inputs.corpus or ""]))
    if search.lm or search.no_lm or search.decoder not in (None, "beam") or is_saved:
        return request
    if folder := language_model_folder(request.model.name):
        log.info("using the language model that comes with the model; `no_lm` leaves it out")
    return replace(request, search=replace(search, lm=folder))


def _labels(request: Request) -> dict[str, Any]:
    """The overrides of what is inferred about the tokens. The language chooses among MMS's."""
    tokens, language = request.tokens, request.text.language
    return {
        "blank": tokens.blank,
        "boundary": tokens.boundary,
        "kind": tokens.token_kind,
        "language": language,
    }


def _is_saved(name: str) -> bool:
    return Path(name).suffix.lower() in READERS


def _open_saved(request: Request, names: Sequence[str]) -> SavedSource:
    if request.model.model:
        log.warning("`model` is not used: %s holds a model's output already", names[0])
    matrices, paths = request.matrices, list(map(Path, names))
    return SavedSource(
        paths, matrices.vocab, matrices.frame_seconds, matrices.lengths, **_labels(request)
    )


def _given_text(inputs: InputOptions) -> str | None:
    if inputs.text is not None and inputs.text_file:
        raise InputError("give `text` or `text_file`, not both")
    text = inputs.text or ""
    names_a_file = text.lower().endswith((".txt", ".lab")) and os.path.isfile(text)
    path = Path(text) if names_a_file else inputs.text_file
    return read_text(path) if path else inputs.text


def _recordings(inputs: InputOptions, cleanup: ExitStack) -> list[Utterance]:
    if not inputs.files:
        corpus = open_corpus(inputs.split or "dev-clean", inputs.root)
        return [corpus.at(index) for index in inputs.index] or corpus.utterances
    found = [u for name in inputs.files for u in _recordings_in(name, inputs.root, cleanup)]
    return name_by_path(found) if len(inputs.files) > 1 else found


def _recordings_in(name: str, root: Path | None, cleanup: ExitStack) -> list[Utterance]:
    path = Path(name)
    if name == "-" or path.is_fifo():  # audio libraries need to seek, so a pipe goes to a file
        scratch = cleanup.enter_context(tempfile.TemporaryDirectory())
        copy = Path(scratch, "stdin" if name == "-" else path.name)
        pipe = sys.stdin.buffer if name == "-" else cleanup.enter_context(path.open("rb"))
        with copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        return [Utterance(copy.stem, copy)]
    if name in (*SPLITS, "demo") or path.is_dir() or has_manifest_name(path):
        return open_corpus(name, root).utterances
    return [folder.recording(path)]
