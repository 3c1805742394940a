"""An Aho-Corasick automaton over hotwords, with a partial bonus for those that are begun."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..runtime.jit import index, inline_kernel, kernel, record_dtype
from ..tokens.symbols import BREAK
from .trie import NO_NODE, build_trie, child

_WORD_ROOT = "\U0010ffff"  # a noncharacter, which no token has
_PARTIAL_SHARE = 0.3  # of a hotword's bonus, by its last symbol
HOTWORD_STATE = record_dtype(
    [
        ("bonus", np.float64),  # of the hotwords that end here
        ("partial", np.float64),  # for those begun; taken back if they are not finished
        ("max_gain", np.float64),  # an upper bound on what one more token can add to the two
        ("failure", np.int32),  # the state of the longest proper suffix
        ("in_phrase", np.bool_),  # whether a hotword that is begun can hold a pause
        ("ends_word", np.bool_),  # under `word_root`
        ("edge_mask", np.int64),
        ("exp_max_gain", np.float64),
        ("exp_partial", np.float64),
        ("without_partial", np.float64),  # exp(-partial)
    ],
    align=True,
)


class Automaton(NamedTuple):
    edges: np.ndarray
    states: np.ndarray
    word_root: int  # of a plain trie of single words in the same arrays, or NO_NODE


def build_automaton(
    patterns: Mapping[str, float], words: Iterable[str], symbols_per_token: int, prune: float
) -> Automaton:
    """For patterns of symbols, each with its bonus."""
    trie = build_trie([*patterns, *(_WORD_ROOT + word for word in words)])
    size = int(trie.ends[: len(patterns)].max(initial=0)) + 1  # the words' nodes come after these
    bonuses, is_phrase = np.zeros((2, len(trie.ends)))
    bonuses[: len(patterns)] = list(patterns.values())
    is_phrase[: len(patterns)] = [BREAK in p[1:-1] or p[0] != BREAK for p in patterns]
    states = np.zeros(len(trie), HOTWORD_STATE)
    states["bonus"][trie.ends], states["ends_word"][trie.ends] = bonuses, True

    # The partial bonus grows with each symbol. It is at once large enough that a hotword which
    # would win in the end, by its bonus, is within `prune` of the best all the way there.
    reward = np.maximum(bonuses, 0)
    rate = trie.best_onward(reward / np.maximum(trie.depths[trie.ends] - 1, 1))
    most = trie.best_onward(reward)
    partial = np.maximum(rate * (trie.depths - 1) * _PARTIAL_SHARE, most - prune)
    begun = (trie.depths > 1) | ((trie.depths == 1) & (trie.symbols != ord(BREAK)))
    states["partial"] = np.where(begun, np.clip(partial, 0, most), 0)
    states["in_phrase"] = begun & (trie.best_onward(is_phrase) > 0)

    states["edge_mask"] = trie.edge_masks()
    order = np.argsort(trie.depths[:size], kind="stable")
    _link_failures(trie.edges, states, order, trie.parents, trie.symbols)
    for _ in range(symbols_per_token if patterns else 0):
        _bound_gains(states, order, trie.parents, np.zeros(len(trie)))
    states["exp_max_gain"] = np.exp(np.minimum(states["max_gain"], 300))
    states["exp_partial"] = np.exp(states["partial"])
    states["without_partial"] = np.exp(-states["partial"])
    return Automaton(trie.edges, states, size if size < len(trie) else NO_NODE)


@inline_kernel
def follow(edges: np.ndarray, states: np.ndarray, state: int, symbol: int) -> int:
    while True:
        after = child(edges, states, state, symbol)
        if after != NO_NODE or state == 0:
            return max(after, 0)
        state = states[index(state)].failure


@kernel
def _link_failures(
    edges: np.ndarray,
    states: np.ndarray,
    order: np.ndarray,
    parents: np.ndarray,
    symbols: np.ndarray,
) -> None:
    for node in order[1:]:
        state = states[node]
        if parents[node]:
            state.failure = follow(edges, states, states[parents[node]].failure, symbols[node])
            suffix = states[state.failure]
            state.bonus += suffix.bonus
            state.partial = max(state.partial, suffix.partial)
            state.in_phrase |= suffix.in_phrase


@kernel
def _bound_gains(
    states: np.ndarray, order: np.ndarray, parents: np.ndarray, best: np.ndarray
) -> None:
    """Extend each state's `max_gain` from k symbols to k + 1. `best` comes as zeros."""
    for node in order[1:]:
        worth = states[node].bonus + states[node].partial + states[node].max_gain
        best[parents[node]] = max(best[parents[node]], worth)
    best[0] = max(best[0], states[0].max_gain)
    for node in order:
        best[node] = max(best[node], best[states[node].failure])
        states[node].max_gain = max(best[node] - states[node].partial, 0.0)
