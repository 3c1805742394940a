"""`ctcdecode tune`."""

from typing import Any

import click

from ..jobs.options import Request
from . import help, options
from .statuses import SOME_FAILED


@help.command("tune", "tune dev.npz --references text --lm 3gram.arpa")
@click.argument("corpus")
@options.references
@options.limit
@options.root
@options.model
@options.matrices
@options.tokens
@options.beam
@options.language_model
@options.metric
@options.output
@options.output_option(
    "--format", "The output's format. Default: text.", type=options.choice("text json")
)
def command(**values: Any) -> int:
    """Find the best --lm-weight and --word-bonus.

    CORPUS is as for `eval`. The model runs once.
    """
    from ..jobs.tune import tune_corpus

    return SOME_FAILED if tune_corpus(Request.of(values)) else 0
