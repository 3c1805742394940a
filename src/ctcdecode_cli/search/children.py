"""The prefixes that a token leads to: one for each way of ending words before it and inside it."""

import math

import numpy as np

from ..runtime.jit import Record, index, inline_kernel
from .constraints.guide import follow_arc
from .extension import (
    LARGEST_EXPONENT,
    FusionTables,
    extend,
    find_closings,
    nth_closing,
    recombination_key,
)
from .prefixes import find_child, link
from .trie import NO_NODE
from .workspace import Workspace

TREE_FULL = -2  # in place of a node or a count: there is no room for another prefix


@inline_kernel
def get_child(
    fusion: FusionTables | None, space: Workspace, parent: int, step: int, word: int
) -> int:
    """Find or make a node. It is NO_NODE if the lexicon forbids it, or TREE_FULL."""
    state, prefixes = space.state[0], space.prefixes
    node = find_child(prefixes, parent, step, word)
    if node == NO_NODE:
        node = state.prefix_count
        if node == len(prefixes) - 1:
            return TREE_FULL
        if fusion is not None:  # noqa: SIM102 (numba needs the test on its own)
            if not extend(fusion, prefixes[index(parent)], step, word, prefixes[index(node)]):
                return NO_NODE
        follow_arc(space.guide, prefixes[index(parent)], step, prefixes[index(node)])
        link(prefixes, node, parent, step, word)
        state.prefix_count += 1
    return node


@inline_kernel
def take_parts(
    fusion: FusionTables,
    space: Workspace,
    nodes: np.ndarray | None,
    parent: int,
    token: int,
    least_factor: float,
) -> int:
    """Extend a prefix by all of a token but its last step. Returns how many nodes that gives.

    `nth_source` reads them. Those that cannot lead to a factor above `least_factor` are left out.
    """
    if nodes is None:
        return 1
    row, prefixes = fusion.steps[index(token)], space.prefixes
    sources, found = nodes[0], nodes[1]
    sources[0], source_count = parent, 1
    for part in range(row.parts):
        step, count = row.first_part + part, 0
        for source in sources[:source_count]:
            closings = find_closings(fusion, prefixes[index(source)], step)
            for n in range(closings.ways):
                node = get_child(fusion, space, source, step, nth_closing(closings, n))
                if node == TREE_FULL:
                    return TREE_FULL
                if node != NO_NODE:
                    count = _keep_best(prefixes, found, count, node)
        least = least_factor / bound_for_parts(fusion, nodes, row.parts - part - 1)
        source_count = 0
        for node in found[:count]:
            sources[source_count] = node
            source_count += prefixes[node].factor * prefixes[node].bound_across_words > least
    return source_count


@inline_kernel
def bound_for_parts(fusion: FusionTables, nodes: np.ndarray | None, parts: int) -> float:
    """What a token can add to `bound_across_words`: each of its parts may close one more word."""
    if nodes is None or parts == 0:
        return 1.0
    return math.exp(min(max(fusion.settings[0].word_bonus, 0.0) * parts, LARGEST_EXPONENT))


@inline_kernel
def nth_source(nodes: np.ndarray | None, parent: int, n: int) -> int:
    return parent if nodes is None else nodes[0, n]


@inline_kernel
def _keep_best(prefixes: np.ndarray, nodes: np.ndarray, count: int, node: int) -> int:
    """Add a node, in place of a worse one that it recombines with or if there is no room."""
    key, rival = recombination_key(prefixes[node]), 0
    for i in range(count):
        if recombination_key(prefixes[nodes[i]]) == key:
            rival = i
            break
        if prefixes[nodes[i]].factor < prefixes[nodes[rival]].factor:
            rival = i
    else:
        if count < len(nodes):
            nodes[count] = node
            return count + 1
    if prefixes[node].factor > prefixes[nodes[rival]].factor:
        nodes[rival] = node
    return count


@inline_kernel
def token_parent(
    fusion: FusionTables | None, part_nodes: np.ndarray | None, prefixes: np.ndarray, prefix: Record
) -> Record:
    """The prefix that is one whole token shorter."""
    parent = prefixes[index(prefix.parent)]
    if part_nodes is not None:
        while parent.token > fusion.settings[0].end_step:  # type: ignore[union-attr]
            parent = prefixes[index(parent.parent)]
    return parent
