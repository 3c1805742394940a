"""`ctcdecode emit`."""

import logging
from contextlib import ExitStack
from types import SimpleNamespace
from typing import Any

import click

from ..errors import InputError
from . import options

log = logging.getLogger(__name__)


@click.command("emit")
@click.argument("corpus")
@click.option("-o", "--output", type=options.FILE, required=True, help="The .npz file to write.")
@options.limit
@options.shard
@options.model
def command(**values: Any) -> int:
    """Save a model's log-probabilities for a corpus or an audio file."""
    from ..emissions.saved import write_emissions
    from ..files.progress import progress
    from ..jobs.runner import process_together
    from ..runtime.cluster import join_cluster
    from .inputs import open_whole, threads
    from .main import SOME_FAILED

    given = SimpleNamespace(**values)
    if given.output.suffix.lower() != ".npz":
        raise InputError(f"emissions are saved as .npz; name the output {given.output.stem}.npz")
    source, corpus = open_whole(given)
    if not source.has_ctc:
        raise InputError(f"{source.name} has no CTC head, so it has no emissions to save")
    count, failed = len(corpus.utterances), 0
    with join_cluster() as cluster, ExitStack() as stack:
        writing = write_emissions(given.output, source.vocabulary, source.clock, source.name)
        add = stack.enter_context(writing) if cluster.leads else None
        outcomes = process_together(
            cluster,
            source,
            corpus.utterances,
            lambda batch: [heard.whole().scores for _, heard in batch],
            threads(given),
        )
        for outcome in progress(outcomes, "emitting", count):
            if add:
                add(outcome.utterance.id, outcome.result)
                if isinstance(outcome.result, InputError):
                    failed += 1
                    if failed == count:
                        raise outcome.result
                    log.error("%s", outcome.result)
    if cluster.leads:
        whole = f"{corpus.full_size:,}"
        log.info(
            "%s: %s of %s utterances (%s)", given.output, f"{count - failed:,}", whole, source.name
        )
    return SOME_FAILED if failed else 0
