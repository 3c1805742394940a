"""The words that a search may meet, as symbols: from a lexicon, hotwords, or the LM itself."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from .. import limits
from ..errors import InputError, about, some
from ..formats.word_lists import parse_hotword, read_lexicon
from ..pronunciation import cmudict, pronounce
from ..spelling import prepare_texts, spell_words, token_symbols
from ..text import spoken_words
from ..vocabulary import BOUNDARIES, Vocabulary

Lexicon = str | os.PathLike[str] | Mapping[str, Iterable[str | Sequence[str]] | str]
Hotwords = Mapping[str, float] | Iterable[str]
Word = tuple[str, str]  # as it is printed, and its symbols

log = logging.getLogger(__name__)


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
            (word, tokens.split() if isinstance(tokens, str) else tokens)
            for word, variants in lexicon.items()
            for tokens in ([variants] if isinstance(variants, str) else list(variants) or [""])
        ]
    if lexicon == "cmudict":  # for a model that spells, it is a list of words
        phonemes = vocabulary.kind == "phonemes"
        return "cmudict", [(word, tokens if phonemes else ()) for word, tokens in cmudict()]
    return str(lexicon), read_lexicon(Path(lexicon))


def hotword_phrases(
    hotwords: Hotwords,
    vocabulary: Vocabulary,
    spell: Callable[[str], str],
    listed: Mapping[str, list[str]],
) -> list[tuple[list[Word], float]]:
    """Each phrase's words and its bonus. `listed` is the lexicon, by lower-case word."""
    if isinstance(hotwords, Mapping):
        bonuses = dict(hotwords)
    else:
        bonuses = dict(map(parse_hotword, [hotwords] if isinstance(hotwords, str) else hotwords))
    symbols = token_symbols(vocabulary, spell)
    alphabet = set("".join(symbols))
    prepare_texts(bonuses, vocabulary)

    def words_of(phrase: str) -> Iterable[Word]:
        plain = phrase.split()
        if listed and all(word.lower() in listed for word in plain):
            return [(word, listed[word.lower()][0]) for word in plain]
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
