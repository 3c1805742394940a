"""Augmentation of cached features: other speakers, rooms, microphones and levels.

Everything works on a whole padded batch, on the device that holds it. Lengths stay on the CPU.
"""

import math

import torch
from torch import Tensor, nn

from ..models.network import Network, frame_mask

_DECIBEL = math.log(10) / 10  # in natural-log power
_FLOOR = torch.finfo(torch.float32).eps  # below which the front ends clamp energies
_TOP_HERTZ = 8000
_MASKS_PER_SECOND = {1: 0.8, 2: 2.4}  # by the number of views; each view teaches the other
_SILENCE_SECONDS = 0.3  # the digital silence that follows every clip at inference


def augment(
    network: Network, batch: Tensor, lengths: Tensor, targets: list[Tensor], views: int
) -> tuple[Tensor, Tensor, list[Tensor]]:
    """Alter a (B, N, F) batch. With two `views`, its halves are the same clips, frame for frame."""
    if not network.log_mel:
        return _drop_channels(batch.repeat(views, 1, 1)), lengths.repeat(views), targets * views
    hop = network.hop_seconds
    batch, lengths = _stretch(batch, lengths, hop)
    mute = torch.rand(len(batch)) < 0.01
    targets = [target[:0] if gone else target for target, gone in zip(targets, mute, strict=True)]
    altered = [_record_elsewhere(batch, lengths, mute, hop) for _ in range(views)]
    masked = [_mask(view, lengths, hop, _MASKS_PER_SECOND[views]) for view in altered]
    ended = [_end_in_silence(view, lengths, hop) for view in masked]
    return torch.cat([view for view, _ in ended]), ended[0][1].repeat(views), targets * views


