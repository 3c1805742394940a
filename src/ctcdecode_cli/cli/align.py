"""`ctcdecode align`."""

from typing import Any

from ..jobs.options import Request
from . import help, options
from .statuses import SOME_FAILED

option = help.under("Alignment")
text = options.together(
    options.input_option(
        "--text", "What is said, as people type it, or as phonemes. A * stands for any speech."
    ),
    options.input_option("--text-file", "A file that holds what is said.", type=options.FILE),
    option(
        "--lexicon",
        "Further pronunciations, which compete with CMUdict's. Default: none.",
        metavar="FILE",
    ),
)


@help.command(
    "align",
    'align talk.mp3 --text "He was not an ill-disposed young man." -o talk.TextGrid',
    "align demo --format srt -o subtitles/",
)
@text
@option(
    "--strict",
    "Place every word and pass over no speech, however badly the text fits.",
    is_flag=True,
)
@options.inputs
@options.model
@options.matrices
@options.tokens
@options.language
@options.transcriptions
def command(**values: Any) -> int:
    """Find when each word and phoneme of a known text is said.

    FILE is audio, a corpus, or saved emissions. The text is --text, --text-file, --references,
    the corpus's transcript, or a .txt beside the audio. Speech that is not in the text is passed
    over, and so are sentences that were never said.
    """
    from ..jobs.align import align_inputs

    return SOME_FAILED if align_inputs(Request.of(values)) else 0
