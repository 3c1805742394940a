"""The entries of a language model that are not words, and what stands in for unknown words."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
MARKS = (START, END, UNKNOWN, UNKNOWN.upper())
IMPOSSIBLE = -90 * math.log(10)  # toolkits write about -99 for the log10 of zero


def rarest(words: Sequence[str], log_probs: np.ndarray) -> float:
    """ln P of the least likely word that is possible at all. `log_probs` may go on past `words`."""
    counts = log_probs > IMPOSSIBLE
    for mark in MARKS:
        with suppress(ValueError):
            counts[words.index(mark)] = False
    return float(log_probs[counts].min(initial=0))
