"""Finding phrases in emissions of any length."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from .. import limits
from ..emissions.record import Matrix
from ..hypothesis import Clock, Span
from ..tokens.vocabulary import Vocabulary
from .graph import build_graph
from .loop import PATH, PROGRESS, advance

THRESHOLD = 0.25
_PAUSE_SECONDS = 0.5
_PAUSE_FRAMES = 25  # when the frames have no duration
_FRAMES_AT_ONCE = 10_000  # Ctrl-C is heard between them


class Spotter:
    """One spotter can serve many threads."""

    def __init__(
        self,
        phrases: Sequence[str],
        vocabulary: Vocabulary,
        language: str,
        threshold: float | None = None,
    ) -> None:
        threshold = THRESHOLD if threshold is None else threshold
        limits.check_range("`threshold`", threshold, 0.01, 1)
        self._phrases, self._graph = phrases, build_graph(phrases, vocabulary, language)
        # Cost is shared out over a phrase's letters but three: short ones often match by chance.
        self._scales = np.maximum(np.arange(self._graph.nodes["length"].max() + 1) - 3, 0.5)
        self._budgets = (-np.log(threshold) * self._scales).astype(np.float32)
        self._silence = np.full((1, len(vocabulary)), -np.inf, np.float32)
        self._silence[0, vocabulary.blank] = 0

    def find(self, chunks: Iterable[Matrix], clock: Clock) -> list[Span]:
        """The hits in these log-probabilities, in order of time, each labelled with its phrase."""
        found, frames = self._search(chunks, clock)
        nodes = self._graph.nodes[found["state"]]
        confidences = np.exp(-found["cost"] / self._scales[nodes["length"]])
        hits = []
        for hit, ending, confidence in zip(found, nodes["ending"], confidences, strict=True):
            [start], [end] = clock.times(hit["start"][None] - 1, hit["end"][None] - 1, frames)
            hits += [
                Span(self._phrases[i], float(start), float(end), float(confidence))
                for i in self._graph.endings[ending]
            ]
        return _without_overlaps(hits)

    def _search(self, chunks: Iterable[Matrix], clock: Clock) -> tuple[np.ndarray, int]:
        graph, step = self._graph, clock.frame_seconds
        tables = graph.nodes, graph.arcs, graph.columns, graph.label_stops
        pause = _PAUSE_FRAMES if step == 1 else round(_PAUSE_SECONDS / step) + 1
        states = len(graph.arcs) + len(graph.nodes)
        progress, paths = np.zeros(1, PROGRESS), np.empty((2, states + 1), PATH)
        slots, latest = np.full(states, -1, np.int32), np.full(len(graph.endings), -1)
        costs, hits = np.empty(len(graph.label_stops), np.float32), np.empty(2 * len(latest), PATH)
        work = progress, paths, slots, costs, latest
        for left in chain([self._silence], chunks, [self._silence]):
            if left is self._silence:  # the audio begins and ends as if after and before a pause
                progress["quiet"] = pause
            while len(left):
                done = advance(left[:_FRAMES_AT_ONCE], tables, self._budgets, pause, *work, hits)
                left = left[done:]
                if progress["hits"] + len(latest) > len(hits):
                    hits = np.concatenate([hits, hits])
        return hits[: progress["hits"][0]], int(progress["frame"][0]) - 2


def _without_overlaps(hits: list[Span]) -> list[Span]:
    """Two pronunciations of a phrase may both be found in one place. The likelier one stays."""
    kept: list[Span] = []
    for hit in sorted(hits, key=lambda hit: (hit.label, hit.start)):
        if not kept or kept[-1].label != hit.label or kept[-1].end <= (hit.start + hit.end) / 2:
            kept.append(hit)
        elif kept[-1].confidence < hit.confidence:
            kept[-1] = hit
    return sorted(kept, key=lambda hit: (hit.start, hit.label))
