"""An Aho-Corasick automaton over hotwords, with a partial bonus for those that are begun."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..runtime.jit import index, inline_kernel, kernel, record_dtype
from ..tokens.symbols import BREAK
from .trie import NO_NODE, NODE_FIELDS, build_trie, child

_WORD_ROOT = "\U0010ffff"  # a noncharacter, which no token has
_BREAK = ord(BREAK)
_PARTIAL_SHARE = 0.3  # of a hotword's bonus, by its last symbol
HOTWORD_STATE = record_dtype(
    [
        ("bonus", np.float64),  # of the hotwords that end here
        ("partial", np.float64),  # for those begun; taken back if they are not finished
        ("max_gain", np.float64),  # an upper bound on what one more token can add to the two
        ("failure", np.int32),  # the state of the longest proper suffix
        ("in_phrase", np.bool_),  # whether a hotword that is begun can hold a pause
        ("ends_word", np.bool_),  # under `word_root`
        *NODE_FIELDS,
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
    states = trie.nodes(HOTWORD_STATE)
    word_root = _fill_states(
        trie.edges,
        states,
        (trie.parents, trie.symbols, trie.depths, trie.ends),
        trie.depths.argsort(kind="stable"),
        np.fromiter(patterns.values(), float, len(patterns)),
        symbols_per_token if patterns else 0,
        float(prune),
        np.empty(len(trie)),
    )
    return Automaton(trie.edges, states, word_root)


@inline_kernel
def follow(edges: np.ndarray, states: np.ndarray, state: int, symbol: int) -> int:
    while True:
        after = child(edges, states, state, symbol)
        if after != NO_NODE or state == 0:
            return max(after, 0)
        state = states[index(state)].failure


@kernel
def _fill_states(
    edges: np.ndarray,
    states: np.ndarray,
    trie: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    by_depth: np.ndarray,
    bonuses: np.ndarray,
    symbols_per_token: int,
    prune: float,
    spare: np.ndarray,
) -> int:
    """One kernel does it all, since some callers bring other hotwords to each utterance.

    The trie's strings are the patterns, and then the words. Returns the words' root.
    """
    parents, symbols, depths, ends = trie
    size = 1  # the words' nodes come after these
    for i in range(len(ends)):
        states[ends[i]].ends_word = True
        if i < len(bonuses):
            _add_pattern(states, parents, symbols, depths, ends[i], bonuses[i], prune)
            size = max(size, ends[i] + 1)
    order, count = by_depth, 0
    for node in by_depth:
        order[count], count = node, count + (node < size)
    _link_failures(edges, states, order[:size], parents, symbols)
    for _ in range(symbols_per_token):
        spare[:] = 0
        _bound_gains(states, order[:size], parents, spare)
    for state in states:
        state.exp_max_gain = math.exp(min(state.max_gain, 300))
        state.exp_partial, state.without_partial = math.exp(state.partial), math.exp(-state.partial)
    return size if size < len(states) else NO_NODE


@inline_kernel
def _add_pattern(
    states: np.ndarray,
    parents: np.ndarray,
    symbols: np.ndarray,
    depths: np.ndarray,
    end: int,
    bonus: float,
    prune: float,
) -> None:
    """Give its last state its bonus, and those before a partial bonus.

    That grows with each symbol. It is at once large enough that a hotword which would win in the
    end, by its bonus, is within `prune` of the best all the way there.
    """
    states[end].bonus, rate = bonus, bonus / max(depths[end] - 1, 1)
    node, is_phrase = parents[end], False
    while node:  # a phrase has a break inside it, or has none around it
        is_phrase |= (symbols[node] == _BREAK) != (depths[node] == 1)
        node = parents[node]
    node = parents[end]
    while node and (depths[node] > 1 or symbols[node] != _BREAK):
        state, share = states[node], rate * (depths[node] - 1) * _PARTIAL_SHARE
        state.partial = max(state.partial, share, bonus - prune)
        state.in_phrase |= is_phrase
        node = parents[node]


@inline_kernel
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


@inline_kernel
def _bound_gains(
    states: np.ndarray, order: np.ndarray, parents: np.ndarray, best: np.ndarray
) -> None:
    """Extend each state's `max_gain` from k symbols to k + 1. `best` comes as zeros."""
    for node in order[1:]:
        worth = states[node].bonus + states[node].partial + states[node].max_gain
        best[parents[node]] = max(best[parents[node]], worth)
    for node in order:
        best[node] = max(best[node], best[states[node].failure])
        states[node].max_gain = max(best[node] - states[node].partial, 0.0)
