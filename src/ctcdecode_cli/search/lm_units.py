"""How a language model's entries meet a vocabulary: as words or as tokens, and spelled how."""

import unicodedata
from collections.abc import Callable, Container
from typing import Literal, get_args

from ..errors import InputError, some
from ..lm.model import END, START, UNKNOWN, LanguageModel
from ..text.phonemes import ARPABET, drop_stress
from ..tokens.subwords import is_marked
from ..tokens.symbols import PUNCTUATION, fold, has_both_cases
from ..tokens.vocabulary import BOUNDARIES, Vocabulary
from .prefixes import NOT_SCORED

LmUnit = Literal["words", "tokens"]

MARKS = (START, END, UNKNOWN, UNKNOWN.upper())
_SAMPLE = 500
_NEMO_OFFSET = 100


def find_unit(
    lm: LanguageModel, vocabulary: Vocabulary, lexicon: Container[str] | None, given: LmUnit | None
) -> LmUnit:
    if given not in (None, *get_args(LmUnit)):
        raise InputError(f"unknown LM unit {given!r}; choose from {some(get_args(LmUnit))}")
    entries = [word for word in lm.words[:: len(lm.words) // _SAMPLE + 1] if word not in MARKS]
    unit = given or _guess(lm, entries, vocabulary, lexicon)
    is_arpabet = len(entries) > 20 and ARPABET.issuperset(set(entries) - BOUNDARIES)
    if is_arpabet and vocabulary.kind != "phonemes" and not given:
        raise InputError(f"{lm.path} is over phonemes and the model spells; give a word LM")
    if unit == "words" and lexicon is None:
        if vocabulary.kind == "phonemes":
            raise mismatch(
                lm,
                sum(vocabulary.find(word) is not None for word in lm.words),
                "are phonemes of this model",
                "a word LM needs a lexicon, such as --lexicon cmudict",
            )
        if not vocabulary.has_words:
            raise mismatch(
                lm,
                sum(vocabulary.find(word) is not None for word in lm.words),
                "are tokens of this model, which has no word boundary",
                "give an LM over its tokens, or a --lexicon",
            )
    return unit


def choose_spelling(vocabulary: Vocabulary, lm: LanguageModel | None) -> Callable[[str], str]:
    """From text to symbols. Case is ignored, unless both the tokens and the LM come in both."""
    letters = "".join(vocabulary.pieces)
    cased = lm and has_both_cases(letters) and has_both_cases("".join(_entries(lm)))
    sharp_s = "ß" if "ß" in letters.lower() else "ss"

    def spell(text: str) -> str:
        return (unicodedata.normalize("NFD", text) if cased else fold(text)).replace("ß", sharp_s)

    return spell


def optional_marks(vocabulary: Vocabulary, lm: LanguageModel | None) -> str:
    """The punctuation that is passed over where no word has it. A punctuated LM scores it all."""
    marks = PUNCTUATION.intersection("".join(vocabulary.pieces))
    words = _entries(lm) if lm and marks else []
    stops = sum(word.endswith((".", ",", "。", "，")) for word in words)
    punctuated = 30 * stops > len(words) or not marks.isdisjoint(words)  # more than abbreviations
    return "" if punctuated else "".join(marks)


def token_words(lm: LanguageModel, vocabulary: Vocabulary) -> list[int]:
    """The LM's word for each token. It skips markers, and any punctuation or boundary it lacks."""
    words, nemo = [], _is_nemo(lm, vocabulary)
    for i, token in enumerate(vocabulary.tokens):
        forms = [token, token.upper(), token.lower()]
        forms += sorted(BOUNDARIES) if i == vocabulary.boundary else map(drop_stress, forms.copy())
        if nemo:
            forms = [chr(i + _NEMO_OFFSET)]
        missing = NOT_SCORED if PUNCTUATION.issuperset(vocabulary.pieces[i]) else lm.unknown
        scored = vocabulary.pieces[i] or i == vocabulary.boundary
        words.append(next((lm.ids[form] for form in forms if scored and form in lm.ids), missing))
    if set(words) <= {lm.unknown, NOT_SCORED} and set(vocabulary.tokens).isdisjoint(lm.words):
        raise mismatch(lm, 0, "are tokens of this model", "give an LM built for it")
    return words


def mismatch(lm: LanguageModel, shared: int, relation: str, remedy: str) -> InputError:
    entries = _entries(lm)
    return InputError(
        f"{lm.path}: {shared:,} of its {len(entries):,} entries ({some(entries, 3)}) {relation}; "
        f"{remedy}"
    )


def _entries(lm: LanguageModel) -> list[str]:
    return [word for word in lm.words if word not in MARKS]


def _is_nemo(lm: LanguageModel, vocabulary: Vocabulary) -> bool:
    """Whether the LM writes each subword as `chr(id + 100)`, as NeMo's tools do."""
    codes = {chr(i + _NEMO_OFFSET) for i in range(len(vocabulary))}
    if vocabulary.kind != "subwords" or not codes.issuperset(w for w in lm.words if w not in MARKS):
        return False
    entries = _entries(lm)  # they could still be one-letter words or tokens
    return 2 * len(entries) > len(codes) or not set("".join(vocabulary.pieces)).issuperset(entries)


def _guess(
    lm: LanguageModel, entries: list[str], vocabulary: Vocabulary, lexicon: Container[str] | None
) -> LmUnit:
    stressless = {drop_stress(token).upper() for token in vocabulary.tokens[:_SAMPLE]}
    tokens = [
        word
        for word in entries
        if vocabulary.find(word) is not None or word in BOUNDARIES or word.upper() in stressless
    ]
    if vocabulary.kind == "subwords":
        return "tokens" if any(map(is_marked, tokens)) or _is_nemo(lm, vocabulary) else "words"
    if vocabulary.kind == "characters" and any(len(w) > 1 for w in set(entries) - set(tokens)):
        return "words"
    if 2 * len(tokens) <= len(entries):
        return "words"
    if not BOUNDARIES.isdisjoint(lm.words):
        return "tokens"
    if lexicon is not None and all(word in lexicon for word in entries):
        return "words"
    if vocabulary.kind == "phonemes" or not vocabulary.has_words:
        return "tokens"
    if len(entries) >= 10:  # a whole alphabet
        raise InputError(
            f"{lm.path} could be over characters with no word boundary, or over one-letter words; "
            "say which with --lm-unit"
        )
    return "words"
