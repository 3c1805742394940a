"""Telling transcripts of phonemes from those of words."""

from collections.abc import Iterable
from itertools import islice

from .phonemes import ARPABET

_ONLY_IPA = frozenset("ɪʊʌɑɹʃθʒːɐɾˈɚɡ")
_SILENCES = frozenset(["SIL", "SP", "SPN", "NSN", "PAU", "H#"])
_LIKE_WORDS = frozenset(["AH", "AW", "AY", "EH", "ER", "OW", "OY", "SH", "UH"])


def has_ipa(text: str, letters: int = 1) -> bool:
    return not text.isascii() and len(_ONLY_IPA.intersection(text)) >= letters


def is_phoneme_text(text: str) -> bool:
    """Whether a transcript is ARPAbet already, and not words such as "AH OH" or "B"."""
    labels = [label for label in text.upper().replace("|", " ").split() if label not in _SILENCES]
    known = [label for label in labels if label in ARPABET]
    long = {label for label in set(known) if len(label) > 1}
    if len(known) < len(labels):  # it may still be phonemes, with some of another set's
        return 2 * len(known) > len(labels) and bool(long - _LIKE_WORDS)
    return bool(long - _LIKE_WORDS or (long and len(long) < len(set(labels))))


def are_phoneme_texts(texts: Iterable[str]) -> bool:
    """Whether a file's transcripts are ARPAbet, going by the first that are not empty."""
    sample = _sample(texts)
    return 2 * sum(map(is_phoneme_text, sample)) > len(sample)


def are_ipa_texts(texts: Iterable[str]) -> bool:
    """Whether they are IPA with a space after each phoneme."""
    text = " ".join(_sample(texts))
    return has_ipa(text.replace("θ", "")) and _mean_length(text) < 2.5  # Greek has θ


def are_symbol_texts(texts: Iterable[str]) -> bool:
    """Whether they are in a phone set other than ARPAbet: short, and with many lone consonants."""
    sample = _sample(texts)
    labels = (text := " ".join(sample)).lower().split()
    lone = sum(len(label) == 1 and label in "bcdfghjklmnpqrstvwxz" for label in labels)
    short = 4 * lone > len(labels) >= 20 and _mean_length(text) < 2.5
    return are_ipa_texts(sample) or (short and not are_phoneme_texts(sample))


def _sample(texts: Iterable[str]) -> list[str]:
    return list(islice(filter(None, texts), 100))


def _mean_length(text: str) -> float:
    return len("".join(labels := text.split())) / len(labels)
