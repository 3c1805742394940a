"""Decoding each input, and marking its errors where it has a transcript."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ..corpora.utterance import Utterance
from ..decoders.base import Decoder
from ..errors import InputError
from ..output.transcription import Transcription
from .decoding import describe_lm, open_decoder
from .delivery import deliver
from .gates import warn_of_failures
from .inputs import open_inputs, thread_count, with_the_models_lm
from .metrics import DecoderScorer
from .options import Request
from .references import reference_ids, references_of
from .runner import decoding, process_in_order

log = logging.getLogger(__name__)


def decode(request: Request) -> int:
    """Returns the number of inputs that failed."""
    request = with_the_models_lm(request)
    with open_inputs(request) as (source, utterances):
        decoder = open_decoder(request, source, utterances)
        scorer = _open_scorer(request, decoder, utterances)

        language = scorer.metric.language if scorer else request.text.language
        lm = describe_lm(request, decoder)

        def complete(utterance: Utterance, result: Transcription) -> Transcription:
            decisions = {"language": language, **result.decisions, **lm}
            result = replace(result, phoneme_words=decoder.gives_phonemes, decisions=decisions)
            if not scorer or utterance.id not in scorer.references:
                return result
            [scored] = scorer.score_texts({utterance.id: scorer.text(result.best)})
            if scored.error:
                warn_of_failures([scored])
                return result
            return replace(result, transcript=utterance.text, metric=scorer.metric, scored=scored)

        outcomes = process_in_order(source, utterances, decoding(decoder), thread_count(request))
        return deliver(request, source, utterances, outcomes, complete)


def _open_scorer(
    request: Request, decoder: Decoder, utterances: Sequence[Utterance]
) -> DecoderScorer | None:
    """Transcripts that merely come with the audio never stand in the way of decoding it."""
    references = references_of(utterances)
    asked = request.inputs.references or request.text.metric
    if not (ids := reference_ids(references)) and not asked:
        return None
    try:
        return DecoderScorer(request.text, decoder, references, ids)
    except InputError as error:
        if asked:
            raise
        log.warning("errors are not marked: %s", error)
        return None
