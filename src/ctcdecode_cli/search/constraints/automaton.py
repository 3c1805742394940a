"""From an automaton over a text's symbols to one over the tokens that can spell that text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ... import limits
from ...errors import InputError
from ...runtime.jit import brief_kernel, index, inline_kernel, kernel, record_dtype
from ...tokens.symbols import BREAK
from ..trie import build_trie

REJECTED = -1  # in place of a state's ending: no text may end there
POSITION = record_dtype([("token", np.int32), ("state", np.int32)])
_BREAK = ord(BREAK)
_SYMBOL_BITS = 21
_MOST_AT_ONCE = 1 << 20  # edges that are tried in one array operation


class SymbolAutomaton(NamedTuple):
    """A deterministic automaton that starts in state 0. One BREAK stands between words."""

    edges: np.ndarray  # three rows: source, symbol and target
    endings: np.ndarray  # for each state, a number of the builder's, or REJECTED


class TokenAutomaton(NamedTuple):
    """A deterministic automaton that starts in state 0, and can end from each of its states.

    A position is where a CTC path can be. The first ones are the states, for paths that are in a
    blank or a silent token. The rest are the arcs, each with its token and the state it leads to.
    """

    positions: np.ndarray
    first_arcs: np.ndarray  # for each state and one more; a state's arcs are in order of token
    endings: np.ndarray
    silent: np.ndarray  # the tokens that add nothing to the text, other than the blank


def spell(automaton: SymbolAutomaton, tokens: Sequence[str], blank: int) -> TokenAutomaton:
    """`tokens` has each one's symbols. If they spell no text of the automaton, it has no states."""
    automaton = _with_loose_breaks(automaton)
    sources, labels, targets = np.concatenate([*_arcs(automaton, tokens)], axis=1)
    count = len(automaton.endings)
    useful = _reachable(sources, targets, np.arange(count) == 0)
    useful &= _reachable(targets, sources, automaton.endings != REJECTED)
    numbers, states = np.cumsum(useful) - 1, int(useful.sum())
    kept = np.flatnonzero(useful[sources] & useful[targets])
    kept = kept[np.argsort(sources[kept] * len(tokens) + labels[kept])]

    positions = np.empty(states + len(kept), POSITION)
    positions["token"] = np.append(np.full(states, blank), labels[kept])
    positions["state"] = np.append(np.arange(states), numbers[targets[kept]])
    first_arcs = states + _starts(numbers[sources[kept]], states)
    silent = [token for token, symbols in enumerate(tokens) if not symbols and token != blank]
    endings = automaton.endings[useful]
    return TokenAutomaton(
        positions, *(np.array(a, np.int32) for a in (first_arcs, endings, silent))
    )


def check_size(transitions: int) -> None:
    if transitions > limits.TRANSITIONS:
        raise InputError(
            f"its automaton needs over {limits.TRANSITIONS:,} transitions; allow fewer texts"
        )


def _with_loose_breaks(automaton: SymbolAutomaton) -> SymbolAutomaton:
    """A model may write breaks at either end, or several in a row. Its text does not show them.

    So a break leads to a waiting state, and is followed only when another symbol comes. The new
    state 0 waits for the first symbol in the same way.
    """
    count, is_break = len(automaton.endings), automaton.edges[1] == _BREAK
    sources, symbols, targets = letters = _by_source(automaton.edges[:, ~is_break])
    before, _, after = automaton.edges[:, is_break]
    ends_word = automaton.endings != REJECTED
    ends_word[before] = True
    words = np.flatnonzero(ends_word)
    waiting = count + np.cumsum(ends_word)  # the old states move up by one, and these come last

    owners, copied = _spread(_starts(sources, count), np.append(0, after))
    loops = np.append(0, waiting[words])
    edges = [
        letters + np.array([[1], [0], [1]]),
        [np.append(0, waiting[before])[owners], symbols[copied], targets[copied] + 1],
        [words + 1, np.full(len(words), _BREAK), waiting[words]],
        [loops, np.full(len(loops), _BREAK), loops],
    ]
    endings = automaton.endings[np.concatenate([[0], np.arange(count), words])]
    return SymbolAutomaton(_by_source(np.concatenate(edges, axis=1)), endings)


