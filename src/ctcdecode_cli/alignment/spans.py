"""Times and confidences of tokens and words, from the best path through their tokens."""

import math
from collections.abc import Sequence

import numpy as np

from ..emissions.record import Matrix
from ..hypothesis import Clock, Span, Spans, WordEnds
from ..runtime.jit import kernel
from ..tokens.vocabulary import Vocabulary
from ..tokens.words import find_words
from .viterbi import Integers


def measure_path(log_probs: Matrix, ids: Sequence[int], states: Integers, blank: int) -> np.ndarray:
    """(3, tokens): each token's first frame, the frame after its last, and its confidence."""
    measures = np.zeros((3, len(ids)))
    _measure(log_probs, np.array(ids, np.int32), states, blank, measures)
    return measures


def make_spans(
    ids: Sequence[int],
    measures: np.ndarray,
    frames: range,
    vocabulary: Vocabulary,
    clock: Clock,
    spelling: WordEnds | None = None,
) -> Spans:
    """Spans of the spoken tokens, and of the words: `spelling`'s, or else the tokens' own."""
    spoken = np.flatnonzero([bool(vocabulary.pieces[token]) for token in ids])
    firsts, lasts, confidences = measures[:, spoken]
    starts, ends = clock.times(firsts + frames.start, lasts + frames.start, frames.stop)
    labels = [vocabulary.tokens[ids[position]] for position in spoken.tolist()]
    tokens = list(map(Span, labels, starts.tolist(), ends.tolist(), confidences.tolist()))

    if spelling is None:
        spelling = find_words(ids, vocabulary)
    words = []
    first = 0
    lasts = np.searchsorted(spoken, [end for _, end in spelling]).tolist()
    for (label, _), last in zip(spelling, lasts, strict=True):
        if inside := tokens[first:last]:
            confidence = math.prod(token.confidence for token in inside)
            words.append(Span(label, inside[0].start, inside[-1].end, confidence))
        first = last
    return tokens, words


@kernel
def _measure(
    log_probs: Matrix, ids: Integers, states: Integers, blank: int, measures: np.ndarray
) -> None:
    """A token's confidence is its peak probability, lowered by the likeliest sign, in the blank
    frames that follow it, that another token has been missed there.
    """
    firsts, lasts, confidences = measures[0], measures[1], measures[2]
    peak, clear = 0.0, 1.0
    for t in range(len(states)):
        i = (states[t] - 1) // 2  # the token being said, or the last one said
        if i < 0:
            continue
        own = math.exp(log_probs[t, ids[i]])
        if states[t] % 2:
            if lasts[i] == 0:
                firsts[i], peak, clear = t, 0.0, 1.0
            lasts[i], peak = t + 1, max(peak, own)
        else:
            following = ids[min(i + 1, len(ids) - 1)]
            coming = math.exp(log_probs[t, following]) if following != ids[i] else 0.0
            clear = min(clear, math.exp(log_probs[t, blank]) + own + coming)
        confidences[i] = peak * clear
