"""A trie of symbol strings, for kernels. Node 0 is the root, and a child follows its parent."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ..runtime.hashtable import pair_key, probe, slots_for
from ..runtime.jit import index, inline_kernel, kernel, record_dtype

NO_NODE = -1
EDGE = record_dtype([("key", np.uint64), ("child", np.int32)])
NODE_FIELDS = [  # these two spare most look-ups among the edges, which miss the processor's cache
    ("edge_mask", np.int64),  # a bit for each edge's symbol, modulo 64
    ("next_symbol", np.int32),  # on its edge to the very next node, or -1
]


@dataclass
class Trie:
    edges: np.ndarray
    parents: np.ndarray
    symbols: np.ndarray  # on the edge into each node
    depths: np.ndarray
    edge_masks: np.ndarray
    next_symbols: np.ndarray
    ends: np.ndarray  # the node at which each string ends

    def __len__(self) -> int:
        return len(self.parents)

    def nodes(self, dtype: np.dtype) -> np.ndarray:
        """A record for each node, with its NODE_FIELDS filled in and zeros in the others."""
        nodes = np.zeros(len(self), dtype)
        nodes["edge_mask"], nodes["next_symbol"] = self.edge_masks, self.next_symbols
        return nodes

    def best_below(self, values: np.ndarray) -> np.ndarray:
        """For each node, the largest value of a string that passes through it."""
        best = np.full(len(self), -np.inf)
        np.maximum.at(best, self.ends, values)
        _raise_parents(self.parents, best)
        return best


def encode(strings: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """All the strings' symbols, and where each string ends among them."""
    symbols = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), np.int32)
    return symbols, np.fromiter(accumulate(map(len, strings)), np.int64, len(strings))


def build_trie(strings: Sequence[str]) -> Trie:
    symbols, stops = encode(strings)
    edges = np.zeros(slots_for(len(symbols)), EDGE)
    nodes, ends = np.zeros((4, len(symbols) + 1), np.int32), np.empty(len(strings), np.int32)
    masks = np.zeros(len(symbols) + 1, np.int64)
    count = _insert(symbols, stops, edges, nodes, masks, ends)
    parents, labels, depths, next_symbols = nodes[:, :count]
    return Trie(edges, parents, labels, depths, masks[:count], next_symbols, ends)


@inline_kernel
def child(edges: np.ndarray, nodes: np.ndarray, node: int, symbol: int) -> int:
    """`nodes` is a record array with the NODE_FIELDS."""
    if nodes[index(node)].next_symbol == symbol:
        return node + 1
    if not nodes[index(node)].edge_mask >> (symbol & 63) & 1:
        return NO_NODE
    edge = edges[index(probe(edges, pair_key(node, symbol)))]
    return edge.child if edge.key else NO_NODE


@kernel
def _insert(
    symbols: np.ndarray,
    stops: np.ndarray,
    edges: np.ndarray,
    nodes: np.ndarray,
    masks: np.ndarray,
    ends: np.ndarray,
) -> int:
    count, nodes[3, :] = 1, -1
    for i in range(len(stops)):
        node = 0
        for symbol in symbols[stops[i - 1] if i else 0 : stops[i]]:
            edge = edges[probe(edges, pair_key(node, symbol))]
            if edge.key == 0:
                edge.key, edge.child = pair_key(node, symbol), count
                nodes[0, count], nodes[1, count], nodes[2, count] = node, symbol, nodes[2, node] + 1
                masks[node] |= np.int64(1) << (symbol & 63)
                if count == node + 1:
                    nodes[3, node] = symbol
                count += 1
            node = edge.child
        ends[i] = node
    return count


@kernel
def _raise_parents(parents: np.ndarray, values: np.ndarray) -> None:
    for node in range(len(parents) - 1, 0, -1):
        values[parents[node]] = max(values[parents[node]], values[node])
