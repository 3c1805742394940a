"""Text for a language model, as sentences of words, characters or phonemes."""

import logging
import re
from pathlib import Path

from ..corpora import open_corpus
from ..files import read_lines
from ..scoring.rule import Rule

log = logging.getLogger(__name__)

_MARKS = re.compile(r"</?s>")
_ID = re.compile(r"\S*\d\S*")


def read_sentences(
    name: str, root: Path | None, unit: str, verbatim: bool, has_ids: bool | None
) -> list[str]:
    """From a file with a sentence on each line, or a corpus. Units are separated by spaces."""
    path = Path(name)
    if path.is_file() and path.suffix.lower() not in (".csv", ".tsv", ".json", ".jsonl"):
        lines = [_MARKS.sub(" ", line).strip() for _, line in read_lines(path)]
        if has_ids or (has_ids is None and _start_with_ids(name, lines)):
            lines = ["".join(line.split(None, 1)[1:]) for line in lines]
    else:
        lines = [utterance.text or "" for utterance in open_corpus(name, root).utterances]
    if unit == "phonemes":
        return Rule("per", verbatim=verbatim).convert(lines)
    rule = Rule("wer", verbatim=verbatim)
    words = (" ".join(rule.split(line)) for line in lines)
    return list(words) if unit == "words" else [" ".join(w.replace(" ", "|")) for w in words]


def _start_with_ids(name: str, lines: list[str]) -> bool:
    """Every line starts with a different word that has a digit in it."""
    firsts = [line.split(None, 1)[0] for line in lines if line]
    found = len(set(firsts)) == len(firsts) > 2 and all(map(_ID.fullmatch, firsts))
    if found:
        log.info("%s: each line's first word is taken for an id; --no-ids keeps it", name)
    return found
