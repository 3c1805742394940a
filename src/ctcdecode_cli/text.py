"""Text as people type it, reduced to the words that are spoken."""

import re
import unicodedata

from .english import g2p_en

_PLAIN = re.compile(r"[a-z' ]*")
_SIGNS = str.maketrans(
    {"’": "'", "‘": "'", "ʼ": "'", "`": "'", "&": " and ", "%": " percent ", "\u00ad": ""}
)
_NUMBER = re.compile(r"[$£]?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?:(?:st|nd|rd|th)\b)?")


def spoken_words(text: str) -> list[str]:
    """Lower-case words with no punctuation but apostrophes. Numbers are spelled in English."""
    text = text.lower()
    if not _PLAIN.fullmatch(text):
        text = _NUMBER.sub(_spell_number, unicodedata.normalize("NFKC", text)).translate(_SIGNS)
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


def _spell_number(match: re.Match[str]) -> str:
    number = match[0]
    whole, point, fraction = number.partition(".")
    if len(whole) > 20 or (whole[0] == "0" and whole.isdigit()):
        whole = " ".join(filter(str.isdigit, whole))
    if point and not (whole[0] == "$" and len(fraction) == 2):  # only cents are read as a number
        currency = {"$": " dollars", "£": " pounds"}.get(whole[0], "")
        digits = " ".join(filter(str.isdigit, fraction))
        whole, point, fraction = whole.lstrip("$£"), " point ", digits + currency
    return f" {g2p_en().expand.normalize_numbers(whole + point + fraction)} "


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
