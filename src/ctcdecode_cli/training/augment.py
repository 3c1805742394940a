"""Augmentation of cached features: other speakers, rooms, microphones and levels."""

import math

import torch
from torch import Tensor, nn

from ..models.network import frame_mask

_DECIBEL = math.log(10) / 10  # in natural-log power
_FLOOR = torch.finfo(torch.float32).eps  # below which the front ends clamp energies


def augment_log_mel(
    clips: list[Tensor], targets: list[Tensor], hop_seconds: float
) -> tuple[list[Tensor], list[Tensor]]:
    """Each clip is (frames, bands). A few become noise alone, and their targets empty."""
    clips = [_stretch(clip.float()) for clip in clips]
    lengths = torch.tensor([len(clip) for clip in clips])
    log_mel = nn.utils.rnn.pad_sequence(clips, batch_first=True, padding_value=math.log(_FLOOR))
    count, frames, bands = log_mel.shape

    power = _reverberate((log_mel @ _warps(count, bands)).exp(), hop_seconds)
    average = power.sum(1, keepdim=True) / lengths[:, None, None]
    hiss = (average.log().mean(2, keepdim=True) + _curves(count, bands, 1.2)).exp() * 3
    hiss = hiss * (0.4 * torch.randn(count, frames, bands)).exp()
    babble = (power / average.mean(2, keepdim=True)).roll(1, 0).flip(1) * average.mean(2, True)
    silent = _chance(count, 0.01)
    power = (
        power * ~silent + hiss * _level(count, -35, -8, 0.3) + babble * _level(count, -35, -15, 0.1)
    )

    # Codecs and telephones remove the top bands.
    cut = _chance(count, 0.05) & (torch.linspace(0, 1, bands) > _uniform(count, 0.72, 1))
    gain = _curves(count, bands, 0.45) + _DECIBEL * (_uniform(count, -26, 8) - 35 * cut)
    log_mel = (power * gain.exp()).clamp_(min=_FLOOR).log_()

    real = frame_mask(lengths, frames)[..., None]
    typical = (log_mel * real).sum(1, keepdim=True) / lengths[:, None, None]
    hidden = _spans(count, frames, round(0.1 / hop_seconds), frames * hop_seconds * 0.8)[..., None]
    hidden = hidden | _spans(count, bands, bands // 7, 1)[:, None]
    log_mel = torch.where(hidden, typical, log_mel)
    return (
        [clip[:length] for clip, length in zip(log_mel, lengths, strict=True)],
        [target[:0] if gone else target for target, gone in zip(targets, silent, strict=True)],
    )


def augment_states(
    clips: list[Tensor], targets: list[Tensor], hop_seconds: float
) -> tuple[list[Tensor], list[Tensor]]:
    """For a frozen backbone's states: drop some of each clip's channels."""
    return [clip * nn.functional.dropout(torch.ones(clip.shape[1]), 0.1) for clip in clips], targets


def _uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count, 1, 1).uniform_(low, high)


def _chance(count: int, probability: float) -> Tensor:
    return _uniform(count, 0, 1) < probability


def _level(count: int, low: float, high: float, probability: float) -> Tensor:
    """A power ratio between two figures in decibels, or else zero."""
    return (_DECIBEL * _uniform(count, low, high)).exp() * _chance(count, probability)


def _stretch(clip: Tensor) -> Tensor:
    """Up to 15% faster or slower, and starting at any phase of the network's stride."""
    step = math.exp(float(_uniform(1, -0.14, 0.14)))
    start = float(_uniform(1, 0, min(8, len(clip) // 8)))
    at = torch.arange(start, len(clip) - 0.999, step)
    below = at.long()
    return clip[below].lerp(clip[(below + 1).clamp(max=len(clip) - 1)], (at - below)[:, None])


def _warps(count: int, bands: int) -> Tensor:
    """(count, bands, bands) matrices that move formants as another vocal tract would."""
    band = torch.arange(bands)
    place = (band + 1) / (bands + 1)
    shift = _uniform(count, -0.05, 0.05) * (1 - (-2.5 * place).exp())
    shift = shift + _uniform(count, -0.012, 0.012) * torch.sin(2 * torch.pi * place)
    source = (band + bands * shift).clamp(0, bands - 1)
    return (1 - (band[:, None] - source).abs()).clamp(min=0)


def _curves(count: int, bands: int, size: float) -> Tensor:
    """Smooth random frequency responses, (count, 1, bands)."""
    order = torch.arange(1, 7)[:, None]
    shapes = torch.cos(torch.pi * order * torch.linspace(0, 1, bands)) / order.sqrt()
    return size * torch.randn(count, 1, len(order)) @ shapes


def _reverberate(power: Tensor, hop_seconds: float) -> Tensor:
    for i in _chance(len(power), 0.15).flatten().nonzero()[:, 0]:
        decay_seconds, level = float(_uniform(1, 0.15, 0.7)), float(_level(1, -15, -2, 1))
        step = 60 * _DECIBEL * hop_seconds / decay_seconds
        tail = level * step * (-step * torch.arange(round(10 / step), 0, -1)).exp()
        earlier = nn.functional.pad(power[i].T, (len(tail), -1)).unfold(1, len(tail), 1)
        power[i] += (earlier @ tail).T
    return power


def _spans(count: int, size: int, widest: int, number: float) -> Tensor:
    """(count, size), true within `number` random spans."""
    shape = (count, round(number), 1)
    starts, place = torch.randint(size, shape), torch.arange(size)
    return ((place >= starts) & (place < starts + torch.randint(widest + 1, shape))).any(1)
