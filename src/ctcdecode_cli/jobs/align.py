"""Aligning each input with its known text."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ..alignment.aligner import NO_FIT, align
from ..alignment.script import are_phonemes
from ..corpora.utterance import Utterance
from ..errors import InputError
from ..files.reading import read_text
from ..hypothesis import Hypothesis
from ..output.transcription import Transcription
from ..search.word_lists import read_lexicon
from ..text.sentences import sentences_by_line
from ..tokens.pronunciations import Lexicon
from ..tokens.symbols import language_for
from ..tokens.tokenising import prepare_texts
from .delivery import deliver
from .inputs import open_inputs, thread_count
from .options import Request
from .references import require_texts
from .runner import process_in_order
from .sources import Heard, Source

log = logging.getLogger(__name__)


def align_inputs(request: Request) -> int:
    """Returns the number of inputs that failed."""
    with open_inputs(request, searches=False) as (source, utterances):
        vocabulary, clock = source.vocabulary, asdict(source.clock)
        utterances, language, lexicon = prepare(request, source, utterances)
        if len(utterances) > 1:
            texts = (sentences_by_line(u.text or "", language) for u in utterances)
            prepare_texts((sentence for text in texts for sentence in text), vocabulary)

        def work(batch: Sequence[tuple[Utterance, Heard]]) -> list[list[Hypothesis]]:
            return [[one(text_of(utterance), heard)] for utterance, heard in batch]

        def one(text: str, heard: Heard) -> Hypothesis:
            return align(
                heard.whole(),
                text,
                vocabulary,
                scores=request.matrices.scores,
                language=language,
                lexicon=lexicon,
                strict=request.alignment.strict,
                **clock,
            )

        def complete(utterance: Utterance, result: Transcription) -> Transcription:
            result = replace(
                result,
                is_alignment=True,
                phoneme_words=are_phonemes(utterance.text or "", vocabulary, lexicon),
                decisions={"language": language, **result.decisions},
            )
            _warn_of_mismatch(result, has_stars="*" in (utterance.text or ""))
            return result

        outcomes = process_in_order(source, utterances, work, thread_count(request))
        return deliver(request, source, utterances, outcomes, complete)


def prepare(
    request: Request, source: Source, utterances: Sequence[Utterance]
) -> tuple[list[Utterance], str, Lexicon | None]:
    """The utterances with their texts' line ends, the texts' language, and any lexicon."""
    if not source.has_ctc:
        raise InputError(f"{source.name} has no CTC head, which alignment needs; use another model")
    texts = require_texts(utterances, "give it with `text`, `text_file` or `references`")
    language = language_for(source.vocabulary, request.text.language, texts)
    name, lexicon = request.search.lexicon, None
    if name and name != "cmudict":  # which is always used
        lexicon = Lexicon(read_lexicon(Path(name)), source.vocabulary, language)
    return list(map(_with_line_ends, utterances)), language, lexicon


def text_of(utterance: Utterance) -> str:
    if utterance.text_error and utterance.text is None:
        raise InputError(utterance.text_error)
    return utterance.text or ""


def _with_line_ends(utterance: Utterance) -> Utterance:
    """A corpus joins the lines of a transcript's own file."""
    if not utterance.text or not utterance.text_path or utterance.text_error:
        return utterance
    written = read_text(utterance.text_path)
    return (
        replace(utterance, text=written)
        if " ".join(written.split()) == utterance.text
        else utterance
    )


def _warn_of_mismatch(result: Transcription, has_stars: bool) -> None:
    """Not every format can say so. Whoever writes a star expects speech to be passed over."""
    if result.alignment and not result.alignment.fits:
        log.warning("%s: %s", result.id, NO_FIT)
    counts = {
        "places with speech that is not in the text": 0 if has_stars else len(result.passed_over),
        "parts of the text that are not said": len(result.unspoken),
    }
    if found := [f"{name}: {count:,}" for name, count in counts.items() if count]:
        log.warning("%s does not match its text (%s)", result.id, "; ".join(found))
