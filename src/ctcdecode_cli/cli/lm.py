"""`ctcdecode lm`."""

import logging
from pathlib import Path

import click

from .. import limits
from . import options

log = logging.getLogger(__name__)


@click.group("lm")
def command() -> None:
    """Build n-gram language models."""


def _parse_counts(_: click.Context, __: click.Parameter, text: str) -> list[int]:
    counts = text.replace(",", " ").split()
    if not all(count.isdecimal() and len(count) < 10 for count in counts):
        raise click.BadParameter("give a count for each order, such as 0,0,1.")
    return list(map(int, counts))


@command.command("build")
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True)
@click.option("-o", "--output", type=options.FILE, help="The ARPA file; .gz compresses it.")
@click.option("--order", type=click.IntRange(1, limits.LM_ORDER), default=3, show_default=True)
@click.option("--unit", type=click.Choice(["words", "characters", "phonemes"]), default="words")
@click.option(
    "--prune-counts",
    default="",
    callback=_parse_counts,
    help="For each order, drop n-grams seen this often or less, such as 0,0,1.",
)
@click.option("--ids/--no-ids", default=None, help="Whether lines start with an utterance id.")
@click.option("--verbatim", is_flag=True, help="Keep case, punctuation and digits as written.")
@options.root
def build(
    texts: tuple[str, ...],
    output: Path | None,
    order: int,
    unit: str,
    prune_counts: list[int],
    ids: bool | None,
    verbatim: bool,
    root: Path | None,
) -> None:
    """Estimate a modified Kneser-Ney model, and write it as ARPA.

    TEXT is a file with a sentence on each line, plain or gzipped, or a corpus.
    """
    from ..files.writing import write_text
    from ..jobs.lm_text import read_sentences
    from ..lm.kneser_ney import write_model
    from .guard import refuse_overwriting

    refuse_overwriting({"texts": texts, "output": output})
    lines = (line for name in texts for line in read_sentences(name, root, unit, verbatim, ids))
    with write_text(output) as file:
        sizes = write_model(lines, order, prune_counts, file)
    log.info("wrote %s", ", ".join(f"{size:,} {n}-grams" for n, size in enumerate(sizes, 1)))
