"""The prefixes that a token leads to: one for each way of ending words before it and inside it."""

import numpy as np

from ..runtime.jit import Record, index, inline_kernel, kernel
from .extension import (
    FusionTables,
    bound_for_parts,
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
        link(prefixes, node, parent, step, word)
        state.prefix_count += 1
    return node


@inline_kernel
def list_children(
    fusion: FusionTables, space: Workspace, parent: int, token: int, least_factor: float
) -> int:
    """Put them in `space.children[0]`, and return their number or TREE_FULL.

    Those whose factor cannot exceed `least_factor` may be left out.
    """
    row, prefixes = fusion.steps[index(token)], space.prefixes
    found, sources = space.children[0], space.children[1]
    sources[0], count = parent, 1
    for part in range(row.parts + 1):
        step = row.first_part + part if part < row.parts else token
        source_count, count = count, 0
        for source in sources[:source_count]:
            closings = find_closings(fusion, prefixes[index(source)], step)
            for n in range(closings.ways):
                node = get_child(fusion, space, source, step, nth_closing(closings, n))
                if node == TREE_FULL:
                    return TREE_FULL
                if node != NO_NODE and part:
                    count = _keep_best(prefixes, found, count, node)
                elif node != NO_NODE:
                    found[index(count)], count = node, count + 1
        if part < row.parts:
            least = least_factor / bound_for_parts(fusion, row.parts - part - 1)
            count = _copy_promising(prefixes, found[:count], least, sources)
    return count


@kernel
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
def _copy_promising(prefixes: np.ndarray, nodes: np.ndarray, least: float, to: np.ndarray) -> int:
    count = 0
    for node in nodes:
        to[count] = node
        count += prefixes[node].factor * prefixes[node].bound_across_words > least
    return count


@inline_kernel
def token_parent(fusion: FusionTables | None, prefixes: np.ndarray, prefix: Record) -> Record:
    """The prefix that is one whole token shorter."""
    parent = prefixes[index(prefix.parent)]
    if fusion is not None:
        while parent.token > fusion.settings[0].end_step:
            parent = prefixes[index(parent.parent)]
    return parent