def _stretch(batch: Tensor, lengths: Tensor, hop_seconds: float) -> tuple[Tensor, Tensor]:
    """Give the clips another pace, which wavers, starting at any phase of the network's stride."""
    count, frames = len(batch), 2 * batch.shape[1]
    # The clips share their mean pace, so that they stay about as long as each other.
    pace = _uniform(1, -0.14, 0.14) + 0.15 * _drift(count, frames, 1, 0.2 / hop_seconds)
    steps = pace[..., 0].exp()
    starts = torch.rand(count) * (lengths // 8).clamp(max=8)
    at = starts[:, None] + steps.cumsum(1) - steps
    stretched = (at <= lengths[:, None] - 1).sum(1)
    at = at[:, : int(stretched.max())].minimum(lengths[:, None] - 1).to(batch.device)
    rows = torch.arange(len(batch), device=batch.device)[:, None]
    before, after = batch[rows, at.long()], batch[rows, at.ceil().long()]
    return before.lerp(after, at.frac()[..., None]), stretched


def _record_elsewhere(log_mel: Tensor, lengths: Tensor, mute: Tensor, hop_seconds: float) -> Tensor:
    """Change the voice, room, noise and channel of (B, N, bands) log mel energies.

    Only the noise is left of the clips that are `mute`.
    """
    count, frames, bands = log_mel.shape
    lengths, mute = lengths.to(log_mel.device), mute.to(log_mel.device)
    with log_mel.device:
        real = frame_mask(lengths, frames)[..., None]
        voiced = _change_voice(log_mel, real, hop_seconds)
        power = _reverberate(voiced.exp() * real, hop_seconds)
        average = power.sum(1, keepdim=True) / lengths[:, None, None]
        loudness = average.mean(2, keepdim=True)
        hiss = (average.log().mean(2, keepdim=True) + _curves(count, bands, 1.2)).exp() * 3
        hiss = hiss * (0.4 * torch.randn(count, frames, bands)).exp()
        babble = (power / loudness).roll(1, 0).flip(1) * loudness
        noise = hiss * _level(count, -35, -8, 0.3) + babble * _level(count, -35, -15, 0.1)
        gain = _DECIBEL * (_uniform(count, -26, 8) - 14 * _chance(count, 0.1))
        response = (_curves(count, bands, 0.45) + gain).exp()
        heard = _limit_band((power * ~mute[:, None, None] + noise) * response)
        line_noise = hiss * response * _level(count, -60, -25, 0.3)
        return (heard + line_noise).clamp_(min=_FLOOR).log_()


def _change_voice(log_mel: Tensor, real: Tensor, hop_seconds: float) -> Tensor:
    """Move the formants, sharpen or blur them, and let the loudness and the tilt waver."""
    count, frames, bands = log_mel.shape
    warped = log_mel @ _warps(count, bands)
    change = warped - (warped * real).sum(1, keepdim=True) / real.sum(1, keepdim=True)
    level = change.mean(2, keepdim=True)
    contrast = (change - level) * _uniform(count, -0.2, 0.2) + level * _uniform(count, -0.15, 0.15)
    slopes = torch.linspace(-1, 1, bands) ** torch.arange(3)[:, None]
    return warped + contrast + 0.35 * _drift(count, frames, len(slopes), 0.3 / hop_seconds) @ slopes


def _mask(log_mel: Tensor, lengths: Tensor, hop_seconds: float, per_second: float) -> Tensor:
    """SpecAugment: hide `per_second` spans of up to 0.1 s in each second, and a span of bands."""
    count, frames, bands = log_mel.shape
    lengths = lengths.to(log_mel.device)
    with log_mel.device:
        real = frame_mask(lengths, frames)[..., None]
        typical = (log_mel * real).sum(1, keepdim=True) / lengths[:, None, None]
        times = _spans(count, frames, round(0.1 / hop_seconds), frames * hop_seconds * per_second)
        hidden = times[..., None] | _spans(count, bands, bands // 7, 1)[:, None]
        return torch.where(hidden, typical, log_mel)


def _end_in_silence(log_mel: Tensor, lengths: Tensor, hop_seconds: float) -> tuple[Tensor, Tensor]:
    """Turn the padding into digital silence, and give a little of it to a third of the clips."""
    real = frame_mask(lengths, log_mel.shape[1])[..., None].to(log_mel.device)
    more = round(_SILENCE_SECONDS / hop_seconds) * (torch.arange(len(lengths)) % 3 == 0)
    return log_mel.masked_fill(~real, math.log(_FLOOR)), (lengths + more).clamp(max=real.shape[1])


def _drop_channels(states: Tensor) -> Tensor:
    """For a frozen backbone's states: drop some of each clip's channels."""
    return states * nn.functional.dropout(torch.ones_like(states[:, :1]), 0.1)


def _uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count, 1, 1).uniform_(low, high)


def _chance(count: int, probability: float) -> Tensor:
    return _uniform(count, 0, 1) < probability


def _level(count: int, low: float, high: float, probability: float) -> Tensor:
    """A power ratio between two figures in decibels, or else zero."""
    return (_DECIBEL * _uniform(count, low, high)).exp() * _chance(count, probability)


def _drift(count: int, frames: int, channels: int, every: float) -> Tensor:
    """(count, frames, channels): straight lines between normal values that are `every` apart."""
    knots = torch.randn(count, channels, int(frames / every) + 2)
    return nn.functional.interpolate(knots, frames, mode="linear").transpose(1, 2)


def _triangles(places: Tensor, centres: Tensor) -> Tensor:
    return (1 - (places[:, None] - centres).abs()).clamp(min=0)


def _warps(count: int, bands: int) -> Tensor:
    """(count, bands, bands) matrices that move formants as another vocal tract would."""
    band = torch.arange(bands)
    place = (band + 1) / (bands + 1)
    shift = _uniform(count, -0.05, 0.05) * (1 - (-2.5 * place).exp())
    shift = shift + _uniform(count, -0.012, 0.012) * torch.sin(2 * torch.pi * place)
    return _triangles(band, (band + bands * shift).clamp(0, bands - 1))


def _curves(count: int, bands: int, size: float) -> Tensor:
    """Smooth random frequency responses, (count, 1, bands)."""
    order = torch.arange(1, 7)[:, None]
    shapes = torch.cos(torch.pi * order * torch.arange(bands) / (bands - 1)) / order.sqrt()
    return size * torch.randn(count, 1, len(order)) @ shapes


def _limit_band(power: Tensor) -> Tensor:
    """Send some clips of (B, N, bands) energies through a telephone or a codec's low pass."""
    count, _, bands = power.shape
    places = torch.arange(0, bands + 1, 1 / 8)  # even in mels; band i is centred on i + 1
    hertz = 700 * (places / (bands + 1) * math.log1p(_TOP_HERTZ / 700)).expm1()
    steepness = 4 * _uniform(count, 0, 4.5).exp()  # twice the order of a Butterworth filter
    low = 1 / (1 + (_uniform(count, 150, 370) / hertz) ** steepness)
    high = 1 / (1 + (hertz / _uniform(count, 3250, 4000)) ** steepness)
    telephone = low * high * (hertz < _uniform(count, 3300, 4000))
    codec = (hertz < _uniform(count, 3700, _TOP_HERTZ)) | _chance(count, 0.95)
    filters = _triangles(places, torch.arange(1, bands + 1))
    gains = torch.where(_chance(count, 0.12), telephone, codec) @ (filters / filters.sum(0))
    # A stopped band holds only what the analysis window leaks from the bands that pass. Were
    # it merely made faint, the network would learn to read it, and fail on a real telephone.
    centres = hertz[8::8]
    leaks = (1 + ((centres[:, None] - centres) / _uniform(count, 20, 70)) ** 2) ** -3
    passed = power * gains
    return passed + passed @ (leaks * (1 - gains) * (1 - torch.eye(bands)))


def _reverberate(power: Tensor, hop_seconds: float) -> Tensor:
    """Add an exponential tail to every seventh clip of a batch whose order is random."""
    some = power[int(torch.randint(7, (), device="cpu")) :: 7]
    step = 60 * _DECIBEL * hop_seconds / _uniform(len(some), 0.15, 0.7)
    ages = torch.arange(round(0.5 / hop_seconds), 0, -1)
    tails = _level(len(some), -15, -2, 1) * step * (-step * ages).exp()
    earlier = nn.functional.pad(some, (0, 0, len(ages), -1)).unfold(1, len(ages), 1)
    some += torch.einsum("bnfa,bia->bnf", earlier, tails)
    return power


def _spans(count: int, size: int, widest: int, number: float) -> Tensor:
    """(count, size), true within `number` random spans."""
    shape = (count, round(number), 1)
    starts, place = torch.randint(size, shape), torch.arange(size)
    return ((place >= starts) & (place < starts + torch.randint(widest + 1, shape))).any(1)
