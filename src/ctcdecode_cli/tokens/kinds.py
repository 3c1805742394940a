"""Whether tokens are phonemes, characters or subwords."""

import re
import string
import unicodedata
from collections.abc import Sequence
from typing import Literal

from ..errors import InputError, some
from ..text.phoneme_texts import has_ipa
from ..text.phonemes import ARPABET
from .subwords import is_marked

Kind = Literal["phonemes", "characters", "subwords"]

_IPA = re.compile("[\u0250-\u02ffæðŋθβχ]")


def find_kind(tokens: Sequence[str], has_boundary: bool) -> Kind:
    """From the tokens that are neither the blank, a boundary nor a marker."""
    if any(map(is_marked, tokens)):
        return "subwords"
    if any(token.endswith("@@") and len(token) > 2 for token in tokens):
        raise InputError(
            "subwords that end in @@ cannot be joined; `kind=phonemes` keeps them apart"
        )
    if mostly_arpabet(tokens):
        return "phonemes"
    # Few phone sets use nearly all of a to z, as writing does.
    has_alphabet = len({token.lower() for token in tokens} & set(string.ascii_lowercase)) >= 24
    if has_ipa(letters := "".join(tokens), 3):
        ipa = [token for token in tokens if _IPA.search(token)]
        share = len(ipa) / len(tokens)
        if share >= 0.25 or (share >= 0.05 and {"ː", "ˈ"} & set(letters)):
            return "phonemes"
        if share >= 0.05 and not has_alphabet:
            raise _unsettled(ipa)
    long = [token for token in tokens if not all(map(_joins, token[1:]))]
    latin = [token for token in long if re.search("[A-Za-z]", token) or _IPA.search(token)]
    if not long or (4 * len(long) <= len(tokens) and (has_alphabet or not latin)):
        return "characters"  # with a few digraphs or ligatures
    if has_alphabet and set(string.digits) <= set(tokens):
        return "characters"
    if not has_boundary:
        return "phonemes"  # nothing says how they would join, so they stay separate symbols
    raise _unsettled(long)


def mostly_arpabet(tokens: Sequence[str]) -> bool:
    """Most consonant letters are ARPAbet too, but no vowel letter is."""
    upper = [token.upper() for token in tokens]
    known = [token for token in upper if token in ARPABET]
    long = [token for token in known if len(token) > 1]
    return 2 * len(known) > len(tokens) and len(long) > 2 * len(set("AEIOU") & set(upper))


def _joins(character: str) -> bool:
    """Whether it is written with what is before it, as marks, joiners, kana and hanzi are."""
    category = unicodedata.category(character)
    return category[0] == "M" or category == "Cf" or unicodedata.east_asian_width(character) == "W"


def _unsettled(tokens: Sequence[str]) -> InputError:
    return InputError(
        f"tokens such as {some(tokens, 3)} could be phonemes or parts of words; "
        "say which with `kind`"
    )
