"""`ctcdecode score`."""

from typing import Any

import click

from ..jobs.options import Request
from . import help, options


@help.command("score", "score ref.txt hyp.txt", "score demo part0.jsonl part1.jsonl --details")
@click.argument("references", metavar="REF")
@click.argument("hypotheses", metavar="HYP...", nargs=-1, required=True, type=options.FILE)
@options.root
@options.metric
@options.figures
@options.gates
def command(**values: Any) -> int:
    """Score hypotheses against references, paired by id.

    Each is Kaldi text, sclite trn, CTM, or our JSON; REF may also be a corpus. Several HYP files,
    such as the --results of shards, are merged.
    """
    from dataclasses import asdict

    from ..jobs.guard import guard
    from ..jobs.references import read_references
    from ..output.figures import Figures
    from ..scoring.pairing import pair, read_hypotheses, rule_for_files
    from ..scoring.summary import Summary
    from .verdict import check_gates, conclude

    request = Request.of(values)
    given, text = request.inputs, request.text
    guard(request)
    references = read_references(given.references, given.root)
    hypotheses = read_hypotheses(given.hypotheses)
    rule = rule_for_files(
        references,
        hypotheses,
        text.metric,
        stress=not text.ignore_stress,
        boundaries=text.count_boundaries,
        verbatim=text.verbatim,
    )
    baseline = check_gates(request, rule)
    rows, extra = pair(rule, references, hypotheses)
    run = {
        "corpus": given.references,
        "hypotheses": list(map(str, given.hypotheses)),
        **asdict(rule),
    }
    run |= {k: v for k, v in (hypotheses.run or {}).items() if k in ("model", "decoder")}
    return conclude(request, Figures(Summary(rule, rows), run, {"extra": extra}), baseline)
