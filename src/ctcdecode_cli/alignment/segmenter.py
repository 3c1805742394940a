"""Cutting a long recording into the lines of its text, and telling which are fit to train on."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..emissions.record import Matrix
from ..hypothesis import Clock
from ..tokens.pronunciations import Lexicon
from ..tokens.vocabulary import Vocabulary
from .placement import Placement, Reading
from .result import Segment
from .script import Script

MIN_CONFIDENCE = 0.5
_MARGIN = 0.25  # seconds of pause at each end of a clip, where there is room
_WINDOW = 16  # tokens: about three words


def segment(
    log_probs: Matrix,
    lines: Sequence[str],
    vocabulary: Vocabulary,
    clock: Clock,
    language: str,
    lexicon: Lexicon | None = None,
    min_confidence: float = MIN_CONFIDENCE,
) -> list[Segment]:
    """A line is kept if all of it is said, with nothing else inside, and with enough confidence."""
    reading = Reading(log_probs, vocabulary.blank)
    script = Script(lines, vocabulary, language, reading.ids.tolist(), lexicon, lenient=True)
    placed = Placement(log_probs, reading, script, vocabulary)
    segments = [Segment(line, None, None, 0.0, "unspoken") for line in lines]
    if not placed.fits:
        return segments

    _, firsts, lasts = placed.path.steps
    spoken = np.flatnonzero(placed.is_spoken[placed.ids])
    starts, ends = clock.times(firsts[spoken], lasts[spoken], len(log_probs))
    passed_over = placed.passed_over(clock)
    other_starts = np.array([span.start for span in passed_over])
    all_starts = np.sort([*starts, *other_starts, np.inf])
    all_ends = np.sort([-np.inf, *ends, *(span.end for span in passed_over)])
    costs = np.append(0, np.cumsum(placed.path.costs))
    edges = spoken.searchsorted(np.append(0, placed.word_ends)[script.line_starts]).tolist()

    for i, (words, (low, high)) in enumerate(
        zip(pairwise(script.line_starts), pairwise(edges), strict=True)
    ):
        if low == high:
            continue
        start, end, steps = starts[low], ends[high - 1], spoken[low:high]
        # A gap inside the line holds speech that the text lacks, or stands for text left out.
        is_whole = all(placed.words_said[slice(*words)]) and not script.has_stars[i]
        is_whole &= other_starts.searchsorted(start) == other_starts.searchsorted(end)
        # Either neighbour gets half of a short pause.
        before = all_ends[all_ends.searchsorted(start, "right") - 1]
        after = all_starts[all_starts.searchsorted(end)]
        start = max(start - _MARGIN, (before + start) / 2, 0)
        end = min(end + _MARGIN, (end + after) / 2, clock.seconds(len(log_probs)))
        confidence = _confidence(costs[np.append(firsts[steps], lasts[steps[-1]])])
        kept = is_whole and confidence >= min_confidence
        segments[i] = Segment(
            lines[i], float(start), float(end), confidence, "kept" if kept else "doubtful"
        )
    return segments


def _confidence(costs: np.ndarray) -> float:
    """From the cost up to each token, and to the end: the share of right tokens at the worst."""
    window = min(_WINDOW, len(costs) - 1)
    return float(np.exp(-(costs[window:] - costs[:-window]).max() / window))
