"""Writing ARPA files."""

from collections.abc import Iterable, Sequence
from typing import IO

import numpy as np

from ..runtime.jit import inline_kernel, kernel

Rows = tuple[np.ndarray, np.ndarray]  # (n, order) words; (n, 1 or 2) log10 P and back-off

_NEWLINE, _TAB, _SPACE, _MINUS, _POINT, _ZERO = b"\n\t -.0"
_UNIT = 10**7  # seven decimals
_NUMBER_BYTES = 12  # as in -99.1234567, and a separator


def write_arpa(
    file: IO[str], words: Sequence[str], sizes: Sequence[int], orders: Iterable[Iterable[Rows]]
) -> None:
    """Each order comes a block of rows at a time."""
    spelled = [word.encode(errors="replace") for word in words]
    names, lengths = np.frombuffer(b"".join(spelled), np.uint8), np.array(list(map(len, spelled)))
    starts = np.append(0, np.cumsum(lengths))
    file.write("\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1)))
    for n, blocks in enumerate(orders, 1):
        file.write(f"\n\\{n}-grams:\n")
        for ids, numbers in blocks:
            text = np.empty(lengths[ids].sum() + ids.size + numbers.size * _NUMBER_BYTES, np.uint8)
            file.write(str(text.data[: _write_lines(ids, numbers, names, starts, text)], "utf-8"))
    file.write("\n\\end\\\n")


@kernel
def _write_lines(
    ids: np.ndarray, numbers: np.ndarray, names: np.ndarray, starts: np.ndarray, text: np.ndarray
) -> int:
    at = 0
    for row in range(len(ids)):
        at = _write_number(numbers[row, 0], text, at)
        for position in range(ids.shape[1]):
            text[at] = _SPACE if position else _TAB
            at += 1
            for i in range(starts[ids[row, position]], starts[ids[row, position] + 1]):
                text[at] = names[i]
                at += 1
        if numbers.shape[1] > 1:
            text[at] = _TAB
            at = _write_number(numbers[row, 1], text, at + 1)
        text[at] = _NEWLINE
        at += 1
    return at


@inline_kernel
def _write_number(value: float, text: np.ndarray, at: int) -> int:
    left = int(min(abs(value), 99.0) * _UNIT + 0.5)
    if value < 0 < left:
        text[at] = _MINUS
        at += 1
    if left >= 10 * _UNIT:
        text[at] = _ZERO + left // (10 * _UNIT)
        at += 1
    text[at], text[at + 1] = _ZERO + left // _UNIT % 10, _POINT
    for place in range(8, 1, -1):
        text[at + place], left = _ZERO + left % 10, left // 10
    at += 9
    while text[at - 1] == _ZERO:
        at -= 1
    return at - (text[at - 1] == _POINT)
