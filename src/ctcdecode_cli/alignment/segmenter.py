"""Cutting a long recording into the lines of its text, and telling which are fit to train on."""

import math
from bisect import bisect, bisect_left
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
_FEW_WORDS = 5  # so few may be found in any speech, by chance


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
    others = placed.passed_over(clock)
    other_starts, other_ends = [span.start for span in others], [span.end for span in others]
    all_starts = np.sort(np.concatenate([starts, other_starts, [np.inf]]))
    all_ends = np.sort(np.concatenate([[-np.inf], ends, other_ends]))
    # Whether each token follows another of the text, with no other speech between them.
    adjoins = [False, *(np.diff(np.searchsorted(other_starts, starts)) == 0).tolist(), False]
    # A model that is unsure of a frame is expected to be wrong there as often.
    doubts = 1 - np.exp(log_probs[np.arange(len(log_probs)), reading.likeliest])
    errors = np.append(0, np.cumsum(placed.path.costs - doubts))
    # Each token answers for the pause after it, and a line's first for the one before it too.
    pause_starts, pause_ends = np.append(0, lasts), np.append(firsts[1:], len(log_probs))
    edges = spoken.searchsorted(np.append(0, placed.word_ends)[script.line_starts]).tolist()

    for i, (low, high) in enumerate(pairwise(edges)):
        if low == high:
            continue
        start, end, steps = starts[low].item(), ends[high - 1].item(), spoken[low:high]
        frames = [pause_starts[steps[0]], *firsts[steps[1:]], pause_ends[steps[-1]]]
        confidence = _confidence(errors[frames])
        words_said = placed.words_said[script.line_starts[i] : script.line_starts[i + 1]]
        is_alone = bisect(other_ends, start) == bisect_left(other_starts, end)
        has_neighbour = not others or adjoins[low] or adjoins[high]
        is_sure = confidence >= min_confidence and (has_neighbour or len(words_said) > _FEW_WORDS)
        is_kept = all(words_said) and is_alone and is_sure and not script.has_stars[i]
        before = all_ends[max(all_ends.searchsorted(start, "right") - 1, 0)].item()
        after = all_starts[all_starts.searchsorted(end)].item()
        start = max(start - _MARGIN, (before + start) / 2, 0.0)  # half of a short pause
        end = min(end + _MARGIN, (end + after) / 2, clock.seconds(len(log_probs)))
        segments[i] = Segment(lines[i], start, end, confidence, "kept" if is_kept else "doubtful")
    return segments


def _confidence(errors: np.ndarray) -> float:
    """From the unexpected errors up to each token: 0.5 if the worst few words hold one."""
    window = min(_WINDOW, len(errors) - 1)
    worst = (errors[window:] - errors[:-window]).max()
    return (1 - math.tanh(2 * (worst - 1))) / 2
