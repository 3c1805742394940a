"""`ctcdecode eval`."""

from typing import Any

import click

from ..jobs.options import Request
from . import help, options
from .verdict import status_of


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
    from ..jobs.evaluate import evaluate

    return status_of(evaluate(Request.of(values)))
