"""Hiding long digital silence from a network that normalises over the whole clip."""

import numpy as np

from ..corpora.audio import Samples
from ..emissions.record import Emissions

_SILENT = 2.0**-16  # what rounds to zero in 16 bits
_SHORTEST_SECONDS = 1.0  # edited recordings have shorter gaps, and the network has learnt those
_PAUSE_SECONDS = 0.25  # left of a silence within the speech, so that the words stay apart
_IMPOSSIBLE = -30.0  # the log-probability of a token in silence


def cut_silence(clip: Samples, rate: int, step: int, fewest: int) -> tuple[Samples, list[int]]:
    """The clip without its silences, and for each frame cut out, the frame that it came before.

    A frame is `step` samples. A clip that would have under `fewest` samples left is kept whole.
    """
    edges = np.flatnonzero(np.diff(abs(clip) < _SILENT, prepend=False, append=False))
    runs = edges.reshape(-1, 2)
    keep, places = np.ones(len(clip), bool), []
    for start, end in runs[runs[:, 1] - runs[:, 0] >= _SHORTEST_SECONDS * rate].tolist():
        if start > 0 and end < len(clip):
            start += round(_PAUSE_SECONDS * rate / 2)
            end = start + (end - start - round(_PAUSE_SECONDS * rate / 2)) // step * step
        place = len(clip) if end == len(clip) else int(keep[:start].sum()) // step
        places += [place] * ((end - start) // step)
        keep[start:end] = False
    return (clip[keep], places) if keep.sum() >= fewest else (clip, [])


def restore_silence(emissions: Emissions, places: list[int], blank: int) -> Emissions:
    """Put blank frames where silence was cut out. Their encoder output is all zeros."""
    if not places:
        return emissions
    before = np.minimum(places, len(emissions))
    silent = np.where(np.arange(emissions.scores.shape[1]) == blank, 0, _IMPOSSIBLE)
    encoded = None if emissions.encoded is None else np.insert(emissions.encoded, before, 0, 0)
    return Emissions(np.insert(emissions.scores, before, silent, 0), encoded)
