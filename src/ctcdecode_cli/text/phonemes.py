"""ARPAbet: its inventory, stress marks and IPA equivalents."""

from ..errors import InputError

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


def split_phoneme_text(text: str) -> list[list[str]]:
    """`HH AY1 | DH EH1 R` as a list of words, each a list of phonemes."""
    return [phonemes for word in text.split("|") if (phonemes := word.split())]
