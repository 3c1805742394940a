"""An Aho-Corasick automaton that pays for hotwords, and lends part of the bonus on the way."""

from collections.abc import Mapping

import numpy as np

from ..runtime.jit import index, inline_kernel, kernel
from ..tokens.symbols import BREAK
from .trie import NOWHERE, build_trie, child

_LENT = 0.3  # of a hotword's bonus, by its last symbol
HOT_STATE = np.dtype(
    [
        ("earned", np.float64),  # by the hotwords that end here
        ("loan", np.float64),  # towards those begun; taken back if they are not finished
        ("gain", np.float64),  # the most that one more token can add to the two
        ("fallback", np.int64),
        ("exits", np.int64),
        ("exp_gain", np.float64),
        ("lent", np.float64),  # exp(loan)
        ("unlent", np.float64),  # exp(-loan)
    ]
)


def build_automaton(
    patterns: Mapping[str, float], symbols_per_token: int, prune: float
) -> tuple[np.ndarray, np.ndarray]:
    """The edges and states for patterns of symbols, each with its bonus."""
    trie = build_trie(list(patterns))
    bonuses = np.array(list(patterns.values()), np.float64)
    states = np.zeros(len(trie), HOT_STATE)
    states["earned"][trie.ends] = bonuses

    # The loan grows with each symbol. It is at once large enough that a hotword which would win
    # in the end, by its bonus, is within `prune` of the best all the way there.
    credit = np.maximum(bonuses, 0)
    rate = trie.best_below(credit / np.maximum(trie.depths[trie.ends] - 1, 1))
    onward = np.zeros((2, len(trie)))
    np.maximum.at(onward[0], trie.parents[1:], rate[1:])
    np.maximum.at(onward[1], trie.parents[1:], trie.best_below(credit)[1:])
    loan = np.maximum(onward[0] * (trie.depths - 1) * _LENT, onward[1] - prune)
    begun = (trie.depths > 1) | ((trie.depths == 1) & (trie.symbols != ord(BREAK)))
    states["loan"] = np.where(begun, np.clip(loan, 0, onward[1]), 0)

    states["exits"] = trie.exits()
    order = np.argsort(trie.depths, kind="stable")
    _link(trie.edges, states, order, trie.parents, trie.symbols)
    for _ in range(symbols_per_token if patterns else 0):
        _bound_gains(states, order, trie.parents, np.zeros(len(trie)))
    states["exp_gain"] = np.exp(np.minimum(states["gain"], 300))
    states["lent"], states["unlent"] = np.exp(states["loan"]), np.exp(-states["loan"])
    return trie.edges, states


@inline_kernel
def follow(edges: np.ndarray, states: np.ndarray, state: int, symbol: int) -> int:
    while True:
        after = child(edges, states, state, symbol)
        if after != NOWHERE or state == 0:
            return max(after, 0)
        state = states[index(state)].fallback


@kernel
def _link(
    edges: np.ndarray,
    states: np.ndarray,
    order: np.ndarray,
    parents: np.ndarray,
    symbols: np.ndarray,
) -> None:
    for node in order[1:]:
        state = states[node]
        if parents[node]:
            state.fallback = follow(edges, states, states[parents[node]].fallback, symbols[node])
            state.earned += states[state.fallback].earned
            state.loan = max(state.loan, states[state.fallback].loan)


@kernel
def _bound_gains(
    states: np.ndarray, order: np.ndarray, parents: np.ndarray, reach: np.ndarray
) -> None:
    """Extend each state's `gain` from k symbols to k + 1."""
    for node in order[1:]:
        worth = states[node].earned + states[node].loan + states[node].gain
        reach[parents[node]] = max(reach[parents[node]], worth)
    reach[0] = max(reach[0], states[0].gain)
    for node in order:
        reach[node] = max(reach[node], reach[states[node].fallback])
        states[node].gain = max(reach[node] - states[node].loan, 0.0)
