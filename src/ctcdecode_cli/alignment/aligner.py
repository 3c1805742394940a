"""Forced alignment of a text as people type it."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..emissions.checking import ScoreKind, as_matrix, check_kind, to_log_probs
from ..errors import InputError
from ..hypothesis import Clock, Hypothesis
from ..text.scripts import has_unspaced
from ..tokens.symbols import language_for
from ..tokens.tokenising import has_many_spellings, tokenise
from ..tokens.vocabulary import Vocabulary
from .spans import make_spans, measure_path
from .viterbi import best_path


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
) -> Hypothesis:
    """Find when each word and token of `text` is said.

    The result's words are written as in `text`, and its score is that of the best path. A word
    that was not said as written gets a low confidence. See `Clock` for the times. `language` is
    a code such as `en`; without it, the model or the text's words settle whose rules apply.
    """
    check_kind(scores)
    matrix = to_log_probs(as_matrix(log_probs, len(vocabulary)), scores)
    text = text if isinstance(text, str) else " ".join(text)
    language = language_for(vocabulary, language, [text])
    path = matrix.argmax(1)
    heard = path[(np.diff(path, prepend=-1) != 0) & (path != vocabulary.blank)].tolist()
    has_choices = has_many_spellings(vocabulary) or has_unspaced(text)
    ids, spelling = tokenise(text, vocabulary, heard if has_choices else (), language)
    if not ids:
        raise InputError("the text has no words to align; check it")
    # Many models end their last word with a boundary too, which is then no sign of a missed token.
    if heard[-1:] == [vocabulary.boundary] and _frames_needed(ids) < len(matrix):
        ids.append(heard[-1])
    states, score = best_path(matrix, ids, vocabulary.blank)
    measures = measure_path(matrix, ids, states, vocabulary.blank)
    clock = Clock(frame_seconds, delay, hold, padding)
    spans = partial(make_spans, ids, measures, range(len(matrix)), vocabulary, clock, spelling)
    return Hypothesis(" ".join(text.split()), score, score, 0.0, ids, spans)


def _frames_needed(ids: list[int]) -> int:
    """Equal tokens need a blank between them."""
    return len(ids) + sum(map(operator.eq, ids, ids[1:]))
