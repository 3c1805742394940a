"""Writing `decode`'s and `align`'s results as they come, past bad files."""

import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from ..corpora.utterance import Utterance
from ..errors import InputError
from ..files.progress import progress
from ..hypothesis import Hypothesis
from ..output.transcription import Transcription
from ..output.writers import FORMATS, open_output, output_paths
from ..tokens.vocabulary import CHARACTERS, PHONEMES
from .options import Request
from .runner import Failures, Outcome
from .sources import Source

log = logging.getLogger(__name__)


def transcription_paths(request: Request, utterances: Sequence[Utterance]) -> list[Path]:
    """The files that `deliver` will write, beside any picture."""
    output = request.output
    format = FORMATS[output.format_among(FORMATS)]
    return output_paths(format, output.output, [utterance.id for utterance in utterances])


def describe_tokens(source: Source) -> dict[str, Any]:
    """What was inferred about the tokens. Of a bundled model's nothing is."""
    if source.vocabulary.tokens in (PHONEMES.tokens, CHARACTERS.tokens):
        return {}
    return {**source.vocabulary.describe(), "adapter": source.describe().get("adapter")}


def deliver(
    request: Request,
    source: Source,
    utterances: Sequence[Utterance],
    outcomes: Iterable[Outcome[list[Hypothesis]]],
    complete: Callable[[Utterance, Transcription], Transcription],
) -> int:
    """`complete` adds what only the command knows. Returns the number that failed."""
    output = request.output
    if output.plot and len(utterances) > 1:
        raise InputError("`plot` draws one utterance; give one file or one `index`")
    if output.ipa and source.vocabulary.kind != "phonemes":
        raise InputError(f"`ipa` is for phoneme models, and {source.name} spells; leave it out")
    format, ids = FORMATS[output.format_among(FORMATS)], [u.id for u in utterances]
    decisions = describe_tokens(source)
    failures = Failures(len(ids))
    with open_output(format, output.output, ids, source.has_times) as write:
        for outcome in progress(outcomes, "working", len(ids)) if output.output else outcomes:
            if isinstance(outcome.result, InputError):
                failures.report(outcome.result)
                continue
            if not outcome.result:
                log.warning("%s: no text that is allowed fits its frames", outcome.utterance.id)
            result = Transcription(
                outcome.utterance.id,
                outcome.result,
                outcome.seconds,
                source.name,
                has_times=source.has_times,
                phoneme_tokens=source.vocabulary.kind == "phonemes",
                ipa=output.ipa,
                decisions=decisions,
            )
            result = complete(outcome.utterance, result)
            write(result)
    if output.plot:
        from .picture import draw

        draw(output.plot, source, utterances[0], result, request.matrices.scores)
    return failures.count
