"""Decoding audio as it arrives on standard input."""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from ..corpora.audio import Samples, stream_pcm
from ..corpora.utterance import Utterance
from ..decoders.long import LongSearch
from ..errors import InputError
from ..hypothesis import Hypothesis
from ..text.phonemes import to_ipa
from .decoding import describe_lm, open_decoder
from .delivery import deliver, transcription_paths
from .guard import guard
from .inputs import open_model, with_the_models_lm
from .options import Request
from .runner import Outcome


def decode_live(request: Request) -> bool:
    """Returns whether the audio was heard to its end, and not interrupted."""
    inputs, live, output = request.inputs, request.live, request.output
    if inputs.files != ("-",) or inputs.index or inputs.split or output.plot:
        raise InputError("`stream` reads standard input alone; give - as the only input")
    request = with_the_models_lm(request)
    utterance = Utterance("stdin", Path("-"))
    guard(request, outputs=transcription_paths(request, [utterance]))
    source = open_model(request)
    decoder, model = open_decoder(request, source), source.model
    lm, interrupted = describe_lm(request, decoder), False

    def show(text: str, seconds: float) -> None:
        text = to_ipa(text) if output.ipa and decoder.gives_phonemes else text
        if output.format == "json" and not output.path:
            click.echo(
                json.dumps({"id": utterance.id, "partial": text, "seconds": round(seconds, 3)})
            )
        elif sys.stderr.isatty():
            click.echo(
                f"\r\x1b[K{text[1 - shutil.get_terminal_size().columns :]}", err=True, nl=False
            )
        else:
            click.echo(f"... {text[-100:]}", err=True)

    def audio() -> Iterator[Samples]:
        nonlocal interrupted
        try:
            yield from stream_pcm(sys.stdin.buffer, live.rate, live.channels, model.sample_rate)  # type: ignore[arg-type]
        except KeyboardInterrupt:  # how a recording is usually ended, so the model hears its end
            interrupted = True

    def listen() -> Iterator[Outcome[list[Hypothesis]]]:
        nonlocal interrupted
        model.use_threads(request.model.threads or 1)  # chunks this small gain nothing from more
        rehearsal = LongSearch(decoder)  # so that the first real chunk waits for nothing to load
        for chunk in model.stream([np.zeros(model.sample_rate // 5, np.float32)]):
            rehearsal.feed(chunk)
        rehearsal.recent()

        heard, search, shown = source.hear_stream(audio()), LongSearch(decoder), ""
        try:
            for chunk in heard.chunks:
                search.feed(chunk)
                if (text := search.recent()) != shown:
                    show(shown := text, heard.seconds)
        except KeyboardInterrupt:  # it came during the search; keep what was said
            interrupted = True
        if sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)
        yield Outcome(utterance, search.finish(), heard.seconds)

    deliver(
        request,
        source,
        [utterance],
        listen(),
        lambda _, result: replace(
            result, phoneme_words=decoder.gives_phonemes, decisions={**result.decisions, **lm}
        ),
    )
    return not interrupted
