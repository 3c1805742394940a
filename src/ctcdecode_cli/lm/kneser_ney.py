"""Interpolated modified Kneser-Ney estimation (Chen and Goodman), written out as ARPA."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count as counter
from typing import IO

import numpy as np

from ..errors import InputError
from .arpa_writer import Rows, write_arpa
from .marks import END, START, UNKNOWN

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
            "`prune_counts` needs at most one count for each order, starting at 0 and never "
            "falling, such as 0,0,1"
        )
    ids: dict[str, int] = defaultdict(counter().__next__)
    orders = _count(_encode(sentences, ids), len(ids), order)
    thresholds = [*prune, *[max(prune, default=0)] * order]
    for n, ngrams in enumerate(orders):
        ngrams.kept = ngrams.count > (thresholds[n] if n else -1)
    _estimate(orders)
    sizes = [int(ngrams.kept.sum()) for ngrams in orders]
    write_arpa(file, list(ids), sizes, (_rows(orders[: n + 1]) for n in range(len(orders))))
    return sizes


def _encode(sentences: Iterable[Sequence[str]], ids: dict[str, int]) -> np.ndarray:
    """The text as word numbers, with the marks around each sentence. `ids` numbers new words."""
    text = array("i", map(ids.__getitem__, (UNKNOWN, START, END)))
    for sentence in sentences:
        if START in sentence or END in sentence:
            sentence = [word for word in sentence if word not in (START, END)]
        if sentence:
            text.fromlist([_START, *map(ids.__getitem__, sentence), _END])
    if len(text) == _END + 1:
        raise InputError("the text has no words; check the file")
    return np.frombuffer(text, np.int32)[_END + 1 :]


def _count(text: np.ndarray, words: int, order: int) -> list[_Order]:
    every, none = np.arange(words, dtype=np.int32), np.zeros(words, np.int32)
    orders = [_Order(none, every, none, np.bincount(text, minlength=words), every == _START)]
    ending_at = text  # the n-gram that ends at each position, or -1
    for _ in range(1, order):
        at = np.flatnonzero((ending_at[:-1] >= 0) & (text[1:] != _START)).astype(np.int32) + 1
        if not len(at):  # every sentence is shorter than this
            break
        at = at[np.argsort(ending_at[at - 1] * np.int64(words) + text[at])]
        context, word = ending_at[at - 1], text[at]
        is_new = np.append(True, (context[1:] != context[:-1]) | (word[1:] != word[:-1]))
        context, word, shorter = context[is_new], word[is_new], ending_at[at[is_new]]
        count = np.diff(np.flatnonzero(is_new), append=len(at)).astype(np.int32)
        orders.append(_Order(context, word, shorter, count, orders[-1].opens[context]))
        ending_at = np.full(len(text), -1, np.int32)
        ending_at[at] = np.cumsum(is_new, dtype=np.int32) - 1
    return orders


def _estimate(orders: list[_Order]) -> None:
    for n, ngrams in enumerate(orders):
        count = ngrams.count
        if n + 1 < len(orders):  # a lower order counts the different words seen before it
            preceded = np.bincount(orders[n + 1].shorter, minlength=len(count))
            count = np.where(ngrams.opens, count, preceded)
        if n == 0:
            count = np.where(ngrams.opens, 0, count)  # <s> is never predicted
        own = count - _discounts(count)[np.minimum(count, 3)]
        own *= ngrams.kept
        contexts = len(orders[n - 1].count) if n else 1
        total = np.maximum(np.bincount(ngrams.context, count, contexts), 1)
        left = 1 - np.bincount(ngrams.context, own, contexts) / total
        own /= total[ngrams.context]
        ngrams.prob = left[ngrams.context]
        ngrams.prob *= orders[n - 1].prob[ngrams.shorter] if n else 1 / (len(count) - 1)
        ngrams.prob += own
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


def _rows(orders: list[_Order]) -> Iterator[Rows]:
    """Those of the last of `orders`."""
    ngrams = orders[-1]
    columns = [ngrams.prob] if ngrams.backoff is None else [ngrams.prob, ngrams.backoff]
    for first in range(0, len(ngrams.kept), _LINES_AT_ONCE):
        rows = part = first + np.flatnonzero(ngrams.kept[first : first + _LINES_AT_ONCE])
        ids = np.empty((len(rows), len(orders)), np.int32)
        for position in reversed(range(len(orders))):
            ids[:, position], part = orders[position].word[part], orders[position].context[part]
        yield ids, np.log10(np.stack([column[rows] for column in columns], 1))
