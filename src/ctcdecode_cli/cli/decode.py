"""`ctcdecode decode`."""

from typing import Any

import click

from ..jobs.options import Request
from . import help, options
from .statuses import INTERRUPTED, SOME_FAILED

_live_option = help.under("Live audio")


@help.command(
    "decode",
    "decode talk.mp3 --model hf:facebook/wav2vec2-base-960h -o talk.srt",
    "decode logits.npz --vocab vocab.json --lm 3gram.arpa",
)
@options.inputs
@options.model
@options.matrices
@options.tokens
@options.decoder
@options.search_option("--nbest", "How many hypotheses to give. Default: 1.", **options.POSITIVE)
@options.language_model
@options.weights
@options.metric
@options.transcriptions
@_live_option("--stream", "Decode 16-bit PCM or WAV from `-` as it arrives.", is_flag=True)
@_live_option("--rate", "The sample rate of raw PCM. Default: 16000.", default=16000, metavar="HZ")
@_live_option(
    "--channels",
    "The number of channels of raw PCM. Default: 1.",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
)
def command(**values: Any) -> int:
    """Turn audio or saved emissions into text.

    FILE is audio, a folder, a corpus, `-` for standard input, or emissions in .npz, .npy, .pt or
    .safetensors. Where there is a transcript, the errors are marked.
    """
    request = Request.of(values)
    if request.live.stream:
        from ..jobs.live import decode_live

        return 0 if decode_live(request) else INTERRUPTED
    from ..jobs.decode import decode

    return SOME_FAILED if decode(request) else 0
