"""One utterance's result, as the output formats see it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..alignment.result import Alignment
from ..hypothesis import Hypothesis, Match, Span, best_of
from ..scoring.edits import Transcribed
from ..scoring.metric import Metric
from ..text.phonemes import to_ipa

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class Transcription:
    """Its names, texts and labels hold no control characters, so no format has to look."""

    id: str
    hypotheses: Sequence[Hypothesis]  # none, if nothing fits a pattern or choices
    seconds: float
    model: str
    has_times: bool = True  # or else they are frame numbers
    phoneme_tokens: bool = False
    phoneme_words: bool = False  # whether the text is phonemes too, for want of a spelling
    ipa: bool = False
    is_alignment: bool = False
    transcript: str | None = None  # as the user wrote it
    metric: Metric | None = None
    scored: Transcribed | None = None
    decisions: Mapping[str, str | float | None] = field(default_factory=dict)  # such as the blank

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", clean(self.id))
        object.__setattr__(self, "model", clean(self.model))

    @property
    def settings(self) -> str:
        """The model and the run's decisions, for people: `model: lstm, language: en`."""
        shown = {"model": self.model, **self.decisions}.items()
        return ", ".join(
            f"{name.replace('_', ' ')}: {clean(str(value)).strip() or repr(value)}"
            for name, value in shown
            if value is not None
        )

    @property
    def best(self) -> Hypothesis:
        return best_of(self.hypotheses)

    @property
    def match(self) -> Match | None:
        return best if isinstance(best := self.best, Match) else None

    def unconstrained(self, match: Match) -> str:
        text = clean(match.unconstrained)
        return to_ipa(text) if self.ipa else text

    def text(self, hypothesis: Hypothesis) -> str:
        text = clean(hypothesis.text)
        return to_ipa(text) if self.ipa and self.phoneme_words else text

    def tokens_of(self, hypothesis: Hypothesis) -> Sequence[Span]:
        return _shown(hypothesis.tokens, self.ipa)

    def words_of(self, hypothesis: Hypothesis) -> Sequence[Span]:
        return _shown(hypothesis.words, self.ipa and self.phoneme_words)

    @cached_property
    def tokens(self) -> Sequence[Span]:
        return self.tokens_of(self.best)

    @cached_property
    def words(self) -> Sequence[Span]:
        return self.words_of(self.best)

    @property
    def alignment(self) -> Alignment | None:
        return best if isinstance(best := self.best, Alignment) else None

    @cached_property
    def passed_over(self) -> Sequence[Span]:
        return _shown(self.alignment.passed_over, self.ipa) if self.alignment else []

    @cached_property
    def unspoken(self) -> Sequence[Span]:
        ipa = self.ipa and self.phoneme_words
        return _shown(self.alignment.unspoken, ipa) if self.alignment else []

    @cached_property
    def heard(self) -> Mapping[int, str]:
        """What was heard in place of each doubtful token, by its index in `tokens`."""
        heard = self.alignment.heard if self.alignment else {}
        return {i: clean(to_ipa(text) if self.ipa else text) for i, text in heard.items()}

    def mismatches(self) -> list[tuple[str, Span]]:
        """The speech that was passed over and the text that was not said, named, in order."""
        named = [("unspoken", span) for span in self.unspoken]
        named += [("passed over", span) for span in self.passed_over]
        return sorted(named, key=lambda pair: pair[1].start)


def clean(text: str) -> str:
    """Control characters are written as escapes, so that different ids stay different."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def _shown(spans: Sequence[Span], ipa: bool) -> Sequence[Span]:
    if not ipa and all(span.label.isprintable() for span in spans):
        return spans
    return [replace(span, label=clean(to_ipa(span.label) if ipa else span.label)) for span in spans]
