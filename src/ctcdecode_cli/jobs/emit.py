"""Saving a model's emissions for a corpus."""

import logging
from contextlib import ExitStack

from ..emissions.saved import write_emissions
from ..errors import InputError
from ..files.progress import progress
from ..runtime.cluster import join_cluster
from .inputs import open_corpus_source, thread_count
from .options import Request
from .runner import Failures, process_together

log = logging.getLogger(__name__)


def emit(request: Request) -> int:
    """Returns the number of utterances that failed."""
    path = request.output.path
    if not path or path.suffix.lower() != ".npz":
        raise InputError("emissions are saved as .npz; give the output that suffix")
    source, corpus = open_corpus_source(request, takes_saved=False)
    if not source.has_ctc:
        raise InputError(f"{source.name} has no CTC head, so it has no emissions to save")
    count = len(corpus.utterances)
    failures = Failures(count)
    with join_cluster() as cluster, ExitStack() as stack:
        writing = write_emissions(path, source.vocabulary, source.clock, source.name)
        add = stack.enter_context(writing) if cluster.leads else None
        outcomes = process_together(
            cluster,
            source,
            corpus.utterances,
            lambda batch: [heard.whole().scores for _, heard in batch],
            thread_count(request),
        )
        for outcome in progress(outcomes, "emitting", count):
            if add:
                add(outcome.utterance.id, outcome.result)
                if isinstance(outcome.result, InputError):
                    failures.report(outcome.result)
    if cluster.leads:
        saved = count - failures.count
        log.info(f"{path}: {saved:,} of {corpus.full_size:,} utterances ({source.name})")
    return failures.count
