"""A phoneme alignment, cut into the words that its reference was pronounced from."""

from itertools import accumulate

from ..text.normalising import spoken_words
from ..text.phoneme_texts import is_phoneme_text
from .edits import Pair, Transcribed, align_units
from .metric import Metric

Group = tuple[str, list[Pair]]


def align_by_word(metric: Metric, row: Transcribed) -> list[Group]:
    """Each word with its pairs. An insertion, or a counted boundary, goes with the word before it.

    Where no words are known, there is one group, and its word is empty.
    """
    pairs = list(align_units(metric, row))
    if not row.transcript or is_phoneme_text(row.transcript):
        return [("", pairs)]
    words = spoken_words(row.transcript, say_codes=True)
    lengths = [len(metric.split(word)) + metric.boundaries for word in row.reference.split("|")]
    if len(words) != len(lengths):
        return [("", pairs)]
    said_at = [i for i, (said, _) in enumerate(pairs) if said is not None]
    starts = [0, *(said_at[count] for count in accumulate(lengths[:-1]))]
    stops = [*starts[1:], len(pairs)]
    return [(word, pairs[i:j]) for word, i, j in zip(words, starts, stops, strict=True)]
