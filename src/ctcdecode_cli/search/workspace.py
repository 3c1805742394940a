"""The settings and arrays of one search. Kernels allocate nothing."""

import math
from typing import NamedTuple

import numpy as np

from ..runtime.jit import MASK_BITS, index, inline_kernel, record_dtype
from .constraints.guide import Guide

ENTRY = record_dtype(
    [
        ("node", np.int32),
        ("token", np.int32),  # the prefix's last
        ("blank", np.float64),  # the probability of its paths that end in a blank
        ("total", np.float64),
        ("non_blank", np.float64),
    ]
)
STATE = record_dtype(
    [
        ("entry_count", np.int64),  # in the beam
        ("row", np.int64),  # which of the two rows of entries is the beam
        ("prefix_count", np.int64),
        ("log_scale", np.float64),  # of every probability in the beam
    ]
)
ENDING = record_dtype(
    [
        ("score", np.float64),
        ("acoustic_score", np.float64),
        ("lm_score", np.float64),
        ("node", np.int32),
        ("word", np.int32),  # that the end of the text closes
    ]
)
_SEEN = record_dtype([("key", np.uint64), ("slot", np.int64)])
_FEWEST_PART_NODES = 16


class Frame(NamedTuple):
    """Its probabilities are `exps * scale`. Most are never needed, and so never multiplied out."""

    exps: np.ndarray
    total: float  # of `exps`
    scale: float  # 1 / total


class Workspace(NamedTuple):
    """Where an array is None, numba compiles away the code that would use it."""

    blank: int
    beam_size: int
    min_ratio: float  # exp(-prune)
    root: np.ndarray  # the empty prefix
    state: np.ndarray  # one STATE, which is all zeros until the search begins
    prefixes: np.ndarray  # the tree; its last node is spare, for trying endings in
    entries: np.ndarray  # two rows: the beam, and the candidates for the next one
    totals: np.ndarray  # two rows, for selecting the best candidates
    exps: np.ndarray  # of several frames at once, and MASK_BITS spare
    shortlist: np.ndarray  # a place for each column
    part_nodes: np.ndarray | None  # two rows, if any token has several steps
    seen: np.ndarray | None  # a hash table, if candidates are recombined
    guide: Guide | None = None  # if the text must satisfy an automaton


@inline_kernel
def probability_of(frame: Frame, token: int) -> float:
    return np.float64(frame.exps[index(token)]) * frame.scale


def allocate(
    root: np.ndarray,
    columns: int,
    *,
    blank: int,
    beam_size: int,
    prune: float,
    has_parts: bool = False,
    recombines: bool = False,
    more_prefixes: int = 0,
) -> Workspace:
    room = 2 * beam_size + 8
    nodes = 4096 + 4 * room + min(16 * room, 4096)  # so that most utterances collect no garbage
    return Workspace(
        blank,
        beam_size,
        math.exp(-prune),
        root,
        np.zeros(1, STATE),
        np.empty(nodes + more_prefixes, root.dtype),
        np.empty((2, room), ENTRY),
        np.empty((2, room)),
        np.empty(max(columns, 2048) + MASK_BITS, np.float32),
        np.empty(columns, np.uint32),
        np.empty((2, max(beam_size, _FEWEST_PART_NODES)), np.int32) if has_parts else None,
        np.empty(2 * room, _SEEN) if recombines else None,
    )


def grown(space: Workspace) -> Workspace:
    """The same search, with room for twice as many prefixes."""
    prefixes = np.empty(2 * len(space.prefixes), space.prefixes.dtype)
    prefixes.view(np.uint8)[: space.prefixes.nbytes] = space.prefixes.view(np.uint8)
    return space._replace(prefixes=prefixes)
