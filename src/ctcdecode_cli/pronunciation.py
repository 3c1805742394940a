"""English pronunciations from g2p-en and CMUdict, in the built-in models' inventory."""

import json
import re
import sqlite3
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from itertools import groupby

from anyascii import anyascii

from .english import NLTK_DATA, g2p_en
from .errors import InputError
from .files import cache_path, digest
from .phonemes import ARPABET, are_phoneme_texts, fold_stress, is_phoneme_text, split_phoneme_text
from .progress import progress
from .text import spoken_words

Pronunciation = list[list[str]]  # each word's phonemes

_CACHE = "sentences-1.sqlite"  # a new number whenever the same words would give other phonemes
_WORDS_AT_ONCE = 500
_LONGEST_WORD = 100
_lock = threading.Lock()


def reference_phonemes(texts: Sequence[str]) -> list[Pronunciation]:
    """The phonemes of transcripts, which may be words or phonemes already."""
    mostly = are_phoneme_texts(texts)  # which settles a transcript as short as `AH`
    given = [
        is_phoneme_text(t) or (mostly and ARPABET.issuperset(t.upper().split())) for t in texts
    ]
    sentences = [[] if done else spoken_words(t) for t, done in zip(texts, given, strict=True)]
    return [
        [[_fold_secondary(p) for p in word] for word in split_phoneme_text(text.upper())]
        if done
        else words
        for text, done, words in zip(texts, given, pronounce(sentences), strict=True)
    ]


def pronounce(sentences: Sequence[Sequence[str]]) -> list[Pronunciation]:
    """The phonemes of each of the `spoken_words` of each sentence.

    Results are kept on disk, so that a repeated run does not wait for g2p-en to start. A cache
    that cannot be read or written only costs time.
    """
    keys = [digest(*sentence) for sentence in sentences]
    known: dict[str, Pronunciation] = {digest(): []}
    with suppress(OSError, sqlite3.Error), closing(_open_cache()) as database:
        for key in keys:
            for (stored,) in database.execute("SELECT value FROM said WHERE key = ?", (key,)):
                known[key] = json.loads(stored)
    missing = {key: words for key, words in zip(keys, sentences, strict=True) if key not in known}
    if missing:
        with _lock:
            for key, words in progress(missing.items(), "pronouncing"):
                known[key] = list(_run_g2p(words))
        with suppress(OSError, sqlite3.Error), closing(_open_cache()) as database, database:
            rows = ((key, json.dumps(known[key])) for key in missing)
            database.executemany("INSERT OR REPLACE INTO said VALUES (?, ?)", rows)
    return [known[key] for key in keys]


def cmudict() -> Iterator[tuple[str, list[str]]]:
    """CMUdict 0.7a: each lower-case word, once for each of its pronunciations."""
    with zipfile.ZipFile(NLTK_DATA / "corpora" / "cmudict.zip") as archive:
        lines = archive.read("cmudict/cmudict").decode().splitlines()
    for line in lines:
        word, _variant, *phonemes = line.split()
        if word[0].isalpha():  # the rest are names of punctuation marks, and clippings
            yield word.lower(), phonemes


def _fold_secondary(phoneme: str) -> str:
    return phoneme.replace("2", "0")


def _open_cache() -> sqlite3.Connection:
    database = sqlite3.connect(cache_path("pronunciations", _CACHE))
    database.execute("CREATE TABLE IF NOT EXISTS said (key TEXT PRIMARY KEY, value TEXT)")
    return database


@cache
def _g2p() -> Callable[[str], list[str]]:
    return g2p_en().G2p()


def _run_g2p(words: Sequence[str]) -> Iterator[list[str]]:
    for first in range(0, len(words), _WORDS_AT_ONCE):
        part = [_latin(word) for word in words[first : first + _WORDS_AT_ONCE]]
        groups = [list(g) for gap, g in groupby(_g2p()(" ".join(part)), " ".__eq__) if not gap]
        said = [[fold_stress(p) for p in g if p in ARPABET] for g in groups if g != ["'"]]
        if len(said) == len(part):
            yield from said
        elif len(part) == 1:  # g2p-en cut the word in two, or found no sound in it
            yield [phoneme for piece in said for phoneme in piece]
        else:
            for word in part:
                yield from _run_g2p([word])


def _latin(word: str) -> str:
    letters = re.sub(r"[^a-z']", "", anyascii(word).lower())
    if not letters.strip("'") or len(letters) > _LONGEST_WORD:
        raise InputError(f"cannot pronounce {word[:40]!r}; spell it as English words")
    return letters
