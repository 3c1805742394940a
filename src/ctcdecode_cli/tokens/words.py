"""Cutting a sequence of tokens into the words that get times."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from ..hypothesis import WordEnds
from ..text.scripts import has_unspaced, is_segmented, split_unspaced
from .vocabulary import Vocabulary


def find_words(ids: Sequence[int], vocabulary: Vocabulary, *, finest: bool = False) -> WordEnds:
    """Each word of `vocabulary.text(ids)`, and the position just after its last token.

    In a script written without spaces, each token that starts a character starts a word. A model
    that does mark its words there is followed, unless `finest` is set.
    """
    text, ends = vocabulary.text(ids), vocabulary.word_ends(ids)
    if vocabulary.kind == "phonemes":
        return list(zip(text.split(" | "), ends, strict=False))
    by_character = has_unspaced(text) and (finest or not is_segmented(text))
    if not by_character and len(labels := text.split()) == len(ends):
        return list(zip(labels, ends, strict=True))
    words: list[tuple[str, int]] = []
    for start, end in pairwise([0, *ends]):
        text = vocabulary.text(ids[start:end])
        parts = split_unspaced(text) if by_character else text.split()
        sizes = (_size(vocabulary.pieces[token]) for token in ids[start:end])
        token_ends = {size: at for at, size in reversed([*enumerate(accumulate(sizes), start + 1)])}
        words += _at_token_ends(parts, token_ends, end)
    return words


def plain_words(text: str, vocabulary: Vocabulary) -> list[str] | None:
    """The words of some tokens' text, unless they may begin at any character."""
    if vocabulary.kind == "phonemes":
        return text.split(" | ")
    return None if has_unspaced(text) else text.split()


def _at_token_ends(
    parts: list[str], token_ends: dict[int, int], end: int
) -> Iterator[tuple[str, int]]:
    """Parts that share a token are one word, since they have one time."""
    first = 0
    for count, size in enumerate(accumulate(map(_size, parts)), 1):
        if at := (end if count == len(parts) else token_ends.get(size)):
            yield "".join(parts[first:count]), at
            first = count


def _size(text: str) -> int:
    """In bytes, since a token may hold only a part of a character."""
    return len("".join(text.split()).encode(errors="surrogateescape"))
