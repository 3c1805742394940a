"""NIST's CTM and trn, as sclite reads them."""

import re
from collections.abc import Iterator

from ..scoring.nist import one_word_id
from .transcription import Transcription

_MARKUP = re.compile(r"[(){}]|^;;|(?<!\S)[/@|](?!\S)")  # to sclite: options, alternatives, comments


def render_ctm(result: Transcription) -> Iterator[str]:
    """A line for each word, or each phoneme if they have no spelling. Mismatches are comments."""
    name = one_word_id(result.id)
    for kind, span in result.mismatches():
        yield f";; {kind}: {name} 1 {span.start:.3f} {span.end - span.start:.3f} {span.label}\n"
    for span in result.tokens if result.phoneme_words else result.words:
        label = "_".join(_words(span.label)) or "_"
        length = span.end - span.start
        yield f"{name} 1 {span.start:.3f} {length:.3f} {label} {span.confidence:.4f}\n"


def render_trn(result: Transcription) -> Iterator[str]:
    words = _words(result.text(result.best))
    yield " ".join([*words, f"({one_word_id(result.id)})\n"])


def _words(text: str) -> list[str]:
    """To sclite, a semicolon inside a word starts a tag, unless it is escaped."""
    return re.sub(r";(?=\S)", r"\\;", _MARKUP.sub("", text)).split()
