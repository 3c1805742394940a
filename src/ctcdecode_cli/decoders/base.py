"""The protocol of every decoder: a streaming search, with offline decoding built on it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import length_hint
from typing import Any

from .. import limits
from ..alignment.spans import find_spans
from ..emissions.checking import (
    ScoreKind,
    as_array,
    as_matrix,
    check_batch_first,
    check_kind,
    find_kind,
    to_log_probs,
    to_logits,
)
from ..emissions.record import Matrix
from ..errors import InputError, about
from ..hypothesis import Clock, Hypothesis, Spans, WordEnds
from ..runtime.parallel import usable_cores
from ..tokens.vocabulary import Vocabulary

MOST_JOINED = 16  # utterances in one group of a batch
_GROUP_CELLS = 1 << 20  # the most frames times columns in one group of a batch


class Decoder(ABC):
    """Turns (T, V) scores into hypotheses, best first. One decoder can serve many threads.

    Scores may be probabilities, log-probabilities or logits, in an array or a tensor.

    Args:
        frame_seconds: The step between frames. At 1, times are frame numbers.
        scores: Overrides what the scores are taken for.
    """

    def __init__(
        self, vocabulary: Vocabulary, *, frame_seconds: float = 1.0, scores: ScoreKind | None = None
    ) -> None:
        if not isinstance(vocabulary, Vocabulary):
            raise InputError("the first argument must be a Vocabulary; use Vocabulary(tokens)")
        check_kind(scores)
        self.vocabulary = vocabulary
        self.clock = Clock(frame_seconds)
        self.scores = scores
        self.gives_phonemes = vocabulary.kind == "phonemes"  # as its text, in place of words
        self.joint = vocabulary.joint  # between the texts of a recording's segments
        self.may_be_cut = True  # into such segments; not if a rule is about the whole text

    @abstractmethod
    def start(self) -> Search:
        """Begin an utterance."""

    def decode(self, log_probs: Any) -> list[Hypothesis]:
        search = self.start()
        search.feed(log_probs)
        return search.finish()

    def decode_batch(
        self, batch: Iterable[Any], lengths: Any = None, *, threads: int | None = None
    ) -> list[list[Hypothesis]]:
        """Decode a list of matrices, or a padded (B, T, V) array with its `lengths`."""
        items = unpad(batch, lengths)
        threads = usable_cores() if threads is None else threads
        limits.check_range("the number of threads", threads, 1, 1024)
        largest = max(map(length_hint, items), default=0) * len(self.vocabulary)
        share = len(items) // (4 * threads) if threads > 1 else len(items)
        size = max(min(_GROUP_CELLS // (largest + 1), share, MOST_JOINED), 1)
        results: list[list[Hypothesis]] = [[] for _ in items]
        waiting = iter(range(0, len(items), size))

        def work() -> None:  # far cheaper than futures
            for first in waiting:
                group = items[first : first + size]
                try:
                    results[first : first + size] = self.decode_group(group)
                except InputError:
                    for i, item in enumerate(group, first):  # to name the one at fault
                        with about(f"item {i} of the batch"):
                            self.decode(item)
                    raise

        helpers = min(threads, len(items)) - 1
        with ThreadPoolExecutor(max(helpers, 1)) as pool:
            others = [pool.submit(work) for _ in range(helpers)]
            try:
                work()
            finally:
                list(waiting)  # after an error or Ctrl-C, the others stop too
            for other in others:
                other.result()
        return results

    def decode_group(self, items: Sequence[Any]) -> list[list[Hypothesis]]:
        """One thread's share of a batch. A decoder may override this to work on them together."""
        return [self.decode(item) for item in items]


class Search(ABC):
    """One utterance being decoded. However its frames are cut into chunks, the result is the same.

    A subclass implements `advance` and `finish`. The frames are kept, so that times can be found
    when they are asked for; `LongSearch` lets go of them at pauses.
    """

    _takes_logits = (
        False  # whether `advance` normalises frames itself, and so gets them as they came
    )

    def __init__(self, decoder: Decoder) -> None:
        self.vocabulary, self.clock, self._kind = decoder.vocabulary, decoder.clock, decoder.scores
        self.first_frame = 0  # of this utterance within its recording
        self.frames = 0
        self._chunks: list[Matrix] = []
        self._find_spans: Callable[..., Spans] = partial(find_spans, self._chunks)

    def feed(self, chunk: Any) -> None:
        """Check and search the next (T, V) frames."""
        matrix = as_matrix(chunk, len(self.vocabulary))
        if len(matrix):
            kind = self._kind or find_kind(matrix)
            logits = to_logits(matrix, kind, self.first_frame + self.frames)
            log_probs = to_log_probs(logits, "logits", self.first_frame + self.frames)
            self.vocabulary.check_blank(log_probs)
            self._kind = kind
            self.advance(logits if self._takes_logits else log_probs)
            self._chunks.append(log_probs)
            self.frames += len(log_probs)

    @abstractmethod
    def advance(self, log_probs: Matrix) -> None:
        """Search frames that have been checked: normalised log-probabilities, in float32."""

    def partial(self) -> list[Hypothesis]:
        """The hypotheses so far. More frames may follow."""
        return self.finish()

    @abstractmethod
    def finish(self) -> list[Hypothesis]:
        """The hypotheses if the utterance ends here. It leaves the search as it is."""

    def is_inside_phrase(self) -> bool:
        """Whether a phrase has begun that would be lost if the utterance ended at a pause here."""
        return False

    def hypothesis(
        self,
        ids: Sequence[int],
        score: float,
        acoustic_score: float | None = None,
        lm_score: float = 0.0,
        words: tuple[str, WordEnds] | None = None,
    ) -> Hypothesis:
        """A hypothesis for these tokens, which finds its own times and confidences.

        `words` is the text and its words, where they are not the vocabulary's.
        """
        text, word_ends = words or (self.vocabulary.text(ids), None)
        acoustic_score = score if acoustic_score is None else acoustic_score
        frames = range(self.first_frame, self.first_frame + self.frames)
        spans = partial(
            self._find_spans, frames, ids, self.vocabulary, self.clock, word_ends or text
        )
        return Hypothesis(text, score, acoustic_score, lm_score, ids, spans)


def unpad(batch: Iterable[Any], lengths: Any) -> list[Any]:
    if getattr(batch, "ndim", 3) == 2:
        raise InputError("this is one matrix, not a batch; use decode")
    if getattr(batch, "ndim", 0) == 3 and lengths is None:
        check_batch_first(batch)
    items = list(batch)
    if lengths is None:
        return items
    counts = as_array(lengths)
    if counts.shape != (len(items),) or (counts.size and counts.dtype.kind not in "iu"):
        raise InputError(f"the lengths must be {len(items)} whole numbers of frames, one for each")
    for item, count in zip(items, counts.tolist(), strict=True):
        limits.check_range("a length", count, 0, len(item))
    return [item[:count] for item, count in zip(items, counts.tolist(), strict=True)]
