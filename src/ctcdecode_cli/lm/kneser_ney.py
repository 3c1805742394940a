"""Interpolated modified Kneser-Ney estimation (Chen and Goodman), written out as ARPA."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from ..errors import InputError
from .model import END, START, UNKNOWN

_UNKNOWN, _START, _END = range(3)
_LINES_AT_ONCE = 1 << 16


@dataclass
class _Order:
    """The distinct n-grams of one order. `context` and `shorter` index the order below."""

    context: np.ndarray  # the n-gram less its last word
    word: np.ndarray
    shorter: np.ndarray  # the n-gram less its first word
    count: np.ndarray
    opens: np.ndarray  # whether it starts with <s>
    kept: np.ndarray = field(init=False)
    prob: np.ndarray = field(init=False)
    backoff: np.ndarray | None = None


def write_model(
    sentences: Iterable[Sequence[str]], order: int, prune: Sequence[int], file: IO[str]
) -> list[int]:
    """Returns how many n-grams of each order were written.

    Those of order n that occur no more than `prune[n - 1]` times are dropped. The thresholds must
    start at 0 and not fall; the last serves the higher orders too.
    """
    if prune and (prune[0] or list(prune) != sorted(prune) or len(prune) > order):
        raise InputError(
            "--prune-counts needs at most one count for each order, starting at 0 and never "
            "falling, such as 0,0,1"
        )
    ids = {UNKNOWN: _UNKNOWN, START: _START, END: _END}
    text = array("i")
    for sentence in sentences:
        if words := [ids.setdefault(w, len(ids)) for w in sentence if w not in (START, END)]:
            text.extend([_START, *words, _END])
    if not text:
        raise InputError("the text has no words; check the file")
    orders = _count(np.frombuffer(text, np.int32), len(ids), order)
    thresholds = [*prune, *[max(prune, default=0)] * order]
    for n, ngrams in enumerate(orders):
        ngrams.kept = ngrams.count > (thresholds[n] if n else -1)
    _estimate(orders)
    return _write(orders, list(ids), file)


def _count(text: np.ndarray, words: int, order: int) -> list[_Order]:
    every, none = np.arange(words), np.zeros(words, np.int64)
    orders = [_Order(none, every, none, np.bincount(text, minlength=words), every == _START)]
    ending_at = text.astype(np.int64)  # the n-gram that ends at each position, or -1
    for _ in range(1, order):
        at = np.flatnonzero((ending_at[:-1] >= 0) & (text[1:] != _START)) + 1
        if not len(at):  # every sentence is shorter than this
            break
        keys = ending_at[at - 1] * words + text[at]
        keys, index, count = np.unique(keys, return_inverse=True, return_counts=True)
        shorter = np.empty(len(keys), np.int64)
        shorter[index] = ending_at[at]
        context, word = np.divmod(keys, words)
        orders.append(_Order(context, word, shorter, count, orders[-1].opens[context]))
        ending_at = np.full(len(text), -1)
        ending_at[at] = index
    return orders


def _estimate(orders: list[_Order]) -> None:
    for n, ngrams in enumerate(orders):
        count = ngrams.count
        if n + 1 < len(orders):  # a lower order counts the different words seen before it
            preceded = np.bincount(orders[n + 1].shorter, minlength=len(count))
            count = np.where(ngrams.opens, count, preceded)
        if n == 0:
            count = np.where(ngrams.opens, 0, count)  # <s> is never predicted
        own = np.where(ngrams.kept, count - _discounts(count)[np.minimum(count, 3)], 0)
        contexts = len(orders[n - 1].count) if n else 1
        total = np.maximum(np.bincount(ngrams.context, count, contexts), 1)
        left = 1 - np.bincount(ngrams.context, own, contexts) / total
        lower = orders[n - 1].prob[ngrams.shorter] if n else 1 / (len(count) - 1)
        ngrams.prob = own / total[ngrams.context] + left[ngrams.context] * lower
        if n:
            orders[n - 1].backoff = left
    orders[0].prob[_START] = 1e-99


def _discounts(count: np.ndarray) -> np.ndarray:
    """For counts of 0, 1, 2, and 3 or more. They are fixed if there is too little text."""
    seen = np.bincount(np.minimum(count, 5), minlength=5)[1:5]
    if seen.all():
        rank = np.arange(1, 4)
        discounts = rank - (rank + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
        if (discounts > 0).all():
            return np.append(0, discounts)
    return np.array([0, 0.5, 1, 1.5])


def _write(orders: list[_Order], words: list[str], file: IO[str]) -> list[int]:
    sizes = [int(ngrams.kept.sum()) for ngrams in orders]
    file.write("\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1)))
    names = np.array(words, object)
    for n, ngrams in enumerate(orders):
        file.write(f"\n\\{n + 1}-grams:\n")
        line = "%.7g\t" + " ".join(["%s"] * (n + 1)) + "\t%.7g" * (n + 1 < len(orders)) + "\n"
        kept = np.flatnonzero(ngrams.kept)
        for first in range(0, len(kept), _LINES_AT_ONCE):
            rows = part = kept[first : first + _LINES_AT_ONCE]
            columns = [] if ngrams.backoff is None else [np.log10(ngrams.backoff[rows]).tolist()]
            for lower in reversed(orders[: n + 1]):
                columns.insert(0, names[lower.word[part]].tolist())
                part = lower.context[part]
            log_probs = np.log10(ngrams.prob[rows]).tolist()
            file.write("".join(map(line.__mod__, zip(log_probs, *columns, strict=True))))
    file.write("\n\\end\\\n")
    return sizes
