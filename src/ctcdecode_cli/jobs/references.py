"""References from a corpus or a transcript file, and how a decoder's output meets them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..corpora import open_corpus
from ..corpora.manifest import has_manifest_name
from ..corpora.utterance import AUDIO_SUFFIXES, Utterance
from ..errors import InputError, some
from ..files.reading import open_bytes
from ..hypothesis import Hypothesis
from ..scoring.rule import Rule
from ..scoring.transcripts import Transcripts, read_transcripts

if TYPE_CHECKING:
    from ..decoders.base import Decoder


def read_references(name: str, root: Path | None) -> Transcripts:
    path = Path(name)
    if path.is_file() and not _is_manifest(path):
        return read_transcripts(path, "reference")
    utterances = open_corpus(name, root).utterances
    return Transcripts(
        {u.id: u.text for u in utterances if u.text is not None},
        {u.id: u.speaker for u in utterances if u.speaker},
    )


def attach(utterances: Sequence[Utterance], references: Transcripts) -> list[Utterance]:
    return [
        replace(u, text=references.texts.get(u.id), speaker=references.speakers.get(u.id))
        for u in utterances
    ]


def require_texts(utterances: Sequence[Utterance], remedy: str) -> list[str]:
    if missing := [u.id for u in utterances if u.text is None]:
        raise InputError(f"there is no transcript for {some(missing, 3)}; {remedy}")
    return [u.text or "" for u in utterances]


def choose_rule(decoder: "Decoder", metric: str | None, **settings: bool) -> Rule:
    """What the model cannot tell apart, stress or word boundaries, is never counted."""
    vocabulary = decoder.vocabulary
    rule = Rule(metric or ("per" if decoder.gives_phonemes else "wer"), **settings)
    if rule.metric != "per" and decoder.gives_phonemes:
        raise InputError(
            f"{rule.metric.upper()} needs words, and this model gives phonemes; "
            "add --lexicon cmudict, or use --metric per"
        )
    if rule.metric != "per" or vocabulary.kind != "phonemes":
        return rule
    return replace(
        rule,
        stress=rule.stress and vocabulary.has_stress,
        boundaries=rule.boundaries and vocabulary.has_words,
        verbatim=rule.verbatim or not vocabulary.is_arpabet,
    )


def convert_references(rule: Rule, decoder: "Decoder", texts: Sequence[str]) -> list[str]:
    if rule.metric == "per" and rule.verbatim:
        labels = [label for text in texts[:100] for label in rule.split(text)]
        if 2 * sum(decoder.vocabulary.find(label) is None for label in labels) > len(labels):
            raise InputError(
                "the references are not in this model's phonemes, and only ARPAbet can be made "
                "from words; give them as its tokens, with spaces between"
            )
    return rule.convert(texts)


def hypothesis_text(rule: Rule, decoder: "Decoder", hypothesis: Hypothesis) -> str:
    """The hypothesis in the rule's terms."""
    if rule.metric != "per" or decoder.gives_phonemes:
        return hypothesis.text
    if decoder.vocabulary.kind == "phonemes":
        return decoder.vocabulary.text(hypothesis.token_ids)
    return rule.convert([hypothesis.text])[0]


def _is_manifest(path: Path) -> bool:
    """A manifest lists audio files, where a transcript file has only ids."""
    with open_bytes(path) as file:
        head = file.read(4096).lower()
    if b'"id"' in head and b'"audio_filepath"' not in head:
        return False
    names_audio = any(suffix.encode() in head for suffix in AUDIO_SUFFIXES)
    return path.name == "text.csv" or (has_manifest_name(path) and names_audio)
