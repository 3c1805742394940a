"""Scoring transcripts that exist already."""

from ..output.figures import Figures
from ..scoring.pairing import match, read_hypotheses
from ..scoring.scorer import Scorer
from ..scoring.summary import Summary
from .gates import Gates
from .guard import guard
from .metrics import metric_for_files
from .options import Request
from .references import read_references, reference_ids


def score(request: Request) -> Figures:
    """Writes the figures too."""
    inputs = request.inputs
    guard(request)
    unmatched = read_references(inputs.references or "", inputs.root, inputs.transcript_format)
    references, hypotheses = match(
        unmatched, read_hypotheses(inputs.hypotheses, inputs.transcript_format)
    )
    metric = metric_for_files(request.text, references, hypotheses)
    scorer = Scorer(metric, references, reference_ids(references))
    gates = Gates(request, scorer, unmatched)
    extra = [name for name in hypotheses.texts if name not in scorer.references]
    run = {
        "corpus": inputs.references,
        "hypotheses": list(map(str, inputs.hypotheses)),
        "reference_format": references.format or "corpus",
        "hypothesis_format": hypotheses.format,
        **metric.describe(),
        **{k: v for k, v in (hypotheses.run or {}).items() if k in ("model", "decoder")},
    }
    summary = Summary(metric, scorer.score_file(hypotheses))
    return gates.conclude(Figures(summary, run, {"extra": extra}))
