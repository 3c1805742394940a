"""Text for a language model, as sentences of words, characters or phonemes."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..corpora import is_corpus, open_corpus
from ..files.reading import read_lines
from ..scoring.metric import Metric
from ..text.language import settle_language
from ..text.normalising import spoken_words
from ..text.scripts import is_segmented, join_words, mostly_unspaced, sample, split_unspaced

log = logging.getLogger(__name__)

_MARKS = re.compile(r"</?s>")
_ID = re.compile(r"\S*\d\S*")


def read_sentences(
    name: str,
    root: Path | None,
    unit: str,
    verbatim: bool,
    has_ids: bool | None,
    language: str | None = None,
) -> Iterable[Sequence[str]]:
    """Each sentence's units, from a file with one on each line, or a corpus."""
    if not is_corpus(name):
        lines = [_MARKS.sub(" ", line).strip() for _, line in read_lines(Path(name))]
        if has_ids or (has_ids is None and _start_with_ids(name, lines)):
            lines = ["".join(line.split(None, 1)[1:]) for line in lines]
    else:
        lines = [utterance.text or "" for utterance in open_corpus(name, root).utterances]
    if unit == "phonemes":
        return map(str.split, Metric("per", verbatim=verbatim).convert(lines))
    language = settle_language(language, lines)
    sentences = (line.split() if verbatim else spoken_words(line, language) for line in lines)
    if mostly_unspaced(lines) and not is_segmented(" ".join(sample(lines))):
        sentences = (_by_character(words, unit) for words in sentences)
    return sentences if unit == "words" else (list("|".join(words)) for words in sentences)


def _by_character(words: list[str], unit: str) -> list[str]:
    """Where nothing marks the words, each character is one, and no boundary stands between them."""
    return split_unspaced(" ".join(words)) if unit == "words" else join_words(words).split()


def _start_with_ids(name: str, lines: list[str]) -> bool:
    """Every line starts with a different word that has a digit in it."""
    firsts = [line.split(None, 1)[0] for line in lines if line]
    found = len(set(firsts)) == len(firsts) > 2 and all(map(_ID.fullmatch, firsts))
    if found:
        log.info("%s: each line's first word is taken for an id; turn `ids` off to keep it", name)
    return found
