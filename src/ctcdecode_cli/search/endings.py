"""The end of an utterance: scoring the beam as it stands, and searching many to their ends."""

import math

import numpy as np

from ..emissions.record import Matrix
from ..runtime.jit import brief_kernel, kernel
from .extension import Closings, FusionTables, extend, find_closings, fusion_score, nth_closing
from .loop import advance, begin
from .prefixes import backtrace
from .workspace import Workspace

NO_PATH = -1  # in place of where an utterance's best path starts


@brief_kernel
def list_endings(
    fusion: FusionTables | None,
    final: bool,
    states: np.ndarray,
    prefixes: np.ndarray,
    entries: np.ndarray,
    endings: np.ndarray,
) -> int:
    """Score each way in which the beam could end, put the best first, and return their number.

    Unless the end is `final`, a word is left open, with its look-ahead and partial bonus.
    """
    state, count, spare = states[0], 0, prefixes[len(prefixes) - 1]
    for entry in entries[state.row, : state.entry_count]:
        prefix, closings = prefixes[entry.node], Closings(0, 0, 0, 1)
        acoustic = math.log(entry.total) + state.log_scale
        if fusion is not None:
            acoustic -= fusion_score(fusion, prefix)
            if final:
                closings = find_closings(fusion, prefix, fusion.settings[0].end_step)
        for n in range(closings.ways):
            ending, word = endings[count], nth_closing(closings, n)
            ending.node, ending.word, ending.lm_score = entry.node, word, 0.0
            ending.score = ending.acoustic_score = acoustic
            if fusion is not None:
                if final:
                    extend(fusion, prefix, fusion.settings[0].end_step, word, spare)
                ending.score += spare.earned if final else fusion_score(fusion, prefix)
                ending.lm_score = spare.lm_score if final else prefix.lm_score
            if ending.score > endings[0].score:
                endings[count + 1] = endings[0]
                endings[0] = endings[count]
                endings[count] = endings[count + 1]
            count += 1
    return count


@kernel
def search_each(
    logits: tuple[Matrix, ...],
    normalisers: np.ndarray,
    fusion: FusionTables | None,
    space: Workspace,
    endings: np.ndarray,
    best: np.ndarray,
    paths: np.ndarray,
    extents: np.ndarray,
) -> None:
    """Search whole utterances, with one release of the GIL for them all.

    Each gets its best ending in `best`, and in `extents` where that path starts and stops in
    `paths`. It starts at NO_PATH if the utterance is faulty, needs a larger tree or has no ending.
    """
    stop, at = 0, paths.shape[1]
    for i in range(len(best)):
        start, stop = stop, stop + len(logits[i]) // len(space.shortlist)
        extents[i, 0], extents[i, 1] = NO_PATH, at
        begin(space)
        if advance(logits[i], normalisers[start:stop], fusion, space) < stop - start:
            continue
        if list_endings(fusion, True, space.state, space.prefixes, space.entries, endings):
            best[i] = endings[0]
            extents[i, 0] = at = backtrace(space.prefixes, endings[0].node, paths, at)
