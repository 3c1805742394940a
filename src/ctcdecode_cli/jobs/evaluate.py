"""Decoding a corpus for its error rate, with results kept as they come."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from ..corpora.utterance import Utterance
from ..decoders.base import Decoder
from ..errors import InputError
from ..files.paths import digest, file_stamp
from ..files.progress import progress
from ..hypothesis import best_of
from ..output.figures import Figures
from ..runtime.cluster import Cluster, join_cluster
from ..scoring.results import open_journal
from ..scoring.scorer import MISSING
from ..scoring.summary import Summary
from .decoding import describe_run, open_decoder
from .gates import Gates
from .inputs import open_corpus_source, thread_count, with_the_models_lm
from .metrics import DecoderScorer
from .options import Request
from .references import require_texts
from .runner import Outcome, decoding, process, process_together
from .sources import Heard, Source


def evaluate(request: Request) -> Figures | None:
    """Writes the figures too. In a cluster, only the first process has them."""
    request = with_the_models_lm(request)
    source, corpus = open_corpus_source(request)
    require_texts(corpus.utterances, "give `references`, or check the ids")
    decoder = open_decoder(request, source, corpus.utterances)
    scorer = DecoderScorer(request.text, decoder, corpus.references, corpus.ids)
    gates = Gates(request, scorer, corpus.references)
    run = {
        "corpus": corpus.name,
        "limit": request.inputs.limit,
        "shard": request.inputs.shard,
        **describe_run(request, source, decoder),
        **scorer.metric.describe(),
    }
    with join_cluster() as cluster, ExitStack() as stack:
        journal = None
        if request.output.results and cluster.leads:
            stamps = {u.id: _stamp(u, scorer.references[u.id]) for u in corpus.utterances}
            journal = stack.enter_context(open_journal(request.output.results, run, stamps))
        earlier = cluster.gather(journal.done() if journal else {})[0]
        rows = {row.id: row for row in scorer.score(earlier, converted=True)}
        left = [u for u in corpus.utterances if u.id not in earlier]

        started, seconds = time.perf_counter(), 0.0
        outcomes = _decode(cluster, source, decoder, scorer, left, thread_count(request))
        for outcome in progress(outcomes, "decoding", len(left)):
            [row] = scorer.score_texts({outcome.utterance.id: outcome.result})
            rows[row.id] = row
            seconds += outcome.seconds
            if journal:
                journal.add(row, outcome.seconds)
        wall = time.perf_counter() - started
    if not cluster.leads:
        return None

    lacking = {name: InputError(MISSING) for name in corpus.ids if name not in rows}
    rows |= {row.id: row for row in scorer.score_texts(lacking)}
    measured: dict[str, Any] = {"wall_seconds": round(wall, 3)}
    if source.has_times:
        measured["audio_seconds"] = round(seconds, 2)
        measured["times_real_time"] = round(seconds / wall, 1) if seconds else 0.0
    if earlier:
        measured["resumed"] = len(earlier)
    summary = Summary(scorer.metric, [rows[name] for name in corpus.ids])
    figures = Figures(summary, run, measured, full_size=corpus.full_size)
    return gates.conclude(figures)


def _decode(
    cluster: Cluster,
    source: Source,
    decoder: Decoder,
    scorer: DecoderScorer,
    utterances: Sequence[Utterance],
    threads: int,
) -> Iterator[Outcome[str]]:
    decode = decoding(decoder)

    def work(batch: Sequence[tuple[Utterance, Heard]]) -> list[str]:
        return [scorer.text(best_of(hypotheses)) for hypotheses in decode(batch)]

    if cluster.size == 1:
        return process(source, utterances, work, threads)
    return process_together(cluster, source, utterances, work, threads)


def _stamp(utterance: Utterance, reference: str | InputError) -> str | None:
    """Changes with the audio or the reference. None if the audio cannot be reached."""
    try:
        audio = file_stamp(utterance.path)[:2]
    except OSError:
        return None
    alternatives = getattr(reference, "pieces", None)
    part = utterance.start, utterance.end, utterance.channel
    return digest(audio, part, reference, alternatives)[:16]
