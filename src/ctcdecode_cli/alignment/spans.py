"""Times and confidences of tokens and words, from the best path through their tokens."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..emissions.record import Matrix
from ..hypothesis import Clock, PackedSpans, Spans, WordEnds, token_times
from ..runtime.jit import brief_kernel, index, inline_kernel
from ..tokens.vocabulary import Vocabulary
from ..tokens.words import find_words, plain_words
from .graph import Graph, Integers
from .viterbi import best_path

_SPOKEN, _STARTS_WORD = 1, 2
_HALF = math.log(0.51)  # no other token of a frame can be likelier
_NO_ENDS = np.zeros(0, np.int32)
_token_times = inline_kernel(token_times)


def find_spans(
    chunks: list[Matrix],
    frames: range,
    ids: Sequence[int],
    vocabulary: Vocabulary,
    clock: Clock,
    words: WordEnds | str,
    columns: np.ndarray | None = None,
) -> Spans:
    """The spans of tokens that a decoder read from the first `len(frames)` rows of `chunks`.

    If the chunks hold only some tokens, `columns` lists them in rising order. They include the
    blank and all of `ids`.
    """
    if not ids:
        return [], []
    log_probs = (chunks[0] if len(chunks) == 1 else np.concatenate(chunks))[: len(frames)]
    tokens, measures = np.fromiter(ids, np.int32, len(ids)), np.empty((3, len(ids)))
    own, blank = tokens, vocabulary.blank
    if columns is not None:
        own, blank = columns.searchsorted(own).astype(np.int32), int(columns.searchsorted(blank))
    if not _follow_likeliest(log_probs, own, blank, measures):
        measures[:2] = best_path(log_probs, Graph(own.tolist()), blank).steps[1:]
    _measure(log_probs, own, blank, measures)
    return make_spans(tokens, measures, frames, vocabulary, clock, words)


def make_spans(
    ids: Sequence[int] | Integers,
    measures: np.ndarray,
    frames: range,
    vocabulary: Vocabulary,
    clock: Clock,
    words: WordEnds | str | None = None,
) -> tuple[PackedSpans, PackedSpans]:
    """Spans of the spoken tokens and of the words. A word with no spoken token is left out.

    `measures` is (3, tokens): each one's first frame, the frame after its last, and its confidence.
    `words` are the tokens' own, unless they are listed. It saves time to give their text.
    """
    ids = np.asarray(ids, np.int32)
    kinds, names = _describe(vocabulary)
    labels = plain_words(words, vocabulary) if isinstance(words, str) else None
    ends = _NO_ENDS
    if labels is None:
        if words is None or isinstance(words, str):
            words = find_words(ids.tolist(), vocabulary)
        labels, ends = [label for label, _ in words], np.array([end for _, end in words], np.int32)
    spoken, rows = np.empty(len(ids), np.intp), np.empty((2, max(len(ids), len(ends)), 3))
    times = frames.start, frames.stop, clock.seconds(frames.stop), clock.frame_seconds
    tokens, count, empty = _place(
        ids, measures, kinds, ends, *times, float(clock.delay), float(clock.hold), spoken, rows
    )
    if ends is _NO_ENDS and count != len(labels):  # a token holds a space, or only part of one
        return make_spans(ids, measures, frames, vocabulary, clock)
    numbers = rows[1, : len(labels)]
    if empty:
        kept = np.flatnonzero(numbers[:, 2] >= 0)
        labels, numbers = [labels[i] for i in kept.tolist()], numbers[kept]
    return PackedSpans(names[spoken[:tokens]], rows[0, :tokens]), PackedSpans(labels, numbers)


@lru_cache(maxsize=8)
def _describe(vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    pairs = zip(vocabulary.pieces, vocabulary.starts_word, strict=True)
    kinds = [_SPOKEN * bool(piece) + _STARTS_WORD * starts for piece, starts in pairs]
    return np.array(kinds, np.uint8), np.array(vocabulary.tokens, object)


@brief_kernel
def _follow_likeliest(log_probs: Matrix, ids: Integers, blank: int, measures: np.ndarray) -> bool:
    """If the frames' likeliest tokens make a path for `ids`, it is the best: fill it in."""
    count, last = 0, blank
    for t in range(len(log_probs)):
        row = log_probs[t]
        best = blank if row[blank] > _HALF else ids[min(count, len(ids) - 1)]
        if row[best] <= _HALF:
            best = last if row[last] > _HALF else _sole_best(row)
        if best != blank:  # a tie ends it here, and is left to the search
            if best != last:
                if count == len(ids) or best != ids[count]:
                    return False
                measures[0, count], count = t, count + 1
            measures[1, count - 1] = t + 1
        last = best
    return count == len(ids)


