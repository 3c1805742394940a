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
from numba.cpython.unsafe.numbers import trailing_zeros

from ..emissions.record import Matrix
from ..emissions.softmax import exponentiate
from ..runtime.jit import brief_kernel, index, inline_kernel, kernel
from .prefixes import (
    NO_WORD,
    Record,
    Rules,
    collect,
    expected,
    extend,
    find_child,
    link,
    trace,
    word_choices,
)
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
MASK_BITS = 32
_TINY = 1e-300
_RESCUE = 1e-30  # the blank's probability in a frame that the rules leave no way through
_FULL = -1


@brief_kernel
def begin(
    root: np.ndarray, blank: int, states: np.ndarray, prefixes: np.ndarray, entries: np.ndarray
) -> None:
    """Make the empty prefix the whole beam."""
    state, entry, prefixes[0] = states[0], entries[0, 0], root[0]
    state.size, state.side, state.prefixes, state.log_scale = 1, 0, 1, 0.0
    entry.node, entry.token, entry.blank, entry.voiced, entry.total = 0, blank, 1.0, 0.0, 1.0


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
    ahead: np.ndarray,
    shortlist: np.ndarray,
) -> int:
    """Search frames until they end or `prefixes` needs to grow; return how many were searched.

    `log_probs` is flat. `ahead` takes several frames' probabilities at once, and MASK_BITS spare.
    """
    state, columns = states[0], len(shortlist)
    frames, at_once = len(log_probs) // columns, (len(ahead) - MASK_BITS) // columns
    t, first, stop, collected_at = 0, 0, 0, -1
    rescued = False
    while t < frames:
        if t == stop:
            first, stop = t, min(t + at_once, frames)
            exponentiate(log_probs[first * columns : stop * columns], ahead)
        beam, fresh = entries[state.side, : state.size], entries[1 - state.side]
        probs = ahead[(t - first) * columns :]
        if rescued:
            probs[blank] = _RESCUE
        size = _frame(probs, blank, beam_size, keep, rules, state, prefixes, beam, fresh, scratch,
                      shortlist)  # fmt: skip
        rescued = size == 0 and not rescued
        if size == _FULL:
            before, state.prefixes = state.prefixes, collect(prefixes, state.prefixes, beam)
            if 2 * state.prefixes > before or collected_at == t:
                return t
            collected_at = t
        elif not rescued:
            t += 1
    return t


@inline_kernel
def _frame(
    probs: Matrix,
    blank: int,
    beam_size: int,
    keep: float,
    rules: Rules | None,
    state: Record,
    prefixes: np.ndarray,
    beam: np.ndarray,
    fresh: np.ndarray,
    scratch: np.ndarray,
    shortlist: np.ndarray,
) -> int:
    """Make `fresh` the beam after this frame, and return its size; or do nothing, and say why."""
    floor, best, worst, within, across = _carry(probs, blank, keep, rules, prefixes, beam, fresh)
    size, changed = len(beam), worst < floor
    if size == beam_size:
        floor = max(floor, worst)

    # New prefixes. The likeliest token goes first, since it raises the floor the most.
    bound, count = max(within, across), 0
    if (1.00001 - probs[index(blank)]) * bound >= floor:
        count = _shortlist(probs, blank, floor / bound, shortlist)
    for turn in range(count):
        token = shortlist[turn]
        probability = probs[token]
        leaves = False if rules is None else rules.tokens[token].may_start_word
        if probability * (across if leaves else within) <= floor:
            continue
        for slot in range(len(beam)):
            old = beam[slot]
            reach = probability * (old.blank if old.token == token else old.total)
            first, stop, other = 0, 0, NO_WORD
            if rules is None:
                if reach <= floor:
                    continue
            else:
                prefix = prefixes[index(old.node)]
                if reach * (prefix.across if leaves else prefix.within) <= floor:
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
                        if not extend(rules, prefix, token, word, prefixes[index(node)]):
                            continue
                    link(prefixes, node, old.node, token, word)
                    state.prefixes += 1
                child = prefixes[index(node)]
                total = reach if rules is None else reach * child.factor
                if total <= floor or child.slot != NOWHERE:
                    continue
                new = fresh[index(size)]
                new.node, new.token, new.blank, new.voiced, new.total = node, token, 0, total, total
                size, best, changed = size + 1, max(best, total), True
                floor = max(floor, keep * (total if rules is None else total * child.unlent))
                if size == len(fresh):
                    size, floor = _select(fresh, size, beam_size, floor, scratch)
        if turn == 0 and size > beam_size:
            size, floor = _select(fresh, size, beam_size, floor, scratch)

    if changed:
        size, _ = _select(fresh, size, beam_size, floor, scratch)
        if size == 0:
            return 0
        for slot in range(len(beam)):
            prefixes[index(beam[slot].node)].slot = NOWHERE
        for slot in range(size):
            prefixes[index(fresh[slot].node)].slot = slot
    if not 1e-20 < best < 1e20:
        _rescale(state, fresh[:size], best)
    state.size, state.side = size, 1 - state.side
    return size


