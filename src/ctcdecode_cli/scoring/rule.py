"""What counts as a unit, and as the same unit."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..text.normalising import spoken_words
from ..text.phoneme_texts import are_phoneme_texts
from ..text.phonemes import drop_stress


@dataclass(frozen=True)
class Rule:
    metric: str  # "per", "wer" or "cer"
    stress: bool = True  # whether AH0 and AH1 differ
    boundaries: bool = False  # whether `|` counts as a phoneme
    verbatim: bool = False  # whether case, punctuation and digits count as written

    def __str__(self) -> str:
        if self.metric != "per":
            return "text as written" if self.verbatim else "case and punctuation ignored"
        stress, boundaries = (
            "counted" if on else "ignored" for on in (self.stress, self.boundaries)
        )
        return f"stress {stress}, word boundaries {boundaries}"

    @property
    def unit(self) -> str:
        return {"per": "phonemes", "wer": "words", "cer": "characters"}[self.metric]

    def convert(self, texts: Sequence[str]) -> list[str]:
        """Transcripts in the metric's terms: words are pronounced for PER."""
        if self.metric != "per":
            if not self.verbatim and are_phoneme_texts(texts):
                raise InputError(
                    f"{self.metric.upper()} needs words, and these transcripts are phonemes; "
                    "use --metric per, with a phoneme model"
                )
            return list(texts)
        if self.verbatim:
            return list(texts)
        from ..text.pronunciation import reference_phonemes

        return [" | ".join(map(" ".join, filter(None, w))) for w in reference_phonemes(texts)]

    def split(self, text: str) -> Sequence[str]:
        """The units of a converted text."""
        if self.metric == "per":
            words = filter(None, map(str.strip, text.split("|")))
            phonemes = (" | " if self.boundaries else " ").join(words).split()
            if not self.verbatim:
                phonemes = [phoneme.upper() for phoneme in phonemes]
            return phonemes if self.stress else list(map(drop_stress, phonemes))
        spoken = text.split() if self.verbatim else spoken_words(text)
        return spoken if self.metric == "wer" else " ".join(spoken)
