"""Forced alignment of a text as people type it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from ..emissions.checking import ScoreKind, as_matrix, check_kind, to_log_probs
from ..emissions.record import Matrix
from ..errors import InputError
from ..hypothesis import Clock, Span, WordEnds
from ..text.scripts import join_words
from ..text.sentences import sentences_by_line
from ..tokens.pronunciations import Entries, Lexicon
from ..tokens.symbols import language_for
from ..tokens.vocabulary import Vocabulary
from .graph import Graph, Integers
from .placement import Placement, Reading
from .result import Alignment
from .script import Script
from .spans import make_spans

NO_FIT = "the text is not what is said; check that it belongs to this recording"
_DOUBTFUL = 0.5  # a token's confidence, below which it is worth saying what was heard


def align(
    log_probs: Any,
    text: str | Sequence[str],
    vocabulary: Vocabulary,
    *,
    frame_seconds: float = 1.0,
    delay: float = 0.0,
    hold: float = 0.0,
    padding: float = 0.0,
    scores: ScoreKind | None = None,
    language: str | None = None,
    lexicon: Mapping[str, str | Sequence[str]] | Lexicon | None = None,
    strict: bool = False,
) -> Alignment:
    """Find when each word and token of `text` is said.

    The result's words are written as in `text`, and its score is that of the best path. A word
    that was not said as written gets a low confidence, and `*` stands for any speech. Unless
    `strict` is set, other speech between sentences is passed over, as are sentences never said.

    See `Clock` for the times. `language` is a code such as `en`; without it, the model or the
    text's words settle whose rules apply. `lexicon` gives words one or more further
    pronunciations, each a string of tokens with spaces between them.
    """
    clock = Clock(frame_seconds, delay, hold, padding)
    matrix = checked(log_probs, vocabulary, scores)
    text = text if isinstance(text, str) else " ".join(text)
    language = language_for(vocabulary, language, [text])
    if isinstance(lexicon, Mapping):
        lexicon = Lexicon(_entries(lexicon), vocabulary, language)
    reading, sentences = Reading(matrix, vocabulary.blank), sentences_by_line(text, language)
    heard = reading.ids.tolist()
    script = Script(sentences, vocabulary, language, heard, lexicon)
    ends_in_boundary = heard[-1:] == [vocabulary.boundary]

    placed = None if strict else Placement(matrix, reading, script, vocabulary)
    fits = placed is None or placed.fits
    if not fits and len(script.stretch_starts) > 1:
        raise InputError(f"{NO_FIT}, or force it with `strict`")
    if placed is None or not fits:
        script.write(gaps=False)
        # Many models end their last word with a boundary too, which the path should then have.
        if ends_in_boundary and Graph(script.codes).frames_needed < len(matrix):
            script.codes.append(heard[-1])
        placed, ends_in_boundary = Placement(matrix, reading, script, vocabulary), False

    ids = _token_ids(placed, vocabulary)
    if ends_in_boundary and reading.firsts[-1] >= placed.path.steps[2, -1]:
        ids.append(heard[-1])
    unspoken, passed_over = list[Span](), list[Span]()
    if placed.gaps or len(script.stretch_starts) > 1:
        passed_over = placed.passed_over(clock)
        unspoken, sentences = _part_unspoken(placed, sentences, clock)
    words = _timed_words(placed)
    frames, score = range(len(matrix)), placed.path.score
    return Alignment(
        " ".join(text.split()) if not unspoken else join_words(sentences),
        score,
        score,
        0.0,
        ids,
        partial(make_spans, placed.ids, placed.measures, frames, vocabulary, clock, words),
        passed_over,
        unspoken,
        fits,
        partial(_heard, placed.ids, placed.measures, reading.runs, vocabulary),
    )


def checked(scores: Any, vocabulary: Vocabulary, kind: ScoreKind | None) -> Matrix:
    check_kind(kind)
    log_probs = to_log_probs(as_matrix(scores, len(vocabulary)), kind)
    vocabulary.check_blank(log_probs)
    return log_probs


def _entries(lexicon: Mapping[str, str | Sequence[str]]) -> Entries:
    listed = ((word, [ways] if isinstance(ways, str) else ways) for word, ways in lexicon.items())
    return ((word, way.split()) for word, ways in listed for way in ways)


def _token_ids(placed: Placement, vocabulary: Vocabulary) -> list[int]:
    """With a boundary before each word that follows a gap, but the first."""
    ids, joints = (
        placed.ids,
        np.array(placed.script.joints, np.intp) if placed.script.joints else None,
    )
    if joints is not None and vocabulary.boundary is not None:
        said = np.flatnonzero(ids != vocabulary.blank)
        starts = said.searchsorted(placed.word_ends[joints - 1])
        starts = np.unique(starts[(starts > 0) & (starts < len(said))])
        return np.insert(ids[said], starts, vocabulary.boundary).tolist()
    return (ids[ids != vocabulary.blank] if placed.gaps else ids).tolist()


def _timed_words(placed: Placement) -> WordEnds:
    """A word that lies inside a token of the word before it is one with that."""
    labels, codes, ends = placed.script.words, placed.script.word_ends, placed.word_ends.tolist()
    if len(set(codes)) == len(codes):
        return list(zip(labels, ends, strict=True))
    groups = (list(group) for _, group in groupby(range(len(codes)), codes.__getitem__))
    return [("".join(labels[word] for word in group), ends[group[0]]) for group in groups]


def _part_unspoken(
    placed: Placement, sentences: list[str], clock: Clock
) -> tuple[list[Span], list[str]]:
    """The text that was not said, each part at the end of what was said before it, and the rest."""
    unspoken, spoken = [], []
    frames = len(placed.reading.likeliest)
    for text, is_said, step in _parts(placed, sentences):
        if is_said:
            spoken.append(text)
            continue
        while step and placed.is_gap(step - 1):
            step -= 1
        after = placed.path.steps[2, step - 1 : step] if step else np.zeros(1)
        [time], _ = clock.times(after, after, frames)
        unspoken.append(Span(text, float(time), float(time), 0.0))
    return unspoken, spoken


def _parts(placed: Placement, sentences: list[str]) -> Iterator[tuple[str, bool, int]]:
    """Each sentence, or run of its words, whether it was said, and the step that it starts at."""
    script, said = placed.script, placed.words_said
    for sentence, first, stop in zip(
        sentences, script.line_starts, script.line_starts[1:], strict=False
    ):
        for is_said, group in groupby(range(first, stop), said.__getitem__):
            words = list(group)
            labels = (script.words[word] for word in words)
            text = sentence if len(words) == stop - first else join_words(labels)
            yield text, is_said, int(placed.word_ends[words[0] - 1]) if words[0] else 0


def _heard(
    ids: Integers, measures: np.ndarray, runs: Integers, vocabulary: Vocabulary
) -> dict[int, str]:
    """The likeliest tokens between each doubtful token's neighbours, if they are not just it."""
    is_spoken = np.array([bool(piece) for piece in vocabulary.pieces])
    steps = np.flatnonzero(is_spoken[ids] | (ids == vocabulary.blank))
    ids, (firsts, lasts, confidences) = ids[steps], measures[:, steps]
    numbers = np.cumsum(is_spoken[ids]) - 1
    tokens, starts, ends = runs[:, is_spoken[runs[0]]]
    heard = {}
    for i in np.flatnonzero(is_spoken[ids] & (confidences < _DOUBTFUL)).tolist():
        # A run that reaches into a neighbour's frames is that neighbour's, unless it is here too.
        after, before = lasts[i - 1] if i else 0, firsts[i + 1] if i + 1 < len(ids) else np.inf
        low = min(
            starts.searchsorted(np.int32(after)), ends.searchsorted(np.int32(firsts[i]), "right")
        )
        high = len(ends) if before == np.inf else ends.searchsorted(np.int32(before), "right")
        there = tokens[low : max(high, starts.searchsorted(np.int32(lasts[i])))].tolist()
        if there != [ids[i]]:
            heard[int(numbers[i])] = " ".join(vocabulary.tokens[token] for token in there)
    return heard
