"""CTC prefix beam search. It maximises

    ln P_ctc + lm_weight * ln P_lm + word_bonus * (LM units) + (bonuses of completed hotwords).

The beam holds probabilities, not their logs, rescaled as needed, so merging paths is an addition.
A prefix's probabilities include exp(its `expected`). A candidate is dropped when it is below the
floor: the worst of a full beam, or `keep` times the best candidate less its hotword loan. Tokens
and prefixes are skipped only when a bound shows that they cannot reach that floor.

Where `rules` is None, numba compiles their branches away.
"""

import math

import numpy as np

from ..emissions import Matrix
from ..jit import inline_kernel, kernel
from .prefixes import NO_WORD, Record, Rules, collect, extend, find_child, link, word_choices
from .trie import NOWHERE

ENTRY = np.dtype(
    [
        ("node", np.int32),
        ("token", np.int32),  # the prefix's last
        ("blank", np.float64),  # the probability of its paths that end in a blank
        ("total", np.float64),
        ("voiced", np.float64),  # and of the rest
    ]
)
STATE = np.dtype(
    [
        ("size", np.int64),  # of the beam
        ("side", np.int64),  # which of the two rows of entries is the beam
        ("prefixes", np.int64),
        ("log_scale", np.float64),
    ]
)
ENDING = np.dtype(
    [
        ("score", np.float64),
        ("acoustic_score", np.float64),
        ("lm_score", np.float64),
        ("node", np.int32),
        ("word", np.int32),
    ]
)
_TINY = 1e-300
_RESCUE = 1e-30  # the blank's probability in a frame that the rules leave no way through
_FULL = -1


