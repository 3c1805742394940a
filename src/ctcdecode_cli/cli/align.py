"""`ctcdecode align`."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import click

from ..errors import InputError
from . import options


@click.command("align")
@options.inputs
@click.option("--text", help="What is said, as people type it, or as phonemes.")
@click.option("--text-file", type=options.FILE, help="The same, from a file.")
@options.model
@options.matrices
@options.transcriptions
def command(**values: Any) -> int:
    """Find when each word and phoneme of a known text is said.

    FILE is audio, a corpus, or saved emissions. The text is --text, --text-file, --references,
    the corpus's transcript, or a .txt beside the audio.
    """
    import os
    from dataclasses import asdict, replace
    from pathlib import Path

    from ..alignment.aligner import align
    from ..corpora.utterance import Utterance
    from ..files.reading import read_text
    from ..hypothesis import Hypothesis
    from ..jobs.references import require_texts
    from ..jobs.runner import process_in_order
    from ..jobs.sources import Heard
    from ..tokens.tokenising import is_token_text, prepare_texts
    from .delivery import deliver
    from .inputs import open_files, threads

    given = SimpleNamespace(**values)
    if given.text is not None and given.text_file:
        raise InputError("give --text or --text-file, not both")
    if given.text and given.text.lower().endswith((".txt", ".lab")) and os.path.isfile(given.text):
        given.text_file = Path(given.text)
    text = read_text(given.text_file) if given.text_file else given.text
    source, utterances = open_files(given, text)
    if not source.has_ctc:
        raise InputError(f"{source.name} has no CTC head, which alignment needs; use another model")
    vocabulary = source.vocabulary
    prepare_texts(require_texts(utterances, "give it with --text or --references"), vocabulary)

    def work(batch: Sequence[tuple[Utterance, Heard]]) -> list[list[Hypothesis]]:
        clock = asdict(source.clock)
        return [
            [align(heard.whole(), u.text or "", vocabulary, scores=given.scores, **clock)]
            for u, heard in batch
        ]

    return deliver(
        given,
        source,
        utterances,
        process_in_order(source, utterances, work, threads(given)),
        lambda u, result: replace(
            result,
            is_alignment=True,
            phoneme_words=result.phoneme_tokens and is_token_text(u.text or "", vocabulary),
        ),
    )
