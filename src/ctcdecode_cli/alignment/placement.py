"""One recording's best path through a script, and what it says of the tokens and the gaps."""

import math
from functools import cached_property

import numpy as np

from ..emissions.record import Matrix
from ..emissions.softmax import likeliest_tokens
from ..hypothesis import Clock, Span
from ..runtime.jit import index, kernel
from ..tokens.pronunciations import stress_groups
from ..tokens.vocabulary import Vocabulary
from .graph import GAP, Graph, Integers
from .script import Script
from .viterbi import best_path

_NEIGHBOURS = 12  # tokens on each side
_LEAST_SHARE = 0.05  # of both the text and the speech; less is what chance brings together


class Reading:
    """The likeliest token of each frame, and the runs of them that are not blank."""

    def __init__(self, log_probs: Matrix, blank: int) -> None:
        self.likeliest = likeliest_tokens(log_probs)
        runs = np.empty((3, len(log_probs)), np.int32)
        self.runs = runs[:, : _find_runs(self.likeliest, blank, runs)].copy()
        self.ids, self.firsts, self.lasts = self.runs


class Placement:
    """The path has a step for each token of the text that is said, and for each gap that it enters.

    Attributes:
        places: Each step's place among the script's codes.
        ids: Its token. A gap's is the blank, and a vowel with no stress has the likeliest one.
        measures: Its first frame, the frame after its last, and its confidence.
        word_ends: For each of the script's words, the step after its last.
    """

    def __init__(
        self, log_probs: Matrix, reading: Reading, script: Script, vocabulary: Vocabulary
    ) -> None:
        self.reading, self.script, self._vocabulary = reading, script, vocabulary
        blank, size = vocabulary.blank, len(vocabulary)
        boundary = blank if vocabulary.boundary is None else vocabulary.boundary
        self.graph = graph = Graph(script.codes, script.is_loose)
        likeliest, groups = reading.likeliest, []
        if vocabulary.kind == "phonemes" and max(script.codes) >= size:
            groups = list(stress_groups(vocabulary).values())
            log_probs = _with_any_stress(log_probs, groups)
            likeliest = likeliest_tokens(log_probs)
        self.path = path = best_path(log_probs, graph, blank, boundary, likeliest)
        self.places = path.steps[0]
        self.ids = ids = graph.codes[self.places]
        self.measures, peaks = np.empty((3, len(ids))), np.empty(len(ids), np.int32)
        self.measures[:2] = path.steps[1:]
        self.gaps = _judge(log_probs, likeliest, ids, blank, boundary, peaks, self.measures)
        _weigh_by_neighbours(ids, blank, boundary, self.measures[2], np.empty((2, len(ids))))
        for number, group in enumerate(groups, size):
            steps = np.flatnonzero(ids == number)
            ids[steps] = np.array(group)[log_probs[peaks[steps]][:, group].argmax(1)]
        self.word_ends = self.places.searchsorted(script.word_ends)

    @cached_property
    def is_spoken(self) -> np.ndarray:
        """Whether each token is said aloud, as blanks, boundaries and markers are not."""
        return np.array([bool(piece) for piece in self._vocabulary.pieces])

    @property
    def fits(self) -> bool:
        """Whether the text and the recording have more in common than chance would give."""
        said = len(self.ids) - self.gaps
        return said > _LEAST_SHARE * min(self.graph.frames_needed, len(self.reading.ids))

    @cached_property
    def words_said(self) -> list[bool]:
        """Whether each of the script's words is on the path, as its whole stretch is or is not."""
        ends, starts = self.script.word_ends, self.script.stretch_starts or [0]
        tokens = self.places[self.graph.codes[self.places] != GAP]
        stops = [*starts[1:], len(ends)]
        counts = np.diff(tokens.searchsorted([0, *(ends[stop - 1] for stop in stops)]))
        return np.repeat(counts > 0, np.subtract(stops, starts)).tolist()

    def is_gap(self, step: int) -> bool:
        return self.graph.codes[self.places[step]] == GAP

    def passed_over(self, clock: Clock) -> list[Span]:
        """The speech in each gap, and for each star."""
        reading, frames, spans = self.reading, len(self.reading.likeliest), []
        for step in np.flatnonzero(self.ids == self._vocabulary.blank).tolist():
            low, high = reading.firsts.searchsorted(self.path.steps[1:, step]).tolist()
            runs = low + np.flatnonzero(self.is_spoken[reading.ids[low:high]])
            if len(runs):
                last = min(reading.lasts[runs[-1]], self.path.steps[2, step])
                following = self.path.steps[1, step + 1 : step + 2]
                firsts = np.append(reading.firsts[runs[0]], following)
                starts, ends = clock.times(firsts, np.full(len(firsts), last), frames)
                text = self._vocabulary.text(reading.ids[low:high].tolist())
                spans.append(Span(text, starts[0].item(), ends[0].item(), 0.0))
        return spans


