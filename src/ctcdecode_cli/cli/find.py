"""`ctcdecode find`."""

from typing import Any

from ..jobs.options import Request
from . import help, options
from .statuses import SOME_FAILED

_option = help.under("Phrases")


@help.command(
    "find",
    'find talk.mp3 --phrase "young man" --phrase Dashwood',
    "find clips/ --phrases names.txt --format json",
)
@_option("--phrase", "A phrase to look for. It may be repeated.", multiple=True)
@_option("--phrases", "A file with a phrase on each line.", type=options.FILE)
@_option(
    "--threshold",
    "List the hits with at least this confidence; a lower one finds more. Default: 0.25.",
    type=float,
    metavar="0.01..1",
)
@options.recordings
@options.model
@options.matrices
@options.tokens
@options.language
@options.output
@options.output_option(
    "--format",
    "The output's format. Default: the one that its suffix names, or else text.",
    type=options.choice("text json tsv"),
)
def command(**values: Any) -> int:
    """List where phrases are said, with times and a confidence.

    FILE is audio, a folder, a corpus, or saved emissions. Each phrase is scored against the audio,
    so it is found even where a transcript would have it wrong.
    """
    from ..jobs.find import find

    return SOME_FAILED if find(Request.of(values)) else 0
