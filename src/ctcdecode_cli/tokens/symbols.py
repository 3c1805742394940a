"""The symbols by which the search knows words.

A symbol is a case-folded letter, so that a word is the same however subwords cut it up. For a
phoneme vocabulary it is a token. Either way it is one character of a string.
"""

import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain

from ..text.language import ENGLISH, TURKISH, UNDETERMINED, has_dotless_i, settle_language
from ..text.normalising import lower
from .vocabulary import CHARACTERS, Vocabulary

BREAK = " "  # the symbol between words
PUNCTUATION = frozenset('.,;:!?"()…“”„«»¿¡。，、！？；：؟،।')  # that stands around words
_FIRST_PHONEME = 0x10000
_TURKISH_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyzçğıöşüâîûəëé\u0307")


@lru_cache(maxsize=4)
def model_language(vocabulary: Vocabulary) -> str | None:
    """The language that a model's tokens prove, if any. The letters a to z prove none."""
    if vocabulary.is_arpabet or vocabulary.tokens == CHARACTERS.tokens:
        return ENGLISH
    letters = "".join(filter(str.isalpha, set("".join(vocabulary.pieces))))
    dotless = "ı" in letters or "İ" in letters
    return TURKISH if dotless and _TURKISH_LETTERS.issuperset(letters.lower()) else None


def language_for(vocabulary: Vocabulary, given: str | None, texts: Iterable[str]) -> str:
    """The language of texts that are to be spelled in a model's tokens.

    Bare numbers are read in English by a model that has only English letters.
    """
    texts, model = list(texts), model_language(vocabulary)
    if not any(map(str.isalpha, chain.from_iterable(texts))):
        model = model or (ENGLISH if "".join(vocabulary.pieces).isascii() else None)
    return settle_language(given, texts, model=model)


def fold(word: str, language: str = UNDETERMINED) -> str:
    """Lower case, with accents apart. Unlike `casefold`, it keeps German's ß from ss."""
    if word.isascii() and not has_dotless_i(language):
        return word.lower()
    return unicodedata.normalize("NFD", lower(word, language).replace("ς", "σ"))


def phoneme_symbol(token: int) -> str:
    return chr(_FIRST_PHONEME + token)


def token_symbols(vocabulary: Vocabulary, convert: Callable[[str], str] = fold) -> list[str]:
    if vocabulary.kind == "phonemes":
        return [piece and phoneme_symbol(i) for i, piece in enumerate(vocabulary.pieces)]
    return list(map(convert, vocabulary.pieces))


def has_both_cases(text: str) -> bool:
    return text != text.lower() and text.replace("ß", "") != text.replace("ß", "").upper()
