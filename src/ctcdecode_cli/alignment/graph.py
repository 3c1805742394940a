"""The token sequences that a path may take, as a graph.

A graph is written as a list of codes, much as a regular expression is: tokens in order, with
`OPEN a b OR c CLOSE` for alternatives, `ANY` for any speech, and `GAP` before each stretch of
text that may have been left out. Each token, `ANY` and `GAP` becomes a node, which has two
states: the pause before it, and the token itself.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import brief_kernel

Integers = NDArray[np.int32]

ANY, GAP, OPEN, OR, CLOSE = range(-1, -6, -1)
MOST_ALTERNATIVES = 100  # the search keeps its choice among them in a byte
NONE = -1

# The columns of `Graph.nodes`.
LABEL = 0  # a token, ANY or GAP
CODE = 1  # its place among the codes
BEFORE = 2  # a node that it may follow
OTHER = 3  # a node that whatever follows this one may follow instead
LAST_AFTER = 4  # no later node follows this one, or any before it
STRETCH = 5
LOOSE = 6  # whether its pause may hold a word boundary


class Graph:
    """A graph with gaps starts and ends with one. With `loose`, any pause may hold a boundary.

    Attributes:
        nodes: A row for each node. The last is never entered; paths end in its pause, or a gap.
        starts: The first node of each stretch, and then the number of nodes.
    """

    def __init__(self, codes: Sequence[int], loose: bool = False) -> None:
        self.has_gaps = bool(codes) and codes[0] == GAP
        self.codes = np.fromiter(codes, np.int32, len(codes))
        nodes = np.empty((len(codes) + 1, 7), np.int32)
        starts = np.empty(len(codes) + 2, np.int32)
        count, stretches, self.frames_needed = _link(self.codes, loose, nodes, starts)
        self.nodes, self.starts = nodes[:count], starts[: stretches + 1]


@brief_kernel
def _link(codes: Integers, loose: bool, nodes: Integers, starts: Integers) -> tuple[int, int, int]:
    """Returns the numbers of nodes and stretches, and the fewest frames for all of the text."""
    count = stretch = needed = needed_at_fork = least = 0
    before = fork = ends = NONE
    starts[0] = 0
    for at in range(len(codes) + (len(codes) == 0 or codes[-1] != GAP)):
        code = codes[at] if at < len(codes) else 0
        if code == OPEN:
            fork, ends, needed_at_fork, least = before, NONE, needed, 1 << 30
        elif code < OPEN:  # an alternative ends
            nodes[before, OTHER], ends, least = ends, before, min(least, needed)
            before, needed = (fork, needed_at_fork) if code == OR else (ends, least)
        else:
            if code == GAP and count:
                stretch += 1
                starts[stretch] = count
            after_any = before != NONE and nodes[before, LABEL] < 0
            node = nodes[count]
            node[LABEL], node[CODE], node[BEFORE], node[STRETCH] = code, at, before, stretch
            node[OTHER] = before if code == GAP else NONE  # a gap need not be entered
            node[LAST_AFTER], node[LOOSE] = count, loose or code < 0 or after_any
            repeats = before != NONE  # equal tokens need a blank between them
            while before != NONE:
                repeats = repeats and nodes[before, LABEL] == code
                nodes[before, LAST_AFTER], before = count, nodes[before, OTHER]
            if code != GAP and at < len(codes):
                needed += 1 + repeats
            before, count = count, count + 1
    for i in range(1, count):
        nodes[i, LAST_AFTER] = max(nodes[i, LAST_AFTER], nodes[i - 1, LAST_AFTER])
    starts[stretch + 1] = count
    return count, stretch + 1, needed
