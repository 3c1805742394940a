"""Text as people type it, reduced to the words that are spoken."""

import re
import unicodedata

from .numerals import spell_numbers

_PLAIN = re.compile(r"[a-z' ]*")
_SIGNS = str.maketrans(
    {"’": "'", "‘": "'", "ʼ": "'", "`": "'", "&": " and ", "%": " percent ", "\u00ad": ""}
)


def spoken_words(text: str) -> list[str]:
    """Lower-case words with no punctuation but apostrophes. Numbers are spelled in English."""
    text = text.lower()
    if not _PLAIN.fullmatch(text):
        text = spell_numbers(unicodedata.normalize("NFKC", text)).translate(_SIGNS)
        text = "".join(c if c == "'" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    words = text.split()
    return _unquote(words) if " '" in text or text.startswith("'") else words


def written_words(text: str) -> list[tuple[str, list[str]]]:
    """Each word as it is written, with the words spoken for it: `("21,", ["twenty", "one"])`.

    Punctuation that stands alone stays with the word before it.
    """
    words: list[tuple[str, list[str]]] = []
    for written in text.split():
        if spoken := spoken_words(written):
            words.append((written, spoken))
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