@inline_kernel
def _carry(
    probs: Matrix,
    blank: int,
    keep: float,
    rules: Rules | None,
    prefixes: np.ndarray,
    beam: np.ndarray,
    fresh: np.ndarray,
) -> tuple[float, float, float, float, float]:
    """Take the beam's own prefixes through the frame. Each gathers its parent's paths too.

    Returns:
        The floor so far; the best and the worst total; and the most, before its token's
        probability, that a new prefix can have within a word, and across two.
    """
    floor, best, worst, within, across = _TINY, 0.0, math.inf, 0.0, 0.0
    for slot in range(len(beam)):
        old, new = beam[slot], fresh[slot]
        prefix = prefixes[index(old.node)]
        above = prefixes[index(prefix.parent)].slot
        parent = beam[index(max(above, 0))]  # read in any case: a branch here is unpredictable
        arriving = parent.blank if parent.token == old.token else parent.total
        arriving *= (above != NOWHERE) & (old.node != 0)
        if rules is not None:
            arriving *= prefix.factor
        new.node, new.token = old.node, old.token
        new.blank = old.total * probs[index(blank)]
        new.voiced = (old.voiced + arriving) * probs[index(old.token)]
        new.total = total = new.blank + new.voiced
        best, worst = max(best, total), min(worst, total)
        if rules is None:
            floor, within = max(floor, total * keep), max(within, old.total)
        else:
            floor = max(floor, total * keep * prefix.unlent)
            within = max(within, old.total * prefix.within)
            across = max(across, old.total * prefix.across)
    return floor, best, worst, within, across


@inline_kernel
def _rescale(state: Record, entries: np.ndarray, best: float) -> None:
    state.log_scale += math.log(best)
    for entry in entries:
        entry.blank, entry.voiced = entry.blank / best, entry.voiced / best
        entry.total = entry.blank + entry.voiced


@inline_kernel
def _shortlist(probs: Matrix, blank: int, least: float, tokens: np.ndarray) -> int:
    """List the tokens that may reach `least`, the likeliest first, and return their number."""
    count, threshold = 0, np.float32(max(least * 0.999, 1e-37))
    for first in range(0, len(tokens), MASK_BITS):  # a mask takes a few vector instructions
        mask = np.uint32(0)
        for bit in range(MASK_BITS):
            reaches = np.uint32(probs[np.uint64(first + bit)] >= threshold)
            mask = np.uint32(mask | np.uint32(reaches << np.uint32(bit)))
        mask = np.uint32(mask & ((1 << min(len(tokens) - first, MASK_BITS)) - 1))
        if first <= blank < first + MASK_BITS:
            mask = np.uint32(mask & ~(1 << (blank - first)))
        while mask:
            tokens[count] = token = first + trailing_zeros(mask)
            if probs[token] > probs[tokens[0]]:
                tokens[0], tokens[count] = token, tokens[0]
            if count > 64:  # shuffled, since in rising order every one would enter the beam
                other = 1 + ((count * 0x9E3779B1 & 0xFFFFFFFF) * count >> 32)
                tokens[other], tokens[count] = tokens[count], tokens[other]
            count += 1
            mask = np.uint32(mask & (mask - np.uint32(1)))
    return count


@inline_kernel
def _select(
    entries: np.ndarray, size: int, most: int, floor: float, scratch: np.ndarray
) -> tuple[int, float]:
    """Keep the `most` best entries that reach the floor. Returns their number and the new floor."""
    count = 0
    if size > most:
        for i in range(size):
            scratch[0, count] = entries[i].total
            count += entries[i].total >= floor
    ties = size
    if count > most:
        floor, ties = _nth_largest(scratch[0], scratch[1], count, most)
    kept = 0
    for i in range(size):
        old, new = entries[i], entries[index(kept)]
        total = old.total  # field by field: one wide copy would stall on the stores just made
        new.node, new.token, new.blank, new.voiced = old.node, old.token, old.blank, old.voiced
        new.total = total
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


@brief_kernel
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
            acoustic -= expected(rules, prefix)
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
                ending.score += last.settled if final else expected(rules, last)
                ending.lm_score = last.lm_score
            if ending.score > endings[0].score:
                endings[count + 1] = endings[0]
                endings[0] = endings[count]
                endings[count] = endings[count + 1]
            count += 1
    return count


@kernel
def search_each(
    log_probs: Matrix,
    stops: np.ndarray,
    root: np.ndarray,
    endings: np.ndarray,
    best: np.ndarray,
    firsts: np.ndarray,
    paths: np.ndarray,
    settings: tuple,
) -> None:
    """Search utterances laid end to end, with one release of the GIL for them all.

    `settings` are `advance`'s. `firsts` gets where each one's best path starts in `paths`, or
    NOWHERE if it needs more prefixes or has no ending.
    """
    blank, _, _, rules, states, prefixes, entries, _, _, shortlist = settings
    for i in range(len(stops)):
        start, stop, firsts[i] = stops[i - 1] if i else 0, stops[i], NOWHERE
        begin(root, blank, states, prefixes, entries)
        done = advance(log_probs[start * len(shortlist) : stop * len(shortlist)], *settings)
        if done == stop - start and conclude(rules, True, states, prefixes, entries, endings):
            best[i], firsts[i] = endings[0], trace(prefixes, endings[0].node, paths, stop)
