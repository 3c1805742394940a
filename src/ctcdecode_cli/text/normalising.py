"""Text as people type it, reduced to the words that are spoken."""

import re
import unicodedata
from functools import lru_cache
from itertools import islice

from .abbreviations import ABBREVIATIONS, expand_abbreviations
from .language import ENGLISH, has_dotless_i
from .numerals import SCALES, say_numbers
from .scripts import has_unspaced, is_segmented, split_unspaced

# Most English needs only this table. It gives zero for the bytes that need the full rules.
_PLAIN = bytes(
    ord(c.lower()) if c.isalpha() or c == "'" else 0 if c in "0123456789&%<[`" else ord(" ")
    for c in map(chr, range(128))
).ljust(256)
_MARKER = re.compile(  # other square brackets hold an editor's words, which are spoken
    r"<[^\s<>]+>|\[(?:[\w-]*noise|unk|sil(?:ence)?|laugh\w*|cough\w*|breath\w*|music|applause"
    r"|inaudible|unintelligible|crosstalk|blank_audio)\]",
    re.IGNORECASE,
)
_WRITTEN = re.compile(  # Ethiopic has a sign of its own between words
    rf"[$£][\d.,]+\s+(?:{'|'.join(SCALES)})\b\S*|[^\s፡]+፡*|፡+", re.IGNORECASE
)
# NFKC would cut up or change these letters of Thai, Lao, Armenian and Korean, and the accent that
# people type for an apostrophe.
_COMPATIBLE = re.compile("[^ำຳໜໝև\u3131-\u318e´]+")
_JOINERS = "\u200c\u200d"  # part of a word's spelling in Persian and in Indic scripts
_INSIDE_WORDS = re.compile('(?<=l)·(?=l)|(?<=[א-ת])"(?=[א-ת])')  # in Catalan and Hebrew
_INSIDE_NUMBERS = re.compile(r"(?<=\d)([.,:٫٬])(?=\d)")


class _Signs(dict[int, str]):
    """A table for `str.translate`. What is no letter becomes a space, unless it is invisible."""

    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))
        invisible = category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(chr(code), "")
        self[code] = "" if invisible else chr(code) if category[0] in "LMN" else " "
        return self[code]


_SIGNS = _Signs(str.maketrans(dict.fromkeys("'’‘ʼ`´׳", "'")))
_SIGNS |= str.maketrans(dict.fromkeys("՛՜՞״", ""))  # Armenian and Hebrew write these inside words
_SIGNS |= str.maketrans({"\u200b": " "} | {joiner: joiner for joiner in _JOINERS})


def lower(text: str, language: str) -> str:
    """Python would give İ a second dot, and does not know that Turkish pairs I with ı."""
    if has_dotless_i(language):
        text = unicodedata.normalize("NFC", text).replace("I", "ı")
    return text.lower().replace("i\u0307", "i")


def spoken_words(text: str, language: str = ENGLISH, *, say_codes: bool = False) -> list[str]:
    """Lower-case words with no punctuation but apostrophes. `language` is a settled one.

    In English, numbers and titles become words. Digits in a code such as `AB-1034` do so only with
    `say_codes`. Markers such as `<unk>` and `[noise]` are left out, as from a decoder's text.
    """
    if language != ENGLISH:
        return _words(text, language, say_codes)
    if text.isascii() and "\0" not in (plain := text.encode().translate(_PLAIN).decode()):
        words = plain.split()
        if "'" in plain and (" '" in plain or plain[0] == "'"):
            words = _unquote(words)
    else:
        words = _words(text, language, say_codes)
    return words if ABBREVIATIONS.isdisjoint(words) else expand_abbreviations(words)


def _words(text: str, language: str, say_codes: bool) -> list[str]:
    if not text.isascii():
        text = _COMPATIBLE.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
        text = text.replace("\u0e4d\u0e32", "ำ").replace("\u0ecd\u0eb2", "ຳ")  # typed in two parts
    text = _without_signs(lower(text, language), language, say_codes)
    words = text.split()
    return _unquote(words) if " '" in text or text.startswith("'") else words


def _without_signs(text: str, language: str, say_codes: bool) -> str:
    text = _MARKER.sub(" ", text)
    if not text.isascii():
        text = _INSIDE_WORDS.sub("", text)
    if language == ENGLISH:
        text = say_numbers(text, say_codes).replace("&", " and ").replace("%", " percent ")
        text = text.translate(_SIGNS)
    else:
        parts = _INSIDE_NUMBERS.split(text)
        parts[::2] = [part.translate(_SIGNS) for part in parts[::2]]
        text = "".join(parts)
    if _JOINERS[0] in text or _JOINERS[1] in text:  # at the start of a word they join nothing
        text = " ".join(word.lstrip(_JOINERS) for word in text.split())
    return text


_words_for = lru_cache(1 << 15)(_words)


def written_words(text: str, language: str = ENGLISH) -> list[tuple[str, list[str]]]:
    """Each word as it is written, with the words spoken for it: `("21,", ["twenty", "one"])`.

    Punctuation that stands alone stays with the word before it, or else the first. In a script
    written without spaces each character is a word, unless the text has been cut into words.
    """
    runs = _WRITTEN.findall(text)
    by_character = has_unspaced(text) and not is_segmented(text)
    words: list[tuple[str, list[str]]] = []
    leading = ""
    for run in runs:
        whole = not by_character or not has_unspaced(run)
        for written in [run] if whole else split_unspaced(_MARKER.sub(" ", run)):
            if spoken := _words_for(written, language, True):
                words.append((" ".join((leading + written).split()), spoken))
                leading = ""
            elif words:
                words[-1] = (f"{words[-1][0]} {written}", words[-1][1])
            else:
                leading += f"{written} "
    said = [word for _, spoken in words for word in spoken]
    if language != ENGLISH or ABBREVIATIONS.isdisjoint(said):
        return words
    expanded = iter(expand_abbreviations(said))
    return [(written, list(islice(expanded, len(spoken)))) for written, spoken in words]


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
