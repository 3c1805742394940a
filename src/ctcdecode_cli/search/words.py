"""The words that a search may meet, as symbols: a lexicon's, and hotwords."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from .. import limits
from ..errors import InputError, about, some
from ..text.normalising import spoken_words
from ..text.phonemes import ARPABET, CONSONANTS
from ..text.pronunciation import cmudict, pronounce
from ..tokens.symbols import fold, language_for
from ..tokens.tokenising import prepare_texts, spell_words
from ..tokens.vocabulary import BOUNDARIES, Vocabulary
from .alphabet import Alphabet
from .word_lists import parse_hotword, read_lexicon

Lexicon = str | os.PathLike[str] | Mapping[str, Iterable[str | Sequence[str]] | str] | Iterable[str]
Hotwords = Mapping[str, float] | Iterable[str | tuple[str, float]]
Word = tuple[str, str]  # as it is printed, and its symbols
Phrase = tuple[list[Word], float]  # and its bonus

_FIRST_HOTWORD_MARK = 0x40000  # past every letter and phoneme symbol

log = logging.getLogger(__name__)


class AllowedWords:
    """A lexicon's words, looked up in lower case."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.hotword_marks: dict[str, int] = {}  # symbols that tell hotwords from their homophones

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
            self.hotword_marks.setdefault(
                word.lower(), _FIRST_HOTWORD_MARK + len(self.hotword_marks)
            )
            if word not in self:
                self.said[word.lower()] = [symbols]
                self.words.append((word, symbols))

    def hotword_forms(self, word: str) -> list[str]:
        return [
            symbols + chr(self.hotword_marks[word.lower()]) for symbols in self.said[word.lower()]
        ]


def lexicon_words(lexicon: Lexicon, alphabet: Alphabet) -> list[Word]:
    """Entries that the vocabulary cannot spell are reported, and refused if they are most."""
    vocabulary, symbols = alphabet.vocabulary, alphabet.token_symbols
    name, entries = _entries(lexicon, vocabulary)
    if vocabulary.is_arpabet:
        bare = [word for word, tokens in entries if not tokens]
        said = iter(pronounce([spoken_words(word) for word in bare]))
        entries = [(w, tokens or [p for part in next(said) for p in part]) for w, tokens in entries]

    @cache
    def symbols_of(label: str) -> str:
        token = vocabulary.find(label)
        return "" if label in BOUNDARIES else "\0" if token is None else symbols[token]

    words, unspellable = [], []
    for word, tokens in entries:
        spelled = "".join(map(symbols_of, tokens)) if tokens else alphabet.spell(word)
        if spelled and alphabet.symbols.issuperset(spelled):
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
        return "the lexicon", _mapped_entries(lexicon, vocabulary)
    if not isinstance(lexicon, str | os.PathLike):
        words = list(lexicon)
        if not all(isinstance(word, str) for word in words):
            raise InputError("`lexicon` lists more than words; give pronunciations in a dict")
        return "the lexicon", [(word, ()) for word in words]
    if lexicon == "cmudict":  # for a model that spells, it is a list of words
        phonemes = vocabulary.kind == "phonemes"
        return "cmudict", [(word, tokens if phonemes else ()) for word, tokens in cmudict()]
    return str(lexicon), read_lexicon(Path(lexicon))


def _mapped_entries(
    lexicon: Mapping[str, Any], vocabulary: Vocabulary
) -> list[tuple[str, Sequence[str]]]:
    """A word's value is one pronunciation, a list of them, or a list of the tokens of one.

    Where a list could be either, the other lists decide.
    """
    listed = {word: [v] if isinstance(v, str) else list(v) or [""] for word, v in lexicon.items()}
    kinds = {word: _list_kind(word, items, vocabulary) for word, items in listed.items()}
    others = {kind for word, kind in kinds.items() if kind and not isinstance(lexicon[word], str)}
    entries: list[tuple[str, Sequence[str]]] = []
    for word, items in listed.items():
        if not kinds[word] and len(items) > 1 and len(others) != 1:
            raise InputError(
                f"the lexicon's {word!r}, {items}, could be one pronunciation or {len(items)}; "
                f"write {[items]} or {[[item] for item in items]}"
            )
        if (kinds[word] or min(others, default="tokens")) == "tokens":
            items = [" ".join(items)]
        entries += [(word, one.split() if isinstance(one, str) else one) for one in items]
    return entries


def _list_kind(
    word: str, items: list[Any], vocabulary: Vocabulary
) -> Literal["tokens", "pronunciations"] | None:
    """What a word's list holds, if it shows that by itself."""
    if not all(isinstance(item, str) and len(item.split()) <= 1 for item in items):
        return "pronunciations"
    if len(items) == 1:
        return None
    if fold("".join(items)).strip("|▁") == fold(word):
        return "tokens"
    tokens = list(map(vocabulary.find, items))
    if all(token is not None and vocabulary.starts_word[token] for token in tokens):
        return "pronunciations"
    phonemes = [item.upper() for item in items]
    if not CONSONANTS.isdisjoint(phonemes):  # no word is said as a lone consonant
        return "tokens"
    if ARPABET.issuperset(phonemes) and len(items) > len(word):  # nor has more vowels than letters
        return "pronunciations"
    return None


def hotword_bonuses(hotwords: Hotwords) -> dict[str, float]:
    if isinstance(hotwords, Mapping):
        return dict(hotwords)
    given = [hotwords] if isinstance(hotwords, str) else hotwords
    return dict(parse_hotword(one) if isinstance(one, str) else one for one in given)


def hotword_phrases(
    bonuses: Mapping[str, float],
    alphabet: Alphabet,
    allowed: AllowedWords | None,
    language: str | None,
) -> list[Phrase]:
    vocabulary, spell = alphabet.vocabulary, alphabet.spell
    prepare_texts(bonuses, vocabulary)
    settled = None  # the language, which few hotwords need

    def words_of(phrase: str) -> Iterable[Word]:
        nonlocal settled
        plain = phrase.split()
        if allowed and all(word in allowed for word in plain):
            return [(word, allowed.said[word.lower()][0]) for word in plain]
        if vocabulary.kind != "phonemes":
            spelled = list(map(spell, plain))
            if alphabet.symbols.issuperset("".join(spelled)):
                return zip(plain, spelled, strict=True)
        settled = settled or language_for(vocabulary, language, bonuses)
        return [
            (word, "".join(alphabet.token_symbols[token] for token in tokens))
            for written, said in spell_words(phrase, vocabulary, settled)
            for word, tokens in zip(_names(written, len(said), settled), said, strict=False)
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


def _names(written: str, count: int, language: str) -> list[str]:
    """A single word keeps the writer's capitals; `21` becomes the two words said for it."""
    if count == 1:
        return [written.strip(".,;:!?").replace(" ", "-")]
    return spoken_words(written, language, say_codes=True)
