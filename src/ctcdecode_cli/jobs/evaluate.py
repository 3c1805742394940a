"""Decoding a corpus for its error rate, with results kept as they come."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..corpora.utterance import Utterance
from ..decoders.base import Decoder
from ..errors import InputError
from ..files.paths import digest, file_stamp
from ..files.progress import progress
from ..runtime.cluster import Cluster
from ..scoring.edits import Transcribed
from ..scoring.rule import Rule
from .references import convert_references, hypothesis_text, require_texts
from .runner import decoding, process, process_together
from .sources import Heard, Source


@dataclass(frozen=True)
class Evaluation:
    rows: list[Transcribed]
    audio_seconds: float  # decoded in this run, so without those resumed
    wall_seconds: float
    resumed: int


def evaluate(
    source: Source,
    decoder: Decoder,
    utterances: Sequence[Utterance],
    rule: Rule,
    threads: int,
    cluster: Cluster,
    results: Path | None,
    run: dict[str, Any],
) -> Evaluation:
    """`run` describes the options; an existing `results` file is continued only if it agrees."""
    texts = require_texts(utterances, "add it, or check the ids")
    references = dict(zip(utterances, convert_references(rule, decoder, texts), strict=True))
    decode = decoding(decoder)

    def work(batch: Sequence[tuple[Utterance, Heard]]) -> list[str]:
        return [hypothesis_text(rule, decoder, hypotheses[0]) for hypotheses in decode(batch)]

    def row(utterance: Utterance, result: str | InputError) -> Transcribed:
        text, error = ("", str(result)) if isinstance(result, InputError) else (result, None)
        return Transcribed(utterance.id, references[utterance], text, utterance.speaker, error)

    with ExitStack() as stack:
        journal, earlier = None, {}
        if results and cluster.leads:
            from ..scoring.results import open_journal

            stamps = {u.id: _stamp(u, reference) for u, reference in references.items()}
            journal = stack.enter_context(open_journal(results, run, stamps))
            earlier = {name: str(kept.get("hypothesis")) for name, kept in journal.done.items()}
        earlier = cluster.gather(earlier)[0]
        rows = {u.id: row(u, earlier[u.id]) for u in utterances if u.id in earlier}
        left = [u for u in utterances if u.id not in earlier]

        started, seconds = time.perf_counter(), 0.0
        outcomes = (
            process(source, left, work, threads)
            if cluster.size == 1
            else process_together(cluster, source, left, work, threads)
        )
        for outcome in progress(outcomes, "decoding", len(left)):
            rows[outcome.utterance.id] = row(outcome.utterance, outcome.result)
            seconds += outcome.seconds
            if journal:
                journal.add(rows[outcome.utterance.id], outcome.seconds)
    in_order = [rows[u.id] for u in utterances]
    return Evaluation(in_order, seconds, time.perf_counter() - started, len(earlier))


def _stamp(utterance: Utterance, reference: str) -> str:
    audio = file_stamp(utterance.path)[:2] if utterance.path.exists() else None
    return digest(audio, utterance.start, utterance.end, reference)[:16]
