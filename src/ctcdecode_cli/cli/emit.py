"""`ctcdecode emit`."""

from typing import Any

import click

from ..jobs.options import Request
from . import help, options
from .statuses import SOME_FAILED


@help.command("emit", "emit demo -o demo.npz")
@click.argument("corpus")
@options.limit
@options.shard
@options.root
@options.model
@options.tokens
@options.language
@options.output_option(
    "-o --output", "The .npz file to write.", type=click.Path(dir_okay=False), required=True
)
def command(**values: Any) -> int:
    """Save a model's log-probabilities, to decode them later.

    CORPUS is a LibriSpeech split, `demo`, or the path of a corpus or an audio file.
    """
    from ..jobs.emit import emit

    return SOME_FAILED if emit(Request.of(values)) else 0
