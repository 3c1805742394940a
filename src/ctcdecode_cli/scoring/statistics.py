"""A bootstrap interval and a paired test, both seeded."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice, repeat
from operator import mul
from random import Random

_DRAWS = 2000
_RESAMPLED = 40  # units, at most
_STANDS_OUT = 0.02  # a unit's shares of the variance and of the length, together


def bootstrap_interval(units: Iterable[tuple[int, int]]) -> tuple[float, float]:
    """The 95% percentile interval of 100 * errors / length, from each unit's two counts.

    The units that weigh most on the rate are resampled one by one. None of the others stands out,
    so their sum is drawn from its normal distribution, and a large corpus costs no more draws.
    """
    tally = Counter(units)
    count = tally.total()
    errors, length = (sum(unit[side] * n for unit, n in tally.items()) for side in (0, 1))
    length = max(length, 1)
    residual = {unit: unit[0] - unit[1] * errors / length for unit in tally}
    squares = sum(residual[unit] ** 2 * n for unit, n in tally.items()) or 1

    heavy: list[complex] = []  # errors + length * 1j, so that one sum adds up both
    weight = {unit: residual[unit] ** 2 / squares + unit[1] / length for unit in tally}
    for unit in sorted(tally, key=lambda unit: (-weight[unit], unit)):
        if count > _RESAMPLED and weight[unit] < _STANDS_OUT:
            break
        taken = min(tally[unit], _RESAMPLED - len(heavy))
        heavy += [complex(*unit)] * taken
        tally[unit] -= taken
    mean, slope, (of_length, of_errors) = _normal_fit(tally)

    random, rates = Random(0), []
    draws = _choices(random, heavy)
    for drawn in _binomial(random, count, len(heavy)):
        light = count - drawn
        longer = random.gauss(0, math.sqrt(light * of_length))
        worse = random.gauss(0, math.sqrt(light * of_errors))
        total = sum(islice(draws, drawn)) + light * mean
        total += complex(worse + slope * longer, longer)
        rates.append(100 * max(total.real, 0) / max(total.imag, 1))
    rates.sort()
    return rates[_DRAWS // 40], rates[-1 - _DRAWS // 40]


def _choices(random: Random, units: list[complex]) -> Iterator[complex]:
    """Endless draws from at most 256 units, a random byte for each: `random.choices` is slower."""
    by_byte = units * (256 // max(len(units), 1))
    unfair = bytes(range(len(by_byte), 256))
    blocks = (random.randbytes(size).translate(None, unfair) for size in repeat(4096))
    return map(by_byte.__getitem__, chain.from_iterable(blocks))


def _normal_fit(tally: Counter[tuple[int, int]]) -> tuple[complex, float, tuple[float, float]]:
    """The mean unit, the slope of errors on length, and the variances of length and of the rest."""
    count = max(tally.total(), 1)
    mean = sum(complex(*unit) * n for unit, n in tally.items()) / count
    gaps = [(complex(*unit) - mean, n / count) for unit, n in tally.items()]
    of_length = sum(gap.imag**2 * share for gap, share in gaps)
    slope = sum(gap.real * gap.imag * share for gap, share in gaps) / (of_length or 1)
    of_errors = sum((gap.real - slope * gap.imag) ** 2 * share for gap, share in gaps)
    return mean, slope, (of_length, of_errors)


def _binomial(random: Random, count: int, chosen: int) -> list[int]:
    """For each resample of `count` units, how many of its draws fall on `chosen` of them."""
    if chosen == count:
        return [count] * _DRAWS
    odds = chosen / (count - chosen)
    steps = [(count - k) / (k + 1) * odds for k in range(min(count, 3 * chosen))]
    return random.choices(range(len(steps) + 1), [1.0, *accumulate(steps, mul)], k=_DRAWS)


def paired_p_value(differences: Iterable[int]) -> float:
    """Two-sided: how often swapping the systems at random in each unit gives so large a total.

    Units that differ by as much are interchangeable, so draws are made for each size of difference.
    """
    import numpy as np

    changes = np.array(list(differences))
    sizes, counts = np.unique(abs(changes), return_counts=True)
    draws = 10 * _DRAWS
    totals = (
        2 * np.random.default_rng(0).binomial(counts, 0.5, (draws, len(sizes))) - counts
    ) @ sizes
    return float((np.sum(abs(totals) >= abs(changes.sum())) + 1) / (draws + 1))
