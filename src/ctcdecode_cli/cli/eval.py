"""`ctcdecode eval`."""

from typing import Any

import click

from ..jobs.options import Request
from . import help, options


@help.command(
    "eval",
    "eval demo",
    "eval dev-clean --max-error-rate 20 --report report.html",
    "eval logits.npz --vocab vocab.json --references text",
)
@click.argument("corpus")
@options.references
@options.limit
@options.shard
@options.root
@options.model
@options.matrices
@options.tokens
@options.decoder
@options.language_model
@options.weights
@options.metric
@options.figures
@options.output_option(
    "--results",
    "Keep each utterance's result in this file as it comes. The same command goes on from there.",
    type=options.FILE,
)
@options.gates
def command(**values: Any) -> int:
    """Measure the error rate on a corpus.

    CORPUS is a LibriSpeech split, `demo`, a path, or saved emissions with --references.
    """
    from dataclasses import asdict

    from ..jobs.decoding import describe_run, open_decoder, open_rule
    from ..jobs.evaluate import evaluate
    from ..jobs.inputs import open_corpus_source, thread_count
    from ..output.figures import Figures
    from ..runtime.cluster import join_cluster
    from ..scoring.summary import Summary
    from .verdict import check_gates, conclude

    request = Request.of(values)
    source, corpus = open_corpus_source(request)
    decoder = open_decoder(request, source)
    rule = open_rule(request, decoder)
    baseline = check_gates(request, rule)
    run = {
        "corpus": corpus.name,
        "limit": request.inputs.limit,
        "shard": request.inputs.shard,
        **describe_run(request, source),
        **asdict(rule),
    }
    with join_cluster() as cluster:
        done = evaluate(
            source,
            decoder,
            corpus.utterances,
            rule,
            thread_count(request),
            cluster,
            request.output.results,
            run,
        )
    if not cluster.leads:
        return 0
    measured: dict[str, Any] = {"wall_seconds": round(done.wall_seconds, 3)}
    if source.has_times:
        measured["audio_seconds"] = round(done.audio_seconds, 2)
        measured["times_real_time"] = round(done.audio_seconds / done.wall_seconds, 1)
    if done.resumed:
        measured["resumed"] = done.resumed
    figures = Figures(Summary(rule, done.rows), run, measured, full_size=corpus.full_size)
    return conclude(request, figures, baseline)
