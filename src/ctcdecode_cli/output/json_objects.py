"""An utterance as a JSON object on one line, made in pieces so that hours take little memory."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from ..hypothesis import Match, Span
from ..scoring.edits import count_edits
from ..text.phonemes import to_ipa
from .transcription import Transcription, clean

_SPANS_AT_ONCE = 2000
_dumps = partial(json.dumps, ensure_ascii=False)
_label = lru_cache(1 << 12)(_dumps)


def render_json(result: Transcription) -> Iterator[str]:
    head: dict[str, Any] = {"id": result.id, "model": result.model}
    if result.decisions:
        head["decisions"] = {
            key: value for key, value in result.decisions.items() if value is not None
        }
    if not result.has_times:
        head["time_unit"] = "frames"
    if result.metric and result.scored:
        reference = clean(" ".join(result.scored.reference.split()))
        head["reference"] = (
            to_ipa(reference) if result.ipa and result.metric.name == "per" else reference
        )
        head["metric"] = result.metric.name
        head["error_rate"] = count_edits(result.metric, result.scored).error_rate
    yield _dumps(head)[:-1] + ', "hypotheses": ['
    for rank, hypothesis in enumerate(result.hypotheses):
        scores = {key: getattr(hypothesis, key) for key in ("score", "acoustic_score", "lm_score")}
        if isinstance(hypothesis, Match):
            scores["margin"] = hypothesis.margin
            scores["unconstrained"] = result.unconstrained(hypothesis)
        yield ", " * bool(rank) + _dumps({"text": result.text(hypothesis), **scores})[:-1]
        yield from _spans("tokens", result.tokens_of(hypothesis), result.heard)
        yield from _spans("words", result.words_of(hypothesis), {})
        yield "}"
    yield "]"
    if result.alignment:
        passed_over = [
            {"start": round(span.start, 4), "end": round(span.end, 4), "heard": span.label}
            for span in result.passed_over
        ]
        unspoken = [{"text": span.label, "at": round(span.start, 4)} for span in result.unspoken]
        yield f', "passed_over": {_dumps(passed_over)}, "unspoken": {_dumps(unspoken)}'
    yield "}\n"


def _spans(key: str, spans: Sequence[Span], heard: Mapping[int, str]) -> Iterator[str]:
    yield f', "{key}": ['
    for first in range(0, len(spans), _SPANS_AT_ONCE):
        yield ", " * bool(first) + ", ".join(
            f'{{"label": {_label(span.label)}, "start": {_time(span.start)}, '
            f'"end": {_time(span.end)}, "confidence": {span.confidence:#.6g}'
            + (f', "heard": {_label(heard[i])}}}' if i in heard else "}")
            for i, span in enumerate(spans[first : first + _SPANS_AT_ONCE], first)
        )
    yield "]"


@lru_cache(1 << 12)  # times fall on frames, so they repeat
def _time(seconds: float) -> str:
    return str(round(seconds, 4))
