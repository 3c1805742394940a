"""References from a corpus or a transcript file, and the part of a corpus that a run takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..corpora import is_corpus, open_corpus
from ..corpora.utterance import Corpus, Utterance
from ..errors import InputError, some
from ..scoring.pairing import renamed
from ..scoring.transcripts import Transcripts, read_transcripts
from .options import InputOptions


@dataclass(frozen=True)
class Selection:
    """The part of a corpus that `limit` and `shard` choose."""

    name: str
    ids: list[str]  # of the utterances, and of the references that the corpus lacks
    utterances: list[Utterance]
    references: Transcripts  # of the whole corpus, so that every shard is scored alike
    full_size: int


def read_references(name: str, root: Path | None, format: str | None = None) -> Transcripts:
    if format or (Path(name).exists() and not is_corpus(name)):
        return read_transcripts(Path(name), "reference", format)
    return references_of(open_corpus(name, root).utterances)


def references_of(utterances: Sequence[Utterance]) -> Transcripts:
    return Transcripts(
        {u.id: u.text for u in utterances if u.text is not None},
        {u.id: u.speaker for u in utterances if u.speaker},
        {u.id: u.text_error for u in utterances if u.text_error},
    )


def reference_ids(references: Transcripts) -> list[str]:
    """Those that cannot be read come last."""
    return list(references.texts | references.errors)


def attach(utterances: Sequence[Utterance], references: Transcripts) -> list[Utterance]:
    references = renamed(references, {u.id for u in utterances})
    texts, speakers, errors = references.texts, references.speakers, references.errors
    return [
        replace(
            u,
            text=texts.get(u.id),
            speaker=speakers.get(u.id, u.speaker),
            text_error=None if u.id in texts else errors.get(u.id),
        )
        for u in utterances
    ]


def require_texts(utterances: Sequence[Utterance], remedy: str) -> list[str]:
    """A transcript that exists but cannot be read is empty here. It fails its utterance alone."""
    if missing := [u.id for u in utterances if u.text is None and not u.text_error]:
        raise InputError(f"there is no transcript for {some(missing, 3)}; {remedy}")
    return [u.text or "" for u in utterances]


def select(corpus: Corpus, inputs: InputOptions) -> Selection:
    """Every reference belongs to the corpus, even if it has no audio or emissions.

    `limit` takes those that have first. Shards then follow the references' order, so the emissions
    of one shard of a corpus are that same shard of its references.
    """
    utterances = corpus.utterances
    if inputs.references:
        references = read_references(inputs.references, inputs.root, inputs.transcript_format)
        references = renamed(references, {u.id for u in utterances})
        utterances = attach(utterances, references)
    else:
        references = references_of(utterances)
    present = {u.id: u for u in utterances}
    places = {name: place for place, name in enumerate(reference_ids(references))}
    lacking = [name for name in places if name not in present]
    ids = [*present, *lacking][: inputs.limit]
    if lacking:
        ids.sort(key=lambda name: places.get(name, len(places)))
    index, count = inputs.shard or (0, 1)
    ids = ids[index::count]
    if not (chosen := [present[name] for name in ids if name in present]):
        raise InputError(f"shard {index}/{count} has no utterances; use fewer shards")
    full_size = max(corpus.full_size or 0, len(present) + len(lacking))
    return Selection(corpus.name, ids, chosen, references, full_size)
