"""Searching for the best LM weight and word bonus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from .. import limits
from ..decoders.beam import BeamDecoder
from ..decoders.long import LongSearch
from ..emissions import Emissions
from ..parallel import map_ahead
from ..scoring.edits import Counts, Transcribed, count_edits
from ..scoring.rule import Rule
from .references import hypothesis_text

_WEIGHTS, _BONUSES = (0.0, 0.3, 0.6, 0.9), (-1.0, 0.5, 2.0)
_STEPS = ((0.3, 1.5), (0.15, 0.75), (0.05, 0.25))


@dataclass(frozen=True)
class Trial:
    lm_weight: float
    word_bonus: float
    error_rate: float


def tune(
    decoder: BeamDecoder, heard: Sequence[tuple[Emissions, str]], rule: Rule, threads: int
) -> Iterator[Trial]:
    """A coarse grid, then ever smaller steps downhill. `heard` pairs emissions with references."""
    tried: dict[tuple[float, float], float] = {}

    def attempt(point: tuple[float, float]) -> Trial:
        weighted = decoder.reweighted(*point)
        counts = []
        for emissions, reference in heard:
            search = LongSearch(weighted)
            search.feed(emissions)
            text = hypothesis_text(rule, weighted, search.finish()[0])
            counts.append(count_edits(rule, Transcribed("", reference, text)))
        return Trial(*point, Counts.total(counts).error_rate)

    def explore(weights: Sequence[float], bonuses: Sequence[float]) -> Iterator[Trial]:
        points = [
            (round(weight, 2), round(bonus, 2))
            for weight, bonus in product(weights, bonuses)
            if 0 <= weight <= limits.LM_WEIGHT and abs(bonus) <= limits.BONUS
        ]
        for trial in map_ahead(attempt, [p for p in points if p not in tried], threads):
            tried[trial.lm_weight, trial.word_bonus] = trial.error_rate
            yield trial

    yield from explore(_WEIGHTS, _BONUSES)
    for weight_step, bonus_step in _STEPS:
        centre = None
        while centre != (centre := min(tried, key=tried.__getitem__)):
            yield from explore(
                [centre[0] + side * weight_step for side in (-1, 0, 1)],
                [centre[1] + side * bonus_step for side in (-1, 0, 1)],
            )
