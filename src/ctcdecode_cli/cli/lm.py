"""`ctcdecode lm`."""

import logging
from pathlib import Path

import click

from .. import limits
from ..jobs.options import Request
from . import help, options

log = logging.getLogger(__name__)


@click.group("lm")
def command() -> None:
    """Build n-gram language models."""


def _parse_counts(_: click.Context, __: click.Parameter, text: str) -> list[int]:
    counts = text.replace(",", " ").split()
    if not all(count.isdecimal() and len(count) < 10 for count in counts):
        raise click.BadParameter("give a count for each order, such as 0,0,1.")
    return list(map(int, counts))


_option = help.under("The model")


@help.command(
    "build",
    "lm build text.txt -o 3gram.arpa",
    "lm build demo --unit phonemes --order 6 -o phonemes.arpa.gz",
)
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True)
@options.input_option(
    "--ids/--no-ids",
    "Whether each line starts with an utterance's id. Default: told from the lines.",
    default=None,
)
@options.root
@options.language
@options.text_option("--verbatim", "Keep case, punctuation and digits as written.", is_flag=True)
@_option(
    "--order",
    "The length of the longest n-grams. Default: 3.",
    type=click.IntRange(1, limits.LM_ORDER),
    default=3,
    metavar="N",
)
@_option(
    "--unit",
    "What the n-grams are made of. Default: words.",
    type=options.choice("words characters phonemes"),
    default="words",
)
@_option(
    "--prune-counts",
    "For each order, drop the n-grams seen this often or less, as in 0,0,1. Default: keep all.",
    default="",
    callback=_parse_counts,
    metavar="COUNTS",
)
@options.output_option(
    "-o --output",
    "The ARPA file to write, gzipped if it ends in .gz. Default: standard output.",
    type=options.FILE,
)
def build(
    texts: tuple[str, ...],
    output: Path | None,
    order: int,
    unit: str,
    prune_counts: list[int],
    ids: bool | None,
    language: str | None,
    verbatim: bool,
    root: Path | None,
) -> None:
    """Estimate a modified Kneser-Ney model, and write it as ARPA.

    TEXT is a file with a sentence on each line, plain or gzipped, or a corpus.
    """
    from ..files.writing import write_text
    from ..jobs.guard import guard
    from ..jobs.lm_text import read_sentences
    from ..lm.kneser_ney import write_model

    guard(Request.of({"files": texts, "root": root, "output": output}))
    lines = (
        line for name in texts for line in read_sentences(name, root, unit, verbatim, ids, language)
    )
    with write_text(output) as file:
        sizes = write_model(lines, order, prune_counts, file)
    log.info("wrote %s", ", ".join(f"{size:,} {n}-grams" for n, size in enumerate(sizes, 1)))


command.add_command(build)
