"""The Conv1d + LSTM phoneme recogniser."""

from collections.abc import Iterable, Iterator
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

_HOP, _BANDS, _CEPSTRA, _LIFTER = 160, 23, 13, 22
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
        output, after = self.lstm(subsampled.permute(2, 0, 1), state)
        return output.relu().transpose(0, 1), after


class LstmNetwork(Network):
    arch = "lstm"
    vocabulary = PHONEMES
    hop_seconds = 0.01
    batch_seconds = 400.0
    causal = True

    carried: Tensor

    def __init__(
        self, channels: int = 256, width: int = 384, layers: int = 3, dropout: float = 0.2
    ) -> None:
        sizes = {"channels": channels, "width": width, "layers": layers, "dropout": dropout}
        super().__init__(_CEPSTRA, Clock(0.04, delay=0.24, hold=0.08), sizes)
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
        return kaldi.fbank(torch.from_numpy(samples)[None])

    def features(self, analysed: Tensor) -> Tensor:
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
def _cepstra_matrix() -> Tensor:
    lifter = 1 + _LIFTER / 2 * torch.sin(torch.pi * torch.arange(_CEPSTRA) / _LIFTER)
    return create_dct(_CEPSTRA, _BANDS, "ortho") * lifter
