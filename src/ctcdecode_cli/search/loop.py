"""CTC prefix beam search, frame by frame, as docs/search.md describes it. It maximises

    ln P_ctc + lm_weight * ln P_lm + word_bonus * (LM units) + (bonuses of completed hotwords).

The beam holds probabilities, not their logs, rescaled as needed, so merging paths is an addition.
They include exp(the prefix's `fusion_score`). A candidate is dropped when it is below the cutoff:
the worst of a full beam, or `min_ratio` times the best without its partial hotword bonus. Tokens
and prefixes are skipped only when an upper bound shows that they cannot reach the cutoff.

With a `guide`, the text must satisfy an automaton, and the probabilities include its look-ahead.
Where `fusion` or `guide` is None, numba compiles its branches away.
"""

import math
from typing import NamedTuple

import numpy as np

from ..emissions.record import Matrix
from ..emissions.softmax import exponentiate
from ..runtime.jit import MASK_BITS, Record, index, inline_kernel, kernel
from .children import TREE_FULL, bound_for_parts, get_child, nth_source, take_parts, token_parent
from .constraints.guide import Guide, least_worth, leaving, rows_for, state_of, staying, worth
from .extension import FusionTables, find_closings, nth_closing
from .prefixes import NO_WORD, NOT_IN_BEAM, collect_garbage, unlink_newest
from .pruning import find_leader, prune, shortlist_tokens, spoken_probability
from .trie import NO_NODE
from .workspace import Frame, Workspace, probability_of

FAULTY = -1  # in place of a number of frames: the scores hold a NaN or the like
_LOWEST_CUTOFF = 1e-300
_CACHED_TURNS = 32  # a frame's later tokens leave no failed child in the tree, to slow look-ups
_RESCUE = 1e-30  # the blank's probability in a frame that the lexicon leaves no way through


class _Progress(NamedTuple):
    """How far a frame's candidates have got."""

    filled: int  # places among the candidates, or TREE_FULL
    cutoff: float
    best: float
    changed: bool  # whether they are other prefixes than the beam's


_NO_ROOM = _Progress(TREE_FULL, 0.0, 0.0, False)


class _Bounds(NamedTuple):
    """Upper bounds on the total of any new prefix, before its token's probability."""

    in_word: float
    across_words: float


@inline_kernel
def begin(space: Workspace) -> None:
    """Make the empty prefix the whole beam."""
    state, entry, space.prefixes[0] = space.state[0], space.entries[0, 0], space.root[0]
    state.entry_count, state.row, state.prefix_count, state.log_scale = 1, 0, 1, 0.0
    entry.node, entry.token = 0, space.blank
    entry.blank, entry.non_blank, entry.total = 1.0, 0.0, 1.0


@kernel
def advance(
    logits: Matrix, normalisers: np.ndarray, fusion: FusionTables | None, space: Workspace
) -> int:
    """Search flattened frames until they end or the tree must grow; say how many were searched.

    A few frames at a time are exponentiated, so that they never leave the processor's cache.
    `normalisers` gets those of `exponentiate`.
    """
    state, columns = space.state[0], len(space.shortlist)
    if state.entry_count == 0:
        begin(space)
    frames, at_once = len(normalisers), (len(space.exps) - MASK_BITS) // columns
    t, first, stop, collected_at = 0, 0, 0, -1
    rescuing = False
    while t < frames:
        if t == stop:
            first, stop = t, min(t + at_once, frames)
            block = logits[first * columns : stop * columns]
            _, fault = exponentiate(block, columns, space.exps, normalisers[first:stop])
            if fault:
                return FAULTY
        beam = space.entries[state.row, : state.entry_count]
        normaliser = normalisers[index(t)]
        frame = Frame(
            space.exps[index((t - first) * columns) :], normaliser.total, normaliser.scale
        )
        if rescuing:
            frame.exps[space.blank] = _RESCUE * frame.total
        count = _search_frame(frame, fusion, space, beam, space.guide, frames - t)
        rescuing = count == 0 and not rescuing
        if count == TREE_FULL:
            before = state.prefix_count
            state.prefix_count = collect_garbage(space.prefixes, before, beam)
            if 2 * state.prefix_count > before or collected_at == t:
                return t
            collected_at = t
        elif not rescuing:
            t += 1
    return t


