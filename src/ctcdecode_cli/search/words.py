"""The words that a search may meet, as symbols: a lexicon's, and hotwords."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import InputError, about, some
from ..text.normalising import spoken_words
from ..text.phonemes import CONSONANTS
from ..text.pronunciation import cmudict, pronounce
from ..tokens.symbols import fold, token_symbols
from ..tokens.tokenising import prepare_texts, spell_words
from ..tokens.vocabulary import BOUNDARIES, Vocabulary
from .word_lists import parse_hotword, read_lexicon

Lexicon = str | os.PathLike[str] | Mapping[str, Iterable[str | Sequence[str]] | str] | Iterable[str]
Hotwords = Mapping[str, float] | Iterable[str | tuple[str, float]]
Word = tuple[str, str]  # as it is printed, and its symbols
Phrase = tuple[list[Word], float]  # and its bonus

_FIRST_HOT_SYMBOL = 0x40000  # past every letter and phoneme symbol

log = logging.getLogger(__name__)


class AllowedWords:
    """A lexicon's words, looked up in lower case."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.hot_symbols: dict[str, int] = {}  # which tell hotwords from their homophones

    @cached_property
    def said(self) -> dict[str, list[str]]:
        """Each word's symbols, for each of its pronunciations."""
        said: dict[str, list[str]] = {}
        for word, symbols in self.words:
            said.setdefault(word.lower(), []).append(symbols)
        return said

    def __contains__(self, word: object) -> bool:
        return str(word).lower() in self.said

    def add_hotwords(self, hotwords: Iterable[Word]) -> None:
        for word, symbols in hotwords:
            self.hot_symbols.setdefault(word.lower(), _FIRST_HOT_SYMBOL + len(self.hot_symbols))
            if word not in self:
                self.said[word.lower()] = [symbols]
                self.words.append((word, symbols))

    def hot_forms(self, word: str) -> list[str]:
        return [
            symbols + chr(self.hot_symbols[word.lower()]) for symbols in self.said[word.lower()]
        ]


def lexicon_words(
    lexicon: Lexicon, vocabulary: Vocabulary, spell: Callable[[str], str]
) -> list[Word]:
    """Entries that the vocabulary cannot spell are reported, and refused if they are most."""
    name, entries = _entries(lexicon, vocabulary)
    if vocabulary.is_arpabet:
        bare = [word for word, tokens in entries if not tokens]
        said = iter(pronounce([spoken_words(word) for word in bare]))
        entries = [(w, tokens or [p for part in next(said) for p in part]) for w, tokens in entries]
    symbols = token_symbols(vocabulary, spell)
    alphabet = set("".join(symbols))

    @cache
    def symbols_of(label: str) -> str:
        token = vocabulary.find(label)
        return "" if label in BOUNDARIES else "\0" if token is None else symbols[token]

    words, unspellable = [], []
    for word, tokens in entries:
        spelled = "".join(map(symbols_of, tokens)) if tokens else spell(word)
        if spelled and alphabet.issuperset(spelled):
            words.append((word, spelled))
        else:
            unspellable.append(" ".join([word, *tokens]))
    if len(words) < max(len(unspellable), 1):
        raise InputError(
            f"{name}: the model's tokens spell {len(words):,} of its {len(entries):,} entries, and "
            f"not {some(unspellable, 2) or 'any'}; give a lexicon in this model's tokens"
        )
    if unspellable and lexicon != "cmudict":
        log.warning(
            "%s: %d entries use tokens that the model lacks, and are left out: %s",
            *(name, len(unspellable), some(unspellable, 3)),
        )
    return words


def _entries(
    lexicon: Lexicon, vocabulary: Vocabulary
) -> tuple[str, list[tuple[str, Sequence[str]]]]:
    if isinstance(lexicon, Mapping):
        return "the lexicon", [
            (w, said) for w in lexicon for said in _pronunciations(w, lexicon[w])
        ]
    if not isinstance(lexicon, str | os.PathLike):
        return "the lexicon", [(word, ()) for word in lexicon]
    if lexicon == "cmudict":  # for a model that spells, it is a list of words
        phonemes = vocabulary.kind == "phonemes"
        return "cmudict", [(word, tokens if phonemes else ()) for word, tokens in cmudict()]
    return str(lexicon), read_lexicon(Path(lexicon))


def _pronunciations(word: str, given: Any) -> list[Sequence[str]]:
    """From a string, a list of pronunciations, or the tokens of one."""
    variants = [given] if isinstance(given, str) else list(given) or [""]
    if all(isinstance(one, str) and len(one.split()) == 1 for one in variants):
        spells_it = fold("".join(variants)).strip("|▁") == fold(word)
        if spells_it or not CONSONANTS.isdisjoint(variants):  # no word is said as a lone consonant
            return [variants]
    return [one.split() if isinstance(one, str) else one for one in variants]


def hotword_phrases(
    hotwords: Hotwords,
    vocabulary: Vocabulary,
    spell: Callable[[str], str],
    allowed: AllowedWords | None,
) -> list[Phrase]:
    if isinstance(hotwords, Mapping):
        bonuses = dict(hotwords)
    else:
        given = [hotwords] if isinstance(hotwords, str) else hotwords
        bonuses = dict(parse_hotword(one) if isinstance(one, str) else one for one in given)
    symbols = token_symbols(vocabulary, spell)
    alphabet = set("".join(symbols))
    prepare_texts(bonuses, vocabulary)

    def words_of(phrase: str) -> Iterable[Word]:
        plain = phrase.split()
        if allowed and all(word in allowed for word in plain):
            return [(word, allowed.said[word.lower()][0]) for word in plain]
        if vocabulary.kind != "phonemes" and alphabet.issuperset(spell("".join(plain))):
            return [(word, spell(word)) for word in plain]
        return [
            (word, "".join(symbols[token] for token in tokens))
            for written, said in spell_words(phrase, vocabulary)
            for word, tokens in zip(_names(written, len(said)), said, strict=False)
        ]

    phrases = []
    for phrase, bonus in bonuses.items():
        with about(f"the hotword {phrase[:40]!r}"):
            limits.check_range("its bonus", bonus, -limits.BONUS, limits.BONUS)
            limits.check_range("its length", len(phrase), 1, 1000)
            if not (words := list(words_of(phrase))):
                raise InputError("it has no words; remove it")
        phrases.append((words, float(bonus)))
    return phrases


def _names(written: str, count: int) -> list[str]:
    """A single word keeps the writer's capitals; `21` becomes the two words said for it."""
    return [written.strip(".,;:!?").replace(" ", "-")] if count == 1 else spoken_words(written)
