"""English pronunciations from g2p-en and CMUdict, in the built-in models' inventory."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import cast

from anyascii import anyascii

from ..errors import InputError
from ..files.paths import cache_path, digest
from . import g2p
from .g2p import Pronunciation
from .language import read_cmudict
from .normalising import spoken_words
from .numerals import say_numbers
from .phoneme_texts import are_ipa_texts, are_phoneme_texts, is_phoneme_text
from .phonemes import ARPABET, from_ipa, split_phoneme_text

_CACHE = "sentences-2.sqlite"  # a new number whenever the same words would be stored otherwise
_KEYS_AT_ONCE = 500
_MOST_RECENT = 200_000
_LONGEST_WORD = 100
_recent: dict[str, str] = {}  # so that one sentence at a time does not open the cache each time


def reference_phonemes(texts: Sequence[str]) -> list[Pronunciation]:
    """The phonemes of transcripts, which may be words or phonemes already."""
    return _raise_first(reference_phonemes_each(texts))


def reference_phonemes_each(texts: Sequence[str]) -> list[Pronunciation | InputError]:
    """The same, with the error in place of each transcript that cannot be pronounced."""
    if are_ipa_texts(texts):
        return list(map(_from_ipa, texts))
    mostly = are_phoneme_texts(texts)  # which settles a transcript as short as `AH`
    given = [
        is_phoneme_text(t) or (mostly and ARPABET.issuperset(t.upper().split())) for t in texts
    ]
    sentences = [[] if done else _said(t) for t, done in zip(texts, given, strict=True)]
    return [
        [[_fold_secondary(p) for p in word] for word in split_phoneme_text(text.upper())]
        if done
        else words
        for text, done, words in zip(texts, given, pronounce_each(sentences), strict=True)
    ]


def pronounce(sentences: Sequence[Sequence[str]]) -> list[Pronunciation]:
    """The phonemes of each of the `spoken_words` of each sentence."""
    return _raise_first(pronounce_each(sentences))


def pronounce_each(sentences: Sequence[Sequence[str]]) -> list[Pronunciation | InputError]:
    """The same, with the error in place of each sentence that cannot be pronounced.

    Results are kept on disk, so that a repeated run does not wait for g2p-en to start. A cache
    that cannot be read or written only costs time.
    """
    keys = [digest(*sentence) for sentence in sentences]
    known = _recall(keys)
    missing, errors = {}, {}
    for key, words in zip(keys, sentences, strict=True):
        try:
            if key not in known:
                missing[key] = list(map(_latin, words))
        except InputError as error:
            errors[key] = error
    if missing:
        said = g2p.run(list(missing.values()))
        new = dict(zip(missing, map(_pack, said), strict=True))
        with suppress(OSError, sqlite3.Error), closing(_open_cache()) as database, database:
            database.executemany("INSERT OR REPLACE INTO said VALUES (?, ?)", new.items())
        known |= new
    if len(_recent) > _MOST_RECENT:
        _recent.clear()
    _recent.update(known)
    return [errors.get(key) or [word.split() for word in known[key].split("|")[1:]] for key in keys]


def anticipate(texts: Sequence[str]) -> None:
    """Start g2p-en now if these transcripts will need it, going by a few of them."""
    few = texts[:: len(texts) // 20 + 1]
    keys = [digest(*_said(text)) for text in few if not is_phoneme_text(text)]
    if not _recall(keys).keys() >= set(keys):
        g2p.start()


def cmudict() -> Iterator[tuple[str, list[str]]]:
    """CMUdict 0.7a: each lower-case word, once for each of its pronunciations."""
    for line in read_cmudict().splitlines():
        word, _variant, *phonemes = line.split()
        if word[0].isalpha():  # the rest are names of punctuation marks, and clippings
            yield word.lower(), phonemes


def _raise_first(results: list[Pronunciation | InputError]) -> list[Pronunciation]:
    for result in results:
        if isinstance(result, InputError):
            raise result
    return cast(list[Pronunciation], results)


def _from_ipa(text: str) -> Pronunciation | InputError:
    try:
        return split_phoneme_text(from_ipa(text))
    except InputError as error:
        return error


def _said(text: str) -> list[str]:
    return spoken_words(text, say_codes=True)


def _fold_secondary(phoneme: str) -> str:
    return phoneme.replace("2", "0")


def _open_cache() -> sqlite3.Connection:
    database = sqlite3.connect(cache_path("pronunciations", _CACHE))
    database.execute("CREATE TABLE IF NOT EXISTS said (key TEXT PRIMARY KEY, value TEXT)")
    return database


def _pack(said: Pronunciation) -> str:
    return "".join("|" + " ".join(word) for word in said)


def _recall(keys: Sequence[str]) -> dict[str, str]:
    known = {key: packed for key in keys if (packed := _recent.get(key))} | {digest(): ""}
    if others := [key for key in keys if key not in known]:
        with suppress(OSError, sqlite3.Error), closing(_open_cache()) as database:
            for first in range(0, len(others), _KEYS_AT_ONCE):
                some = others[first : first + _KEYS_AT_ONCE]
                query = f"SELECT key, value FROM said WHERE key IN ({','.join('?' * len(some))})"
                known.update(database.execute(query, some))
    return known


def _latin(word: str) -> str:
    letters = re.sub(r"[^a-z' ]", "", say_numbers(anyascii(word).lower(), say_codes=True)).strip()
    if not letters.strip("' ") or len(letters) > _LONGEST_WORD:
        raise InputError(f"cannot pronounce {word[:40]!r}; write it as English words")
    return letters
