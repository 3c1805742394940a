"""The Conv1d + LSTM phoneme recogniser."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torchaudio.compliance import kaldi
from torchaudio.functional import create_dct

from ..corpora.audio import Samples
from ..hypothesis import Clock
from ..tokens.vocabulary import PHONEMES
from .network import Network, classifier

_WINDOW, _HOP, _FFT, _BANDS, _CEPSTRA, _LIFTER = 400, 160, 512, 23, 13, 22
_PREEMPHASIS = 0.97
_KERNEL, _STRIDE, _PADDING = 5, 4, 3

State = tuple[Tensor, Tensor]


class Encoder(nn.Module):
    def __init__(self, channels: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.subsample = nn.Conv1d(_CEPSTRA, channels, _KERNEL, _STRIDE)
        self.lstm = nn.LSTM(channels, width, layers, dropout=dropout if layers > 1 else 0)

    def forward(self, padded: Tensor, state: State | None) -> tuple[Tensor, State]:
        """(B, N, 13) to (B, T, width). The caller pads, since a stream does so only at its ends."""
        subsampled = self.subsample(padded.transpose(1, 2)).relu_()
        # Under autocast cuDNN may run an LSTM in float16, whose gradients would underflow.
        with torch.autocast("cuda", enabled=False) if subsampled.is_cuda else nullcontext():
            frames = subsampled.permute(2, 0, 1)
            output, after = self.lstm(frames.float() if frames.is_cuda else frames, state)
        return output.relu().transpose(0, 1), after


class LstmNetwork(Network):
    arch = "lstm"
    vocabulary = PHONEMES
    hop_seconds = 0.01
    causal = True
    end_silence = 4800
    overhang = 560

    carried: Tensor

    def __init__(
        self, channels: int = 256, width: int = 384, layers: int = 3, dropout: float = 0.2
    ) -> None:
        sizes = {"channels": channels, "width": width, "layers": layers, "dropout": dropout}
        super().__init__(_CEPSTRA, Clock(0.04, delay=0.24, hold=0.08), sizes)
        # Small batches stay in the cache, but wide layers need more clips for each read of weights.
        self.batch_seconds = max(150.0, 400 * width / 1024)
        self.encoder = Encoder(channels, width, layers, dropout)
        self.recognizer = classifier(width, self.vocabulary)
        self.register_buffer("carried", torch.zeros(2, layers, 8, width), persistent=False)

    @classmethod
    def read_sizes(cls, checkpoint: dict[str, Any]) -> dict[str, Any]:
        encoder = checkpoint["encoder"]
        return {
            "channels": encoder["subsample.weight"].shape[0],
            "width": encoder["lstm.weight_hh_l0"].shape[1],
            "layers": sum(key.startswith("lstm.weight_hh_l") for key in encoder),
        }

    def analyse(self, samples: Samples) -> Tensor:
        """`kaldi.fbank` with its defaults, in fewer passes and with its filters built once."""
        window, filters = _window_and_filters()
        audio = torch.from_numpy(samples)
        # The window is zero at a frame's first sample, so all frames can share one pre-emphasis.
        emphasised = torch.sub(audio, audio.roll(1), alpha=_PREEMPHASIS)
        offsets = audio.unfold(0, _WINDOW, _HOP).mean(1, keepdim=True) * (1 - _PREEMPHASIS)
        frames = torch.zeros(len(offsets), _FFT)
        torch.sub(emphasised.unfold(0, _WINDOW, _HOP), offsets, out=frames[:, :_WINDOW])
        squares = torch.view_as_real(torch.fft.rfft(frames.mul_(window))).square_()
        return (squares.flatten(1) @ filters).clamp_(min=torch.finfo().eps).log_()

    def features(self, analysed: Tensor, real: Tensor) -> Tensor:
        """`kaldi.mfcc` is `kaldi.fbank` times this matrix. Training augments between the two."""
        return analysed @ _cepstra_matrix().to(analysed.device)

    def encode(
        self, features: Tensor, lengths: Tensor, state: State | None = None
    ) -> tuple[Tensor, Tensor]:
        encoded, after = self.encoder(_pad(features, _PADDING, _PADDING), state)
        if self.training:
            some = torch.randint(len(features), (self.carried.shape[2],))
            self.carried = torch.stack(after).detach()[:, :, some].float()
        return encoded, (lengths + 2 * _PADDING - _KERNEL) // _STRIDE + 1

    def forward(self, features: Tensor, lengths: Tensor, targets: list[Tensor]) -> Tensor:
        # Half of the utterances start where an earlier one ended. The network then meets the
        # states that it will reach in hours of audio, and not only those of a sentence's length.
        start = self.carried[:, :, torch.randint(self.carried.shape[2], (len(features),))]
        start = start * (torch.rand(len(features), 1, device=start.device) < 0.5)
        state = start[0].contiguous(), start[1].contiguous()
        return self.ctc_loss(*self.encode(features, lengths, state), targets)

    def stream(self, blocks: Iterable[Samples]) -> Iterator[Tensor]:
        state = None
        for piece in self._padded_pieces(blocks):
            encoded, state = self.encoder(piece, state)
            yield encoded[0]

    def _padded_pieces(self, blocks: Iterable[Samples]) -> Iterator[Tensor]:
        """Features as they become known, overlapping as the convolution needs."""
        audio = np.zeros(0, np.float32)
        held = torch.zeros(1, _PADDING, _CEPSTRA, device=self.mean.device)
        for block in blocks:
            audio = np.concatenate([audio, block])
            if len(audio) >= self.min_samples:
                features, _ = self.prepare([self.analyse(audio)])
                audio = audio[features.shape[1] * _HOP :]
                held = torch.cat([held, features], 1)
            if held.shape[1] >= _KERNEL:
                yield held
                held = held[:, ((held.shape[1] - _KERNEL) // _STRIDE + 1) * _STRIDE :]
        if held.shape[1] + _PADDING >= _KERNEL:
            yield _pad(held, 0, _PADDING)


def _pad(features: Tensor, before: int, after: int) -> Tensor:
    return nn.functional.pad(features, (0, 0, before, after))


@cache
def _window_and_filters() -> tuple[Tensor, Tensor]:
    """Kaldi's window, padded, and its mel filters with a row for each real and imaginary part."""
    window = torch.hann_window(_WINDOW, periodic=False).pow(0.85)
    filters, _ = kaldi.get_mel_banks(_BANDS, _FFT, LstmNetwork.sample_rate, 20, 0, 100, -500, 1)
    rows = _pad(filters.T, 0, 1).repeat_interleave(2, 0)
    return nn.functional.pad(window, (0, _FFT - _WINDOW)), rows


@cache
def _cepstra_matrix() -> Tensor:
    lifter = 1 + _LIFTER / 2 * torch.sin(torch.pi * torch.arange(_CEPSTRA) / _LIFTER)
    return create_dct(_CEPSTRA, _BANDS, "ortho") * lifter
