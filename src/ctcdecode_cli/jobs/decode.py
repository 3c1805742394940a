"""Decoding each input, and marking its errors where it has a transcript."""

from dataclasses import replace

from ..corpora.utterance import Utterance
from ..output.transcription import Transcription
from ..scoring.edits import Transcribed
from .decoding import open_decoder, open_rule
from .delivery import deliver
from .inputs import open_inputs, thread_count
from .options import Request
from .references import convert_references, hypothesis_text
from .runner import decoding, process_in_order


def decode(request: Request) -> int:
    """Returns the number of inputs that failed."""
    with open_inputs(request) as (source, utterances):
        decoder = open_decoder(request, source)
        rule = open_rule(request, decoder)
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

        outcomes = process_in_order(source, utterances, decoding(decoder), thread_count(request))
        return deliver(request, source, utterances, outcomes, complete)
