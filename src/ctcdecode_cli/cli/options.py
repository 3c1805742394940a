"""Options that mean the same on every command that takes them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(min=1)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


root = click.option(
    "--root",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="CTCDECODE_ROOT",
    show_envvar=True,
    help="The folder that holds LibriSpeech/. Default: the cache folder.",
)
limit = click.option("--limit", type=POSITIVE, help="Use only the first N utterances.")
hardware = together(
    click.option("--device", help="cpu, cuda or cuda:N. Default: a GPU if there is one."),
    click.option("--threads", type=click.IntRange(1, 1024), help="Default: all usable cores."),
    click.option(
        "--precision",
        type=click.Choice(["float32", "bfloat16"]),
        help="The network's arithmetic. Default: float32; training and wav2vec2-phones use "
        "bfloat16 where the hardware has it.",
    ),
)
