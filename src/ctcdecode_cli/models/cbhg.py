"""Tacotron's pre-net and CBHG encoder, masked so that padding changes nothing."""

import torch
from torch import Tensor, nn

from .network import frame_mask

_HIGHWAYS = 4


def prenet(inputs: int, width: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(dropout),
        nn.Linear(width, width // 2), nn.ReLU(), nn.Dropout(dropout),
    )  # fmt: skip


class NormedConvolution(nn.Module):
    """Conv1d, then instance norm over the real frames. Padding goes in and comes out as zero."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        # Two-dimensional only because Conv1d has no channels-last form, which is twice as fast.
        self.convolution = nn.Conv2d(inputs, outputs, (1, kernel), 1, (0, kernel // 2), bias=False)
        self.gain = nn.Parameter(torch.ones(outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        """`hidden` is (B, T, C), and `mask` (B, T, 1)."""
        output = self.convolution(hidden[:, None].permute(0, 3, 1, 2))
        output = output.permute(0, 2, 3, 1)[:, 0, : mask.shape[1]] * mask
        share = mask.float().mean(1, keepdim=True)
        centred = output - (output.mean(1, keepdim=True) / share).to(output.dtype) * mask
        variance = (centred * centred).mean(1, keepdim=True) / share
        scale = self.gain * (variance + 1e-5).rsqrt()
        return centred * scale.to(output.dtype) + self.bias.to(output.dtype) * mask


class Cbhg(nn.Module):
    def __init__(self, inputs: int, width: int, banks: int, layers: int, dropout: float) -> None:
        super().__init__()
        half = width // 2
        self.prenet = prenet(inputs, width, dropout)
        self.bank = nn.ModuleList(NormedConvolution(half, half, k + 1) for k in range(banks))
        self.narrow = NormedConvolution(banks * half, half, 3)
        self.project = NormedConvolution(half, half, 3)
        self.highways = nn.ModuleList(nn.Linear(half, 2 * half) for _ in range(_HIGHWAYS))
        self.forwards = nn.GRU(half, half, batch_first=True)
        self.backwards = nn.GRU(half, half, batch_first=True)
        self.residuals = nn.ModuleList(_silent_gru(width, half) for _ in range(2 * (layers - 1)))

    def forward(self, stacked: Tensor, frames: Tensor) -> Tensor:
        """(B, T, inputs) to (B, T, width)."""
        entry = self.prenet(stacked)
        mask = frame_mask(frames, stacked.shape[1])[..., None].to(entry.dtype)
        entry = entry * mask
        bank = torch.cat([convolve(entry, mask) for convolve in self.bank], 2).relu_()
        # Max-pooling of width 2. After the ReLU, padding is no larger than any real frame.
        pooled = bank + (nn.functional.pad(bank, (0, 0, -1, 1)) - bank).relu_()
        hidden = self.project(self.narrow(pooled, mask).relu(), mask) + entry
        for highway in self.highways:
            candidate, gate = highway(hidden).chunk(2, -1)
            hidden = hidden + (gate - 1).sigmoid() * (candidate.relu() - hidden)

        with torch.autocast(hidden.device.type, enabled=False):
            output = _both_ways(self.forwards, self.backwards, hidden.float(), frames)
            for forwards, backwards in zip(self.residuals[::2], self.residuals[1::2], strict=True):
                output = output + _both_ways(forwards, backwards, output, frames)
        return output


def _both_ways(forwards: nn.Module, backwards: nn.Module, hidden: Tensor, frames: Tensor) -> Tensor:
    """Each utterance is reversed within its own length, so the backward GRU starts at its end."""
    order = (frames[:, None] - 1 - torch.arange(hidden.shape[1], device=hidden.device)).clamp(min=0)
    rows = torch.arange(len(order), device=hidden.device)[:, None]
    ahead, _ = forwards(hidden)
    behind, _ = backwards(hidden[rows, order])
    return torch.cat([ahead, behind[rows, order]], -1)


def _silent_gru(inputs: int, width: int) -> nn.GRU:
    """Its output is zero until it is trained, so adding it to a trained encoder changes nothing."""
    gru = nn.GRU(inputs, width, batch_first=True)
    for name, weight in gru.named_parameters():
        if name != "weight_hh_l0":
            nn.init.zeros_(weight[2 * width :])  # the rows of the candidate state
    return gru
