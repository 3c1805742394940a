"""The ways in which a word may be said, in a vocabulary's tokens."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from ..errors import InputError, some
from ..text.language import read_cmudict
from ..text.normalising import spoken_words
from ..text.phonemes import drop_stress
from .vocabulary import Vocabulary

Entries = Iterable[tuple[str, Sequence[str]]]  # each word with one of its pronunciations
Labels = tuple[int, ...]


def in_cmudict(word: str, vocabulary: Vocabulary) -> list[Labels]:
    """Each of CMUdict's pronunciations of a word that the vocabulary has the phonemes for."""
    lines, key = _cmudict_lines(), word.upper()
    found = []
    for line in lines[bisect_left(lines, f"{key} ") : bisect_left(lines, f"{key}!")]:
        phonemes = line.split()[2:]
        tokens = [token for token in map(vocabulary.find, phonemes) if token is not None]
        if len(tokens) == len(phonemes):
            found.append(tuple(tokens))
    return found


@cache
def _cmudict_lines() -> list[str]:
    return sorted(read_cmudict().splitlines())


@lru_cache(maxsize=4)
def stress_groups(vocabulary: Vocabulary) -> dict[str, list[int]]:
    """The tokens of each vowel that the vocabulary has with several stresses."""
    groups = defaultdict(list)
    for token, piece in enumerate(vocabulary.pieces if vocabulary.is_arpabet else ()):
        groups[drop_stress(piece).upper()].append(token)
    return {vowel: tokens for vowel, tokens in groups.items() if vowel and len(tokens) > 1}


@lru_cache(maxsize=1 << 12)
def find_label(phoneme: str, vocabulary: Vocabulary) -> int:
    """A token, or for a vowel with no stress mark, `len(vocabulary)` plus its group's number."""
    groups = stress_groups(vocabulary)
    if phoneme.upper() in groups:
        return len(vocabulary) + list(groups).index(phoneme.upper())
    if (token := vocabulary.find(phoneme)) is None:
        raise InputError(f"the vocabulary has no phoneme {phoneme[:40]!r}; use its own tokens")
    return token


class Lexicon:
    """A user's pronunciations, by the word in lower case and with no punctuation."""

    def __init__(self, entries: Entries, vocabulary: Vocabulary, language: str) -> None:
        self._vocabulary = vocabulary
        self._entries: dict[str, list[Sequence[str]]] = defaultdict(list)
        for word, said in entries:
            self._entries[" ".join(spoken_words(word, language, say_codes=True))].append(said)

    def __contains__(self, word: str) -> bool:
        return word in self._entries

    def labels(self, word: str) -> list[Labels]:
        """Only the words of a text are looked at, so other entries may use any tokens."""
        found = []
        for said in self._entries.get(word, ()):
            try:
                labels = [find_label(token, self._vocabulary) for token in said]
            except InputError:
                labels = []
            if labels[-1:] == [self._vocabulary.boundary]:  # as flashlight ends each entry
                labels.pop()
            if not labels:
                raise InputError(
                    f"the lexicon gives {word[:40]!r} as {some(map(repr, said), 8) or 'nothing'}; "
                    "use the model's own tokens, with spaces between them"
                )
            found.append(tuple(labels))
        return found
