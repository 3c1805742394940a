"""The best CTC path through a graph: the one search behind `align`, `segment` and word times.

A frame costs what its label's log-probability lies below the frame's best, so no path gains by
going on. So a beam as wide as the cost of some path cannot lose the best one. A narrow search finds
such a cost, and unless that proves it right, a wide one follows, which drops whatever costs more.

A gap takes any frame: a blank or a boundary for nothing, and speech at a fixed cost. Entering one
has a cost too. From inside a gap the path may jump to a later one, past text that was not said.

The pass forward goes in blocks, and keeps only the live states at the start of each. The pass
back searches each block again, so memory stays small and Python hears Ctrl-C between blocks.
"""

import math
from typing import NamedTuple

import numpy as np

from ..emissions.record import Matrix
from ..emissions.softmax import likeliest_tokens
from ..errors import InputError
from ..runtime.jit import brief_kernel, index, inline_kernel, kernel
from .graph import (
    BEFORE,
    CODE,
    GAP,
    LABEL,
    LAST_AFTER,
    LOOSE,
    NONE,
    OTHER,
    STRETCH,
    Graph,
    Integers,
)

# Models differ in how sharp they are, so these are in units of what one wrong token costs.
_SPEECH = 0.375  # a frame of speech in a gap
_ENTRY = 2.0  # entering a gap
_FIRST_BEAM = 2.0
_BEAM = 30.0  # below the best state of all
_FORCED_BEAM = 100.0  # the same, with no gap to find the way back by
_NARROW = 3.0  # the same, beyond the next few stretches; or below the best of a stretch left behind
_LAG = 450.0  # below the best gap: about a minute of speech

_NEAR, _REACH = 6, 400  # stretches that one jump passes
_MOST_FAR_WORK = 2e9  # frames times stretches beyond that reach
_SEARCHED_IN_FULL = 3e7  # frames times nodes, in a graph with no gaps
_CELLS = 1 << 21  # frames times live nodes in a block
_SHORT = 1 << 14  # frames; the best path through more seldom costs so little that it is proved
_NEVER = -1e30
_UNLIKELY = -1e4  # stands in for -inf, so that there always is a path
_WORST = -30.0  # does so where there are gaps, so that one wrong word does not outweigh a sentence
_PAUSE, _TOKEN = 0, 1  # a node's states
# How a state was reached. _FOLLOWED + n is from the nth node that it may follow.
_STAYED, _PAUSED, _FOLLOWED, _JUMPED = 0, 1, 2, 255


class Path(NamedTuple):
    """`steps` is (3, N): each token's place among the codes, its first frame, and its end."""

    steps: Integers
    score: float  # the log-probability, in which a gap's speech counts as its likeliest tokens
    costs: np.ndarray  # of each frame, in wrong tokens


def best_path(
    log_probs: Matrix, graph: Graph, blank: int, boundary: int | None = None,
    likeliest: np.ndarray | None = None,
) -> Path:  # fmt: skip
    """`likeliest` is each frame's argmax, if the caller has it."""
    frames = len(log_probs)
    if not graph.has_gaps and graph.frames_needed > frames:
        raise _too_short(graph.frames_needed, frames)
    likeliest = likeliest_tokens(log_probs) if likeliest is None else likeliest
    unit, heard = _survey(log_probs, likeliest, graph.nodes, blank)
    # Where there is more text than speech, a jump may have to pass all that is too much.
    excess = len(graph.starts) * max(1 - heard / max(graph.frames_needed, 1), 0)
    reach = _REACH + int(min(excess, _MOST_FAR_WORK / (frames + 1)))
    model = (
        log_probs,
        likeliest,
        graph.nodes,
        blank,
        blank if boundary is None else boundary,
        unit,
    )

    arrays = _allocate(len(graph.nodes), len(graph.starts), frames)

    def search(beam: float, lag: float, most: float = math.inf) -> tuple[Integers, float]:
        return _search(model, graph.starts, (beam * unit, lag * unit, most, reach), arrays)

    is_hopeless = graph.has_gaps and frames > _SHORT
    states, cost = (None, math.inf) if is_hopeless else search(_FIRST_BEAM, _FIRST_BEAM)
    if states is None or cost > _FIRST_BEAM * unit:
        is_small = frames * len(graph.nodes) < _SEARCHED_IN_FULL
        beam = _BEAM if graph.has_gaps else math.inf if is_small else _FORCED_BEAM
        states, cost = search(beam, _LAG, cost + 0.01 if cost < beam * unit else math.inf)
        while cost == math.inf:  # with no gaps, the frames may end before any path in the beam does
            if beam > -_UNLIKELY * frames:  # each word's shortest way would need a blank more
                raise _too_short(frames + 1, frames)
            beam *= 8
            states, cost = search(beam, beam)
    steps, costs = np.empty((3, min(frames, len(graph.nodes))), np.int32), np.empty(frames)
    count, score = _summarise(*model, states, steps, costs)
    return Path(steps[:, :count].copy(), score, costs)


