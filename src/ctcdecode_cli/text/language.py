"""Whose rules normalise a run's texts. A language is a lower-case ISO 639 code."""

import re
from collections.abc import Iterable
from functools import cache

from ..errors import InputError
from ..files.paths import NLTK_DATA
from .phoneme_texts import are_phoneme_texts
from .scripts import sample, split_unspaced

ENGLISH, TURKISH, UNDETERMINED = "en", "tr", "und"


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Frequent in English, and not in other languages.
_ONLY_ENGLISH = _set_of(
    """the and that it with you his she they this not but from which have had were are him their
    there would what when who been your about out said could them then into its our how should these
    some than very because where only other after before"""
)
FUNCTION_WORDS = _ONLY_ENGLISH | _set_of(
    "a an i he we my her of in on at to for by as or is was has near so if"
)
_USUAL = FUNCTION_WORDS | _set_of(
    """be all one me no up man do now did two any old see day us can way go own may men say too am
    yet off get saw new why put let far few yes sir got oh set nor lay end sat air god boy use bed
    six big sea red war ask ten run eye low ran ill age sun bad cut arm law pay ago try top sit sky
    act art joy cry bit lie eat box tea hot ear dog dry lot ice fit fly buy add leg cat row key fun
    ate car gun won bag cow win wet job fox cup hit oil tip gas fix map egg tax web bus app bar ok
    fee kid hi pm mr mrs dr st mph hello zero also"""
)
# Frequent in other languages, and in the English dictionary only as names or parts of them.
_FOREIGN = _set_of(
    """de la el los las y en del que se su un una con por al es le les et des du il est je ne au une
    di che e da dos das na em um uma o os der und zu den ein ist ich mit von im sie hat het van te
    een er op zijn och att det har og dan yang wa ya ni ng sa sur pas nous oder auf eller"""
)
_CODE = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*")
_TWO_LETTERS = {"eng": "en", "tur": "tr", "aze": "az", "azj": "az"}
_DOTLESS = frozenset(["tr", "az", "crh", "gag"])
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")


def check_language(code: str) -> str:
    """The language of a code such as `de`, `eng`, `pt-BR` or `cmn-script_simplified`."""
    if not isinstance(code, str) or not (found := _CODE.fullmatch(code.strip().lower())):
        raise InputError(
            f"`language` must be a code of two or three letters, not {str(code)[:40]!r}; "
            "write it like en, deu or pt-BR"
        )
    return _TWO_LETTERS.get(found[1], found[1])


def has_dotless_i(language: str) -> bool:
    """Whether the small form of I is ı."""
    return language in _DOTLESS


def settle_language(
    given: str | None,
    texts: Iterable[str] = (),
    *,
    model: str | None = None,
    hypotheses: Iterable[str] = (),
) -> str:
    """A run's language: the one given, else the model's, else that of most of the words.

    Only English and Turkish have rules of their own, so any other text is `und`. Hypotheses may
    be wrong, so they only show what the texts cannot: a dotless i, or how bare numbers were read.
    """
    if given is not None:
        return check_language(given)
    if model:
        return model
    texts, hypotheses = sample(texts), sample(hypotheses)
    words, others = _words(texts), _words(hypotheses)
    if _are_english(words or others) or are_phoneme_texts(texts):
        return ENGLISH
    words += others
    turkish = sum("ı" in word or "İ" in word for word in words)
    return TURKISH if 20 * turkish > len(words) else UNDETERMINED


def _words(texts: list[str]) -> list[str]:
    """Numbers and codes belong to no language."""
    pieces = split_unspaced(" ".join(texts).replace("’", "'"))
    return _WORD.findall(" ".join(p for p in pieces if p.isalpha() or not re.search(r"\d", p)))


def _are_english(words: list[str]) -> bool:
    plain = [word.lower() for word in words if word.isascii()]
    if 2 * len(plain) <= len(words):
        return False
    if 6 * sum(word in _ONLY_ENGLISH for word in plain) > len(words):
        return True
    return 3 * sum(map(_vote, plain)) >= 2 * len(words)


def _vote(word: str) -> float:
    """The dictionary is full of names, and so holds up to half of the words of other languages.

    Most of those are short or end in a vowel, so such words count for less.
    """
    if word in _FOREIGN:
        return -1
    if word not in _dictionary():
        return 0
    return 1 if word in _USUAL or (len(word) > 3 and word[-1] not in "aiou") else 0.375


def read_cmudict() -> str:
    """CMUdict 0.7a. Each line has a word, the number of its pronunciation, and the phonemes."""
    import zipfile

    with zipfile.ZipFile(NLTK_DATA / "corpora" / "cmudict.zip") as archive:
        return archive.read("cmudict/cmudict").decode()


@cache
def _dictionary() -> frozenset[str]:
    return frozenset(re.findall(r"\n(\S+)", read_cmudict().lower()))