@inline_kernel
def _search_frame(
    frame: Frame,
    fusion: FusionTables | None,
    space: Workspace,
    beam: np.ndarray,
    guide: Guide | None,
    frames_left: int,
) -> int:
    """Replace the beam and return its size. After 0 or TREE_FULL, the beam is as it was.

    After TREE_FULL its prefixes have lost their slots, which garbage collection gives back.
    """
    state = space.state[0]
    candidates = space.entries[1 - state.row]
    progress, bounds = _carry_beam(frame, fusion, space, beam, candidates, guide, frames_left)
    if guide is None:
        progress = _extend_beam(frame, fusion, space, beam, candidates, progress, bounds)
    else:
        progress = _extend_guided(fusion, space, beam, candidates, progress, guide, frames_left)
    count, cutoff, best, changed = progress
    if count == TREE_FULL:
        return TREE_FULL
    if changed:
        count, cutoff = prune(space, candidates, count, cutoff)
    if guide is not None:
        guide.tightest[0] = max(guide.tightest[0], cutoff / max(best, _LOWEST_CUTOFF))
    if count == 0:
        for slot in range(len(beam)):
            space.prefixes[beam[slot].node].slot = slot
        return 0
    if not 1e-20 < best < 1e20:
        _rescale(state, candidates[:count], best)
    state.entry_count, state.row = count, 1 - state.row
    return count


@inline_kernel
def _carry_beam(
    frame: Frame,
    fusion: FusionTables | None,
    space: Workspace,
    beam: np.ndarray,
    candidates: np.ndarray,
    guide: Guide | None,
    frames_left: int,
) -> tuple[_Progress, _Bounds]:
    """Take the beam's own prefixes through the frame. Each gathers its parent's paths too."""
    cutoff, best, worst, in_word, across_words = _LOWEST_CUTOFF, 0.0, math.inf, 0.0, 0.0
    for_blank = probability_of(frame, space.blank)
    for slot in range(len(beam)):
        old, new = beam[slot], candidates[slot]
        prefix = space.prefixes[index(old.node)]
        above = token_parent(fusion, space.part_nodes, space.prefixes, prefix).slot
        parent = beam[index(max(above, 0))]  # read in any case: a branch here is unpredictable
        if guide is None:
            arriving = parent.blank if parent.token == old.token else parent.total
        else:
            rows, source = rows_for(guide, frames_left), space.prefixes[index(parent.node)]
            arriving = leaving(guide, rows, parent, source, old.token, prefix.position)
        arriving *= (above != NOT_IN_BEAM) & (old.node != 0)
        if fusion is not None:
            arriving *= prefix.factor
        new.node, new.token = old.node, old.token
        if guide is None:
            new.blank = old.total * for_blank
            new.non_blank = (old.non_blank + arriving) * probability_of(frame, old.token)
        else:
            new.blank = leaving(guide, rows, old, prefix, space.blank, state_of(guide, prefix))
            new.non_blank = staying(rows, old, prefix) + arriving
        new.total = total = new.blank + new.non_blank
        best, worst = max(best, total), min(worst, total)
        if fusion is None:
            cutoff, in_word = max(cutoff, total * space.min_ratio), max(in_word, old.total)
        else:
            cutoff = max(cutoff, total * space.min_ratio * prefix.without_partial)
            in_word = max(in_word, old.total * prefix.bound_in_word)
            across_words = max(across_words, old.total * prefix.bound_across_words)
    changed = worst < cutoff
    if len(beam) == space.beam_size:
        cutoff = max(cutoff, worst)
    return _Progress(len(beam), cutoff, best, changed), _Bounds(in_word, across_words)


