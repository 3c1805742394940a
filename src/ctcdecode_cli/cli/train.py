"""`ctcdecode train`."""

from dataclasses import fields
from typing import Any

import click

from ..jobs.options import Request
from . import help, options
from .options import POSITIVE, input_option

_SIZE = {"type": click.IntRange(1, 8192), "metavar": "N"}
_DEPTH = {"type": click.IntRange(1, 64), "metavar": "N"}
_SHARE = {"type": click.FloatRange(0, 1, max_open=True), "metavar": "SHARE"}

_training = help.under("Training")
_size = help.under("The architecture of a new model")


@help.command(
    "train",
    "train demo -o small.pt --width 64 --epochs 3 --hold-out 1",
    "train mine.tsv --init lstm --valid dev-other -o mine.pt",
)
@click.argument("files", nargs=-1, required=True, metavar="CORPUS...")
@input_option("--valid", "Report the error rate on this after each epoch.", metavar="CORPUS")
@input_option("--valid-limit", "Use N utterances of it, evenly spread. Default: all.", **POSITIVE)
@input_option("--hold-out", "Validate on the last N training utterances instead.", **POSITIVE)
@options.limit
@options.root
@_training("--init", "Fine-tune this model. Default: start a new one.", metavar="NAME|PATH")
@_training("--epochs", "How often to go through the data. Default: 10.", default=10, **POSITIVE)
@_training(
    "--batch-seconds",
    "How much audio is in a batch. Default: 160.",
    type=click.FloatRange(min=1),
    default=160.0,
    metavar="SECONDS",
)
@_training(
    "--learning-rate",
    "The peak of the schedule. Default: 0.02.",
    type=click.FloatRange(0, 1),
    default=0.02,
    metavar="RATE",
)
@_training("--augment/--no-augment", "Whether to alter the audio. Default: on.", default=True)
@_training(
    "--consistency",
    "Augment each clip twice, and give the divergence of the two outputs this weight in the loss "
    "(CR-CTC). 0.2 is usual. Default: 0.",
    type=click.FloatRange(0, 10),
    default=0.0,
    metavar="WEIGHT",
)
@_training(
    "--seed",
    "The seed of all random choices. Default: 0.",
    type=click.IntRange(0, 2**32),
    default=0,
    metavar="N",
)
@_training("--resume", "Go on from OUTPUT.state, if it is there.", is_flag=True)
@_size("--arch", "Default: lstm.", type=options.choice("lstm wav2vec2-phones tacotron"))
@_size("--width", "The size of the hidden layers. Default: 384 for lstm, else 256.", **_SIZE)
@_size(
    "--layers",
    "Their number. Default: 3 for lstm, 2 for wav2vec2-phones, 1 for tacotron's encoder.",
    **_DEPTH,
)
@_size("--dropout", "Default: 0.2 for lstm, 0.1 for wav2vec2-phones, 0.5 for tacotron.", **_SHARE)
@_size("--channels", "The channels of the lstm's convolution. Default: 256.", **_SIZE)
@_size(
    "--tap taps",
    "A layer of wav2vec2 for wav2vec2-phones to read. It may be repeated. Default: 9 and 10.",
    type=int,
    multiple=True,
    metavar="N",
)
@_size("--banks", "The number of convolutions in tacotron's bank. Default: 16.", **_DEPTH)
@_size("--attention", "The size of tacotron's attention. Default: the width.", **_SIZE)
@_size("--reduction", "How many frames tacotron stacks into one. Default: 3.", **_DEPTH)
@_size("--ctc-weight", "CTC's share of tacotron's loss, beside attention. Default: 0.5.", **_SHARE)
@options.hardware
@options.output_option("-o --output", "The checkpoint to write.", type=options.FILE, required=True)
def command(resume: bool, **values: Any) -> None:
    """Train a model on one or more corpora.

    A corpus named twice is heard twice in each epoch. The training curve is drawn to OUTPUT.png.
    """
    from ..jobs.train import train
    from ..training.recipe import SIZES, Recipe

    sizes = {name: value for name in SIZES if (value := values.pop(name)) not in (None, ())}
    settings = {f.name: values.pop(f.name) for f in fields(Recipe) if f.name in values}
    for line in train(Request.of(values), Recipe(sizes=sizes, **settings), resume):
        click.echo(line)
