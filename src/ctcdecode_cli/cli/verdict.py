"""Printing `eval`'s and `score`'s figures, and deciding the exit status."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from .. import limits
from ..errors import InputError
from ..files.writing import write_text
from ..jobs.options import Request
from ..output.figures import Figures, as_json, as_markdown, as_samples, as_text
from ..output.report import write_report
from ..scoring.pairing import read_hypotheses
from ..scoring.rule import Rule
from .statuses import GATE_FAILED, SOME_FAILED

log = logging.getLogger(__name__)

_FAILURES_SHOWN = 20


def check_gates(request: Request, rule: Rule) -> Mapping[str, str] | None:
    """Done before the long work. Returns the baseline's hypotheses, if there is one."""
    if request.gates.max_error_rate is not None:
        limits.check_range("--max-error-rate", request.gates.max_error_rate, 0, float("inf"))
    if request.gates.fail_if_worse and not request.gates.baseline:
        raise InputError("--fail-if-worse needs something to compare with; add --baseline RESULTS")
    if not request.gates.baseline:
        return None
    baseline = read_hypotheses([request.gates.baseline])
    if baseline.errors:
        log.warning(
            "%d utterances failed in the baseline, and are not compared", len(baseline.errors)
        )
    texts = {name: text for name, text in baseline.texts.items() if name not in baseline.errors}
    return dict(zip(texts, rule.convert(list(texts.values())), strict=True))


def conclude(request: Request, figures: Figures, baseline: Mapping[str, str] | None) -> int:
    summary = figures.summary
    if baseline is not None:
        figures = replace(figures, comparison=summary.compare(baseline))
    for row in summary.failed[:_FAILURES_SHOWN]:
        log.warning("%s counts as deleted: %s", row.id, row.error)
    if len(summary.failed) > _FAILURES_SHOWN:
        log.warning("and %d more; --format json lists all", len(summary.failed) - _FAILURES_SHOWN)

    by_suffix = {".json": "json", ".md": "markdown"}.get(
        request.output.path.suffix if request.output.path else ""
    )
    render = {"json": as_json, "markdown": as_markdown}.get(
        request.output.format or by_suffix or ""
    )
    with write_text(request.output.path) as file:
        file.write(render(figures) if render else as_text(figures, request.output.details))
    if request.output.report:
        write_report(figures, request.output.report)
    if request.output.samples:
        with write_text(request.output.samples) as file:
            file.writelines(as_samples(figures))

    rate, name = summary.total.error_rate, summary.rule.metric.upper()
    if request.gates.max_error_rate is not None and rate > request.gates.max_error_rate:
        log.error(
            "%s %.2f%% is above --max-error-rate %g", name, rate, request.gates.max_error_rate
        )
        return GATE_FAILED
    if request.gates.fail_if_worse and figures.comparison and figures.comparison.is_worse:
        log.error("%s is significantly worse than the baseline's", name)
        return GATE_FAILED
    return SOME_FAILED if summary.failed else 0
