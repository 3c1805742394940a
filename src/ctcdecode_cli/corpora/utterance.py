"""Recordings and collections of them."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, some

FIRST_OR_SECOND = -1  # a channel 1, where nothing shows whether the count starts at 0 or 1


@dataclass(frozen=True, slots=True)
class Utterance:
    """A recording, or the part of one from `start` to `end` seconds."""

    id: str
    path: Path
    text: str | None = None  # words as people type them, or phonemes; None if not transcribed
    speaker: str | None = None
    start: float = 0.0
    end: float | None = None
    channel: int | None = None  # from 0; None for all of them
    text_path: Path | None = None  # the file that holds its transcript
    text_error: str | None = None  # why that file could not be read
    audio_error: str | None = None  # why it has no audio to read


@dataclass(frozen=True)
class Corpus:
    name: str
    utterances: list[Utterance]
    full_size: int | None = None  # of a published corpus, so that a partial copy can say so

    def __post_init__(self) -> None:
        if not self.utterances:
            raise InputError(f"{self.name} has no utterances; check the path")
        counts = Counter(utterance.id for utterance in self.utterances)
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise InputError(f"{self.name} repeats the ids {some(repeated)}; make them unique")

    def at(self, index: int) -> Utterance:
        count = len(self.utterances)
        if not 0 <= index < count:
            raise InputError(
                f"`index={index}` is out of range: {self.name} has {count:,} utterances here; "
                f"choose from 0 to {count - 1}"
            )
        return self.utterances[index]
