"""Given texts and a vocabulary's tokens, in the same symbols."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ...errors import InputError, about
from ...text.normalising import written_words
from ...text.phonemes import drop_stress
from ...text.pronunciation import pronounce
from ...text.scripts import has_unspaced
from ...tokens.pronunciations import find_label, in_cmudict, stress_groups
from ...tokens.symbols import BREAK, PUNCTUATION, has_both_cases, language_for, phoneme_symbol
from ...tokens.tokenising import is_token_text, phoneme_ids, phoneme_words, spell_words
from ...tokens.vocabulary import Vocabulary
from ..alphabet import Alphabet
from .symbols import as_bytes, has_loose_bytes, printed

# A spoken word: as it is written, or "" if it goes on from the word before, and its forms.
Word = tuple[str, tuple[str, ...]]
_MARKS = "".join(PUNCTUATION)
_INSIDE_NUMBERS = re.compile(r"(?<=\d)[.,:](?=\d)")


class Spelling(NamedTuple):
    texts: list[list[Word]]
    tokens: list[str]  # their symbols, with a BREAK between words if those count
    in_phonemes: bool = False  # whether the texts are written so


def spell_texts(
    texts: Sequence[str], vocabulary: Vocabulary, language: str | None, *, exact: bool = False
) -> Spelling:
    """With `exact`, case and punctuation count if the model writes them, and spaces always do."""
    if vocabulary.kind == "phonemes":
        return _in_phonemes(texts, vocabulary)
    return _in_letters(texts, vocabulary, language, exact)


def _in_letters(
    texts: Sequence[str], vocabulary: Vocabulary, language: str | None, exact: bool
) -> Spelling:
    settled = cache(lambda: language_for(vocabulary, language, texts))  # few texts need it
    written, in_bytes = "".join(vocabulary.pieces), has_loose_bytes(vocabulary)
    alphabet = Alphabet(vocabulary, None, settled() if "ı" in written else language)
    cased = exact and has_both_cases(written)
    whole = " ".join(texts)
    ignored = set() if exact else set(PUNCTUATION).difference(_INSIDE_NUMBERS.findall(whole))
    if not exact and has_unspaced(whole):  # some models write a space after each character
        ignored.add(BREAK)
    dropped = dict.fromkeys(map(ord, ignored))

    def folded(text: str) -> str:
        return unicodedata.normalize("NFD", text) if cased else alphabet.spell(text)

    def symbols(text: str) -> str:
        text = text.translate(dropped)
        return as_bytes(unicodedata.normalize("NFC", text)) if in_bytes else text

    pieces = list(map(folded, printed(vocabulary)))
    letters = frozenset("".join(pieces))

    @cache
    def as_written(written: str) -> Word | None:
        if not (in_bytes or letters.issuperset(folded(written))):
            return None
        word = written if exact else written.strip(_MARKS)
        forms = [folded(word)]
        if in_bytes and not cased:  # the bytes of a capital cannot be folded
            forms.append("".join(c.lower() if c.isascii() else c for c in word))
        return written, tuple(dict.fromkeys(map(symbols, forms)))

    def as_spoken(text: str) -> list[Word]:
        words: list[Word] = []
        for written, spoken in spell_words(text, vocabulary, settled()):
            for i, ids in enumerate(spoken):
                form = "".join([pieces[token] for token in ids]).replace(BREAK, "")
                words.append(("" if i else written, (symbols(form),)))
        return words

    def words_of(text: str) -> list[Word]:
        plain = list(map(as_written, text.split()))
        with about(repr(text[:40])):
            return _checked(
                text, [word for word in plain if word] if all(plain) else as_spoken(text)
            )

    return Spelling(list(map(words_of, texts)), list(map(symbols, pieces)))


def _in_phonemes(texts: Sequence[str], vocabulary: Vocabulary) -> Spelling:
    """Stress counts only if the texts are all phonemes that give it: words lose it in speech."""
    groups, count = list(stress_groups(vocabulary).values()), len(vocabulary)
    given, written = {}, {}
    for text in texts:
        with about(repr(text[:40])):
            if is_token_text(text, vocabulary):
                words = phoneme_words(text, vocabulary)
                given[text] = [(w, [find_label(p, vocabulary) for p in w]) for w in words]
            else:
                written[text] = written_words(text)
    labels = [label for words in given.values() for _, word in words for label in word]
    has_stress = not written and max(labels, default=0) < count
    names = vocabulary.pieces if has_stress else map(drop_stress, vocabulary.pieces)
    firsts: dict[str, int] = {}
    symbols = [name and phoneme_symbol(firsts.setdefault(name, i)) for i, name in enumerate(names)]
    symbols += [symbols[tokens[0]] for tokens in groups]

    def form(ids: Sequence[int]) -> str:
        return "".join([symbols[label] for label in ids])

    spoken = dict.fromkeys(w for words in written.values() for _, said in words for w in said)
    known = {word: in_cmudict(word, vocabulary) for word in spoken}
    if others := [word for word, found in known.items() if not found]:
        for word, [phonemes] in zip(others, pronounce([[word] for word in others]), strict=True):
            known[word] = [tuple(phoneme_ids(phonemes, vocabulary))]
    forms = {word: tuple(dict.fromkeys(map(form, found))) for word, found in known.items()}

    def words_of(text: str) -> list[Word]:
        if text in given:
            return [(" ".join(word), (form(ids),)) for word, ids in given[text]]
        pairs = written[text]
        words = [("" if i else w, forms[one]) for w, said in pairs for i, one in enumerate(said)]
        with about(repr(text[:40])):
            return _checked(text, words)

    tokens = [
        BREAK * starts + own for starts, own in zip(vocabulary.starts_word, symbols, strict=False)
    ]
    return Spelling(list(map(words_of, texts)), tokens, in_phonemes=not written)


def _checked(text: str, words: list[Word]) -> list[Word]:
    words = [word for word in words if word[1][0]]
    if text.strip() and not words:
        raise InputError("it has no words that the model could write; remove it")
    return words
