"""The one way in which kernels ask a language model for a probability."""

from typing import Any

import numpy as np

from ..runtime.jit import inline_kernel
from .ngrams import query


@inline_kernel
def score_word(ngrams: np.ndarray, history: Any, word: int) -> float:
    """ln P(word | history), after which the record `history` has the word in its `lm_state`."""
    log_prob, history.lm_state = query(ngrams, history.lm_state, word)
    return log_prob
