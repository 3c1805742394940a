"""The automaton's rule in the search, and the look-ahead that keeps the best match in the beam.

The look-ahead of a position is ln P of the best path from it, through the frames that are left, to
an accepting state. The beam's probabilities include its exp, so a prefix is ranked by the best
match that it can become, and one that cannot finish has none. docs/search.md has the recurrences.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ...emissions.record import Matrix
from ...runtime.jit import Record, index, inline_kernel, kernel, record_dtype
from .automaton import REJECTED, TokenAutomaton, find_position

_TABLE_CELLS = 1 << 24  # of look-ahead that are held at once, at each level of `blocks`
_FEWEST_ROWS = 4
_LARGEST_GAIN = 100.0  # only rounding can make a gain positive
_EXIT = record_dtype([("best", np.float32), ("second", np.float32), ("token", np.int32)])


class Guide(NamedTuple):
    """For the frames of one call to the search."""

    automaton: TokenAutomaton
    log_probs: Matrix
    look_ahead: Matrix  # a row for each number of these frames left; the last serves for any more
    tightest: np.ndarray  # one number: the largest ratio so far of a frame's cutoff to its best


class Rows(NamedTuple):
    """A frame's log-probabilities, and the look-ahead on either side of it."""

    log_probs: Matrix
    before: Matrix
    after: Matrix


def with_position(root: np.ndarray) -> np.ndarray:
    """The empty prefix, with a field for its position in an automaton."""
    guided = np.zeros(1, _guided_dtype(root.dtype))
    guided[list(root.dtype.names or ())] = root
    return guided


@cache
def _guided_dtype(dtype: np.dtype) -> np.dtype:
    fields = [(name, dtype[name]) for name in dtype.names or ()]
    return record_dtype([*fields, ("position", np.int32)], align=True)


def last_look_ahead(automaton: TokenAutomaton) -> Matrix:
    """With no frames left."""
    accepts = automaton.endings[automaton.positions["state"]] != REJECTED
    return np.where(accepts, np.float32(0), np.float32(-np.inf))


def blocks(
    automaton: TokenAutomaton, log_probs: Matrix, blank: int, last: Matrix
) -> Iterator[tuple[Matrix, Matrix]]:
    """The frames in order, some at a time, each block with its table of look-ahead.

    `last` is the look-ahead after the frames. If a table for them all would be too large, only the
    rows at a few cuts are kept, and those between two cuts are computed again in their turn.
    """
    most = max(_TABLE_CELLS // len(last), _FEWEST_ROWS)

    def table(frames: Matrix, row: Matrix) -> Matrix:
        rows = np.empty((len(frames) + 1, len(row)), np.float32)
        rows[0] = row
        _look_back(automaton, frames, blank, rows, np.empty(len(automaton.endings), _EXIT))
        return rows

    if len(log_probs) <= most:
        yield log_probs, table(log_probs, last)
        return
    parts, lasts = np.array_split(log_probs, min(-(-len(log_probs) // most), most)), [last]
    for part in reversed(parts[1:]):
        for stop in range(len(part), 0, -most):
            last = table(part[max(stop - most, 0) : stop], last)[-1].copy()
        lasts.append(last)
    for part in parts:
        yield from blocks(automaton, part, blank, lasts.pop())


@kernel
def _look_back(
    automaton: TokenAutomaton, log_probs: Matrix, blank: int, rows: Matrix, exits: np.ndarray
) -> None:
    """The Viterbi recurrence, backwards. A token cannot follow itself with no blank between, so
    each state has its best way out, and its best by any other token.
    """
    positions, first_arcs = automaton.positions, automaton.first_arcs
    for left in range(1, len(rows)):
        frame, after, before = log_probs[len(log_probs) - left], rows[left - 1], rows[left]
        resting = frame[blank]
        for token in automaton.silent:
            resting = max(resting, frame[token])
        for state in range(len(exits)):
            best = second = resting + after[index(state)]
            best_token = blank
            for arc in range(first_arcs[index(state)], first_arcs[index(state + 1)]):
                token = positions[index(arc)].token
                before[index(arc)] = taking = frame[index(token)] + after[index(arc)]
                second = max(second, min(best, taking))
                best_token = token if taking > best else best_token
                best = max(best, taking)
            way = exits[index(state)]
            way.best, way.second, way.token, before[index(state)] = best, second, best_token, best
        for arc in range(len(exits), len(positions)):
            position = positions[index(arc)]
            way = exits[index(position.state)]
            leaving = way.second if way.token == position.token else way.best
            before[index(arc)] = max(before[index(arc)], leaving)


@inline_kernel
def follow_arc(guide: Guide | None, old: Record, step: int, new: Record) -> None:
    """Give a new prefix its position. The search offers only tokens that the automaton allows."""
    if guide is not None:
        new.position = find_position(guide.automaton, state_of(guide, old), step)


@inline_kernel
def state_of(guide: Guide, prefix: Record) -> int:
    return guide.automaton.positions[index(prefix.position)].state


@inline_kernel
def rows_for(guide: Guide, left: int) -> Rows:
    """For the first of the frames that are left."""
    table, last = guide.look_ahead, len(guide.look_ahead) - 1
    frame = guide.log_probs[len(guide.log_probs) - left]
    return Rows(frame, table[min(left, last)], table[min(left - 1, last)])


@inline_kernel
def worth(rows: Rows, token: int, position: int) -> float:
    """The log-probability of a token, with the look-ahead from where it leads."""
    return np.float64(rows.log_probs[index(token)]) + np.float64(rows.after[index(position)])


@inline_kernel
def leaving(
    guide: Guide, rows: Rows, entry: Record, prefix: Record, token: int, position: int
) -> float:
    """The probability of a prefix's paths that go on to a position, by a blank or a new token."""
    value = worth(rows, token, position)
    found = _moved(entry.blank, rows.before[index(state_of(guide, prefix))], value)
    if entry.token != token:
        found += _moved(entry.non_blank, rows.before[index(prefix.position)], value)
    return found


@inline_kernel
def staying(rows: Rows, entry: Record, prefix: Record) -> float:
    """The probability of those that stay in its last token."""
    value = worth(rows, entry.token, prefix.position)
    return _moved(entry.non_blank, rows.before[index(prefix.position)], value)


@inline_kernel
def least_worth(guide: Guide, rows: Rows, entry: Record, prefix: Record, least: float) -> float:
    """A lower bound on the `worth` of a token for which `leaving` reaches `least`."""
    most = -math.inf
    if entry.blank:
        most = math.log(entry.blank) - np.float64(rows.before[index(state_of(guide, prefix))])
    if entry.non_blank:
        most = max(
            most, math.log(entry.non_blank) - np.float64(rows.before[index(prefix.position)])
        )
    return (math.log(least) - math.log(2) if least else -math.inf) - most


@inline_kernel
def _moved(probability: float, look_ahead: float, value: float) -> float:
    """A probability with its look-ahead exchanged for another value."""
    if not probability:
        return 0.0
    return probability * math.exp(min(value - np.float64(look_ahead), _LARGEST_GAIN))
