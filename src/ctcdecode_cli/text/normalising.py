"""Text as people type it, reduced to the words that are spoken."""

import re
import unicodedata
from functools import lru_cache

from .numerals import SCALES, spell_numbers

_PLAIN = re.compile(r"[a-z' ]*")
_MARKER = re.compile(  # other square brackets hold an editor's words, which are spoken
    r"<[^\s<>]+>|\[(?:[\w-]*noise|unk|sil(?:ence)?|laugh\w*|cough\w*|breath\w*|music|applause"
    r"|inaudible|unintelligible|crosstalk|blank_audio)\]"
)
_WRITTEN = re.compile(rf"[$£][\d.,]+\s+(?:{'|'.join(SCALES)})\b\S*|\S+", re.IGNORECASE)
DOTTED_I = "İ".lower()  # an i with a second dot, which Turkish does not write


class _Signs(dict[int, str]):
    """A table for `str.translate`. Whatever is not listed, and is no letter, becomes a space."""

    def __missing__(self, code: int) -> str:
        self[code] = chr(code) if unicodedata.category(chr(code))[0] in "LMN" else " "
        return self[code]


_SIGNS = _Signs(dict.fromkeys(map(ord, "'’‘ʼ`"), "'"))
_SIGNS |= {ord("&"): " and ", ord("%"): " percent ", ord("\u00ad"): ""}


def spoken_words(text: str) -> list[str]:
    """Lower-case words with no punctuation but apostrophes. Numbers are spelled in English.

    Markers such as `<unk>` and `[noise]` are left out, as they are from a decoder's text.
    """
    text = text.lower()
    if not _PLAIN.fullmatch(text):
        text = _MARKER.sub(" ", unicodedata.normalize("NFKC", text)).replace(DOTTED_I, "i")
        text = spell_numbers(text).translate(_SIGNS)
    words = text.split()
    return _unquote(words) if " '" in text or text.startswith("'") else words


_spoken_for = lru_cache(1 << 15)(spoken_words)


def written_words(text: str) -> list[tuple[str, list[str]]]:
    """Each word as it is written, with the words spoken for it: `("21,", ["twenty", "one"])`.

    Punctuation that stands alone stays with the word before it.
    """
    words: list[tuple[str, list[str]]] = []
    for written in _WRITTEN.findall(text):
        if spoken := _spoken_for(written):
            words.append((" ".join(written.split()), spoken))
        elif words:
            words[-1] = (f"{words[-1][0]} {written}", words[-1][1])
    return words


def _unquote(words: list[str]) -> list[str]:
    """Drop apostrophes that are quotation marks, and keep those of `dogs'` and `it's`."""
    kept = []
    quoted = False
    for word in words:
        quoted = quoted or word.startswith("'")
        if quoted and word.endswith("'"):
            word, quoted = word.rstrip("'"), False
        if word := word.lstrip("'"):
            kept.append(word)
    return kept
