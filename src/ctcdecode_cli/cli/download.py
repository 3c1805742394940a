"""`ctcdecode download`."""

from pathlib import Path

import click

from ..errors import InputError
from . import help, options


@help.command("download", "download dev-clean dev-other")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@options.root
def command(names: tuple[str, ...], root: Path | None) -> None:
    """Fetch LibriSpeech splits or the model lstm-p3 ahead of time."""
    from ..corpora.librispeech import SPLITS, fetch_split
    from ..models import checkpoint_path

    for name in names:
        if name not in (*SPLITS, "lstm-p3"):
            raise InputError(f"{name!r} cannot be downloaded; give {', '.join(SPLITS)} or lstm-p3")
    for name in names:
        click.echo(fetch_split(name, root) if name in SPLITS else checkpoint_path(name))
