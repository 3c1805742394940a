"""The best CTC path for a known token sequence.

State 2i is the blank before token i, and state 2i + 1 is token i. The pass forward keeps one row
of scores for each block of frames, and the pass back recomputes the few states of a block that
can reach the path, so memory stays small. A sequence longer than the band is searched within a
band that follows the best state, so time stays linear; any shorter one is searched in full.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..emissions.record import Matrix
from ..errors import InputError
from ..runtime.jit import kernel

Integers = NDArray[np.int32]

BAND = 16_384  # tokens: about twenty minutes of speech
_BLOCK = 384  # frames
_BLOCKS_AT_ONCE = 16  # Python can hear Ctrl-C only between calls of a kernel
_NEVER = -1e30
_UNLIKELY = np.float32(-1e4)  # stands in for -inf, so that there always is a path
_BLANK, _TOKEN = 0, 1


def best_path(
    log_probs: Matrix, tokens: Sequence[int], blank: int, band: int = BAND
) -> tuple[Integers, float]:
    """Each frame's state, and the path's log-probability."""
    frames, width = len(log_probs), min(len(tokens) + 1, band)
    blocks = max(-(-frames // _BLOCK), 1)
    labels = np.array([*tokens, blank], np.int32)
    states = np.empty(frames, np.int32)
    scratch, saved = np.empty((2, len(labels))), np.empty((blocks + 1, 2, width + 1))
    lows = np.empty(blocks, np.int64)
    rows = np.empty((min(frames, _BLOCK) + 1, 2, min(width, _BLOCK + 2) + 1))
    for first in range(0, blocks, _BLOCKS_AT_ONCE):
        missing, score = _search(log_probs, labels, scratch, saved, lows, rows, states, first)
        if missing:
            raise InputError(
                f"the text needs at least {frames + missing:,} frames and the audio has "
                f"{frames:,}; check that they belong together"
            )
    return states, score


@kernel
def _step(row: Matrix, labels: Integers, blank: int, tolls: np.ndarray, old: np.ndarray,
          new: np.ndarray) -> None:  # fmt: skip
    """One frame. Column k + 1 is for `labels[k]`; column 0 stands for what lies before the band."""
    pause = max(row[blank], _UNLIKELY)
    old_blank, old_token, new_blank, new_token = old[_BLANK], old[_TOKEN], new[_BLANK], new[_TOKEN]
    new_blank[0] = new_token[0] = _NEVER
    for k in range(len(labels)):
        new_blank[k + 1] = max(old_blank[k + 1], old_token[k]) + pause
    for k in range(len(labels)):
        before = max(max(old_token[k + 1], old_blank[k + 1]), old_token[k] + tolls[k])
        new_token[k + 1] = before + max(row[np.uint32(labels[k])], _UNLIKELY)


@kernel
def _copy_window(source: np.ndarray, shift: int, target: np.ndarray) -> None:
    """Copy a row of scores into one that starts `shift` tokens later."""
    for kind in range(2):
        for k in range(target.shape[1]):
            inside = k > 0 and 0 < k + shift < source.shape[1]
            target[kind, k] = source[kind, k + shift] if inside else _NEVER


@kernel
def _search(
    log_probs: Matrix,
    labels: Integers,
    scratch: np.ndarray,
    saved: np.ndarray,
    lows: np.ndarray,
    rows: np.ndarray,
    states: Integers,
    first_block: int,
) -> tuple[int, float]:
    """Take the pass forward through a few blocks, and after the last of them fill in `states`.

    Returns how many more frames the tokens would need, and the score.
    """
    frames, count, width = len(log_probs), len(labels) - 1, saved.shape[2] - 1
    blank, tolls, needed = labels[count], scratch[0], scratch[1]
    if first_block == 0:
        needed[count] = 0  # frames that must follow the blank before each token
        for i in range(count, -1, -1):
            repeat = i > 0 and labels[i] == labels[i - 1]
            tolls[i] = _NEVER if repeat else 0.0  # equal tokens need a blank between them
            if i > 0:
                needed[i - 1] = needed[i] + 1 + repeat
        if needed[0] > frames:
            return int(needed[0]) - frames, 0.0
        saved[0] = _NEVER
        saved[0, _BLANK, 1] = 0
        lows[0] = 0

    spare, stop = saved[len(lows)], min(first_block + _BLOCKS_AT_ONCE, len(lows))
    for block in range(max(first_block, 1), stop):
        low, now = lows[block - 1], saved[block]
        _copy_window(saved[block - 1], 0, now)
        for t in range((block - 1) * _BLOCK, block * _BLOCK, 2):
            _step(log_probs[t], labels[low : low + width], blank, tolls[low:], now, spare)
            _step(log_probs[t + 1], labels[low : low + width], blank, tolls[low:], spare, now)
        best, best_score = width - 1, _NEVER / 2
        for k in range(width):
            before = max(now[_BLANK, k + 1], now[_TOKEN, k])  # either state that token k follows
            if before > best_score and needed[low + k] <= frames - block * _BLOCK:
                best, best_score = k, before
        lows[block] = max(low, min(low + best - width // 2, count + 1 - width))
        _copy_window(now, lows[block] - low, now)
    if stop < len(lows):
        return 0, 0.0

    state, score = 2 * count, 0.0
    for block in range(len(lows) - 1, -1, -1):
        first = block * _BLOCK
        length = min(_BLOCK, frames - first)
        low, high = max(state // 2 - length - 1, lows[block]), state // 2 + 1
        _copy_window(saved[block], low - lows[block], rows[0])
        for t in range(length):
            _step(log_probs[first + t], labels[low:high], blank, tolls[low:], rows[t], rows[t + 1])
        if first + length == frames:
            k = count - low + 1
            state -= rows[length, _TOKEN, k - 1] > rows[length, _BLANK, k]
            score = max(rows[length, _TOKEN, k - 1], rows[length, _BLANK, k])
        for t in range(length - 1, -1, -1):
            states[first + t] = state
            k, kind = state // 2 - low + 1, state % 2
            stay, advance = rows[t, kind, k], rows[t, 1 - kind, k - 1 + kind]
            skip = rows[t, _TOKEN, k - 1] + tolls[state // 2] if kind == _TOKEN else _NEVER
            if max(advance, skip) > stay:
                state -= 1 if advance >= skip else 2
    return 0, score
