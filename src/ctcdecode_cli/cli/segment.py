"""`ctcdecode segment`."""

from typing import Any

import click

from ..jobs.options import Request
from . import align, help, options
from .statuses import SOME_FAILED


@help.command(
    "segment",
    "segment chapter.mp3 --text-file lines.txt",
    "segment chapter.mp3 --text-file chapter.txt --sentences -o clips/",
)
@align.text
@align.option(
    "--sentences",
    "The text is running prose: cut it into sentences. Default: each line is a segment.",
    is_flag=True,
)
@align.option(
    "--min-confidence",
    "Keep the lines with at least this confidence. Default: 0.5.",
    type=float,
    metavar="0..1",
)
@options.inputs
@options.model
@options.matrices
@options.tokens
@options.language
@options.output_option(
    "-o --output",
    "Write to this file, or write the kept clips and their manifest into FOLDER/. Default: "
    "standard output.",
    type=click.Path(),
)
@options.output_option(
    "--format",
    "The output's format. Default: the one that its suffix names, or else text.",
    type=options.choice("text json tsv"),
)
def command(**values: Any) -> int:
    """Cut a long recording and its text into a data set.

    FILE is audio, a corpus, or saved emissions. Each line gets times, a confidence and a status:
    kept, doubtful or unspoken. Speech that is not in the text is passed over.
    """
    from ..jobs.segment import segment_inputs

    return SOME_FAILED if segment_inputs(Request.of(values)) else 0
