"""The Tacotron-style character recogniser: CBHG, with an attention decoder and a CTC head."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torchaudio.transforms import MelSpectrogram

from ..corpora.audio import Samples
from ..emissions.record import AttentionModel
from ..hypothesis import Clock
from ..tokens.vocabulary import CHARACTERS
from .attention import AttentionRnn
from .attention_search import TacotronAttention
from .cbhg import Cbhg
from .network import Network, classifier

_BANDS, _WINDOW, _HOP, _FFT = 80, 800, 200, 1024
_ORDINARY_TEXT = 80  # characters
_DIAGONAL_WIDTH = 0.15  # of an utterance's length


class Tacotron(Network):
    arch = "tacotron"
    vocabulary = CHARACTERS
    min_samples = _WINDOW
    hop_seconds = 0.0125
    batch_seconds = 120.0
    skips_silence = True

    def __init__(
        self,
        width: int = 256,
        banks: int = 16,
        attention: int | None = None,
        reduction: int = 3,
        dropout: float = 0.5,
        ctc_weight: float = 0.5,
        layers: int = 1,
        monotonic: bool = True,
    ) -> None:
        if width % 2:
            raise ValueError("the width must be even")
        sizes = {
            "width": width,
            "banks": banks,
            "attention": attention,
            "reduction": reduction,
            "dropout": dropout,
            "ctc_weight": ctc_weight,
            "layers": layers,
            "monotonic": monotonic,
        }
        super().__init__(_BANDS, Clock(self.hop_seconds * reduction, delay=0.06, hold=0.12), sizes)
        self.overhang = _HOP * reduction
        self.encoder = Cbhg(_BANDS * reduction, width, banks, layers, dropout)
        self.decoder = AttentionRnn(
            width, attention or width, dropout, self.clock.frame_seconds, bool(monotonic)
        )
        self.recognizer = classifier(width, self.vocabulary) if ctc_weight else None

    @classmethod
    def read_sizes(cls, checkpoint: dict[str, Any]) -> dict[str, Any]:
        return {"monotonic": False, **checkpoint["sizes"]}  # as in the checkpoints of 0.2.0

    @property
    def has_ctc(self) -> bool:
        return self.recognizer is not None

    def attention_model(self) -> AttentionModel:
        return TacotronAttention(self.decoder)

    def analyse(self, samples: Samples) -> Tensor:
        energies = _mel_spectrogram()(torch.from_numpy(samples)).T
        return energies.clamp(min=torch.finfo().eps).log()

    def features(self, analysed: Tensor, real: Tensor) -> Tensor:
        return analysed - (analysed * real).sum(1, keepdim=True) / real.sum(1, keepdim=True)

    def encode(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        reduction = self.sizes["reduction"]
        padded = nn.functional.pad(features, (0, 0, 0, -features.shape[1] % reduction))
        frames = (lengths + reduction - 1) // reduction
        return self.encoder(padded.reshape(len(padded), -1, reduction * _BANDS), frames), frames

    def classify(self, encoded: Tensor) -> Tensor:
        if self.has_ctc:
            return super().classify(encoded)
        size = len(self.vocabulary)  # with no CTC head, no frame says more than another
        return encoded.new_zeros(*encoded.shape[:-1], size).log_softmax(-1)

    def forward(self, features: Tensor, lengths: Tensor, targets: list[Tensor]) -> Tensor:
        encoded, frames = self.encode(features, lengths)
        weight = self.sizes["ctc_weight"]
        loss = weight * self.ctc_loss(encoded, frames, targets) if weight else encoded.new_zeros(())
        counts = torch.tensor([len(target) + 1 for target in targets], device=frames.device)
        # Attention's cost grows with the square of the length. So long as CTC trains the encoder
        # on every batch, the decoder sees only a share of those with long texts.
        if weight and torch.rand(()) > (_ORDINARY_TEXT / int(counts.max())) ** 2:
            return loss / weight
        with torch.autocast(encoded.device.type, enabled=False):  # casts cost more than they save
            scores, attention = self.decoder.read(targets, self.decoder.remember(encoded, frames))
        attention_loss = (_off_diagonal(attention, counts, frames) - scores.sum()) / counts.sum()
        return loss + (1 - weight) * attention_loss


def _off_diagonal(attention: Tensor, counts: Tensor, frames: Tensor) -> Tensor:
    """Guided attention: text and speech advance together, and saying so shortens training."""
    steps, _, width = attention.shape
    in_text = torch.arange(steps, device=frames.device)[:, None, None] / counts[:, None]
    in_audio = torch.arange(width, device=frames.device) / frames[:, None]
    return (attention * (1 - (-0.5 * ((in_text - in_audio) / _DIAGONAL_WIDTH) ** 2).exp())).sum()


@cache
def _mel_spectrogram() -> nn.Module:
    return MelSpectrogram(Tacotron.sample_rate, _FFT, _WINDOW, _HOP, n_mels=_BANDS)
