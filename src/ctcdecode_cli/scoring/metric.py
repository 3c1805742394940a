"""What an error rate counts: its units, and which differences between them are errors."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..errors import InputError
from ..text.language import ENGLISH
from ..text.normalising import spoken_words
from ..text.phoneme_texts import are_ipa_texts, are_phoneme_texts
from ..text.phonemes import ARPABET, CONSONANTS, drop_stress
from ..text.scripts import join_words

UNITS = {"per": "phonemes", "wer": "words", "cer": "characters"}
_FOLDED = {phoneme: phoneme.replace("2", "0") for phoneme in ARPABET}
_UNSTRESSED = {phoneme: drop_stress(phoneme) for phoneme in ARPABET}


@dataclass(frozen=True)
class Metric:
    name: str  # one of UNITS
    stress: bool = True  # whether AH0 and AH1 differ
    boundaries: bool = False  # whether `|` counts as a phoneme
    verbatim: bool = False  # whether case, punctuation and digits count as written
    language: str = ENGLISH

    def __str__(self) -> str:
        if self.name == "per":
            stress, boundaries = (
                "counted" if on else "ignored" for on in (self.stress, self.boundaries)
            )
            how = f"stress {stress}, word boundaries {boundaries}"
        else:
            how = "text as written" if self.verbatim else "case and punctuation ignored"
        return f"{how}, language {self.language}"

    @property
    def pronounces(self) -> bool:
        """Whether transcripts that are words must be turned into phonemes."""
        return self.name == "per" and not self.verbatim

    @property
    def unit(self) -> str:
        return UNITS[self.name]

    def describe(self) -> dict[str, Any]:
        settings = asdict(self)
        return {"metric": settings.pop("name"), **settings}

    def refuse_if_for_words(self) -> None:
        """For transcripts that are phonemes. As written, any text can be compared."""
        if self.name != "per" and not self.verbatim:
            raise InputError(
                f"{self.name.upper()} needs words, and these transcripts are phonemes; "
                "use `metric=per`"
            )

    def convert_each(self, texts: Sequence[str]) -> Sequence[str | InputError]:
        """Transcripts in the metric's terms, or why they cannot be: PER pronounces words."""
        if not self.pronounces:
            return texts
        from ..text.pronunciation import reference_phonemes_each

        return [
            said if isinstance(said, InputError) else " | ".join(map(" ".join, filter(None, said)))
            for said in reference_phonemes_each(texts)
        ]

    def convert(self, texts: Sequence[str]) -> list[str]:
        """Like `convert_each`, but the first error is raised."""
        converted = []
        for text in self.convert_each(texts):
            if isinstance(text, InputError):
                raise text
            converted.append(text)
        return converted

    def split(self, text: str) -> Sequence[str]:
        """The units of a converted text."""
        if self.name == "per":
            words = filter(None, map(str.strip, text.split("|")))
            text = (" | " if self.boundaries else " ").join(words)
            if self.verbatim:
                return text.split() if self.stress else list(map(drop_stress, text.split()))
            forms = _FOLDED if self.stress else _UNSTRESSED
            return [forms.get(phoneme, phoneme) for phoneme in text.upper().split()]
        spoken = text.split() if self.verbatim else spoken_words(text, self.language)
        if self.name == "wer":
            return spoken
        return " ".join(spoken) if self.verbatim else join_words(spoken)

    def show(self, text: str) -> str:
        """A converted text as it is compared. Phonemes keep their stress and word boundaries."""
        if self.name == "per":
            return text
        return (" " if self.name == "wer" else "").join(self.split(text))


@dataclass(frozen=True)
class Notation:
    """How one side of a comparison is written. Words can be pronounced with stress and `|`."""

    phonemes: bool = False
    is_arpabet: bool = False
    stress: bool = True
    boundaries: bool = True

    @classmethod
    def of(cls, texts: Collection[str]) -> Notation:
        is_arpabet = are_phoneme_texts(texts)
        if not is_arpabet and not are_ipa_texts(texts):
            return cls()
        labels = set(" ".join(texts).upper().replace("|", " | ").split())
        vowels = labels & (ARPABET - CONSONANTS) if is_arpabet else set()
        stress = not vowels or any(vowel[-1].isdigit() for vowel in vowels)
        return cls(True, is_arpabet, stress, "|" in labels)
