"""A bootstrap interval and a paired test, both seeded.

Units with the same counts are interchangeable, so draws are made for each distinct value and not
for each unit: 100,000 utterances then cost no more than 1,000.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

_DRAWS = 2000
_AT_ONCE = 100


def bootstrap_interval(units: Iterable[tuple[int, int]]) -> tuple[float, float]:
    """The 95% percentile interval of 100 * errors / length, from each unit's two counts."""
    tally = Counter(units)
    values, counts = np.array(list(tally)), np.array(list(tally.values()))
    random = np.random.default_rng(0)
    sums = np.concatenate(
        [
            random.multinomial(counts.sum(), counts / counts.sum(), _AT_ONCE) @ values
            for _ in range(_DRAWS // _AT_ONCE)
        ]
    )
    low, high = np.quantile(100 * sums[:, 0] / np.maximum(sums[:, 1], 1), [0.025, 0.975])
    return float(low), float(high)


def paired_p_value(differences: Iterable[int]) -> float:
    """Two-sided: how often swapping the systems at random in each unit gives so large a total."""
    changes = np.array(list(differences))
    sizes, counts = np.unique(abs(changes), return_counts=True)
    draws = 10 * _DRAWS
    totals = (
        2 * np.random.default_rng(0).binomial(counts, 0.5, (draws, len(sizes))) - counts
    ) @ sizes
    return float((np.sum(abs(totals) >= abs(changes.sum())) + 1) / (draws + 1))
