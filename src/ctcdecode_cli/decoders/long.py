"""Decoding a recording of any length in bounded memory."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from ..emissions.checking import as_matrix
from ..emissions.record import Emissions
from ..hypothesis import Hypothesis, Span
from .base import Decoder, Search

SEGMENT_FRAMES = 3000


class _PackedSpans(Sequence[Span]):
    """Hours of spans, at a quarter of the memory that objects would take."""

    def __init__(self, labels: list[str], numbers: np.ndarray) -> None:
        self.labels, self.numbers = labels, numbers

    @staticmethod
    def of(spans: Sequence[Span]) -> "_PackedSpans":
        numbers = np.array([(s.start, s.end, s.confidence) for s in spans]).reshape(-1, 3)
        return _PackedSpans([span.label for span in spans], numbers)

    @staticmethod
    def join(parts: "list[_PackedSpans]") -> "_PackedSpans":
        numbers = np.concatenate([part.numbers for part in parts])
        numbers[:-1, 1] = np.minimum(numbers[:-1, 1], numbers[1:, 0])  # no overlap at a cut
        return _PackedSpans([label for part in parts for label in part.labels], numbers)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _PackedSpans(self.labels[index], self.numbers[index])
        return Span(self.labels[index], *self.numbers[index].tolist())


@dataclass(frozen=True, eq=False, repr=False)
class _Reading:
    """A hypothesis for a segment, after one for all the segments before it."""

    before: "_Reading | None"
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
    the LM. Shorter input gives exactly the decoder's own result.
    """

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._readings: list[_Reading | None] = [None]
        self._nbest = 1
        self._first_frame = 0
        self._open: list[Emissions] = []  # the frames since the last cut
        self._live: Search | None = None  # follows them, once a partial result has been asked for

    def feed(self, chunk: Any) -> None:
        if not isinstance(chunk, Emissions):
            chunk = Emissions(as_matrix(chunk, len(self._decoder.vocabulary)).copy())
        self._open.append(chunk)
        if sum(map(len, self._open)) > SEGMENT_FRAMES:
            rest = Emissions.join(self._open)
            while len(rest) > SEGMENT_FRAMES:
                cut = self._find_pause(rest.scores[:SEGMENT_FRAMES])
                self._readings = [*self._extend(self._search([rest[:cut]]).finish(), pack=True)]
                self._first_frame += cut
                rest = rest[cut:]
            self._open, self._live = [rest], None
        elif self._live:
            self._live.feed(chunk)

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

    def _find_pause(self, scores: np.ndarray) -> int:
        """The middle of the longest gap between words in the second half."""
        vocabulary = self._decoder.vocabulary
        path = as_matrix(scores, len(vocabulary)).argmax(1)
        spoken = np.flatnonzero(np.array([bool(piece) for piece in vocabulary.pieces])[path])
        edges = np.concatenate([[len(path) // 2], spoken[spoken > len(path) // 2], [len(path) - 1]])
        breaks = np.cumsum(np.array(vocabulary.starts_word)[path])[edges]
        gaps = np.diff(edges)
        best = int((gaps + 50 * (np.diff(breaks) > 0)).argmax())
        return int(edges[best] + (gaps[best] + 1) // 2)

    def _extend(self, hypotheses: list[Hypothesis], pack: bool) -> list[_Reading]:
        self._nbest = max(self._nbest, len(hypotheses))
        hypotheses = list(map(_pack, hypotheses)) if pack else hypotheses
        readings = (
            _Reading(before, last, last.score + (before.score if before else 0))
            for i, before in enumerate(self._readings, 1)
            for last in hypotheses[: self._nbest // i]  # any later one has too many above it
        )
        return heapq.nlargest(self._nbest, readings, key=lambda reading: reading.score)

    def _whole(self, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
        if self._readings == [None]:
            return hypotheses
        return [self._join(list(reading)) for reading in self._extend(hypotheses, pack=False)]

    def _join(self, parts: list[Hypothesis]) -> Hypothesis:
        def spans() -> tuple[_PackedSpans, _PackedSpans]:
            tokens, words = zip(*(_pack(part).find_spans() for part in parts), strict=True)
            return _PackedSpans.join(list(tokens)), _PackedSpans.join(list(words))

        return Hypothesis(
            self._decoder.joint.join(part.text for part in parts if part.text),
            sum(part.score for part in parts),
            sum(part.acoustic_score for part in parts),
            sum(part.lm_score for part in parts),
            list(chain.from_iterable(part.token_ids for part in parts)),
            spans,
        )


def _pack(hypothesis: Hypothesis) -> Hypothesis:
    """The same hypothesis with its spans found, and so with no hold on its frames."""
    spans = tuple(
        spans if isinstance(spans, _PackedSpans) else _PackedSpans.of(spans)
        for spans in hypothesis.find_spans()
    )
    return replace(hypothesis, find_spans=lambda: spans)  # type: ignore[arg-type, return-value]
