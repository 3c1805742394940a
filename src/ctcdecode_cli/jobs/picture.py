"""Gathering what goes into an utterance's picture."""

import logging
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ..alignment.aligner import align
from ..corpora.audio import stream_audio
from ..corpora.utterance import Utterance
from ..emissions.checking import ScoreKind, to_log_probs
from ..emissions.record import Emissions
from ..errors import InputError
from ..hypothesis import Span
from ..output.plot import draw_utterance
from ..output.transcription import Transcription
from .sources import AudioSource, Heard, Source

log = logging.getLogger(__name__)


_MOST_FRAMES = 1500


def draw(
    path: Path,
    source: Source,
    utterance: Utterance,
    result: Transcription,
    scores: ScoreKind | None,
) -> None:
    [heard] = source.hear([utterance])
    assert isinstance(heard, Heard)  # it has just been decoded
    emissions = Emissions.join(list(_first(heard.chunks, _MOST_FRAMES + 1)))
    whole = len(emissions) <= _MOST_FRAMES
    if not whole:
        log.warning("the picture shows only the first %s frames", f"{_MOST_FRAMES:,}")
    log_probs = to_log_probs(emissions.scores[:_MOST_FRAMES], scores)

    name = "aligned" if result.is_alignment else "decoded"
    tiers: dict[str, Sequence[Span]] = {name: result.tokens}
    if not result.phoneme_words:
        tiers[f"{name} words"] = result.words
    if result.transcript and whole and source.has_ctc:
        with suppress(InputError):  # a transcript that cannot be aligned is left out
            said = align(log_probs, result.transcript, source.vocabulary, **asdict(source.clock))
            reference = replace(result, hypotheses=[said], phoneme_words=False)
            tiers |= {"reference": reference.tokens, "reference words": reference.words}

    audio = attention = None
    if isinstance(source, AudioSource):
        rate = source.model.sample_rate
        count = round(source.clock.seconds(len(log_probs)) * rate)
        audio = np.concatenate(list(_first(stream_audio(utterance, rate), count)))[:count], rate
    if source.attention_model and emissions.encoded is not None and whole:
        attention = source.attention_model.attention_weights(
            emissions.encoded, list(result.best.token_ids)
        )
    title = f"{result.id} ({result.model})"
    draw_utterance(
        path, title, audio, log_probs, source.vocabulary, source.clock, tiers, attention, result.ipa
    )


def _first[T: Sized](chunks: Iterable[T], size: int) -> Iterator[T]:
    """Enough chunks to hold `size` frames or samples."""
    for chunk in chunks:
        yield chunk
        size -= len(chunk)
        if size <= 0:
            return
