"""The probability of a text, summed over every path that spells it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import limits
from ...emissions.checking import ScoreKind, as_matrix, check_kind, to_log_probs
from ...emissions.record import Matrix
from ...errors import InputError
from ...runtime.jit import index, inline_kernel, kernel
from ...text.language import check_language
from ...tokens.vocabulary import Vocabulary
from .automaton import REJECTED, SymbolAutomaton, TokenAutomaton, spell
from .choices import Choices
from .guide import last_look_ahead

_FRAMES_AT_ONCE = 1000  # Ctrl-C is heard between them
_FIRST_SYMBOL = 0x10000


def score_text(
    log_probs: Any,
    text: str | Sequence[int],
    vocabulary: Vocabulary,
    *,
    scores: ScoreKind | None = None,
    language: str | None = None,
) -> float:
    """ln P(text) under (T, V) scores, or minus infinity if it does not fit into the frames.

    The sum is over every path that reads as the text: however subwords cut it, with any word
    boundaries at its ends or doubled, and for a phoneme model in any pronunciation of its words.
    Case and punctuation count if the model writes them. For a sequence of columns in place of a
    string, the sum is over the paths of those tokens alone, and equals minus their CTC loss.
    """
    if not isinstance(vocabulary, Vocabulary):
        raise InputError("the third argument must be a Vocabulary; use Vocabulary(tokens)")
    check_kind(scores)
    frames = to_log_probs(as_matrix(log_probs, len(vocabulary)), scores)
    vocabulary.check_blank(frames)
    if isinstance(text, str):
        language = language and check_language(language)
        automaton = Choices([text], vocabulary, language, exact=True).automaton
    else:
        automaton = _chain(np.asarray(text), vocabulary)
    if len(frames) * len(automaton.positions) > limits.SCORED_CELLS:
        raise InputError("the text and its frames are too long to score together; cut them up")
    rows = np.stack([last_look_ahead(automaton)] * 2).astype(np.float64)
    for stop in range(len(frames), 0, -_FRAMES_AT_ONCE):
        _sum_back(automaton, frames[max(stop - _FRAMES_AT_ONCE, 0) : stop], vocabulary.blank, rows)
    return min(float(rows[0, 0]), 0.0)


def _chain(ids: np.ndarray, vocabulary: Vocabulary) -> TokenAutomaton:
    columns = set(range(len(vocabulary))) - {vocabulary.blank}
    if (
        ids.ndim != 1
        or (len(ids) and ids.dtype.kind not in "iu")
        or not columns >= set(ids.tolist())
    ):
        raise InputError("the text must be a string, or its tokens' columns with no blanks")
    states = np.arange(len(ids) + 1)
    edges = np.stack([states[:-1], _FIRST_SYMBOL + ids.astype(np.int64), states[1:]])
    automaton = SymbolAutomaton(edges, np.where(states == len(ids), 0, REJECTED))
    tokens = [chr(_FIRST_SYMBOL + token) for token in range(len(vocabulary))]
    return spell(automaton, tokens, vocabulary.blank)


@kernel
def _sum_back(automaton: TokenAutomaton, log_probs: Matrix, blank: int, rows: np.ndarray) -> None:
    """The backward algorithm. The first row goes from after the frames to before them."""
    positions, first_arcs, before, after = (
        automaton.positions,
        automaton.first_arcs,
        rows[0],
        rows[1],
    )
    for t in range(len(log_probs) - 1, -1, -1):
        frame = log_probs[t]
        resting: float = np.float64(frame[blank])
        for token in automaton.silent:
            resting = _add(resting, np.float64(frame[token]))
        for at in range(len(positions)):  # each now has the frame's own probability too
            is_state = at < len(automaton.endings)
            after[at] = before[at] + (resting if is_state else frame[index(positions[at].token)])
        for at in range(len(positions)):
            own = positions[at]
            total = after[index(own.state)]
            if at != own.state:
                total = _add(total, after[at])
            for arc in range(first_arcs[index(own.state)], first_arcs[index(own.state + 1)]):
                if positions[index(arc)].token != own.token:
                    total = _add(total, after[index(arc)])
            before[at] = total


@inline_kernel
def _add(a: float, b: float) -> float:
    """Of two logs."""
    high, low = max(a, b), min(a, b)
    return high if low <= high - 40 else high + math.log1p(math.exp(low - high))
