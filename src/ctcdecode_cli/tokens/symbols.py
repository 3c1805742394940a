"""The symbols by which the search knows words.

A symbol is a case-folded letter, so that a word is the same however subwords cut it up. For a
phoneme vocabulary it is a token. Either way it is one character of a string.
"""

import unicodedata
from collections.abc import Callable

from ..text.normalising import DOTTED_I
from .vocabulary import Vocabulary

BREAK = " "  # the symbol between words
PUNCTUATION = frozenset('.,;:!?"()…“”„«»¿¡。，、！？；：؟،।')  # that stands around words
_FIRST_PHONEME = 0x10000


def fold(word: str) -> str:
    """Lower case, with accents apart. Unlike `casefold`, it keeps German's ß from ss."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFD", word.lower().replace(DOTTED_I, "i").replace("ς", "σ"))


def phoneme_symbol(token: int) -> str:
    return chr(_FIRST_PHONEME + token)


def token_symbols(vocabulary: Vocabulary, spell: Callable[[str], str] = fold) -> list[str]:
    if vocabulary.kind == "phonemes":
        return [piece and phoneme_symbol(i) for i, piece in enumerate(vocabulary.pieces)]
    return list(map(spell, vocabulary.pieces))


def has_both_cases(text: str) -> bool:
    return text != text.lower() and text.replace("ß", "") != text.replace("ß", "").upper()
