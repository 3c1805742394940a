"""`ctcdecode train`."""

import time
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from . import options
from .options import POSITIVE

_SIZE = click.IntRange(1, 8192)
_DEPTH = click.IntRange(1, 64)


@click.command("train")
@click.argument("corpora", nargs=-1, required=True, metavar="CORPUS...")
@click.option("-o", "--output", type=options.FILE, required=True, help="The checkpoint to write.")
@click.option(
    "--arch", type=click.Choice(["lstm", "wav2vec2-phones", "tacotron"]), help="Default: lstm."
)
@click.option("--init", metavar="NAME|PATH", help="Fine-tune this model, in place of a new one.")
@click.option("--valid", metavar="CORPUS", help="Report the error rate on this after each epoch.")
@click.option("--valid-limit", type=POSITIVE, help="Use at most N of it, evenly spread.")
@click.option("--hold-out", type=POSITIVE, help="Validate on the last N training rows instead.")
@click.option("--epochs", type=POSITIVE, default=10, show_default=True)
@click.option("--batch-seconds", type=click.FloatRange(min=1), default=160.0, show_default=True)
@click.option("--learning-rate", type=click.FloatRange(0, 1), default=0.02, show_default=True)
@click.option("--augment/--no-augment", default=True, help="Default: on.")
@click.option("--consistency", type=click.FloatRange(0, 10), default=0.0)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
@click.option("--resume", is_flag=True, help="Go on from OUTPUT.state, if it is there.")
@click.option("--width", type=_SIZE, help="Default: 384 for lstm, else 256.")
@click.option("--layers", type=_DEPTH, help="Default: 3 for lstm, 2 for wav2vec2-phones.")
@click.option("--dropout", type=click.FloatRange(0, 1, max_open=True))
@click.option("--channels", type=_SIZE, help="lstm: of the convolution. Default: 256.")
@click.option("--tap", "taps", type=int, multiple=True, help="wav2vec2-phones: a layer to read.")
@click.option("--banks", type=_DEPTH, help="tacotron: convolutions in the bank. Default: 16.")
@click.option("--attention", type=_SIZE, help="tacotron: its size. Default: the width.")
@click.option("--reduction", type=_DEPTH, help="tacotron: frames stacked into one. Default: 3.")
@click.option(
    "--ctc-weight",
    type=click.FloatRange(0, 1, max_open=True),
    help="tacotron: CTC's share of the loss; 0 is pure attention. Default: 0.5.",
)
@options.root
@options.limit
@options.hardware
def command(
    corpora: tuple[str, ...],
    output: Path,
    valid: str | None,
    valid_limit: int | None,
    hold_out: int | None,
    resume: bool,
    root: Path | None,
    limit: int | None,
    device: str | None,
    threads: int | None,
    precision: str | None,
    **settings: Any,
) -> None:
    """Train a model on one or more corpora.

    A corpus named twice is heard twice in each epoch. The training curve is drawn to OUTPUT.png.
    """
    from ..corpora import open_corpus
    from ..models import checkpoint_path, import_torch
    from ..runtime.cluster import join_cluster
    from ..runtime.parallel import usable_cores

    if output.exists() and not (resume and Path(f"{output}.state").exists()):
        raise InputError(f"{output} exists; add --resume to go on from its .state, or remove it")
    if valid and hold_out:
        raise InputError("give --valid or --hold-out, not both")
    training = [u for name in corpora for u in open_corpus(name, root).utterances[:limit]]
    validation = open_corpus(valid, root).utterances if valid else []
    if hold_out:
        validation = training[-hold_out:]
        held = set(validation)
        training = [utterance for utterance in training if utterance not in held]
        if not training:
            raise InputError(f"--hold-out {hold_out} leaves nothing to train on; lower it")
    if valid_limit:
        validation = validation[:: max(len(validation) // valid_limit, 1)][:valid_limit]

    import_torch()
    import torch

    from ..models.hardware import Hardware
    from ..output.curve import draw_curve
    from ..training.trainer import Recipe, Trainer

    torch.set_num_threads(threads or usable_cores())
    settings["init"] = settings["init"] and checkpoint_path(settings["init"])
    common = {name: settings.pop(name) for name in Recipe.__annotations__ if name != "sizes"}
    sizes = {name: value for name, value in sorted(settings.items()) if value not in (None, ())}
    recipe = Recipe(sizes=sizes, **common)
    with join_cluster() as cluster:
        trainer = Trainer(recipe, output, Hardware.choose(device, precision), cluster)
        metric = "PER" if trainer.network.vocabulary.kind == "phonemes" else "CER"
        drawn = time.monotonic()
        for epoch in trainer.run(training, validation, resume):
            if cluster.leads:
                rate = "" if epoch.error_rate is None else f"  {metric} {epoch.error_rate:.2f}%"
                click.echo(f"epoch {epoch.number}/{recipe.epochs}  loss {epoch.loss:.4f}{rate}")
                if time.monotonic() > drawn + 10 or epoch.number == recipe.epochs:
                    points = [(past.loss, past.error_rate) for past in trainer.history]
                    draw_curve(points, metric, Path(f"{output}.png"))
                    drawn = time.monotonic()