@inline_kernel
def _sole_best(row: Matrix) -> int:
    """The likeliest token, or -1 if there is a tie."""
    best, top = -1, -math.inf
    for token in range(len(row)):
        if row[token] >= top:
            best, top = token if row[token] > top else -1, row[token]
    return best


@brief_kernel
def _measure(log_probs: Matrix, ids: Integers, blank: int, measures: np.ndarray) -> None:
    """A token's confidence is its peak probability, lowered by the likeliest sign, in the blank
    frames that follow it, that another token has been missed there.
    """
    for i in range(len(ids)):
        own, is_last = index(ids[i]), i + 1 == len(ids)
        coming = own if is_last else index(ids[i + 1])
        peak, clear = -math.inf, 1.0
        for t in range(int(measures[0, i]), int(measures[1, i])):
            peak = max(peak, log_probs[index(t), own])
        for t in range(int(measures[1, i]), len(log_probs) if is_last else int(measures[0, i + 1])):
            row = log_probs[index(t)]
            if 1.0 + row[blank] < clear:  # a lower bound of the blank's probability
                heard = math.exp(row[blank]) + math.exp(row[own])
                clear = min(clear, heard + (math.exp(row[coming]) if coming != own else 0.0))
        measures[2, i] = math.exp(np.float32(peak)) * clear


@brief_kernel
def _place(
    ids: Integers, measures: np.ndarray, kinds: np.ndarray, ends: Integers, first_frame: int,
    frames: int, seconds: float, step: float, delay: float, hold: float, spoken: np.ndarray,
    rows: np.ndarray,
) -> tuple[int, int, int]:  # fmt: skip
    """Fill in the spoken tokens, and `rows` for them and for the words.

    Words end at `ends`, or if there are none, where the tokens say. Returns the numbers of spoken
    tokens, of words that have some, and of words that have none, whose confidence is left at -1.
    """
    tokens, words = rows[0], rows[1]
    words[:, 2] = -1.0
    count = filled = word = before = 0
    for i in range(len(ids)):
        kind = kinds[index(ids[i])]
        while word < len(ends) and ends[word] <= i:
            word += 1
        if len(ends) == 0 and kind & _STARTS_WORD:
            word = filled
        if not kind & _SPOKEN:
            continue
        first, last = measures[0, i] + first_frame, measures[1, i] + first_frame
        start, end = _token_times(first, last, frames, seconds, step, delay)
        if count:  # the hold of the token before gives way
            tokens[count - 1, 1] = min(tokens[count - 1, 1], start)
            words[before, 1] = min(words[before, 1], start)
        end, confidence = min(end + hold, seconds), measures[2, i]
        tokens[count, 0], tokens[count, 1], tokens[count, 2] = start, end, confidence
        spoken[count], count = ids[i], count + 1
        if word < len(ends) or len(ends) == 0:
            if words[word, 2] < 0:
                words[word, 0], words[word, 2], filled = start, 1.0, filled + 1
            words[word, 1], words[word, 2], before = end, words[word, 2] * confidence, word
    return count, filled, max(len(ends) - filled, 0)
