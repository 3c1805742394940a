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

    Each is Kaldi text, sclite trn, CTM, or our JSON; REF may also be a corpus. Several HYP files,
    such as the --results of shards, are merged.
    """
    from dataclasses import asdict

    from ..jobs.references import read_references
    from ..output.figures import Figures
    from ..scoring.pairing import pair, read_hypotheses, rule_for_files
    from ..scoring.summary import Summary
    from .guard import refuse_overwriting
    from .verdict import check_gates, conclude

    given = SimpleNamespace(**values)
    refuse_overwriting(values)
    references = read_references(given.reference, given.root)
    hypotheses = read_hypotheses(given.hypotheses)
    rule = rule_for_files(references, hypotheses, given.metric, **options.rule_flags(given))
    baseline = check_gates(given, rule)
    rows, extra = pair(rule, references, hypotheses)
    run = {
        "corpus": given.reference,
        "hypotheses": list(map(str, given.hypotheses)),
        **asdict(rule),
    }
    run |= {k: v for k, v in (hypotheses.run or {}).items() if k in ("model", "decoder")}
    return conclude(given, Figures(Summary(rule, rows), run, {"extra": extra}), baseline)