def _too_short(needed: int, frames: int) -> InputError:
    return InputError(
        f"the text needs at least {needed:,} frames and the audio has {frames:,}; "
        "check that they belong together"
    )


def _allocate(nodes: int, starts: int, frames: int) -> tuple[np.ndarray, ...]:
    """The arrays of `_forward`, from `scores` to `edges`, and then each frame's state."""
    cells = min(_CELLS, (frames + 2) * nodes) + 2 * nodes
    scores, tops = np.empty((nodes, 2)), np.empty(starts)
    live, moves = np.empty(cells, np.int32), np.empty((cells, 2), np.uint8)
    return scores, tops, live, moves, np.empty(frames + 4, np.int32), np.empty(frames + 1, np.int32)


def _search(
    model: tuple[Matrix, np.ndarray, Integers, int, int, float],
    starts: Integers,
    widths: tuple[float, float, float, int],
    arrays: tuple[np.ndarray, ...],
) -> tuple[Integers, float]:
    """Each frame's state, as twice its node plus its kind, and the path's cost."""
    scores, tops, live, moves, edges, states = arrays
    frames = len(states) - 1
    work = (*model, starts, *widths, scores, tops, live, moves, edges)
    blocks: list[tuple[int, int, Integers, np.ndarray]] = []
    first, nodes, saved = -1, live[:0], scores[:0]
    while (stop := _forward(*work, first, nodes, saved)) <= frames:
        blocks.append((first, stop, nodes, saved))
        nodes = live[edges[stop - first] : edges[stop - first + 1]].copy()
        first, saved = stop, scores[nodes]
    state, score = _best_end(model[2], starts, scores)
    if score < _NEVER / 2:
        return states, math.inf
    state = _back(model[2], live, moves, edges, first, stop, state, states)
    for first, stop, nodes, saved in reversed(blocks):
        _forward(*work, first, nodes, saved)
        state = _back(model[2], live, moves, edges, first, stop, state, states)
    return states, -score


