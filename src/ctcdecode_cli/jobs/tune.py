"""Searching for the best LM weight and word bonus."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from .. import limits
from ..corpora.utterance import Utterance
from ..decoders.beam import BeamDecoder
from ..emissions.record import Emissions
from ..errors import InputError
from ..files.progress import progress
from ..runtime.parallel import map_ahead
from ..scoring.edits import Counts, Transcribed, count_edits
from ..scoring.rule import Rule
from .references import hypothesis_text
from .runner import T, Work, decode_all, process
from .sources import Heard, Source

_WEIGHTS, _BONUSES = (0.0, 0.3, 0.6, 0.9), (-1.0, 0.5, 2.0)
_STEPS = ((0.3, 1.5), (0.15, 0.75), (0.05, 0.25))
_SAMPLE = 1000  # utterances
_FINALISTS = 5
_AT_ONCE = 64

Example = tuple[Emissions, str]  # and its reference


@dataclass(frozen=True)
class Trial:
    lm_weight: float
    word_bonus: float
    counts: Counts

    @property
    def error_rate(self) -> float:
        return self.counts.error_rate


def tune_on_corpus(
    source: Source,
    decoder: BeamDecoder,
    references: Mapping[Utterance, str],
    rule: Rule,
    threads: int,
) -> list[Trial]:
    """Trials on the whole corpus, best first. The model hears each utterance once.

    A large corpus is searched on an even sample, and only the best few trials go on to the rest.
    """
    utterances = list(references)
    sample = dict.fromkeys(utterances[i * len(utterances) // _SAMPLE] for i in range(_SAMPLE))
    rest = [utterance for utterance in utterances if utterance not in sample]

    def examples(batch: Sequence[tuple[Utterance, Heard]]) -> list[Example]:
        return [(heard.whole(), references[utterance]) for utterance, heard in batch]

    heard = list(_results(source, list(sample), examples, threads))
    trials = sorted(progress(tune(decoder, heard, rule, threads), "tuning"), key=_error_rate)
    if not rest:
        return trials
    finalists = [decoder.reweighted(t.lm_weight, t.word_bonus) for t in trials[:_FINALISTS]]

    def judge(batch: Sequence[tuple[Utterance, Heard]]) -> list[tuple[Counts, ...]]:
        some = examples(batch)
        return list(zip(*(_count(finalist, some, rule) for finalist in finalists), strict=True))

    totals = map(Counts.total, zip(*_results(source, rest, judge, threads), strict=True))
    whole = (
        Trial(trial.lm_weight, trial.word_bonus, Counts.total([trial.counts, more]))
        for trial, more in zip(trials, totals, strict=False)
    )
    return sorted(whole, key=_error_rate)


def tune(
    decoder: BeamDecoder, heard: Sequence[Example], rule: Rule, threads: int
) -> Iterator[Trial]:
    """A coarse grid, then ever smaller steps downhill."""
    tried: dict[tuple[float, float], float] = {}

    def attempt(point: tuple[float, float]) -> Trial:
        weighted = decoder.reweighted(*point)
        parts = (heard[first : first + _AT_ONCE] for first in range(0, len(heard), _AT_ONCE))
        return Trial(
            *point, Counts.total(c for part in parts for c in _count(weighted, part, rule))
        )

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


def _count(decoder: BeamDecoder, examples: Sequence[Example], rule: Rule) -> list[Counts]:
    found = decode_all(decoder, [[emissions] for emissions, _ in examples])
    return [
        count_edits(rule, Transcribed("", reference, hypothesis_text(rule, decoder, best)))
        for (best, *_others), (_, reference) in zip(found, examples, strict=True)
    ]


def _results(
    source: Source, utterances: list[Utterance], work: Work[T], threads: int
) -> Iterator[T]:
    for outcome in progress(
        process(source, utterances, work, threads), "decoding", len(utterances)
    ):
        if isinstance(outcome.result, InputError):
            raise outcome.result
        yield outcome.result


def _error_rate(trial: Trial) -> float:
    return trial.error_rate
