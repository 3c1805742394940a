"""Where emissions come from, and the usual source: a model that hears audio."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..corpora.audio import Samples, duration, stream_audio
from ..corpora.utterance import Utterance
from ..emissions.record import WINDOW_SECONDS, AttentionModel, Emissions
from ..errors import InputError, about
from ..hypothesis import Clock
from ..tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from ..models.base import AcousticModel

_BATCH_SIZE = 64
_RECORDINGS_AT_ONCE = 12  # under half of the number that the audio reader keeps decoded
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
    attention_model: AttentionModel | None = None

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
        self.clock, self.has_ctc, self.attention_model = (
            model.clock,
            model.has_ctc,
            model.attention_model,
        )
        self._threads_each = 1

    def describe(self) -> dict[str, Any]:
        model = {"model": self.name, "model_digest": self.model.identity}
        adapter = {"adapter": self.model.adapter} if self.model.adapter else {}
        return {**model, **adapter, **self.vocabulary.describe()}

    def plan(self, utterances: Sequence[Utterance]) -> list[list[int]]:
        """Batches by estimated length. A recording's segments stay near each other in the order."""
        lengths = [_seconds(u) if self.model.batch_seconds else 0.0 for u in utterances]
        recordings: dict[Path | None, list[int]] = {}
        for i, utterance in enumerate(utterances):
            is_segment = utterance.start or utterance.end is not None
            recordings.setdefault(utterance.path if is_segment else None, []).append(i)
        groups = list(recordings.values())
        return [
            batch
            for at in range(0, len(groups), _RECORDINGS_AT_ONCE)
            for batch in self._batches(
                {i: lengths[i] for group in groups[at : at + _RECORDINGS_AT_ONCE] for i in group}
            )
        ]

    def _batches(self, lengths: dict[int, float]) -> list[list[int]]:
        """Batches of similar lengths under the model's cap, the longest first."""
        batches: list[list[int]] = []
        room = 0
        for i in sorted(lengths, key=lambda i: -lengths[i]):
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
        clips, results = {}, dict[int, Heard | InputError]()
        for i, utterance in enumerate(batch):
            try:
                if (clip := self._read_short(utterance)) is not None:
                    clips[i] = clip
                else:
                    results[i] = self._hear(partial(stream_audio, utterance, model.sample_rate))
            except InputError as error:
                results[i] = error
        # The plan rested on estimates, so the cap is applied again to the real lengths.
        seconds = {i: len(clip) / model.sample_rate for i, clip in clips.items()}
        for part in self._batches(seconds):
            for i, emissions in zip(part, model.emit([clips[i] for i in part]), strict=True):
                results[i] = Heard([emissions], seconds[i])
        return [results[i] for i in range(len(batch))]

    def _read_short(self, utterance: Utterance) -> Samples | None:
        """The utterance's samples, or None if they turn out too many for one forward pass."""
        blocks, length = [], 0
        for block in stream_audio(utterance, self.model.sample_rate):
            blocks.append(block)
            length += len(block)
            if length > WINDOW_SECONDS * self.model.sample_rate:
                return None
        with about(utterance.path):
            self.model.check_length(length)
        return np.concatenate(blocks)

    def hear_stream(self, blocks: Iterable[Samples]) -> Heard:
        return self._hear(lambda: blocks)

    def _hear(self, read: Callable[[], Iterable[Samples]]) -> Heard:
        def timed() -> Iterator[Samples]:
            heard.seconds = 0.0
            for block in read():
                heard.seconds += len(block) / self.model.sample_rate
                yield block

        heard = Heard(_Repeatable(lambda: self.model.stream(timed())))
        return heard


@dataclass
class _Repeatable:
    """Chunks that start afresh each time, since a batch is tried again if one member fails."""

    start: Callable[[], Iterator[Emissions]]

    def __iter__(self) -> Iterator[Emissions]:
        return self.start()


def _seconds(utterance: Utterance) -> float:
    try:
        return duration(utterance)
    except InputError:
        return 0.0  # reading it will report the error
