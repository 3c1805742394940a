"""The prefix tree, in one array. Node 0 is the empty prefix, and a child follows its parent."""

import numpy as np

from ..runtime.jit import brief_kernel, index, inline_kernel, kernel, record_dtype
from .trie import NO_NODE

NO_WORD = -1  # in place of a word's entry: the token closed no word
NOT_IN_BEAM = -1  # in place of a slot
_GARBAGE = -1  # in place of a node's new number

TREE_FIELDS = [
    ("parent", np.int32),
    ("token", np.int32),  # the prefix's last
    ("word", np.int32),  # the entry of the word that this token closed
    ("first_child", np.int32),
    ("next_sibling", np.int32),
    ("slot", np.int32),  # its place in the beam
]


def empty_prefix(dtype: np.dtype | None = None) -> np.ndarray:
    """The root, as an array of one. Its dtype may have more fields than the tree's own."""
    root = np.zeros(1, dtype or record_dtype(TREE_FIELDS))
    root["first_child"] = NO_NODE
    return root


@inline_kernel
def link(prefixes: np.ndarray, node: int, parent: int, token: int, word: int) -> None:
    prefix = prefixes[index(node)]
    prefix.parent, prefix.token, prefix.word = parent, token, word
    prefix.first_child, prefix.slot = NO_NODE, NOT_IN_BEAM
    prefix.next_sibling = prefixes[index(parent)].first_child
    prefixes[index(parent)].first_child = node


@inline_kernel
def unlink_newest(prefixes: np.ndarray, first: int, stop: int) -> None:
    """Undo `link` for the last nodes that were made."""
    for node in range(stop - 1, first - 1, -1):
        prefixes[index(prefixes[index(node)].parent)].first_child = prefixes[
            index(node)
        ].next_sibling


@inline_kernel
def find_child(prefixes: np.ndarray, parent: int, token: int, word: int) -> int:
    node = prefixes[index(parent)].first_child
    while node != NO_NODE and (
        prefixes[index(node)].token != token or prefixes[index(node)].word != word
    ):
        node = prefixes[index(node)].next_sibling
    return node


@kernel
def collect_garbage(prefixes: np.ndarray, count: int, beam: np.ndarray) -> int:
    """Keep only the beam's prefixes and their ancestors, and return how many those are.

    It marks and compacts. Meanwhile `slot` holds the mark, and then the node's new number.
    """
    for node in range(count):
        prefixes[node].slot = _GARBAGE
    for entry in beam:
        prefixes[entry.node].slot = 0
    for node in range(count - 1, 0, -1):  # children first, so that marks reach every ancestor
        if prefixes[node].slot != _GARBAGE:
            prefixes[prefixes[node].parent].slot = 0
    kept = 1
    for node in range(1, count):
        if prefixes[node].slot != _GARBAGE:
            prefixes[node].slot = kept
            prefixes[node].parent = prefixes[prefixes[node].parent].slot
            kept += 1
    for entry in beam:
        entry.node = prefixes[entry.node].slot
    prefixes[0].first_child, prefixes[0].slot = NO_NODE, NOT_IN_BEAM
    for node in range(1, count):
        to = prefixes[node].slot
        if to != _GARBAGE:
            prefixes[to] = prefixes[node]
            link(prefixes, to, prefixes[to].parent, prefixes[to].token, prefixes[to].word)
    for slot in range(len(beam)):
        prefixes[beam[slot].node].slot = slot
    return kept


@brief_kernel
def backtrace(prefixes: np.ndarray, node: int, path: np.ndarray, at: int) -> int:
    """Write a prefix's tokens and closed words in `path`'s rows up to `at`; return their start."""
    while node:
        at -= 1
        path[0, at], path[1, at] = prefixes[node].token, prefixes[node].word
        node = prefixes[node].parent
    return at
