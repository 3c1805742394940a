"""Turning decoded blocks into one channel at one rate."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import soxr
from numpy.typing import NDArray

from ... import limits
from ...errors import InputError
from ..utterance import FIRST_OR_SECOND

Samples = NDArray[np.float32]
Block = tuple[int, Samples]  # a sample rate, and (samples, channels)

BLOCK_SAMPLES = 1 << 20  # over all channels
_LOUDEST = 100.0  # float files may clip a little; far past 1 they are on an integer scale
_PHASE_SECONDS = 0.05  # how often the phase of two channels is judged
_PHASE_MEMORY = 0.98  # the weight of the past at each judgement, so it lasts about 2.5 s
_OPPOSITE = 10  # how many times more energy the channels' difference has than their sum


def convert(blocks: Iterable[Block], rate: int, channel: int | None = None) -> Iterator[Samples]:
    """One channel, or else a mix of all. The blocks' rate and channels may change on the way."""
    for (source_rate, channels), run in groupby(blocks, lambda b: (b[0], b[1].shape[1])):
        limits.check_range("the sample rate", source_rate, *limits.SAMPLE_RATES)
        checked = (_check_level(samples) for _, samples in run)
        mono: Iterator[Samples]
        if channels == 1:  # a corpus may still name the side of the call that it was cut from
            mono = (samples[:, 0] for samples in checked)
        elif channel == FIRST_OR_SECOND:
            raise InputError("channel 1 may be its first or its second; write A or B instead")
        elif channel is not None:
            if channel >= channels:
                raise InputError(f"it has no channel {channel}, counting from 0; fix the segment")
            mono = (samples[:, channel] for samples in checked)
        else:
            stereo = checked if channels == 2 else map(_as_stereo, checked)
            mono = _mix_stereo(stereo, round(source_rate * _PHASE_SECONDS))
        if source_rate == rate:
            yield from mono
        else:
            resampler = soxr.ResampleStream(source_rate, rate, 1)
            yield from map(resampler.resample_chunk, mono)
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _check_level(samples: Samples) -> Samples:
    if samples.size and not -_LOUDEST <= samples.min() <= samples.max() <= _LOUDEST:
        raise InputError("the samples are NaN or far outside [-1, 1]; export the audio again")
    return samples


def _as_stereo(samples: Samples) -> Samples:
    """The even channels and the odd ones, scaled so that their average is that of all."""
    channels = samples.shape[1]
    return samples @ (np.eye(2, dtype=np.float32)[np.arange(channels) % 2] * (2 / channels))


def _mix_stereo(blocks: Iterable[Samples], window: int) -> Iterator[Samples]:
    """The channels' average, with the second inverted wherever they would cancel.

    The choice is made on fixed windows, from the past alone, so live audio is mixed as a file is.
    """
    excess = 0.0  # of the difference's energy over what ordinary stereo can have

    def mix(stereo: Samples, size: int) -> Samples:
        nonlocal excess
        mono = stereo @ np.full(2, 0.5, np.float32)
        pairs, means = stereo.reshape(-1, 2 * size), mono.reshape(-1, size)
        of_sum = np.vecdot(means, means)
        of_difference = np.vecdot(pairs, pairs) / 2 - of_sum
        for i, more in enumerate((of_difference - _OPPOSITE * of_sum).tolist()):
            excess = _PHASE_MEMORY * excess + more
            if excess > 0:
                means[i] -= pairs[i, 1::2]
        return mono

    held = np.zeros((0, 2), np.float32)
    for block in blocks:
        missing = window - len(held)
        held, rest = np.concatenate([held, block[:missing]]), block[missing:]
        if len(held) == window:
            whole = len(rest) - len(rest) % window
            yield np.concatenate([mix(held, window), mix(rest[:whole], window)])
            held = rest[whole:]
    if len(held):
        yield mix(held, len(held))