def _arcs(automaton: SymbolAutomaton, tokens: Sequence[str]) -> Iterator[np.ndarray]:
    """Rows of source, token and target. From each state, it walks a trie of the tokens."""
    count, trie = len(automaton.endings), build_trie(tokens)
    sources, symbols, targets = automaton.edges
    first_edges = _starts(sources, count)
    keys = trie.parents.astype(np.int64) << _SYMBOL_BITS | trie.symbols
    keys[0] = np.iinfo(np.int64).max  # no edge leads to the root; so each search finds some key
    by_key, by_node = np.argsort(keys), np.argsort(trie.ends)
    keys, first_tokens = keys[by_key], _starts(trie.ends, len(trie))
    is_inner = np.bincount(trie.parents[1:], minlength=len(trie)) > 0

    found, walks = 0, [np.stack([np.arange(count), np.arange(count), np.zeros(count, int)])]
    while walks:
        origins, states, nodes = walk = walks.pop()
        degrees = first_edges[states + 1] - first_edges[states]
        if degrees.sum() > _MOST_AT_ONCE and len(states) > 1:
            walks += np.array_split(walk, 2, axis=1)
            continue
        owners, edges = _spread(first_edges, states)
        wanted = nodes[owners] << _SYMBOL_BITS | symbols[edges]
        places = keys.searchsorted(wanted)
        hit = keys[places] == wanted
        origins, states, nodes = origins[owners[hit]], targets[edges[hit]], by_key[places[hit]]
        check_size(found := found + int((first_tokens[nodes + 1] - first_tokens[nodes]).sum()))
        owners, ended = _spread(first_tokens, nodes)
        yield np.stack([origins[owners], by_node[ended], states[owners]])
        if is_inner[nodes].any():
            walks.append(np.stack([origins, states, nodes])[:, is_inner[nodes]])


def _by_source(edges: np.ndarray) -> np.ndarray:
    return edges[:, np.argsort(edges[0], kind="stable")]


def _starts(owners: np.ndarray, count: int) -> np.ndarray:
    """Where each owner's items begin, once they are sorted by owner, and where the last end."""
    return np.append(0, np.cumsum(np.bincount(owners, minlength=count)))


def _spread(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For all the items of some owners: the owner's place in `chosen`, and the item's own."""
    counts = starts[chosen + 1] - starts[chosen]
    owners = np.repeat(np.arange(len(chosen)), counts)
    return owners, np.arange(len(owners)) + (starts[chosen + 1] - np.cumsum(counts))[owners]


def _reachable(sources: np.ndarray, targets: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    starts, ordered = _starts(sources, len(seeds)), targets[np.argsort(sources, kind="stable")]
    _flood(starts, ordered, seeds, np.empty(len(seeds), np.int64))
    return seeds


@kernel
def _flood(starts: np.ndarray, targets: np.ndarray, seen: np.ndarray, stack: np.ndarray) -> None:
    height = 0
    for state in range(len(seen)):
        if seen[state]:
            stack[height], height = state, height + 1
    while height:
        height -= 1
        for target in targets[starts[stack[height]] : starts[stack[height] + 1]]:
            if not seen[target]:
                seen[target], stack[height], height = True, target, height + 1


@inline_kernel
def find_position(automaton: TokenAutomaton, state: int, token: int) -> int:
    """The arc that a token takes from a state, or the state itself if it takes none."""
    low, high = automaton.first_arcs[index(state)], automaton.first_arcs[index(state + 1)]
    while low < high:
        middle = (low + high) // 2
        other = automaton.positions[index(middle)].token
        if other == token:
            return middle
        low, high = (middle + 1, high) if other < token else (low, middle)
    return state


@brief_kernel
def find_ending(automaton: TokenAutomaton, ids: np.ndarray) -> int:
    """The ending of the state that these tokens lead to, or REJECTED."""
    state = 0
    for token in ids:
        position = find_position(automaton, state, token)
        if position == state and token not in automaton.silent:
            return REJECTED
        state = automaton.positions[index(position)].state
    return automaton.endings[index(state)]
