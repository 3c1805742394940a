"""One utterance's result, as the output formats see it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..hypothesis import Hypothesis, Span
from ..scoring.edits import Transcribed
from ..scoring.rule import Rule
from ..text.phonemes import to_ipa


@dataclass(frozen=True)
class Transcription:
    id: str
    hypotheses: Sequence[Hypothesis]
    seconds: float
    model: str
    has_times: bool = True  # or else they are frame numbers
    phoneme_tokens: bool = False
    phoneme_words: bool = False  # whether the text is phonemes too, for want of a spelling
    ipa: bool = False
    is_alignment: bool = False
    transcript: str | None = None  # as the user wrote it
    rule: Rule | None = None
    scored: Transcribed | None = None

    def text(self, hypothesis: Hypothesis) -> str:
        return to_ipa(hypothesis.text) if self.ipa and self.phoneme_words else hypothesis.text

    def tokens_of(self, hypothesis: Hypothesis) -> Sequence[Span]:
        return _in_ipa(hypothesis.tokens) if self.ipa else hypothesis.tokens

    def words_of(self, hypothesis: Hypothesis) -> Sequence[Span]:
        return _in_ipa(hypothesis.words) if self.ipa and self.phoneme_words else hypothesis.words

    @cached_property
    def tokens(self) -> Sequence[Span]:
        return self.tokens_of(self.hypotheses[0])

    @cached_property
    def words(self) -> Sequence[Span]:
        return self.words_of(self.hypotheses[0])


def _in_ipa(spans: Sequence[Span]) -> list[Span]:
    return [replace(span, label=to_ipa(span.label)) for span in spans]
