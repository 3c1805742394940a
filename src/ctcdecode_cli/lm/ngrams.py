"""N-grams as a tree in one hash table, and the back-off query.

An n-gram is known by its slot, and keyed by its context's slot and its last word. A state is the
slot of the longest n-gram that ends the history, or EMPTY. Probabilities are natural logs.
"""

import numpy as np

from ..hashtable import pair_key, probe
from ..jit import inline_kernel, kernel

EMPTY = -1
NGRAM = np.dtype(
    [
        ("key", np.uint64),
        ("log_prob", np.float32),
        ("backoff", np.float32),  # NaN in the highest order, whose n-grams are never states
        ("shorter", np.int32),  # the longest listed n-gram that ends this one, or EMPTY
    ]
)


@inline_kernel
def query(ngrams: np.ndarray, state: int, word: int) -> tuple[float, int]:
    """ln P(word | state), and the state after it. Every word has a unigram."""
    backoff = 0.0
    while True:
        slot = probe(ngrams, pair_key(state, word))
        found = ngrams[slot]
        if found.key != 0 or state == EMPTY:
            return backoff + found.log_prob, found.shorter if np.isnan(found.backoff) else slot
        backoff += ngrams[state].backoff
        state = ngrams[state].shorter


@kernel
def query_all(
    ngrams: np.ndarray, state: int, words: np.ndarray, in_turn: bool, log_probs: np.ndarray
) -> int:
    """Score words as a sequence, or else each straight after `state`. Returns the last state."""
    for i in range(len(words)):
        log_probs[i], after = query(ngrams, state, words[i])
        if in_turn:
            state = after
    return state
