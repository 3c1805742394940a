"""Choosing a run's metric, and scoring a decoder's hypotheses by it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import InputError
from ..scoring.edits import Transcribed
from ..scoring.metric import UNITS, Metric, Notation
from ..scoring.scorer import Scorer
from ..scoring.transcripts import Transcripts
from ..text.language import ENGLISH, settle_language
from ..text.phoneme_texts import are_symbol_texts
from ..text.scripts import mostly_unspaced, sample
from .options import TextOptions

if TYPE_CHECKING:
    from ..decoders.base import Decoder
    from ..hypothesis import Hypothesis


def metric_for_files(
    options: TextOptions, references: Transcripts, hypotheses: Transcripts
) -> Metric:
    """Results are scored as `eval` scored them, unless the options say otherwise."""
    run = hypotheses.run or {}
    said, heard = references.texts.values(), hypotheses.texts.values()
    options = TextOptions(
        language=options.language or run.get("language"),
        metric=options.metric or next((name for name in UNITS if name == run.get("metric")), None),
        ignore_stress=options.ignore_stress or run.get("stress") is False,
        count_boundaries=options.count_boundaries or run.get("boundaries") is True,
        verbatim=options.verbatim or run.get("verbatim") is True,
    )
    metric = _choose(options, references, Notation.of(heard))
    if metric.name == "per" and are_symbol_texts(said) and are_symbol_texts(heard):
        metric = replace(metric, verbatim=True)
    known = ENGLISH if metric.pronounces else None
    language = settle_language(options.language, said, model=known, hypotheses=heard)
    return replace(metric, language=language)


def metric_for_decoder(options: TextOptions, references: Transcripts, decoder: "Decoder") -> Metric:
    from ..tokens.symbols import language_for

    vocabulary, said = decoder.vocabulary, references.texts.values()
    if decoder.gives_phonemes and options.metric in ("wer", "cer"):
        raise InputError(
            f"{options.metric.upper()} needs words, and this model gives phonemes; "
            "add `words`, or use `metric=per`"
        )
    has_phonemes, heard = vocabulary.kind == "phonemes", Notation()
    if has_phonemes:
        stress = vocabulary.has_stress or not vocabulary.is_arpabet
        heard = Notation(decoder.gives_phonemes, stress=stress, boundaries=vocabulary.has_words)
    metric = _choose(options, references, heard)
    if metric.name == "per" and has_phonemes and (metric.verbatim or not vocabulary.is_arpabet):
        metric = replace(metric, verbatim=True)
        labels = [label for text in sample(said) for label in metric.split(text)]
        if 2 * sum(vocabulary.find(label) is None for label in labels) > len(labels):
            raise InputError(
                "the references are not in this model's phonemes, and only ARPAbet can be made "
                "from words; give them as its tokens, with spaces between"
            )
    return replace(metric, language=language_for(vocabulary, options.language, said))


def _choose(options: TextOptions, references: Transcripts, heard: Notation) -> Metric:
    """Stress and word boundaries are counted only if both sides can show them."""
    said = Notation.of(references.texts.values())
    phonemes = said.phonemes or heard.phonemes
    name = options.metric or (
        "per" if phonemes else "cer" if mostly_unspaced(references.texts.values()) else "wer"
    )
    if name == "per":
        stress = not options.ignore_stress and said.stress and heard.stress
        boundaries = options.count_boundaries and said.boundaries and heard.boundaries
        return Metric(name, stress, boundaries, options.verbatim)
    metric = Metric(name, verbatim=options.verbatim)
    if said.is_arpabet or heard.is_arpabet:
        metric.refuse_if_for_words()
    return metric


class DecoderScorer(Scorer):
    """Scores what a decoder finds in the utterances `ids`."""

    def __init__(
        self, options: TextOptions, decoder: "Decoder", references: Transcripts, ids: Iterable[str]
    ) -> None:
        super().__init__(metric_for_decoder(options, references, decoder), references, ids)
        self._vocabulary = decoder.vocabulary
        self._has_phonemes = self.metric.name == "per" and decoder.vocabulary.kind == "phonemes"
        self._from_tokens = self._has_phonemes and not decoder.gives_phonemes

    def text(self, hypothesis: "Hypothesis") -> str:
        """Under PER, words from a lexicon count as the phonemes that were heard for them."""
        return self._vocabulary.text(hypothesis.token_ids) if self._from_tokens else hypothesis.text

    def score_texts(self, texts: Mapping[str, str | InputError]) -> list[Transcribed]:
        return self.score(texts, self._has_phonemes)
