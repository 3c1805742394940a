"""Choosing the tokens to try in a frame, and the candidates to keep after it."""

import numpy as np

from ..runtime.hashtable import probe
from ..runtime.jit import MASK_BITS, index, inline_kernel, kernel, lowest_bit, mask_at_least
from .extension import recombination_key
from .prefixes import NOT_IN_BEAM
from .workspace import Frame, Workspace, probability_of

_SLACK = 1.00001  # for the rounding of a frame's total
_LEADER_SHARE = 0.6


@inline_kernel
def spoken_probability(frame: Frame, blank: int) -> float:
    """An upper bound on that of all tokens but the blank, together."""
    return _SLACK - probability_of(frame, blank)


@inline_kernel
def find_leader(frame: Frame, blank: int, tokens: np.ndarray) -> int:
    """List the token that has most of `spoken_probability`, if one has; say how many, 0 or 1."""
    threshold = np.float32(_LEADER_SHARE * (_SLACK * frame.total - frame.exps[index(blank)]))
    for first in range(0, len(tokens), MASK_BITS):
        mask = _reaching(frame, first, len(tokens), blank, threshold)
        if mask:
            tokens[0] = first + lowest_bit(mask)
            return 1
    return 0


@inline_kernel
def _reaching(frame: Frame, first: int, columns: int, blank: int, threshold: np.float32) -> int:
    """A bit for each token from `first` on whose `exps` reach a threshold, but not the blank."""
    mask = mask_at_least(frame.exps, first, threshold)
    if mask:
        mask &= (1 << min(columns - first, MASK_BITS)) - 1
        mask &= ~(1 << (blank - first)) if first <= blank < first + MASK_BITS else -1
    return mask


@inline_kernel
def shortlist_tokens(frame: Frame, blank: int, least: float, tokens: np.ndarray) -> int:
    """List the tokens whose probability may reach `least`, the likeliest first; say how many."""
    count, exps, threshold = 0, frame.exps, np.float32(max(least * 0.999 * frame.total, 1e-37))
    for first in range(0, len(tokens), MASK_BITS):
        mask = _reaching(frame, first, len(tokens), blank, threshold)
        while mask:
            tokens[index(count)] = token = index(first + lowest_bit(mask))
            if exps[token] > exps[tokens[0]]:
                tokens[0], tokens[count] = token, tokens[0]
            if count > 64:  # shuffled, since in rising order every one would enter the beam
                other = 1 + ((count * 0x9E3779B1 & 0xFFFFFFFF) * count >> 32)
                tokens[other], tokens[count] = tokens[count], tokens[other]
            count += 1
            mask &= mask - 1
    return count


@inline_kernel
def prune(space: Workspace, candidates: np.ndarray, count: int, cutoff: float) -> tuple[int, float]:
    """Keep a beam of the best candidates that reach the cutoff, and give their prefixes slots.

    Returns their number, and the cutoff, which has risen if they fill the beam.
    """
    _recombine(space.prefixes, candidates[:count], space.seen)
    totals, above = space.totals, 0
    if count > space.beam_size:
        for i in range(count):
            totals[0, above] = candidates[i].total
            above += candidates[i].total >= cutoff
    ties = count
    if above > space.beam_size:
        cutoff, ties = _nth_largest(totals[0], totals[1], above, space.beam_size)
    kept = 0
    for i in range(count):
        old, new = candidates[i], candidates[index(kept)]
        node, total = old.node, old.total
        new.node, new.token = node, old.token  # one wide copy would stall on the stores just made
        new.blank, new.non_blank, new.total = old.blank, old.non_blank, total
        stays = (total > cutoff) | ((total == cutoff) & (ties > 0))
        space.prefixes[index(node)].slot = stays * (kept - NOT_IN_BEAM) + NOT_IN_BEAM  # no branch
        kept, ties = kept + stays, ties - (total == cutoff)
    return kept, cutoff


@inline_kernel
def _recombine(prefixes: np.ndarray, candidates: np.ndarray, table: np.ndarray | None) -> None:
    """Of the candidates that share a key, leave only the best with any probability."""
    if table is None:
        return
    seen = table[: 2 * len(candidates)]
    for place in seen:
        place.key = 0
    for slot in range(len(candidates)):
        key = recombination_key(prefixes[candidates[slot].node])
        place = seen[probe(seen, key)]
        if place.key == 0:
            place.key, place.slot = key, slot
        elif candidates[slot].total > candidates[place.slot].total:
            candidates[place.slot].total, place.slot = 0.0, slot
        else:
            candidates[slot].total = 0.0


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
