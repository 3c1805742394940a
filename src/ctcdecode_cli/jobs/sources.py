"""Where emissions come from, and the usual source: a model that hears audio."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..corpora.audio import duration, read_audio, stream_audio
from ..corpora.utterance import Utterance
from ..emissions.record import WINDOW_SECONDS, Emissions, Speller
from ..errors import InputError, about
from ..hypothesis import Clock
from ..tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from ..models.base import AcousticModel

_BATCH_SIZE = 64
_MOST_BATCHES_AT_ONCE = 4  # on more cores, each batch gets more threads, and memory stays put


@dataclass
class Heard:
    """An utterance's emissions. Those of a long one are computed as they are taken."""

    chunks: Iterable[Emissions]
    seconds: float = 0.0  # known once all the chunks have been taken

    def whole(self) -> Emissions:
        return Emissions.join(list(self.chunks))


class Source(ABC):
    name: str
    vocabulary: Vocabulary
    clock: Clock
    has_times: bool = True  # or else the clock only counts frames
    has_ctc: bool = True
    speller: Speller | None = None

    def plan(self, utterances: Sequence[Utterance]) -> list[list[int]]:
        """Which utterances to take together."""
        return [[i] for i in range(len(utterances))]

    def share_threads(self, threads: int, batches: int) -> int:
        """How many batches to work on at once."""
        return min(threads, batches)

    @abstractmethod
    def hear(self, batch: Sequence[Utterance]) -> list[Heard | InputError]: ...

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What is needed to repeat a run, or to refuse to continue another's."""


class AudioSource(Source):
    def __init__(self, model: "AcousticModel") -> None:
        self.model, self.name, self.vocabulary = model, model.name, model.vocabulary
        self.clock, self.has_ctc, self.speller = model.clock, model.has_ctc, model.speller
        self._threads_each = 1

    def describe(self) -> dict[str, Any]:
        return {"model": self.name, "model_digest": self.model.identity}

    def plan(self, utterances: Sequence[Utterance]) -> list[list[int]]:
        """Batches of similar lengths under the model's cap, the longest first."""
        if not self.model.batch_seconds:
            return super().plan(utterances)
        lengths = list(map(_seconds, utterances))
        batches: list[list[int]] = []
        room = 0
        for i in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
            if not room:
                batches.append([])
                fits = int(self.model.batch_seconds / max(lengths[i], 0.1))
                room = 1 if lengths[i] > WINDOW_SECONDS else max(min(fits, _BATCH_SIZE), 1)
            batches[-1].append(i)
            room -= 1
        return batches

    def share_threads(self, threads: int, batches: int) -> int:
        # A batch for each core beats all cores on each batch: reading and features overlap too.
        most = threads // (self.model.threads_per_batch or threads)
        workers = min(threads, batches, max(most, _MOST_BATCHES_AT_ONCE))
        self._threads_each = threads // workers
        return workers

    def hear(self, batch: Sequence[Utterance]) -> list[Heard | InputError]:
        model = self.model
        model.use_threads(self._threads_each)
        if len(batch) == 1 and _seconds(batch[0]) > WINDOW_SECONDS:
            return [self.hear_stream(stream_audio(batch[0], model.sample_rate))]
        clips, results = {}, dict[int, Heard | InputError]()
        for i, utterance in enumerate(batch):
            try:
                clip = read_audio(utterance, model.sample_rate)
                with about(utterance.path):
                    model.check_length(len(clip))
                clips[i] = clip
            except InputError as error:
                results[i] = error
        for i, emissions in zip(
            clips, model.emit(list(clips.values())) if clips else [], strict=True
        ):
            results[i] = Heard([emissions], len(clips[i]) / model.sample_rate)
        return [results[i] for i in range(len(batch))]

    def hear_stream(self, blocks: Iterable[Any]) -> Heard:
        def timed() -> Iterator[Any]:
            for block in blocks:
                heard.seconds += len(block) / self.model.sample_rate
                yield block

        heard = Heard(self.model.stream(timed()))
        return heard


def _seconds(utterance: Utterance) -> float:
    try:
        return duration(utterance)
    except InputError:
        return 0.0  # reading it will report the error