@kernel
def _survey(
    log_probs: Matrix, likeliest: np.ndarray, nodes: Integers, blank: int
) -> tuple[float, int]:
    """What one of the text's tokens costs where another was said, and how many were heard."""
    heard = 0
    for t in range(len(likeliest)):
        heard += likeliest[t] != blank and (t == 0 or likeliest[t] != likeliest[t - 1])
    total, count = 10.0, 1
    for t in range(0, len(likeliest), heard // 4096 + 1):
        if likeliest[t] != blank:
            label = nodes[(t * 7919 + count) % len(nodes), LABEL]
            if label >= 0 and label != likeliest[t]:
                total += min(log_probs[t, likeliest[t]] - log_probs[t, label], -_WORST)
                count += 1
    return max(total / count, 1.0), heard


@kernel
def _forward(
    log_probs: Matrix, likeliest: np.ndarray, nodes: Integers, blank: int, boundary: int,
    unit: float, starts: Integers, beam: float, lag: float, most: float, reach: int,
    scores: np.ndarray, tops: np.ndarray, live: Integers, moves: np.ndarray, edges: Integers,
    first: int, first_live: Integers, first_scores: np.ndarray,
) -> int:  # fmt: skip
    """Search from frame `first` until `live` is full. Returns the frame that comes next.

    The nodes of frame t are `live[edges[t - first] : edges[t - first + 1]]`, in order, and `moves`
    says how their states were reached. Any other node scores _NEVER. Before the first frame and
    after the last is one of silence, so that a path can enter a gap at either end.
    """
    scores[:] = _NEVER
    for i in range(len(first_live)):
        live[i] = first_live[i]
        for kind in range(2):
            scores[live[i], kind] = first_scores[i, kind]
    edges[0], edges[1] = 0, len(first_live)
    if first < 0:
        for node in range(len(nodes)):
            before = nodes[node, BEFORE]
            if before == NONE or (before == 0 and nodes[0, LABEL] == GAP):
                scores[node, _PAUSE], edges[1] = 0.0, node + 1
        for node in range(edges[1]):
            live[node] = node
    for t in range(first, len(log_probs) + 1):
        low, high = edges[t - first], edges[t - first + 1]
        if high + len(nodes) > len(live):
            return t
        best, best_gap = _step(
            log_probs, likeliest, t, nodes, blank, boundary, unit, scores, tops, live, moves,
            low, high,
        )  # fmt: skip
        least, narrow = min(-most, best), min(_NARROW * unit, beam)
        if t < len(log_probs) and nodes[0, LABEL] != GAP:
            edges[t - first + 2] = _trim(nodes, max(best - beam, least), scores, live, low, high)
        elif t < len(log_probs):
            floors = (max(best_gap - lag, least), max(best - narrow, least), best - beam)
            edges[t - first + 2] = _prune(
                nodes, starts, narrow, floors, reach, scores, tops, live, moves, low, high
            )
    return len(log_probs) + 1


@inline_kernel
def _step(
    log_probs: Matrix, likeliest: np.ndarray, t: int, nodes: Integers, blank: int, boundary: int,
    unit: float, scores: np.ndarray, tops: np.ndarray, live: Integers, moves: np.ndarray,
    low: int, high: int,
) -> tuple[float, float]:  # fmt: skip
    """One frame, from the last node to the first, so that each still sees the old scores before it.

    `tops` gets the best score of each stretch. Returns the best of all, and the best gap's.
    """
    real = 0 <= t < len(log_probs)
    worst = _WORST if nodes[0, LABEL] == GAP else _UNLIKELY
    peak = pause = loose = 0.0
    if real:
        peak = float(log_probs[t, likeliest[t]])
        pause = max(log_probs[t, blank] - peak, worst)
        loose = max(log_probs[t, boundary] - peak, pause)
    speech = max(loose, -_SPEECH * unit)
    best = best_gap = top = _NEVER
    stretch = NONE
    for cell in range(high - 1, low - 1, -1):
        i = index(cell)
        node = index(live[i])
        label, before = nodes[node, LABEL], nodes[node, BEFORE]
        toll = _ENTRY * unit if label == GAP else 0.0
        paused, said = scores[node, _PAUSE], scores[node, _TOKEN]
        to_pause, to_token = _STAYED, _PAUSED if paused - toll > said else _STAYED
        said, move = max(said, paused - toll), _FOLLOWED
        while before != NONE:
            score = scores[index(before), _TOKEN]
            entered = score - toll if nodes[index(before), LABEL] != label else _NEVER
            to_pause, to_token = (
                move if score > paused else to_pause,
                move if entered > said else to_token,
            )
            paused, said = max(paused, score), max(said, entered)
            before, move = nodes[index(before), OTHER], move + 1
        paused += loose if nodes[node, LOOSE] else pause
        if label == GAP or (real and label < 0):
            said += speech
        elif real and node < len(nodes) - 1:
            said += max(log_probs[index(t), index(label)] - peak, worst)
        else:
            said = _NEVER
        scores[node, _PAUSE], scores[node, _TOKEN] = paused, said
        moves[i, _PAUSE], moves[i, _TOKEN] = to_pause, to_token
        if nodes[node, STRETCH] != stretch:
            stretch, top = nodes[node, STRETCH], _NEVER
        top = max(top, max(paused, said))
        tops[index(stretch)], best = top, max(best, top)
        if label == GAP:
            best_gap = max(best_gap, said)
    return best, best_gap


@inline_kernel
def _trim(
    nodes: Integers, floor: float, scores: np.ndarray, live: Integers, low: int, high: int
) -> int:
    """With no gaps, the next frame's nodes are one band. List them, and return that list's end."""
    first, last = live[low], live[high - 1]
    while first < last and max(scores[index(first), _PAUSE], scores[index(first), _TOKEN]) < floor:
        scores[index(first), _PAUSE] = scores[index(first), _TOKEN] = _NEVER
        first += 1
    while first < last and max(scores[index(last), _PAUSE], scores[index(last), _TOKEN]) < floor:
        scores[index(last), _PAUSE] = scores[index(last), _TOKEN] = _NEVER
        last -= 1
    said = max(last - (scores[index(last), _TOKEN] < floor), 0)
    count = max(nodes[index(said), LAST_AFTER], last) + 1 - first
    for i in range(count):
        live[index(high + i)] = first + i
    return high + count


@inline_kernel
def _prune(
    nodes: Integers, starts: Integers, narrow: float, floors: tuple[float, ...], reach: int,
    scores: np.ndarray, tops: np.ndarray, live: Integers, moves: np.ndarray, low: int, high: int,
) -> int:  # fmt: skip
    """Make the jumps between gaps, and list the next frame's nodes. Returns that list's end.

    A stretch soon after a gap that no jump has bettered is searched widely, and its gap lives on
    far below the best state, with the few states nearest to that stretch's best. So a path survives
    misread words, and text that is read out of turn.
    """
    near_floor, far_floor = max(floors[0], _NEVER / 2), floors[1]
    i, end, unlisted = low, high, 0
    stretch = source = nodes[live[low], STRETCH]
    carried = _NEVER
    while stretch < len(starts) - 1:
        gap, stop, jumped = starts[stretch], starts[stretch + 1], False
        if scores[gap, _TOKEN] > max(carried, near_floor):
            carried, source = scores[gap, _TOKEN], stretch
        elif i < high and live[i] == gap:
            scores[gap, _TOKEN], moves[i, _TOKEN] = _NEVER, _JUMPED
        is_near = stretch - source <= _NEAR
        gap_floor = near_floor if is_near else far_floor
        if carried >= gap_floor and stretch - source <= reach:
            scores[gap, _TOKEN], jumped = carried, True
            for node in range(max(gap, unlisted), nodes[gap, LAST_AFTER] + 1):
                live[end], end, unlisted = node, end + 1, node + 1
        floor = max(min(tops[stretch] - narrow, floors[2]), near_floor) if is_near else far_floor
        while i < high and live[index(i)] < stop:
            node, i = live[index(i)], i + 1
            if scores[index(node), _TOKEN] >= floor:
                last = nodes[index(node), LAST_AFTER]
            elif scores[index(node), _PAUSE] >= floor or (jumped and node == gap):
                last = node
            else:
                scores[index(node), _PAUSE] = scores[index(node), _TOKEN] = _NEVER
                continue
            unlisted = max(unlisted, node)
            while unlisted <= last:
                live[index(end)], end, unlisted = unlisted, end + 1, unlisted + 1
        if not jumped and i == high:
            break
        stretch = stretch + 1 if jumped else nodes[live[i], STRETCH]
    return end


@brief_kernel
def _best_end(nodes: Integers, starts: Integers, scores: np.ndarray) -> tuple[int, float]:
    state, score = 2 * (len(nodes) - 1) + _PAUSE, scores[-1, _PAUSE]
    for gap in starts[:-1]:
        if nodes[gap, LABEL] == GAP and scores[gap, _TOKEN] > score:
            state, score = 2 * gap + _TOKEN, scores[gap, _TOKEN]
    return state, score


@kernel
def _back(
    nodes: Integers, live: Integers, moves: np.ndarray, edges: Integers, first: int, stop: int,
    state: int, states: Integers,
) -> int:  # fmt: skip
    """Fill in a block's `states`, given its last. Returns the last of the block before."""
    node, kind = state // 2, state % 2
    for t in range(stop - 1, max(first, 0) - 1, -1):
        i, high = edges[t - first], edges[t - first + 1]
        while high - i > 1:
            middle = (i + high) // 2
            i, high = (middle, high) if live[middle] <= node else (i, middle)
        if kind == _TOKEN and (live[i] != node or moves[i, kind] == _JUMPED):
            while nodes[live[i], LABEL] != GAP or moves[i, kind] == _JUMPED:
                i -= 1
            node = live[i]
        states[t] = 2 * node + kind
        if moves[i, kind] == _PAUSED:
            kind = _PAUSE
        elif moves[i, kind] >= _FOLLOWED:
            node = nodes[node, BEFORE]
            for _ in range(moves[i, kind] - _FOLLOWED):
                node = nodes[node, OTHER]
            kind = _TOKEN
    return 2 * node + kind


@kernel
def _summarise(
    log_probs: Matrix, likeliest: np.ndarray, nodes: Integers, blank: int, boundary: int,
    unit: float, states: Integers, steps: Integers, costs: np.ndarray,
) -> tuple[int, float]:  # fmt: skip
    """Fill in a `Path`. Returns its number of steps and its score."""
    count, score = 0, 0.0
    for t in range(len(log_probs)):
        node, peak = states[t] // 2, log_probs[t, likeliest[t]]
        if states[t] % 2 == _PAUSE:
            own = max(log_probs[t, blank], log_probs[t, boundary if nodes[node, LOOSE] else blank])
        else:
            own = peak if nodes[node, LABEL] < 0 else log_probs[t, nodes[node, LABEL]]
            if t == 0 or states[t] != states[t - 1]:
                steps[0, count], steps[1, count], count = nodes[node, CODE], t, count + 1
            steps[2, count - 1] = t + 1
        score, costs[t] = score + max(own, _UNLIKELY), min((peak - own) / unit, 1.0)
    return count, score
