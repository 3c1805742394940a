"""Running a job over many utterances: on threads, across processes, and past bad files."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..corpora.utterance import Utterance
from ..decoders.base import Decoder
from ..decoders.long import SEGMENT_FRAMES, LongSearch
from ..emissions.record import Emissions
from ..errors import InputError
from ..hypothesis import Hypothesis
from ..runtime.cluster import Cluster
from ..runtime.parallel import map_ahead
from .sources import Heard, Source

type Work[T] = Callable[[Sequence[tuple[Utterance, Heard]]], Sequence[T]]  # a result for each

_WINDOW = 512  # utterances sorted by length together, when results must be held back


@dataclass(frozen=True)
class Outcome[T]:
    utterance: Utterance
    result: T | InputError
    seconds: float = 0.0


def process[T](
    source: Source, utterances: Sequence[Utterance], work: Work[T], threads: int
) -> Iterator[Outcome[T]]:
    """Outcomes in whatever order is quickest."""
    return (outcome for _, outcome in _numbered(source, utterances, work, threads))


def process_in_order[T](
    source: Source, utterances: Sequence[Utterance], work: Work[T], threads: int
) -> Iterator[Outcome[T]]:
    for first in range(0, len(utterances), _WINDOW):
        held, due = {}, 0
        for i, outcome in _numbered(source, utterances[first : first + _WINDOW], work, threads):
            held[i] = outcome
            while due in held:
                yield held.pop(due)
                due += 1


def process_together[T](
    cluster: Cluster, source: Source, utterances: Sequence[Utterance], work: Work[T], threads: int
) -> Iterator[Outcome[T]]:
    """Each process takes a share, and all get every outcome, in order."""
    if cluster.size == 1:
        yield from process_in_order(source, utterances, work, threads)
        return
    for first in range(0, len(utterances), _WINDOW * cluster.size):
        window = utterances[first : first + _WINDOW * cluster.size]
        mine = process_in_order(source, window[cluster.rank :: cluster.size], work, threads)
        shares = cluster.gather(list(mine))
        yield from (shares[i % cluster.size][i // cluster.size] for i in range(len(window)))


class Failures:
    """Reports the inputs that failed, so that the others can go on."""

    def __init__(self, inputs: int) -> None:
        self._inputs, self.count = inputs, 0

    def report(self, error: InputError) -> None:
        """If every input has failed, the error is raised, so that no output file is replaced."""
        self.count += 1
        if self.count == self._inputs:
            raise error
        logging.getLogger(__name__).error("%s", error)


def decoding(decoder: Decoder) -> Work[list[Hypothesis]]:
    return lambda batch: decode_all(decoder, [heard.chunks for _, heard in batch])


def decode_all(
    decoder: Decoder, utterances: Sequence[Iterable[Emissions]]
) -> list[list[Hypothesis]]:
    """Each utterance comes in chunks. Short ones that are whole already are decoded together."""
    whole = [u[0] for u in utterances if isinstance(u, list) and len(u[0]) <= SEGMENT_FRAMES]
    if len(whole) == len(utterances) > 1:
        return decoder.decode_batch(whole, threads=1)
    results = []
    for chunks in utterances:
        search = LongSearch(decoder)
        for chunk in chunks:
            search.feed(chunk)
        results.append(search.finish())
    return results


def _numbered[T](
    source: Source, utterances: Sequence[Utterance], work: Work[T], threads: int
) -> Iterator[tuple[int, Outcome[T]]]:
    def run(batch: list[int]) -> list[tuple[int, Outcome[T]]]:
        heard = dict(zip(batch, source.hear([utterances[i] for i in batch]), strict=True))
        good = {i: one for i, one in heard.items() if isinstance(one, Heard)}
        results = _isolating(work, [(utterances[i], one) for i, one in good.items()])
        found: dict[int, Any] = {**heard, **dict(zip(good, results, strict=True))}
        return [(i, _outcome(utterances[i], found[i], good.get(i))) for i in batch]

    if batches := source.plan(utterances):
        for outcomes in map_ahead(run, batches, source.share_threads(threads, len(batches))):
            yield from outcomes


def _isolating[T](work: Work[T], batch: list[tuple[Utterance, Heard]]) -> Sequence[T | InputError]:
    try:
        return work(batch) if batch else []
    except InputError as error:
        if len(batch) == 1:
            return [error]
    return [_isolating(work, [item])[0] for item in batch]


def _outcome[T](utterance: Utterance, result: T | InputError, heard: Heard | None) -> Outcome[T]:
    if isinstance(result, InputError) and str(utterance.path) not in str(result):
        which = "" if utterance.id == utterance.path.stem else f", {utterance.id}"
        result = InputError(f"{utterance.path}{which}: {result}")
    return Outcome(utterance, result, heard.seconds if heard else 0.0)
