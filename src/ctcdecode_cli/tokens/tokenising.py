"""From words as people type them to a vocabulary's tokens."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, pairwise

from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from ..errors import InputError
from ..text.language import ENGLISH
from ..text.normalising import lower, spoken_words, written_words
from ..text.phoneme_texts import are_ipa_texts, is_phoneme_text
from ..text.phonemes import from_ipa, split_phoneme_text
from ..text.pronunciation import pronounce, pronounce_each
from ..text.scripts import has_unspaced, is_unspaced, split_unspaced
from .subwords import is_byte
from .symbols import PUNCTUATION, has_both_cases, token_symbols
from .vocabulary import Vocabulary
from .words import find_words

_REMEMBERED = 1 << 15  # words

Spelled = tuple[str, list[list[int]]]  # a written word, and the tokens of each word said for it


@lru_cache(maxsize=4)
def has_many_spellings(vocabulary: Vocabulary) -> bool:
    """Whether subwords, capitals or punctuation give a model several ways to write a word."""
    letters = "".join(vocabulary.pieces)
    written = has_both_cases(letters) or not PUNCTUATION.isdisjoint(letters)
    return vocabulary.kind == "subwords" or (vocabulary.kind == "characters" and written)


def as_heard(
    spelled: list[Spelled], heard: Sequence[int], vocabulary: Vocabulary, language: str
) -> list[Spelled]:
    """The same words, but each that is among the tokens `heard` is spelled as it is there.

    Where one token holds several words, the first of them gets it and the others none. A word that
    has a negative number in place of tokens stays as it is.
    """
    words = [word for _, spoken in spelled for word in spoken]

    def key(ids: Sequence[int]) -> str:
        return "*" if ids[0] < 0 else " ".join(spoken_words(vocabulary.text(ids), language))

    spoken = [t for t in heard if vocabulary.pieces[t] or vocabulary.starts_word[t]]
    ends = [end for _, end in find_words(spoken, vocabulary, finest=True)]
    theirs: list[str] = []
    starting_at = {}
    for start, end in pairwise([0, *ends]):
        said = key(spoken[start:end])
        keys = split_unspaced(said) if has_unspaced(said) else [said]
        starting_at[len(theirs)] = [spoken[start:end], *[[]] * (len(keys) - 1)]
        theirs += keys
    for ours, other, size in Levenshtein.opcodes(
        list(map(key, words)), theirs
    ).as_matching_blocks():
        for at in range(size):
            if (cuts := starting_at.get(other + at)) and at + len(cuts) <= size:
                words[ours + at : ours + at + len(cuts)] = cuts
    left = iter(words)
    return [(written, list(islice(left, len(spoken)))) for written, spoken in spelled]


def spell_words(text: str, vocabulary: Vocabulary, language: str = ENGLISH) -> list[Spelled]:
    """Each written word, with the tokens of each word that is spoken for it."""
    if vocabulary.kind != "phonemes":
        cut = _cutter(vocabulary, language)
        words = written_words(text, language)
        return [(written, cut.written(written, *spoken)) for written, spoken in words]
    if is_token_text(text, vocabulary):
        return [
            (" ".join(w), [phoneme_ids(w, vocabulary)]) for w in phoneme_words(text, vocabulary)
        ]
    words = written_words(text, language)
    said = iter(pronounce([_sentence(words)])[0])
    return [
        (written, [ids for _ in spoken if (ids := phoneme_ids(next(said), vocabulary))])
        for written, spoken in words
    ]


def phoneme_words(text: str, vocabulary: Vocabulary) -> list[list[str]]:
    """The words of a text of phonemes. IPA is turned into ARPAbet for a model that has that."""
    is_ipa = vocabulary.is_arpabet and not text.isascii() and text.strip() and are_ipa_texts([text])
    return split_phoneme_text(from_ipa(text) if is_ipa else text)


def prepare_texts(texts: Iterable[str], vocabulary: Vocabulary) -> None:
    """Pronounce many texts in one go, which is far quicker than `spell_words` one by one."""
    if vocabulary.is_arpabet:
        words = (written_words(text) for text in texts if not is_token_text(text, vocabulary))
        pronounce_each(list(map(_sentence, words)))  # an error is raised when its text is spelled


def _sentence(words: list[tuple[str, list[str]]]) -> list[str]:
    return [word for _, spoken in words for word in spoken]


def is_token_text(text: str, vocabulary: Vocabulary) -> bool:
    """Whether a text for a phoneme model is phonemes already. Only ARPAbet can be pronounced."""
    return not vocabulary.is_arpabet or is_phoneme_text(text) or are_ipa_texts([text])


def phoneme_ids(phonemes: Sequence[str], vocabulary: Vocabulary) -> list[int]:
    ids = []
    for phoneme in phonemes:
        if (token := vocabulary.find(phoneme)) is None:
            raise InputError(f"the vocabulary has no phoneme {phoneme[:40]!r}; use its own tokens")
        ids.append(token)
    return ids


class _Cutter:
    """Cuts words into letters or subwords, longest first."""

    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self._language = language
        self._rest: dict[str, int] = {}
        self._first: dict[str, int] = {}
        for i, symbols in reversed(list(enumerate(token_symbols(vocabulary, self._fold)))):
            table = self._first if vocabulary.starts_word[i] else self._rest
            preferred = vocabulary.pieces[i].islower() and not is_byte(vocabulary.tokens[i])
            if symbols and (symbols not in table or preferred):
                table[symbols] = i
        if vocabulary.boundary is not None or not self._first:
            self._first = self._rest | self._first
        self._anywhere = self._first | self._rest
        self._alphabet = frozenset("".join(self._anywhere))
        self._longest = max(map(len, self._anywhere), default=1)
        self.written = lru_cache(_REMEMBERED)(self._written)

    def _fold(self, word: str) -> str:
        """Unlike `symbols.fold` it keeps the Greek final sigma, which has a token of its own."""
        return unicodedata.normalize("NFD", lower(word, self._language))

    def _written(self, written: str, *spoken: str) -> list[list[int]]:
        """A vocabulary with digits or punctuation of its own spells a word as it stands."""
        whole = not written.startswith("'") and len(split_unspaced(written)) == 1
        if whole and (ids := self.attempt(self._fold(written))):
            return [ids]
        return [self.word(part) for word in spoken for part in split_unspaced(word)]

    def attempt(self, word: str, drop_marks: bool = False) -> list[int] | None:
        if drop_marks:  # first those that no token has, which may stand before one that some do
            word = "".join(c for c in word if c in self._alphabet or _is_essential(c))
        ids: list[int] = []
        while word:
            table = self._anywhere if is_unspaced(word[0]) else self._rest if ids else self._first
            size = min(self._longest, len(word))
            while size and word[:size] not in table:
                size -= 1
            if size:
                ids.append(table[word[:size]])
            elif not drop_marks or _is_essential(word[0]):
                return None
            word = word[size or 1 :]
        return ids

    def word(self, word: str) -> list[int]:
        """Accents, vowel marks and apostrophes are dropped if the vocabulary cannot spell them."""
        forms = [
            self._fold(f) for f in (word, word.casefold(), unicodedata.normalize("NFKD", word))
        ]
        for drop_marks in (False, True):
            for form in forms:
                if ids := self.attempt(form, drop_marks):
                    return ids
        if ids := self.attempt(anyascii(word).lower(), drop_marks=True):
            return ids
        remedy = "write it another way"
        if any(map(str.isdigit, word)):
            remedy = "write numbers as words, or give `language=en` if the text is English"
        raise InputError(f"the vocabulary cannot spell {word[:40]!r}; {remedy}")


def _is_essential(character: str) -> bool:
    """Modifier letters, such as the tatweel that stretches Arabic words, count as marks."""
    return character.isalnum() and unicodedata.category(character) != "Lm"


_cutter = lru_cache(maxsize=4)(_Cutter)
