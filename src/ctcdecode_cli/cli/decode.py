"""`ctcdecode decode`."""

from types import SimpleNamespace
from typing import Any

import click

from . import options


@click.command("decode")
@options.inputs
@options.model
@options.decoder
@click.option("--nbest", type=options.POSITIVE, help="How many hypotheses to give. Default: 1.")
@options.matrices
@options.rule
@options.transcriptions
@click.option("--stream", is_flag=True, help="Decode 16-bit PCM from `-` as it arrives.")
@click.option("--rate", type=int, default=16000, show_default=True, help="Of the raw PCM.")
@click.option("--channels", type=click.IntRange(1, 256), default=1, help="Of the raw PCM.")
def command(**values: Any) -> int:
    """Decode audio, saved emissions, or an utterance of a corpus.

    FILE is audio, a folder, a corpus, `-` for standard input, or emissions in .npz, .npy, .pt or
    .safetensors. Where there is a transcript, the errors are marked.
    """
    from dataclasses import replace

    from ..corpora.utterance import Utterance
    from ..jobs.references import convert_references, hypothesis_text
    from ..jobs.runner import decoding, process_in_order
    from ..output.transcription import Transcription
    from ..scoring.edits import Transcribed
    from .delivery import deliver
    from .inputs import open_files, threads
    from .searches import open_decoder, open_rule

    given = SimpleNamespace(**values)
    if given.stream:
        from .live import decode_live

        return decode_live(given)
    source, utterances = open_files(given)
    decoder = open_decoder(given, source)
    rule = open_rule(given, decoder)
    texts = [u.text for u in utterances if u.text is not None]
    references = (
        dict(zip(texts, convert_references(rule, decoder, texts), strict=True)) if texts else {}
    )

    def complete(utterance: Utterance, result: Transcription) -> Transcription:
        result = replace(result, phoneme_words=decoder.gives_phonemes)
        if utterance.text is None:
            return result
        heard = hypothesis_text(rule, decoder, result.hypotheses[0])
        scored = Transcribed(utterance.id, references[utterance.text], heard)
        return replace(result, transcript=utterance.text, rule=rule, scored=scored)

    outcomes = process_in_order(source, utterances, decoding(decoder), threads(given))
    return deliver(given, source, utterances, outcomes, complete)
