"""The conditions under which a run fails, and the report that says whether it did."""

import logging
from dataclasses import replace

from .. import limits
from ..errors import InputError, about
from ..output.figures import FORMATS, Figures, write_figures
from ..scoring.comparison import FEWEST_PAIRS, Comparison
from ..scoring.edits import Transcribed
from ..scoring.pairing import match, read_hypotheses
from ..scoring.scorer import Scorer
from ..scoring.summary import Summary
from ..scoring.transcripts import Transcripts
from .options import Request

log = logging.getLogger(__name__)

_LEAST_SHARED = 0.9  # of a run's utterances, for a baseline to speak for the whole run
_FAILURES_SHOWN = 20


class Gates:
    """Made before the long work, so that a gate that could never fail is refused at once."""

    def __init__(self, request: Request, scorer: Scorer, references: Transcripts) -> None:
        self._options = options = request.gates
        self._output, self._format = request.output, request.output.format_among(FORMATS)
        for name in ("max_error_rate", "tolerance"):
            if (value := getattr(options, name)) is not None:
                limits.check_range(f"`{name}`", value, 0, float("inf"))
        if options.tolerance is not None and not options.fail_if_worse:
            raise InputError("`tolerance` loosens `fail_if_worse`; add that, or leave it out")
        if options.fail_if_worse and not options.baseline:
            raise InputError(
                "`fail_if_worse` needs something to compare with; add `baseline=RESULTS`"
            )
        self._baseline: list[Transcribed] = []
        if options.baseline:
            baseline = read_hypotheses([options.baseline])
            with about(f"the baseline {options.baseline}"):
                rows = scorer.score_file(match(references, baseline)[1])
            self._baseline = [row for row in rows if not row.error]
            self._check_baseline(len(self._baseline), len(rows))

    def conclude(self, figures: Figures) -> Figures:
        """Compare with the baseline, apply the gates, and write the figures."""
        output = self._output
        if self._baseline:
            figures = replace(figures, comparison=Comparison(figures.summary, self._baseline))
        figures = replace(figures, failed_gates=self._failed(figures.summary, figures.comparison))
        warn_of_failures(figures.summary.failed)
        write_figures(figures, output.path, self._format, output.details)
        if output.report:
            from ..output.report import write_report

            write_report(figures, output.report)
        if output.samples:
            write_figures(figures, output.samples, "samples")
        for reason in figures.failed_gates:
            log.error("%s", reason)
        return figures

    def _check_baseline(self, shared: int, count: int) -> None:
        path, gated = self._options.baseline, self._options.fail_if_worse
        if not shared or (gated and shared < _LEAST_SHARED * count):
            raise InputError(
                f"the baseline {path} has results for {shared:,} of these {count:,} utterances, "
                "too few to speak for them; make it again on this corpus"
            )
        if gated and shared < FEWEST_PAIRS:
            raise InputError(
                f"`fail_if_worse` could never fail: p < 0.05 takes at least {FEWEST_PAIRS} "
                f"utterances, and there are {shared}; use more, or gate with `max_error_rate`"
            )
        if shared < count:
            log.warning("%d utterances have no result in the baseline to compare", count - shared)

    def _failed(self, summary: Summary, comparison: Comparison | None) -> list[str]:
        options, reasons = self._options, []
        name, rate = summary.metric.name.upper(), summary.total.error_rate
        if options.max_error_rate is not None and rate > options.max_error_rate:
            reasons.append(f"{name} {rate:.2f}% is above the limit of {options.max_error_rate:g}%")
        if options.fail_if_worse and comparison and comparison.is_worse(options.tolerance or 0):
            reasons.append(
                f"{name} is significantly worse than the baseline's, by "
                f"{comparison.difference:.2f} points"
                + (f" where {options.tolerance:g} are tolerated" if options.tolerance else "")
            )
        return reasons


def warn_of_failures(failed: list[Transcribed]) -> None:
    for row in failed[:_FAILURES_SHOWN]:
        outcome = "counts as deleted" if row.reference else "is not scored"
        log.warning("%s %s: %s", row.id, outcome, row.error)
    if len(failed) > _FAILURES_SHOWN:
        log.warning("and %d more; `format=json` lists all", len(failed) - _FAILURES_SHOWN)
