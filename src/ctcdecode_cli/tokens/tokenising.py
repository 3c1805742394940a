"""From words as people type them to a vocabulary's tokens."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import dropwhile, islice, pairwise

from anyascii import anyascii
from rapidfuzz.distance import Indel

from ..errors import InputError
from ..hypothesis import Spelling
from ..text.language import ENGLISH
from ..text.normalising import spoken_words, written_words
from ..text.phoneme_texts import are_ipa_texts, is_phoneme_text
from ..text.phonemes import from_ipa, split_phoneme_text
from ..text.pronunciation import pronounce
from .subwords import is_byte
from .symbols import PUNCTUATION, fold, has_both_cases, token_symbols
from .vocabulary import Vocabulary

_REMEMBERED = 1 << 15  # words


def tokenise(
    text: str, vocabulary: Vocabulary, heard: Sequence[int] = (), language: str = ENGLISH
) -> tuple[list[int], Spelling]:
    """The tokens for a typed text, and where each written word ends among them.

    A word that is among the tokens `heard` is spelled as it is there.
    """
    words = spell_words(text, vocabulary, language)
    said = [word for _, spoken in words for word in spoken]
    cuts = iter(_as_heard(said, heard, vocabulary, language))
    ids: list[int] = []
    spelling = []
    for written, spoken in words:
        for word in islice(cuts, len(spoken)):
            if ids and vocabulary.boundary is not None and not vocabulary.starts_word[word[0]]:
                ids.append(vocabulary.boundary)
            ids += word
        spelling.append((written, len(ids)))
    return ids, spelling


@lru_cache(maxsize=4)
def has_many_spellings(vocabulary: Vocabulary) -> bool:
    """Whether subwords, capitals or punctuation give a model several ways to write a word."""
    letters = "".join(vocabulary.pieces)
    written = has_both_cases(letters) or not PUNCTUATION.isdisjoint(letters)
    return vocabulary.kind == "subwords" or (vocabulary.kind == "characters" and written)


def _as_heard(
    words: list[list[int]], heard: Sequence[int], vocabulary: Vocabulary, language: str
) -> list[list[int]]:
    if not heard:
        return words
    spoken = [t for t in heard if vocabulary.pieces[t] or vocabulary.starts_word[t]]
    ends = vocabulary.word_ends(spoken)
    theirs = [
        list(dropwhile(lambda token: token == vocabulary.boundary, spoken[start:end]))
        for start, end in pairwise([0, *ends])
    ]
    sides = (
        [" ".join(spoken_words(vocabulary.text(word), language)) for word in side]
        for side in (words, theirs)
    )
    for ours, other, size in Indel.opcodes(*sides).as_matching_blocks():
        words[ours : ours + size] = theirs[other : other + size]
    return words


def spell_words(
    text: str, vocabulary: Vocabulary, language: str = ENGLISH
) -> list[tuple[str, list[list[int]]]]:
    """Each written word, with the tokens of each word that is spoken for it."""
    if vocabulary.kind != "phonemes":
        cut = _cutter(vocabulary, language)
        words = written_words(text, language)
        return [(written, cut.written(written, *spoken)) for written, spoken in words]
    if is_token_text(text, vocabulary):
        text = from_ipa(text) if vocabulary.is_arpabet and are_ipa_texts([text]) else text
        return [(" ".join(w), [phoneme_ids(w, vocabulary)]) for w in split_phoneme_text(text)]
    words = written_words(text, language)
    said = iter(pronounce([_sentence(words)])[0])
    return [
        (written, [ids for _ in spoken if (ids := phoneme_ids(next(said), vocabulary))])
        for written, spoken in words
    ]


def prepare_texts(texts: Iterable[str], vocabulary: Vocabulary) -> None:
    """Pronounce many texts in one go, which is far quicker than `spell_words` one by one."""
    if vocabulary.is_arpabet:
        with suppress(InputError):  # it is raised again for the text that causes it
            pronounce(
                [_sentence(written_words(t)) for t in texts if not is_token_text(t, vocabulary)]
            )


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
        self._fold = partial(fold, language=language)
        self._rest: dict[str, int] = {}
        self._first: dict[str, int] = {}
        for i, symbols in reversed(list(enumerate(token_symbols(vocabulary, self._fold)))):
            table = self._first if vocabulary.starts_word[i] else self._rest
            preferred = vocabulary.pieces[i].islower() and not is_byte(vocabulary.tokens[i])
            if symbols and (symbols not in table or preferred):
                table[symbols] = i
        if vocabulary.boundary is not None or not self._first:
            self._first = self._rest | self._first
        self._longest = max(map(len, self._first | self._rest), default=1)
        self.written = lru_cache(_REMEMBERED)(self._written)

    def _written(self, written: str, *spoken: str) -> list[list[int]]:
        """A vocabulary with digits or punctuation of its own spells a word as it stands."""
        ids = None if written.startswith("'") else self.attempt(self._fold(written))
        return [ids] if ids else list(map(self.word, spoken))

    def attempt(self, word: str) -> list[int] | None:
        ids: list[int] = []
        while word:
            table = self._rest if ids else self._first
            size = min(self._longest, len(word))
            while size and word[:size] not in table:
                size -= 1
            if not size:
                return None
            ids.append(table[word[:size]])
            word = word[size:]
        return ids

    def word(self, word: str) -> list[int]:
        """Accents and apostrophes are dropped if the vocabulary cannot spell them."""
        plain = anyascii(word).lower()
        for form in (fold(word), fold(word.casefold()), plain, plain.replace("'", "")):
            if ids := self.attempt(form):
                return ids
        raise InputError(f"the vocabulary cannot spell {word[:40]!r}; write it another way")


_cutter = lru_cache(maxsize=4)(_Cutter)
