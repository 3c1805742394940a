"""Decoding a recording of any length in bounded memory."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from ..emissions.checking import as_matrix
from ..emissions.record import Emissions
from ..hypothesis import Hypothesis, PackedSpans, Span
from ..text.scripts import has_unspaced, is_unspaced
from .base import Decoder, Search

SEGMENT_FRAMES = 3000
_WINDOW = SEGMENT_FRAMES // 2  # the frames in which one pause is looked for
_LONGEST_SEGMENT = 10 * SEGMENT_FRAMES  # which is cut even with no fit place
_LONG_PAUSE = 50  # frames, which part words as a boundary does


@dataclass(frozen=True, eq=False, repr=False)
class _Reading:
    """A hypothesis for a segment, after one for all the segments before it."""

    before: _Reading | None
    last: Hypothesis
    score: float

    def __iter__(self) -> Iterator[Hypothesis]:
        parts = []
        reading: _Reading | None = self
        while reading:
            parts.append(reading.last)
            reading = reading.before
        return reversed(parts)


class LongSearch:
    """A `Search` that ends its utterance at a pause whenever it grows past 3,000 frames.

    Each segment is timed and then forgotten, and starts with a fresh beam and a new sentence for
    the LM. Shorter input gives exactly the decoder's own result. A segment goes on past a pause
    that may lie inside a hotword phrase, and past a stretch with no pause between words. With a
    pattern or choices, which are about the whole text, there is only one segment.
    """

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._readings: list[_Reading | None] = [None]
        self._nbest = 1
        self._first_frame = 0
        self._open: list[Emissions] = []  # the frames since the last cut
        self._limit = SEGMENT_FRAMES  # the number of them past which the next cut is tried
        self._segment: Search | None = None  # has searched them up to the last pause tried
        self._live: Search | None = None  # follows them, once a partial result has been asked for

    def feed(self, chunk: Any) -> None:
        if not isinstance(chunk, Emissions):
            chunk = Emissions(as_matrix(chunk, len(self._decoder.vocabulary)).copy())
        self._open.append(chunk)
        if self._live:
            self._live.feed(chunk)
        while self._decoder.may_be_cut and sum(map(len, self._open)) > self._limit:
            self._try_to_cut()

    def _try_to_cut(self) -> None:
        self._open = [frames := Emissions.join(self._open)]
        start, must_cut = self._limit - _WINDOW, self._limit >= _LONGEST_SEGMENT
        pause, parts_words = self._find_pause(frames[start : self._limit])
        self._limit += _WINDOW
        if not (parts_words or must_cut):
            return
        cut = start + pause
        self._segment = segment = self._segment or self._search([])
        segment.clock = replace(segment.clock, padding=0)  # the audio goes on after it
        segment.feed(frames[segment.frames : cut])
        if must_cut or not segment.is_inside_phrase():
            self._readings = [*self._extend(segment.finish(), pack=True)]
            self._first_frame += cut
            self._open, self._limit = [frames[cut:]], SEGMENT_FRAMES
            self._segment = self._live = None

    def partial(self) -> list[Hypothesis]:
        return self._whole(self._current().partial())

    def recent(self) -> str:
        """The best text since the last cut. Unlike `partial`, it stays quick for hours."""
        return self._current().partial()[0].text

    def finish(self) -> list[Hypothesis]:
        return self._whole(self._current().finish())

    def _current(self) -> Search:
        self._live = self._live or self._search(self._open)
        return self._live

    def _search(self, chunks: list[Emissions]) -> Search:
        search = self._decoder.start()
        search.first_frame = self._first_frame
        for chunk in chunks:
            search.feed(chunk)
        return search

    def _find_pause(self, window: Emissions) -> tuple[int, bool]:
        """The middle of the longest gap between tokens, and whether a word may begin there."""
        vocabulary = self._decoder.vocabulary
        path = as_matrix(window.scores, len(vocabulary)).argmax(1)
        spoken = np.flatnonzero(np.array([bool(piece) for piece in vocabulary.pieces])[path])
        edges = np.unique([0, *spoken, len(path) - 1])
        gaps, tokens = np.diff(edges), path[edges]
        parts_words = np.diff(np.cumsum(np.array(vocabulary.starts_word)[path])[edges]) > 0
        parts_words |= not vocabulary.has_words
        parts_words |= [_begins_unspaced(vocabulary.pieces[token]) for token in tokens[1:].tolist()]
        parts_words &= (gaps > 1) | (np.diff(tokens) != 0)  # never the inside of one token
        best = int((gaps + _LONG_PAUSE * parts_words).argmax())
        return int(edges[best] + (gaps[best] + 1) // 2), parts_words[best] or gaps[
            best
        ] > _LONG_PAUSE

    def _extend(self, hypotheses: list[Hypothesis], pack: bool) -> list[_Reading]:
        self._nbest = max(self._nbest, len(hypotheses))
        pairs = (
            (last.score + (before.score if before else 0), before, rank)
            for i, before in enumerate(self._readings, 1)
            # Any later one has too many above it.
            for rank, last in enumerate(hypotheses[: self._nbest // i])
        )
        best = heapq.nlargest(self._nbest, pairs, key=itemgetter(0))
        # Finding times costs more than the search, and few of a segment's hypotheses stay listed.
        ranks = {rank for *_, rank in best}
        lasts = {rank: _pack(hypotheses[rank]) if pack else hypotheses[rank] for rank in ranks}
        return [_Reading(before, lasts[rank], score) for score, before, rank in best]

    def _whole(self, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
        if self._readings == [None]:
            return hypotheses
        return [self._join(list(reading)) for reading in self._extend(hypotheses, pack=False)]

    def _join(self, parts: list[Hypothesis]) -> Hypothesis:
        def spans() -> tuple[PackedSpans, PackedSpans]:
            tokens, words = zip(*(_pack(part).find_spans() for part in parts), strict=True)
            return _join_spans(list(tokens)), _join_spans(list(words))

        return Hypothesis(
            self._join_texts([part for part in parts if part.text]),
            sum(part.score for part in parts),
            sum(part.acoustic_score for part in parts),
            sum(part.lm_score for part in parts),
            list(chain.from_iterable(part.token_ids for part in parts)),
            spans,
        )

    def _join_texts(self, parts: list[Hypothesis]) -> str:
        """An unspaced script has a space at a cut only if the model wrote one."""
        vocabulary, texts = self._decoder.vocabulary, [part.text for part in parts[:1]]
        for before, after in pairwise(parts):
            last, first = before.token_ids[-1], after.token_ids[0]
            written = not vocabulary.pieces[last] or vocabulary.starts_word[first]
            unspaced = vocabulary.kind != "phonemes" and has_unspaced(
                before.text[-1] + after.text[0]
            )
            texts += ["" if unspaced and not written else self._decoder.joint, after.text]
        return "".join(texts)


def _begins_unspaced(piece: str) -> bool:
    return piece[:1].isalpha() and is_unspaced(piece[0])


def _pack(hypothesis: Hypothesis) -> Hypothesis:
    """The same hypothesis with its spans found, and so with no hold on its frames."""
    tokens, words = map(_packed, hypothesis.find_spans())
    return replace(hypothesis, find_spans=lambda: (tokens, words))


def _packed(spans: Sequence[Span]) -> PackedSpans:
    if isinstance(spans, PackedSpans):
        return spans
    numbers = np.array([(s.start, s.end, s.confidence) for s in spans]).reshape(-1, 3)
    return PackedSpans([span.label for span in spans], numbers)


def _join_spans(parts: list[PackedSpans]) -> PackedSpans:
    numbers = np.concatenate([part.numbers for part in parts])
    numbers[:-1, 1] = np.minimum(numbers[:-1, 1], numbers[1:, 0])  # no overlap at a cut
    return PackedSpans([label for part in parts for label in part.labels], numbers)
