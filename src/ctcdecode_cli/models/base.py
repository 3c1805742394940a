"""What the rest of the program needs from an acoustic model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch

from ..corpora.audio import Samples
from ..emissions.record import WINDOW_SECONDS, AttentionModel, Emissions
from ..errors import InputError
from ..hypothesis import Clock
from ..tokens.vocabulary import Vocabulary
from .hardware import Hardware

_OVERLAP_SECONDS = 6.0


class AcousticModel(ABC):
    name: str
    identity: str  # changes whenever the output could
    hardware: Hardware
    vocabulary: Vocabulary
    clock: Clock
    sample_rate: int
    min_samples: int
    batch_seconds: float  # of padded audio in one batch: the cap on memory
    attention_model: AttentionModel | None = None
    has_ctc: bool = True
    adapter: str | None = None  # the language loaded, in a model with an adapter for each
    threads_per_batch: int | None = None  # if it cannot use more

    @abstractmethod
    def emit(self, clips: Sequence[Samples]) -> list[Emissions]:
        """Log-probabilities for each clip, the same whatever else is in the batch."""

    def use_threads(self, threads: int) -> None:
        """Set how many threads the calling thread's forward passes use."""
        torch.set_num_threads(threads)

    def check_length(self, samples: int) -> None:
        if samples < self.min_samples:
            raise InputError(
                f"the audio lasts {1000 * samples / self.sample_rate:.0f} ms, less than one "
                f"{1000 * self.min_samples / self.sample_rate:.0f} ms window; give a longer clip"
            )

    def stream(self, blocks: Iterable[Samples]) -> Iterator[Emissions]:
        """Emissions for audio of any length, in bounded memory and however it is cut into blocks.

        Windows overlap, and the seam is put where both agree that nothing is being said, so
        that a token which they place a frame apart is neither lost nor doubled.
        """
        step = round(self.clock.frame_seconds * self.sample_rate)
        size = round(WINDOW_SECONDS * self.sample_rate)
        stride = round((WINDOW_SECONDS - _OVERLAP_SECONDS) / self.clock.frame_seconds)
        audio = np.zeros(0, np.float32)
        tail = None  # the last window's frames from the start of this one
        for block in blocks:
            audio = np.concatenate([audio, block])
            while len(audio) > size:
                window = self._sew(tail, self.emit([audio[:size]])[0])
                yield window[:stride]
                audio, tail = audio[stride * step :], window[stride:]
        self.check_length(len(audio))
        yield self._sew(tail, self.emit([audio])[0])

    def _sew(self, tail: Emissions | None, window: Emissions) -> Emissions:
        if tail is None:
            return window
        shared = min(len(tail), len(window))
        old, new = tail.scores[:shared].argmax(1), window.scores[:shared].argmax(1)
        quiet = (old == self.vocabulary.blank) & (new == self.vocabulary.blank)
        merit = np.convolve(quiet + 2.0 * (old == new), np.hanning(13), "same")
        seam = shared // 3 + int(merit[shared // 3 : 2 * shared // 3].argmax())
        return Emissions.join([tail[:seam], window[seam:]])
