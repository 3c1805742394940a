"""Phonemes from a small head on the frozen wav2vec2-base-960h."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..corpora.audio import Samples
from ..hypothesis import Clock
from ..tokens.vocabulary import PHONEMES
from .hardware import Hardware
from .hub import load_pretrained
from .network import Network, classifier, frame_mask
from .rewrites import speed_up

BACKBONE = "facebook/wav2vec2-base-960h"
_BACKBONE_WIDTH, _BACKBONE_LAYERS = 768, 12


class PhoneHead(Network):
    arch = "wav2vec2-phones"
    vocabulary = PHONEMES
    hop_seconds = 0.02
    log_mel = False
    batch_seconds = 30.0
    end_silence = 4800

    def __init__(
        self, taps: Sequence[int] = (9, 10), width: int = 256, layers: int = 2, dropout: float = 0.1
    ) -> None:
        if not taps or not all(1 <= tap <= _BACKBONE_LAYERS for tap in taps):
            raise ValueError(f"the backbone's layers are 1 to {_BACKBONE_LAYERS}")
        sizes = {"taps": list(taps), "width": width, "layers": layers, "dropout": dropout}
        inputs = len(taps) * _BACKBONE_WIDTH
        super().__init__(inputs, Clock(0.02, delay=0.04, hold=0.16), sizes)
        self.encoder = nn.ModuleList(
            [nn.Conv1d(inputs, width, 1)]
            + [nn.Conv1d(width, width, 9, padding="same") for _ in range(layers)]
        )
        self.dropout = nn.Dropout(dropout)
        self.recognizer = classifier(width, self.vocabulary)
        self._backbone: Callable[[Tensor], Any]
        self._identity = ""

    @property
    def analysis(self) -> str:
        return f"{BACKBONE} {self.sizes['taps']}"

    @property
    def backbone_identity(self) -> str:
        return self._identity

    def place(self, hardware: Hardware) -> None:
        super().place(hardware)
        dtype = hardware.without_int8().dtype(prefer_half=True)
        backbone = load_pretrained("AutoModelForCTC", BACKBONE, dtype=dtype).wav2vec2
        del backbone.encoder.layers[max(self.sizes["taps"]) :]
        speed_up(backbone.to(hardware.device).eval(), hardware)
        from huggingface_hub import try_to_load_from_cache

        # A cached file lies in a folder named for its commit.
        revision = Path(str(try_to_load_from_cache(BACKBONE, "config.json"))).parent.name
        self._identity = f"{BACKBONE} {revision} {dtype}"
        # A function and not a child module, so that it is neither trained nor saved.
        self._backbone = lambda audio: (
            backbone(audio.to(hardware.device, dtype), output_hidden_states=True).hidden_states
        )

    @torch.no_grad()
    def analyse(self, samples: Samples) -> Tensor:
        # One clip at a time: the backbone takes no attention mask, so padding would change it.
        audio = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        states = self._backbone(torch.from_numpy(audio)[None])
        tapped = torch.stack([states[tap][0] for tap in self.sizes["taps"]], 1).float()
        return nn.functional.layer_norm(tapped, (_BACKBONE_WIDTH,)).flatten(1)

    def encode(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        mask = frame_mask(lengths, features.shape[1])[:, None]
        project, *blocks = self.encoder
        hidden = project(features.transpose(1, 2))
        for block in blocks:
            normed = nn.functional.layer_norm(hidden.mT, hidden.shape[1:2]).mT
            hidden = hidden + nn.functional.gelu(block(self.dropout(normed) * mask))
        return self.dropout(nn.functional.layer_norm(hidden.mT, hidden.shape[1:2])), lengths