@kernel
def advance(
    log_probs: Matrix,
    blank: int,
    beam_size: int,
    keep: float,
    rules: Rules | None,
    states: np.ndarray,
    prefixes: np.ndarray,
    entries: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Search frames until they end or `prefixes` needs to grow; return how many were searched."""
    state = states[0]
    probs, stamps = scratch[0], scratch[1]  # each token's probability, and for which frame
    stamps[: log_probs.shape[1]] = -1
    t, collected_at = 0, -1
    rescued = False
    while t < len(log_probs):
        beam, fresh = entries[state.side, : state.size], entries[1 - state.side]
        probs[blank], stamps[blank] = (
            _RESCUE if rescued else math.exp(np.float64(log_probs[t, blank])),
            t,
        )
        size = _frame(log_probs, t, blank, beam_size, keep, rules, state, prefixes, beam, fresh,
                      scratch)  # fmt: skip
        rescued = size == 0 and not rescued
        if size == _FULL:
            before, state.prefixes = state.prefixes, collect(prefixes, state.prefixes, beam)
            if 2 * state.prefixes > before or collected_at == t:
                return t
            collected_at = t
        elif not rescued:
            if size:
                _replace_beam(state, prefixes, beam, fresh[:size])
            t += 1
    return t


@inline_kernel
def _probability(log_probs: Matrix, t: int, token: int, scratch: np.ndarray) -> float:
    if scratch[1, token] != t:
        scratch[0, token], scratch[1, token] = math.exp(np.float64(log_probs[t, token])), t
    return scratch[0, token]


@inline_kernel
def _frame(
    log_probs: Matrix,
    t: int,
    blank: int,
    beam_size: int,
    keep: float,
    rules: Rules | None,
    state: Record,
    prefixes: np.ndarray,
    beam: np.ndarray,
    fresh: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Fill `fresh` with the beam after frame t, and return its size. The old beam is untouched."""
    # First the prefixes that are in the beam already. Each gathers its parent's paths too.
    floor, worst, within, across = _TINY, math.inf, 0.0, 0.0
    for slot in range(len(beam)):
        old, new = beam[slot], fresh[slot]
        prefix = prefixes[old.node]
        voiced = old.voiced
        above = prefixes[prefix.parent].slot
        if old.node and above != NOWHERE:
            arriving = beam[above].blank if beam[above].token == old.token else beam[above].total
            voiced += arriving if rules is None else arriving * prefix.factor
        new.node, new.token = old.node, old.token
        new.blank = old.total * scratch[0, blank]
        new.voiced = voiced * _probability(log_probs, t, old.token, scratch)
        new.total = new.blank + new.voiced
        worst = min(worst, new.total)
        if rules is None:
            floor, within = max(floor, new.total * keep), max(within, old.total)
        else:
            floor = max(floor, new.total * keep * prefix.unlent)
            within = max(within, old.total * prefix.within)
            across = max(across, old.total * prefix.across)
    size = len(beam)
    if size == beam_size:
        floor = max(floor, worst)

    # Then new ones. The likeliest token goes first, since it raises the floor the most.
    row, lead = log_probs[t], blank
    if scratch[0, blank] < 0.5:
        for token in range(len(row)):
            lead = token if row[token] > row[lead] else lead
    least = math.log(floor / max(within, across)) - 1e-9
    for turn in range(-1, len(row)):
        token = lead if turn < 0 else turn
        if row[token] < least or token == blank or turn == lead:
            continue
        probability = _probability(log_probs, t, token, scratch)
        leaves = False if rules is None else rules.tokens[token].may_start_word
        if probability * (across if leaves else within) < floor:
            continue
        for slot in range(len(beam)):
            old = beam[slot]
            reach = probability * (old.blank if old.token == token else old.total)
            first, stop, other = 0, 0, NO_WORD
            if rules is None:
                if reach < floor:
                    continue
            else:
                prefix = prefixes[old.node]
                if reach * (prefix.across if leaves else prefix.within) < floor:
                    continue
                first, stop, other = word_choices(rules, prefix, token)
            for choice in range(first, stop + (other != 0)):
                word = choice if choice < stop else other
                node = find_child(prefixes, old.node, token, word)
                if node == NOWHERE:
                    node = state.prefixes
                    if node == len(prefixes) - 1:  # the last is kept for `conclude`
                        return _FULL
                    if rules is not None:  # noqa: SIM102 (numba needs the test on its own)
                        if not extend(rules, prefixes[old.node], token, word, prefixes[node]):
                            continue
                    link(prefixes, node, old.node, token, word)
                    state.prefixes += 1
                total = reach if rules is None else reach * prefixes[node].factor
                if total < floor or prefixes[node].slot != NOWHERE:
                    continue
                new = fresh[size]
                new.node, new.token, new.blank, new.voiced, new.total = node, token, 0, total, total
                size += 1
                floor = max(
                    floor, keep * (total if rules is None else total * prefixes[node].unlent)
                )
                if size == len(fresh):
                    size, floor = _select(fresh, size, beam_size, floor, scratch)
        if turn < 0:
            if size > beam_size:
                size, floor = _select(fresh, size, beam_size, floor, scratch)
            least = math.log(floor / max(within, across)) - 1e-9
    return _select(fresh, size, beam_size, floor, scratch)[0]


@inline_kernel
def _select(
    entries: np.ndarray, size: int, most: int, floor: float, scratch: np.ndarray
) -> tuple[int, float]:
    """Keep the `most` best entries that reach the floor. Returns their number and the new floor."""
    count = 0
    if size > most:
        for i in range(size):
            scratch[2, count] = entries[i].total
            count += entries[i].total >= floor
    ties = size
    if count > most:
        floor, ties = _nth_largest(scratch[2], scratch[3], count, most)
    kept = 0
    for i in range(size):
        total = entries[i].total
        entries[kept] = entries[i]
        kept += (total > floor) | ((total == floor) & (ties > 0))
        ties -= total == floor
    return kept, floor


@kernel
def _nth_largest(values: np.ndarray, spare: np.ndarray, count: int, n: int) -> tuple[float, int]:
    """Quickselect with no unpredictable branch. Also: how many of the n largest equal the nth."""
    low, high = 0, count
    while True:
        a, b, c = values[low], values[(low + high) // 2], values[high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        larger, smaller = low, high
        for i in range(low, high):
            value = values[i]
            spare[larger] = spare[smaller - 1] = value
            larger += value > pivot
            smaller -= value < pivot
        if larger < n <= smaller:
            return pivot, n - larger
        low, high = (low, larger) if n <= larger else (smaller, high)
        values, spare = spare, values


@inline_kernel
def _replace_beam(state: Record, prefixes: np.ndarray, old: np.ndarray, new: np.ndarray) -> None:
    for slot in range(len(old)):
        prefixes[old[slot].node].slot = NOWHERE
    best = 0.0
    for slot in range(len(new)):
        prefixes[new[slot].node].slot = slot
        best = max(best, new[slot].total)
    if not 1e-20 < best < 1e20:
        state.log_scale += math.log(best)
        for entry in new:
            entry.blank, entry.voiced = entry.blank / best, entry.voiced / best
            entry.total = entry.blank + entry.voiced
    state.size, state.side = len(new), 1 - state.side


@kernel
def conclude(
    rules: Rules | None,
    final: bool,
    states: np.ndarray,
    prefixes: np.ndarray,
    entries: np.ndarray,
    endings: np.ndarray,
) -> int:
    """Score each way in which the beam could end, put the best first, and return their number.

    Unless the end is `final`, a word is left open and the score includes what it can expect.
    """
    state, count = states[0], 0
    for entry in entries[state.side, : state.size]:
        prefix = prefixes[entry.node]
        acoustic = math.log(entry.total) + state.log_scale
        first, stop, other = 0, 0, NO_WORD
        if rules is not None:
            acoustic -= prefix.expected
            if final:
                first, stop, other = word_choices(rules, prefix, len(rules.tokens) - 1)
        for choice in range(first, stop + (other != 0)):
            ending, word = endings[count], choice if choice < stop else other
            ending.node, ending.word, ending.lm_score = entry.node, word, 0.0
            ending.score = ending.acoustic_score = acoustic
            if rules is not None:
                last = prefixes[len(prefixes) - 1] if final else prefix
                if final:
                    extend(rules, prefix, len(rules.tokens) - 1, word, last)
                ending.score += last.settled if final else last.expected
                ending.lm_score = last.lm_score
            if ending.score > endings[0].score:
                endings[count + 1] = endings[0]
                endings[0] = endings[count]
                endings[count] = endings[count + 1]
            count += 1
    return count