@inline_kernel
def _extend_beam(
    frame: Frame,
    fusion: FusionTables | None,
    space: Workspace,
    beam: np.ndarray,
    candidates: np.ndarray,
    progress: _Progress,
    bounds: _Bounds,
) -> _Progress:
    """Add new prefixes, in two rounds.

    Most frames have a leader among their tokens. It goes first, and raises the cutoff so far that
    the others, even all together, can seldom reach it.
    """
    bound, least = bounds.in_word, 0.0
    if fusion is not None:
        for_parts = bound_for_parts(fusion, space.part_nodes, fusion.settings[0].most_parts)
        bound = max(bound, bounds.across_words * for_parts)
        least = fusion.settings[0].min_token_ratio * probability_of(frame, space.blank)
    untried, listed = spoken_probability(frame, space.blank), 0
    for is_first_round in (True, False):
        if untried * bound < progress.cutoff:
            break
        tried = listed
        if is_first_round:
            listed = find_leader(frame, space.blank, space.shortlist)
        else:  # the leader is listed again, in the first place
            enough = max(least, progress.cutoff / bound)
            listed = shortlist_tokens(frame, space.blank, enough, space.shortlist)
        for turn in range(tried, listed):
            token = space.shortlist[index(turn)]
            probability = probability_of(frame, token)
            untried -= probability
            if fusion is None:
                if probability * bound <= progress.cutoff:
                    continue
                progress = _extend_plainly(token, probability, space, beam, candidates, progress)
            else:
                least = max(least, fusion.settings[0].min_token_ratio * probability)
                if probability < least:
                    continue
                progress = _extend_fused(
                    turn, frame, fusion, space, beam, candidates, progress, bounds
                )
            if progress.filled == TREE_FULL:
                return progress
            if turn == 0 and progress.filled > space.beam_size:
                filled, cutoff = prune(space, candidates, progress.filled, progress.cutoff)
                progress = _Progress(filled, cutoff, progress.best, True)
    return progress


@inline_kernel
def _extend_plainly(
    token: int,
    probability: float,
    space: Workspace,
    beam: np.ndarray,
    candidates: np.ndarray,
    progress: _Progress,
) -> _Progress:
    """Add one token to each prefix of the beam, by the acoustics alone."""
    for slot in range(len(beam)):
        old = beam[slot]
        arriving = probability * (old.blank if old.token == token else old.total)
        if arriving > progress.cutoff:
            node = get_child(None, space, old.node, token, NO_WORD)
            if node == TREE_FULL:
                return _NO_ROOM
            progress = _offer(None, space, candidates, progress, node, arriving)
    return progress


@inline_kernel
def _extend_fused(
    turn: int,
    frame: Frame,
    fusion: FusionTables,
    space: Workspace,
    beam: np.ndarray,
    candidates: np.ndarray,
    progress: _Progress,
    bounds: _Bounds,
) -> _Progress:
    """Add a token of the shortlist to each prefix of the beam whose bound allows it."""
    token, state = space.shortlist[turn], space.state[0]
    probability, row = probability_of(frame, token), fusion.steps[token]
    may_close, for_parts = row.may_close_word, bound_for_parts(fusion, space.part_nodes, row.parts)
    bound = bounds.across_words * for_parts if may_close else bounds.in_word
    if probability * bound <= progress.cutoff:
        return progress
    for slot in range(len(beam)):
        old = beam[slot]
        prefix = space.prefixes[index(old.node)]
        arriving = probability * (old.blank if old.token == token else old.total)
        bound = prefix.bound_across_words * for_parts if may_close else prefix.bound_in_word
        if arriving * bound <= progress.cutoff:
            continue
        made = state.prefix_count
        progress, offered = _offer_children(
            fusion, space, candidates, progress, old.node, token, arriving
        )
        if progress.filled == TREE_FULL:
            break
        if turn >= _CACHED_TURNS and not offered:
            unlink_newest(space.prefixes, made, state.prefix_count)
            state.prefix_count = made
    return progress


