"""ARPAbet: its inventory, stress marks and IPA equivalents."""

from collections.abc import Iterable
from itertools import islice

from .errors import InputError

_CONSONANT_IPA = {
    "B": "b", "CH": "tʃ", "D": "d", "DH": "ð", "F": "f", "G": "ɡ", "HH": "h", "JH": "dʒ",
    "K": "k", "L": "l", "M": "m", "N": "n", "NG": "ŋ", "P": "p", "R": "ɹ", "S": "s", "SH": "ʃ",
    "T": "t", "TH": "θ", "V": "v", "W": "w", "Y": "j", "Z": "z", "ZH": "ʒ",
}  # fmt: skip
_VOWEL_IPA = {
    "AA": "ɑ", "AE": "æ", "AH": "ʌ", "AO": "ɔ", "AW": "aʊ", "AY": "aɪ", "EH": "ɛ", "ER": "ɝ",
    "EY": "eɪ", "IH": "ɪ", "IY": "i", "OW": "oʊ", "OY": "ɔɪ", "UH": "ʊ", "UW": "u",
}  # fmt: skip
_STRESS_IPA = {"": "", "0": "", "1": "ˈ", "2": "ˌ"}

IPA = {
    **_CONSONANT_IPA,
    **{v + s: mark + ipa for v, ipa in _VOWEL_IPA.items() for s, mark in _STRESS_IPA.items()},
    "AH0": "ə",
    "ER0": "ɚ",
}
ARPABET, CONSONANTS = frozenset(IPA), frozenset(_CONSONANT_IPA)
# What the built-in phoneme models tell apart, in their order. Stress 2 is folded into 0.
INVENTORY = tuple(sorted([*_CONSONANT_IPA, *(v + s for v in _VOWEL_IPA for s in "01")]))
_FROM_IPA = {ipa: phoneme for phoneme, ipa in IPA.items()} | {"|": "|"}
_ONLY_IPA = frozenset("ɪʊʌɑɹʃθʒːɐɾˈɚɡ")
_SILENCES = frozenset(["SIL", "SP", "SPN", "NSN", "PAU", "H#"])
_LIKE_WORDS = frozenset(["AH", "AW", "AY", "EH", "ER", "OW", "OY", "SH", "UH"])


def fold_stress(phoneme: str) -> str:
    """The inventory's form of an ARPAbet phoneme: a vowel's stress is 1, or else 0."""
    base = drop_stress(phoneme)
    return base + "0" if base in _VOWEL_IPA and not phoneme.endswith("1") else phoneme


def drop_stress(phoneme: str) -> str:
    return phoneme.rstrip("012") if phoneme.upper() in ARPABET else phoneme


def to_ipa(text: str) -> str:
    """Phoneme text in IPA. Whatever is not ARPAbet stays as it is."""
    return " ".join(IPA.get(phoneme.upper(), phoneme) for phoneme in text.split())


def from_ipa(text: str) -> str:
    """The reverse of `to_ipa`."""
    try:
        return " ".join(fold_stress(_FROM_IPA[label]) for label in text.split())
    except KeyError as error:
        raise InputError(
            f"the IPA {str(error)[:40]} has no ARPAbet; give both sides in the same symbols"
        ) from None


def has_ipa(text: str, letters: int = 1) -> bool:
    return not text.isascii() and len(_ONLY_IPA.intersection(text)) >= letters


def is_phoneme_text(text: str) -> bool:
    """Whether a transcript is ARPAbet already, and not words such as "AH OH" or "B"."""
    labels = [label for label in text.upper().replace("|", " ").split() if label not in _SILENCES]
    known = [label for label in labels if label in ARPABET]
    long = {label for label in known if len(label) > 1}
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


def split_phoneme_text(text: str) -> list[list[str]]:
    """`HH AY1 | DH EH1 R` as a list of words, each a list of phonemes."""
    return [phonemes for word in text.split("|") if (phonemes := word.split())]
