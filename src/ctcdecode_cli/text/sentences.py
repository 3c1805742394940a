"""Cutting running prose into sentences, by punctuation and in any script."""

import re
from collections.abc import Iterator

from .abbreviations import ABBREVIATIONS
from .language import ENGLISH
from .scripts import is_segmented, is_unspaced

_CLOSING = "\"'”’)\\]」』）】》»›_"
_NEEDING_A_SPACE = ".?!…\u037e"
_OTHER_ENDS = "。？！｡؟۔।॥։።፧។៕။།༎"
SENTENCE_END = re.compile(rf"[{_NEEDING_A_SPACE}{_OTHER_ENDS}][{_CLOSING}“‘«]*$")
_END = re.compile(
    rf"(?<![{_NEEDING_A_SPACE}])[{_NEEDING_A_SPACE}]+(?:[{_CLOSING}“‘«]| [»”])*(?= )"
    rf"|[{_OTHER_ENDS}](?: ?[{_OTHER_ENDS}])*[{_CLOSING}]*"
    r"|(?<=[\u0e00-\u0eff]) (?=[\u0e00-\u0eff])"  # Thai and Lao end sentences with a space
)
_LAST_WORD = re.compile(r"[\w.]*$")
_NEXT_LETTER = re.compile(r"\W{0,6}(\w?)")
_SHORT_TITLE = re.compile(r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,3}")  # such as Hr. and Mgr.
_TITLES = ABBREVIATIONS | {
    "mme",
    "mlle",
    "sra",
    "srta",
    "dra",
    "sig",
    "dott",
    "rev",
    "col",
    "gen",
    "hon",
    "messrs",
    "vs",
}
_SHORTEST_THAI = 30  # characters; a space parts phrases too


def split_sentences(line: str, language: str = ENGLISH) -> list[str]:
    """The sentences of one line, with single spaces. What has no words stays with a neighbour."""
    line = " ".join(line.split())
    sentences, start, segmented = [], 0, is_segmented(line) if not line.isascii() else False
    for end in _END.finditer(line):
        following = _NEXT_LETTER.match(line, end.end())[1]  # type: ignore[index]
        if end[0] == " ":
            goes_on = segmented or end.start() - start < _SHORTEST_THAI
        elif end[0] == ".":
            word = _LAST_WORD.search(line[max(end.start() - 12, 0) : end.start()])[0]  # type: ignore[index]
            goes_on = _is_shortened(word, following, language) or _is_small(following)
        else:
            goes_on = end[0][0] in _NEEDING_A_SPACE and _is_small(following)
        if following and not goes_on and any(map(str.isalnum, line[start : end.start()])):
            sentences.append(line[start : end.end()].strip())
            start = end.end()
    return [*sentences, line[start:].strip()] if line else []


def sentences_by_line(text: str, language: str = ENGLISH) -> list[str]:
    """The sentences of a text, each cut again at any line end."""
    return [sentence for line in text.splitlines() for sentence in split_sentences(line, language)]


def prose_sentences(text: str, language: str = ENGLISH) -> list[str]:
    """The sentences of a text whose lines may have been wrapped."""
    return [sentence for line in _unwrap(text) for sentence in split_sentences(line, language)]


def _unwrap(text: str) -> Iterator[str]:
    """A blank line ends a paragraph, and so does a short one, such as a heading."""
    for paragraph in re.split(r"\n\s*\n", "\n".join(text.splitlines())):
        lines = [line.strip() for line in paragraph.strip().split("\n")]
        width, parts = max(map(len, lines)), []
        for line, following in zip(lines, [*lines[1:], ""], strict=True):
            unspaced = following and is_unspaced(following[0])
            is_broken = line[-1:] == "-" and line[-2:-1].isalpha()
            parts += [line, "" if unspaced or is_broken else " "]
            if not following or (2 * len(line) < width and not following[0].islower()):
                yield "".join(parts)
                parts = []


def _is_small(letter: str) -> bool:
    """Georgian's letters count as small, but it starts no sentence with a capital."""
    return letter.islower() and letter.title() != letter


def _is_shortened(word: str, following: str, language: str) -> bool:
    """Whether a full stop after this word marks an initial, a title or an ordinal number."""
    if word.isdigit():
        return len(word) < 3 and language != ENGLISH
    if len(word) == 1:
        return word.isupper() and (word != "I" or language != ENGLISH)
    dotted = word[-2:-1] == "." and word[-1].isalpha()
    numbered = following.isdigit() and word.lower() in ("no", "nr", "vol", "pp", "fig", "ch")
    return dotted or numbered or word.lower() in _TITLES or bool(_SHORT_TITLE.fullmatch(word))
