"""`ctcdecode score`."""

from types import SimpleNamespace
from typing import Any

import click

from . import options


@click.command("score")
@click.argument("reference", metavar="REF")
@click.argument("hypotheses", metavar="HYP...", nargs=-1, required=True, type=options.FILE)
@options.root
@options.rule
@options.figures
def command(**values: Any) -> int:
    """Score hypotheses against references, paired by id.

    Each is Kaldi text, sclite trn, or our JSON; REF may also be a corpus. Several HYP files, such
    as the --results of shards, are merged.
    """
    from dataclasses import asdict

    from ..jobs.pairing import default_metric, pair, read_hypotheses
    from ..jobs.references import read_references
    from ..output.figures import Figures
    from ..scoring.rule import Rule
    from ..scoring.summary import Summary
    from .guard import refuse_overwriting
    from .verdict import check_gates, conclude

    given = SimpleNamespace(**values)
    refuse_overwriting(values)
    references = read_references(given.reference, given.root)
    hypotheses = read_hypotheses(given.hypotheses)
    earlier = (
        hypotheses.run or {}
    )  # results are scored as `eval` scored them, unless told otherwise
    rule = Rule(
        given.metric or default_metric(references, hypotheses),
        stress=not given.ignore_stress and earlier.get("stress") is not False,
        boundaries=given.count_boundaries or earlier.get("boundaries") is True,
        verbatim=given.verbatim or earlier.get("verbatim") is True,
    )
    baseline = check_gates(given, rule)
    rows, extra = pair(rule, references, hypotheses)
    run = {
        "corpus": given.reference,
        "hypotheses": list(map(str, given.hypotheses)),
        **asdict(rule),
    }
    run |= {name: earlier[name] for name in ("model", "decoder") if name in earlier}
    return conclude(given, Figures(Summary(rule, rows), run, {"extra": extra}), baseline)
