"""Where emissions come from: a model and audio, or saved files."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..corpora.audio import duration, read_audio, stream_audio
from ..corpora.utterance import Utterance
from ..emissions.checking import as_matrix
from ..emissions.record import WINDOW_SECONDS, Emissions, Speller
from ..emissions.saved import EmissionFile
from ..errors import InputError, about
from ..hypothesis import Clock
from ..tokens.vocabulary import Vocabulary
from ..tokens.vocabulary_files import read_vocabulary

if TYPE_CHECKING:
    from ..models.base import AcousticModel

_BATCH_SIZE = 64
_GROUP_COLUMNS = 1024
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


class SavedSource(Source):
    """`labels` are `read_vocabulary`'s options, for files that have no vocabulary of their own."""

    def __init__(
        self,
        paths: Sequence[Path],
        vocab: Path | None = None,
        frame_seconds: float | None = None,
        lengths: Path | None = None,
        **labels: Any,
    ) -> None:
        self._files = {path: EmissionFile(path, lengths) for path in paths}
        first = self._files[paths[0]]
        self.name = first.model or "saved emissions"
        self._given = {"vocab": vocab and str(vocab), "frame_seconds": frame_seconds, **labels}
        if vocab:
            columns = next((read().shape[-1:] for read in first.matrices.values()), ())
            self.vocabulary = read_vocabulary(vocab, columns=sum(columns), **labels)
        else:
            self.vocabulary = self._own_vocabulary(first, labels)
        self.has_times = bool(frame_seconds or first.clock)
        self.clock = Clock(frame_seconds) if frame_seconds else first.clock or Clock()
        if not frame_seconds and any(file.clock != first.clock for file in self._files.values()):
            raise InputError("these files come from different models; decode them separately")
        self.utterances = [
            Utterance(name, path)
            for path in paths
            for name in [*self._files[path].matrices, *self._files[path].failed]
        ]

    def describe(self) -> dict[str, Any]:
        given = {key: value for key, value in self._given.items() if value is not None}
        return {"model": self.name, **given}

    def plan(self, utterances: Sequence[Utterance]) -> list[list[int]]:
        """Many small matrices go in groups, for which a thread gives up the GIL only once."""
        size = max(min(len(utterances) // 32, _GROUP_COLUMNS // len(self.vocabulary)), 1)
        places = range(len(utterances))
        return [list(places[first : first + size]) for first in places[::size]]

    def hear(self, batch: Sequence[Utterance]) -> list[Heard | InputError]:
        return list(map(self._hear, batch))

    def _hear(self, utterance: Utterance) -> Heard | InputError:
        file = self._files[utterance.path]
        if utterance.id in file.failed:
            return InputError(file.failed[utterance.id])
        try:
            matrix = as_matrix(file.matrices[utterance.id](), len(self.vocabulary))
        except InputError as error:
            return error
        return Heard([Emissions(matrix)], len(matrix) * self.clock.frame_seconds)

    def _own_vocabulary(self, first: EmissionFile, labels: dict[str, Any]) -> Vocabulary:
        for file in self._files.values():
            if not file.vocabulary or not first.vocabulary:
                raise InputError(f"{file.path} does not name its columns; give --vocab FILE")
            if file.vocabulary.tokens != first.vocabulary.tokens:
                raise InputError(f"{file.path} has another vocabulary; decode it separately")
        if any(value is not None for value in labels.values()):
            raise InputError(
                f"{first.path} has its own vocabulary; to replace it, give --vocab too"
            )
        assert first.vocabulary
        return first.vocabulary
