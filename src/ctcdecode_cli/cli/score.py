"""`ctcdecode score`."""

from typing import Any

import click

from ..jobs.options import Request
from . import help, options
from .verdict import status_of


@help.command("score", "score ref.txt hyp.txt", "score demo part0.jsonl part1.jsonl --details")
@click.argument("references", metavar="REF")
@click.argument("hypotheses", metavar="HYP...", nargs=-1, required=True, type=options.FILE)
@options.transcript_format
@options.root
@options.metric
@options.figures
@options.gates
def command(**values: Any) -> int:
    """Score hypotheses against references, paired by id.

    Each is Kaldi text, plain lines, a table, JSON, or NIST's trn, CTM or STM. REF may also be a
    corpus. Several HYP files, such as the --results of shards, are merged.
    """
    from ..jobs.score import score

    return status_of(score(Request.of(values)))
