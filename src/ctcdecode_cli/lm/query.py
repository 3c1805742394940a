"""The one way in which kernels ask a language model for a probability."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from ..runtime.jit import kernel
from . import kenlm_kernel, ngrams


def score_word(table: Any, history: Any, word: int) -> float:
    """ln P(word | history), after which the record `history` has the word in its `lm_state`."""
    return (_from_arpa if isinstance(table, np.ndarray) else _from_binary)(table, history, word)


@overload(
    score_word,
    jit_options={"forceinline": True, "error_model": "numpy", "_nrt": False},
    strict=False,
)
def _choose_by_type(table: Any, history: Any, word: Any) -> Callable[..., float]:
    """`score_word` in a kernel, where only the kind of table that is in use gets compiled."""
    return _from_arpa if isinstance(table, types.Array) else _from_binary


def _from_arpa(table: np.ndarray, history: Any, word: int) -> float:
    log_prob, history.lm_state = ngrams.query(table, history.lm_state, word)
    return log_prob


def _from_binary(table: Any, history: Any, word: int) -> float:
    return kenlm_kernel.query(table, history.lm_state, word)


@kernel
def score_words(
    table: Any, history: np.ndarray, words: np.ndarray, in_turn: bool, log_probs: np.ndarray
) -> None:
    """Score words after `history[0]`, as a sequence or else each alone, working in `history[1]`."""
    for i in range(len(words)):
        if not in_turn:
            history[1] = history[0]
        log_probs[i] = score_word(table, history[1], words[i])
