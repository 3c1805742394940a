"""Aligning each input with its known text."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from ..alignment.aligner import align
from ..corpora.utterance import Utterance
from ..errors import InputError
from ..hypothesis import Hypothesis
from ..output.transcription import Transcription
from ..tokens.symbols import language_for
from ..tokens.tokenising import is_token_text, prepare_texts
from .delivery import deliver
from .inputs import open_inputs, thread_count
from .options import Request
from .references import require_texts
from .runner import process_in_order
from .sources import Heard


def align_inputs(request: Request) -> int:
    """Returns the number of inputs that failed."""
    with open_inputs(request, searches=False) as (source, utterances):
        if not source.has_ctc:
            raise InputError(
                f"{source.name} has no CTC head, which alignment needs; use another model"
            )
        vocabulary, clock, kind = source.vocabulary, asdict(source.clock), request.matrices.scores
        texts = require_texts(utterances, "give it with `text` or `references`")
        language = language_for(vocabulary, request.text.language, texts)
        prepare_texts(texts, vocabulary)

        def work(batch: Sequence[tuple[Utterance, Heard]]) -> list[list[Hypothesis]]:
            for utterance, _ in batch:
                if utterance.text_error:
                    raise InputError(utterance.text_error)
            return [
                [
                    align(
                        heard.whole(),
                        u.text or "",
                        vocabulary,
                        scores=kind,
                        language=language,
                        **clock,
                    )
                ]
                for u, heard in batch
            ]

        def complete(utterance: Utterance, result: Transcription) -> Transcription:
            as_phonemes = result.phoneme_tokens and is_token_text(utterance.text or "", vocabulary)
            decisions = {"language": language, **result.decisions}
            return replace(
                result, is_alignment=True, phoneme_words=as_phonemes, decisions=decisions
            )

        outcomes = process_in_order(source, utterances, work, thread_count(request))
        return deliver(request, source, utterances, outcomes, complete)
