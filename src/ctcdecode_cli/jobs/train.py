"""Training a model on corpora, with a line and a curve for each epoch."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..corpora import open_corpus
from ..corpora.utterance import Utterance
from ..errors import InputError
from ..models import checkpoint_path, import_torch
from ..runtime.cluster import join_cluster
from ..training.recipe import Recipe
from .guard import guard
from .inputs import thread_count
from .options import InputOptions, Request


def train(request: Request, recipe: Recipe, resume: bool) -> Iterator[str]:
    output = Path(request.output.output or "")
    state, curve = Path(f"{output}.state"), Path(f"{output}.png")
    if (output.exists() or state.exists()) and not (resume and state.exists()):
        taken = output if output.exists() else state
        raise InputError(f"{taken} exists; add `resume` to go on from {state.name}, or remove it")
    training, validation = _split(request.inputs)
    guard(request, training + validation, [output, state, curve])

    import_torch()
    import torch

    from ..models.hardware import Hardware
    from ..output.curve import draw_curve
    from ..training.trainer import Trainer

    torch.set_num_threads(thread_count(request))
    recipe = replace(recipe, init=recipe.init and checkpoint_path(str(recipe.init)))
    hardware = Hardware.choose(request.model.device, request.model.precision)
    with join_cluster() as cluster:
        trainer = Trainer(recipe, output, hardware, cluster)
        metric = "PER" if trainer.network.vocabulary.kind == "phonemes" else "CER"
        drawn = time.monotonic()
        for epoch in trainer.run(training, validation, resume):
            if cluster.leads:
                rate = "" if epoch.error_rate is None else f"  {metric} {epoch.error_rate:.2f}%"
                yield f"epoch {epoch.number}/{recipe.epochs}  loss {epoch.loss:.4f}{rate}"
                if time.monotonic() > drawn + 10 or epoch.number == recipe.epochs:
                    points = [(past.loss, past.error_rate) for past in trainer.history]
                    draw_curve(points, metric, curve)
                    drawn = time.monotonic()


def _split(inputs: InputOptions) -> tuple[list[Utterance], list[Utterance]]:
    """The utterances to train on, and those to validate on."""
    if inputs.valid and inputs.hold_out:
        raise InputError("give `valid` or `hold_out`, not both")
    corpora = [open_corpus(name, inputs.root) for name in inputs.files]
    training = [u for corpus in corpora for u in corpus.utterances[: inputs.limit]]
    validation = open_corpus(inputs.valid, inputs.root).utterances if inputs.valid else []
    if inputs.hold_out:
        validation = training[-inputs.hold_out :]
        held = set(validation)
        training = [utterance for utterance in training if utterance not in held]
        if not training:
            raise InputError(f"`hold_out={inputs.hold_out}` leaves nothing to train on; lower it")
    if most := inputs.valid_limit:
        validation = validation[:: max(len(validation) // most, 1)][:most]
    return training, validation
