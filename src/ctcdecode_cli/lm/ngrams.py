"""N-grams as a tree in one hash table: filling it, and the back-off query.

An n-gram is known by its slot, and keyed by its context's slot and its last word. A state is the
slot of the longest n-gram that ends the history, or EMPTY. Probabilities are natural logs.
"""

import numpy as np

from ..runtime.hashtable import home, pair_key, probe
from ..runtime.jit import inline_kernel, kernel, record_dtype

EMPTY = -1
AT_ONCE = 512
NGRAM = record_dtype(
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
def add_ngrams(ngrams: np.ndarray, ids: np.ndarray, numbers: np.ndarray, slots: np.ndarray) -> int:
    """Add n-grams of one order, after all those of the orders below. `slots` is (3, AT_ONCE).

    A large table is far bigger than the processor's cache. So rows go down the tree together, a
    word at a time, and wait for memory at once and not in turn.

    Of an n-gram that is listed twice the first counts, as in KenLM.

    Returns:
        The first row whose context is not in the table, or else the number of rows.
    """
    last = ids.shape[1] - 1
    for first in range(0, len(ids), AT_ONCE):
        rows = ids[first : first + AT_ONCE]
        contexts, suffixes = slots[0, : len(rows)], slots[1, : len(rows)]
        contexts[:] = EMPTY
        for position in range(last):
            _fetch(ngrams, contexts, rows, position, slots[2])
            for i in range(len(rows)):
                contexts[i] = probe(ngrams, pair_key(contexts[i], rows[i, position]))
                if ngrams[contexts[i]].key == 0:
                    return first + i
        for i in range(len(rows)):
            suffixes[i] = ngrams[contexts[i]].shorter if last else EMPTY
        _fetch(ngrams, contexts, rows, last, slots[2])
        _fetch(ngrams, suffixes, rows, last, slots[2])
        for i in range(len(rows)):
            shorter, state = EMPTY, contexts[i]
            while state != EMPTY:
                state = ngrams[state].shorter
                shorter = probe(ngrams, pair_key(state, rows[i, last]))
                if ngrams[shorter].key != 0:
                    break
            key = pair_key(contexts[i], rows[i, last])
            ngram = ngrams[probe(ngrams, key)]
            if ngram.key == 0:
                ngram.key, ngram.shorter = key, shorter
                ngram.log_prob, ngram.backoff = numbers[first + i, 0], numbers[first + i, 1]
    return len(ids)


@kernel
def _fetch(
    ngrams: np.ndarray, states: np.ndarray, rows: np.ndarray, position: int, sink: np.ndarray
) -> None:
    """Bring these look-ups into the cache. No read waits on another, and `sink` keeps them in."""
    for i in range(len(states)):
        slot = home(ngrams, pair_key(states[i], rows[i, position]))
        sink[i] = ngrams[slot].key ^ ngrams[min(slot + 3, len(ngrams) - 1)].key
