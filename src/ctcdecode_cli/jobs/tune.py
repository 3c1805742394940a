"""Searching for the best LM weight and word bonus."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from .. import limits
from ..corpora.utterance import Utterance
from ..decoders.beam import BeamDecoder
from ..emissions.record import Emissions
from ..errors import InputError
from ..files.progress import progress
from ..files.writing import write_text
from ..hypothesis import best_of
from ..runtime.parallel import map_ahead
from ..scoring.edits import Counts, count_edits
from ..scoring.metric import Metric
from ..scoring.scorer import MISSING
from .decoding import open_decoder
from .gates import warn_of_failures
from .inputs import open_corpus_source, thread_count, with_the_models_lm
from .metrics import DecoderScorer
from .options import Request
from .references import require_texts
from .runner import Work, decode_all, process
from .sources import Heard, Source

_WEIGHTS, _BONUSES = (0.0, 0.3, 0.6, 0.9), (-1.0, 0.5, 2.0)
_STEPS = ((0.3, 1.5), (0.15, 0.75), (0.05, 0.25))
_SAMPLE = 1000  # utterances
_FINALISTS = 5
_FORMATS = ("text", "json")
_AT_ONCE = 64

Example = tuple[str, Emissions]  # an utterance's id and its emissions


@dataclass(frozen=True)
class Trial:
    lm_weight: float
    word_bonus: float
    counts: Counts

    @property
    def error_rate(self) -> float:
        return self.counts.error_rate

    def plus(self, more: Counts) -> Trial:
        return Trial(self.lm_weight, self.word_bonus, Counts.total([self.counts, more]))


def tune_corpus(request: Request) -> int:
    """Writes the best trials, and returns the number of utterances that failed."""
    request = with_the_models_lm(request)
    _require_lm(request.search.lm or request.search.words)
    request.output.format_among(_FORMATS)  # refused now, if at all
    source, corpus = open_corpus_source(request)
    require_texts(corpus.utterances, "give `references`, or check the ids")
    decoder = open_decoder(request, source, corpus.utterances)
    assert isinstance(decoder, BeamDecoder)
    _require_lm(decoder.lm_unit)
    scorer = DecoderScorer(request.text, decoder, corpus.references, corpus.ids)
    present = {utterance.id for utterance in corpus.utterances}
    errors = {name: InputError(MISSING) for name in corpus.ids if name not in present}
    errors |= {name: e for name, e in scorer.references.items() if isinstance(e, InputError)}
    usable = [utterance for utterance in corpus.utterances if utterance.id not in errors]
    trials = _search(source, decoder, scorer, usable, errors, thread_count(request))
    warn_of_failures(failed := scorer.score_texts(errors))
    deleted = Counts.total(count_edits(scorer.metric, row) for row in failed)
    trials = [trial.plus(deleted) for trial in trials]
    with write_text(request.output.path) as file:
        file.write(_render(request, trials, scorer.metric, source.name, corpus.name))
    return len(failed)


def _require_lm(has_one: object) -> None:
    if not has_one:
        raise InputError("there is nothing to tune without a language model; add `lm=FILE`")


def _search(
    source: Source,
    decoder: BeamDecoder,
    scorer: DecoderScorer,
    utterances: list[Utterance],
    errors: dict[str, InputError],
    threads: int,
) -> list[Trial]:
    """Trials, best first. The model hears each utterance once; those that fail go into `errors`.

    A large corpus is searched on an even sample, and only the best few trials go on to the rest.
    """
    chosen = {i * len(utterances) // _SAMPLE for i in range(_SAMPLE)}
    sample = [utterance for i, utterance in enumerate(utterances) if i in chosen]
    rest = [utterance for i, utterance in enumerate(utterances) if i not in chosen]

    def results[T](some: list[Utterance], work: Work[T]) -> Iterator[T]:
        for outcome in progress(process(source, some, work, threads), "decoding", len(some)):
            if isinstance(outcome.result, InputError):
                errors[outcome.utterance.id] = outcome.result
            else:
                yield outcome.result

    def examples(batch: Sequence[tuple[Utterance, Heard]]) -> list[Example]:
        return [(utterance.id, heard.whole()) for utterance, heard in batch]

    if not (heard := list(results(sample, examples))):
        raise next(reversed(errors.values()))
    trials = sorted(progress(tune(decoder, heard, scorer, threads), "tuning"), key=_error_rate)
    if not rest:
        return trials
    finalists = [decoder.reweighted(t.lm_weight, t.word_bonus) for t in trials[:_FINALISTS]]

    def judge(batch: Sequence[tuple[Utterance, Heard]]) -> list[tuple[Counts, ...]]:
        some = examples(batch)
        return list(zip(*(_count(finalist, some, scorer) for finalist in finalists), strict=True))

    judged = list(results(rest, judge))
    whole = (
        trial.plus(Counts.total(counts[i] for counts in judged))
        for i, trial in enumerate(trials[:_FINALISTS])
    )
    return sorted(whole, key=_error_rate)


def tune(
    decoder: BeamDecoder, heard: Sequence[Example], scorer: DecoderScorer, threads: int
) -> Iterator[Trial]:
    """A coarse grid, then ever smaller steps downhill."""
    tried: dict[tuple[float, float], float] = {}

    def attempt(point: tuple[float, float]) -> Trial:
        weighted = decoder.reweighted(*point)
        parts = (heard[first : first + _AT_ONCE] for first in range(0, len(heard), _AT_ONCE))
        return Trial(
            *point, Counts.total(c for part in parts for c in _count(weighted, part, scorer))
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


def _count(
    decoder: BeamDecoder, examples: Sequence[Example], scorer: DecoderScorer
) -> list[Counts]:
    found = decode_all(decoder, [[emissions] for _, emissions in examples])
    texts = {
        name: scorer.text(best_of(own)) for (name, _), own in zip(examples, found, strict=True)
    }
    return [count_edits(scorer.metric, row) for row in scorer.score_texts(texts)]


def _render(request: Request, trials: list[Trial], metric: Metric, model: str, corpus: str) -> str:
    """The trials, and the options that repeat the best one."""
    best = {"lm_weight": trials[0].lm_weight, "word_bonus": trials[0].word_bonus}
    options = shlex.join(
        word
        for name, values in (request.search.given() | best).items()
        for value in (values if isinstance(values, tuple) else [values])
        for word in _as_words(name, value)
    )
    rows = [
        {"lm_weight": t.lm_weight, "word_bonus": t.word_bonus, "error_rate": t.error_rate}
        for t in trials
    ]
    if request.output.format_among(_FORMATS) == "json":
        found = {**metric.describe(), **rows[0], "options": options, "model": model}
        return json.dumps({**found, "trials": rows}) + "\n"
    lines = [
        f"{model} on {corpus}: the best of {len(trials)} trials ({metric})",
        f"weight  bonus  {metric.name.upper():>7}",
        *("{:6.2f} {:6.2f}  {:6.2f}%".format(*row.values()) for row in rows[:5]),
        options,
    ]
    return "".join(f"{line}\n" for line in lines)


def _as_words(name: str, value: object) -> list[str]:
    return [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]


def _error_rate(trial: Trial) -> float:
    return trial.error_rate
