"""Token passing through the graph of phrases, from a free start at every frame.

A path's cost is the sum, over its frames, of how far its label's log-probability lies below the
frame's best. So a phrase that greedy decoding would write costs nothing. A state keeps only its
cheapest path, and is dropped once that costs more than any phrase ahead of it may.

There is a state for each arc, in which its token is being said, and then one for each node, in
which blanks follow.
"""

import numpy as np

from ..emissions.record import Matrix
from ..runtime.jit import Record, index, inline_kernel, kernel
from .graph import BLANK, BOUNDARY, WORD_END

PATH = np.dtype([("state", np.int32), ("cost", np.float32), ("start", np.int32), ("end", np.int32)])
PROGRESS = np.dtype(
    [
        ("frame", np.int64),
        ("paths", np.int64),  # how many are alive
        ("quiet", np.int64),  # for how many frames the blank has been the best
        ("hits", np.int64),
    ]
)
_NONE = -1


@kernel
def advance(
    log_probs: Matrix,
    graph: tuple,
    budgets: np.ndarray,
    pause: int,
    progress: np.ndarray,
    paths: np.ndarray,
    slots: np.ndarray,
    costs: np.ndarray,
    latest: np.ndarray,
    hits: np.ndarray,
) -> int:
    """Search frames until they end or `hits` may overflow; return how many were searched.

    Args:
        budgets: The most that a phrase of each length may cost.
        pause: After this many quiet frames, a word may end or begin with no boundary token.
        slots: Where each state is among the next frame's paths, or -1 between frames.
        latest: Each ending's last hit, or -1. A hit is a path whose `state` is its last node.
    """
    nodes, arcs, columns, label_stops = graph
    now = progress[0]
    for t in range(len(log_probs)):
        if now.hits + len(latest) > len(hits):
            return t
        _label_costs(log_probs[t], columns, label_stops, costs)
        now.quiet = now.quiet + 1 if costs[BLANK] == 0 else 0
        if now.quiet >= pause:
            costs[BOUNDARY] = costs[WORD_END] = 0
        alive, fresh = paths[now.frame % 2], paths[1 - now.frame % 2]
        root = alive[now.paths]
        root.state, root.cost, root.start, root.end = len(arcs), 0, _NONE, _NONE
        count = 0
        for path in alive[: now.paths + 1]:  # the root is last, so a tie keeps the earlier start
            count = _follow(path, now.frame, nodes, arcs, budgets, costs, slots, fresh, count)
        for path in fresh[:count]:
            slots[index(path.state)] = _NONE
            if path.state < len(arcs):
                node = arcs[index(path.state)].target
                if nodes[index(node)].ending != _NONE and path.cost <= budgets[nodes[node].length]:
                    now.hits = _report(path, node, nodes[node].ending, latest, hits, now.hits)
        now.frame, now.paths = now.frame + 1, count
    return len(log_probs)


@inline_kernel
def _label_costs(row: Matrix, columns: np.ndarray, stops: np.ndarray, costs: np.ndarray) -> None:
    best, first = np.float32(-np.inf), 0
    for label, stop in enumerate(stops):
        own = np.float32(-np.inf)
        for column in columns[first:stop]:
            own = max(own, row[index(column)])
        costs[label], best, first = own, max(best, own), stop
    for label in range(len(costs)):
        costs[label] = best - costs[label]


@inline_kernel
def _follow(
    path: Record,
    frame: int,
    nodes: np.ndarray,
    arcs: np.ndarray,
    budgets: np.ndarray,
    costs: np.ndarray,
    slots: np.ndarray,
    fresh: np.ndarray,
    count: int,
) -> int:
    """Offer each way for a path to go through this frame. Returns the new number of paths."""
    at, last_label = path.state - len(arcs), BLANK
    if at < 0:  # its token may go on
        arc = arcs[index(path.state)]
        at, last_label = arc.target, arc.label
        cost, end = path.cost + costs[index(arc.label)], frame + 1 if arc.spoken else path.end
        if cost <= budgets[index(arc.longest)] and arc.label != WORD_END:
            count = _offer(path.state, cost, path.start, end, slots, fresh, count)
    node = nodes[index(at)]
    cost = path.cost + costs[BLANK]
    if at and node.first_arc < node.stop_arc and cost <= budgets[index(node.longest)]:
        count = _offer(len(arcs) + at, cost, path.start, path.end, slots, fresh, count)
    for state in range(node.first_arc, node.stop_arc):
        arc = arcs[index(state)]
        cost = path.cost + costs[index(arc.label)]
        if cost <= budgets[index(arc.longest)] and arc.label != last_label:
            start = frame if arc.spoken and path.start == _NONE else path.start
            end = frame + 1 if arc.spoken else path.end
            count = _offer(state, cost, start, end, slots, fresh, count)
    return count


@inline_kernel
def _offer(
    state: int, cost: float, start: int, end: int, slots: np.ndarray, paths: np.ndarray, count: int
) -> int:
    slot = slots[index(state)]
    if slot == _NONE:
        slot = slots[index(state)] = count
        count += 1
    elif paths[index(slot)].cost <= cost:
        return count
    path = paths[index(slot)]
    path.state, path.cost, path.start, path.end = state, cost, start, end
    return count


@inline_kernel
def _report(
    path: Record, node: int, ending: int, latest: np.ndarray, hits: np.ndarray, count: int
) -> int:
    """Of hits that overlap, the cheapest stays. Returns the new number of hits."""
    if latest[ending] == _NONE or hits[latest[ending]].end <= path.start:
        latest[ending] = count
        count += 1
    elif hits[latest[ending]].cost < path.cost:
        return count
    hit = hits[latest[ending]]
    hit.state, hit.cost, hit.start, hit.end = node, path.cost, path.start, path.end
    return count