@inline_kernel
def _extend_guided(
    fusion: FusionTables | None,
    space: Workspace,
    beam: np.ndarray,
    candidates: np.ndarray,
    progress: _Progress,
    guide: Guide,
    frames_left: int,
) -> _Progress:
    """Add to each prefix of the beam the tokens that the automaton allows it."""
    automaton, rows, state = guide.automaton, rows_for(guide, frames_left), space.state[0]
    for slot in range(len(beam)):
        old, bound, least = beam[slot], 1.0, 0.0
        prefix = space.prefixes[index(old.node)]
        if fusion is not None:
            for_parts = bound_for_parts(fusion, space.part_nodes, fusion.settings[0].most_parts)
            bound = max(prefix.bound_in_word, prefix.bound_across_words * for_parts)
            least = old.total * fusion.settings[0].min_token_ratio
        needed = least_worth(guide, rows, old, prefix, max(progress.cutoff / bound, least))
        own = state_of(guide, prefix)
        first, stop = automaton.first_arcs[index(own)], automaton.first_arcs[index(own + 1)]
        for arc in range(first, stop + len(automaton.silent)):
            position = arc if arc < stop else own
            token = automaton.positions[arc].token if arc < stop else automaton.silent[arc - stop]
            if worth(rows, token, position) <= needed:
                continue
            arriving = leaving(guide, rows, old, prefix, token, position)
            if arriving * bound <= progress.cutoff:
                continue
            if fusion is None:
                node = get_child(None, space, old.node, token, NO_WORD)
                if node == TREE_FULL:
                    return _NO_ROOM
                progress = _offer(None, space, candidates, progress, node, arriving)
            else:
                made = state.prefix_count
                progress, offered = _offer_children(
                    fusion, space, candidates, progress, old.node, token, arriving
                )
                if progress.filled == TREE_FULL:
                    return _NO_ROOM
                if arc - first >= _CACHED_TURNS and not offered:
                    unlink_newest(space.prefixes, made, state.prefix_count)
                    state.prefix_count = made
    return progress


@inline_kernel
def _offer_children(
    fusion: FusionTables,
    space: Workspace,
    candidates: np.ndarray,
    progress: _Progress,
    parent: int,
    token: int,
    arriving: float,
) -> tuple[_Progress, bool]:
    """Add a token to one prefix in each way there is. Also says if any reached the cutoff."""
    offered = False
    sources = take_parts(fusion, space, space.part_nodes, parent, token, progress.cutoff / arriving)
    if sources == TREE_FULL:
        return _NO_ROOM, offered
    for i in range(sources):
        source = nth_source(space.part_nodes, parent, i)
        closings = find_closings(fusion, space.prefixes[index(source)], token)
        for n in range(closings.ways):
            node = get_child(fusion, space, source, token, nth_closing(closings, n))
            if node == TREE_FULL:
                return _NO_ROOM, offered
            total = 0.0 if node == NO_NODE else arriving * space.prefixes[index(node)].factor
            if total > progress.cutoff:
                progress, offered = _offer(fusion, space, candidates, progress, node, total), True
    return progress, offered


@inline_kernel
def _offer(
    fusion: FusionTables | None,
    space: Workspace,
    candidates: np.ndarray,
    progress: _Progress,
    node: int,
    total: float,
) -> _Progress:
    """Make a prefix a candidate, unless it is in the beam and so has these paths already."""
    prefix = space.prefixes[index(node)]
    if prefix.slot != NOT_IN_BEAM:
        return progress
    new = candidates[index(progress.filled)]
    new.node, new.token = node, prefix.token
    new.blank, new.non_blank, new.total = 0.0, total, total
    threshold = space.min_ratio * (total if fusion is None else total * prefix.without_partial)
    filled, cutoff = progress.filled + 1, max(progress.cutoff, threshold)
    if filled == len(candidates):
        filled, cutoff = prune(space, candidates, filled, cutoff)
    return _Progress(filled, cutoff, max(progress.best, total), True)


@inline_kernel
def _rescale(state: Record, entries: np.ndarray, best: float) -> None:
    state.log_scale += math.log(best)
    for entry in entries:
        entry.blank, entry.non_blank = entry.blank / best, entry.non_blank / best
        entry.total = entry.blank + entry.non_blank