def _with_any_stress(log_probs: Matrix, groups: list[list[int]]) -> Matrix:
    """With a column added for each group, in which its tokens' probabilities are summed."""
    sums = [np.logaddexp.reduce([log_probs[:, token] for token in group]) for group in groups]
    return np.ascontiguousarray(np.column_stack([log_probs, *sums]))


@kernel
def _find_runs(likeliest: np.ndarray, blank: int, runs: Integers) -> int:
    count = 0
    for t in range(len(likeliest)):
        if likeliest[t] != blank:
            if t == 0 or likeliest[t] != likeliest[t - 1]:
                runs[0, count], runs[1, count], count = likeliest[t], t, count + 1
            runs[2, count - 1] = t + 1
    return count


@kernel
def _judge(
    log_probs: Matrix, likeliest: np.ndarray, ids: Integers, blank: int, boundary: int,
    peaks: Integers, measures: np.ndarray,
) -> int:  # fmt: skip
    """Fill in the confidences and the peaks, make the gaps' ids blank, and count the gaps.

    A token's confidence is its peak probability, lowered by the strongest sign of a sound that the
    text lacks between it and the token before or after. What is heard at a peak is no such sign.
    Both of the tokens beside such a sound share its weight.
    """
    gaps = 0
    for i in range(len(ids)):
        peaks[i] = measures[0, i]
        if ids[i] < 0:
            ids[i], gaps = blank, gaps + 1
        for t in range(peaks[i] + 1, int(measures[1, i]) if ids[i] != blank else 0):
            if log_probs[t, ids[i]] > log_probs[peaks[i], ids[i]]:
                peaks[i] = t
    before, start, clear_before = -1, 0, 1.0
    for i in range(len(ids) + 1):
        if i < len(ids) and ids[i] == boundary and boundary != blank:
            continue
        own = heard = coming = heard_next = blank
        if before >= 0 and ids[before] != blank:
            own, heard = ids[before], likeliest[peaks[before]]
        if i < len(ids) and ids[i] != blank:
            coming, heard_next = ids[i], likeliest[peaks[i]]
        expected, clear = (blank, boundary, own, coming, heard, heard_next), 1.0
        for t in range(start, peaks[i] if i < len(ids) else len(log_probs)):
            row, total = log_probs[index(t)], 0.0
            for k in range(6):
                is_new = total < clear - 1e-4
                for j in range(k):
                    is_new &= expected[j] != expected[k]
                total += math.exp(row[index(expected[k])]) if is_new else 0.0
            clear = total if total < clear - 1e-4 else clear
        if before >= 0:
            peak = math.exp(log_probs[peaks[before], ids[before]])
            measures[2, before] = min(peak, 1.0) * math.sqrt(min(clear_before, clear))
        if i < len(ids):
            start = int(measures[1, i]) if ids[i] == blank else peaks[i] + 1
        before, clear_before = i, clear
    return gaps


@kernel
def _weigh_by_neighbours(
    ids: Integers, blank: int, boundary: int, confidences: np.ndarray, scratch: np.ndarray
) -> None:
    """A doubtful token among clear ones is often the model's slip, and among doubtful ones seldom.

    So its confidence is raised to a power: 1 where its neighbours are clear, and 3 where half are
    not. The constants were chosen on a quarter of speechocean762's train part.
    """
    steps, doubts, count = scratch[0], scratch[1], 0
    for i in range(len(ids)):
        if ids[i] != blank and ids[i] != boundary:
            steps[count], doubts[count], count = i, 1 - confidences[i], count + 1
    for k in range(count):
        if doubts[k] > 1e-3:
            low, high = max(k - _NEIGHBOURS, 0), min(k + _NEIGHBOURS + 1, count)
            around = (doubts[low:high].sum() - doubts[k]) / max(high - low - 1, 1)
            step = int(steps[k])
            confidences[step] = max(confidences[step] ** (1 + 8 * around**2), 1e-300)
