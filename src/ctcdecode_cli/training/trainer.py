"""The training loop: seeded, resumable, and data-parallel under torchrun."""

import inspect
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch.nn.parallel import DistributedDataParallel

from ..corpora.utterance import Utterance
from ..errors import InputError
from ..files.paths import digest
from ..files.torch_files import load_torch_file, save_torch_file
from ..models.checkpoint import ARCHITECTURES, load_network, save_network
from ..models.hardware import Hardware
from ..models.network import Network, pad_batch
from ..runtime.cluster import Cluster
from .augment import augment
from .examples import Example, make_batches, make_examples
from .muon import Muon
from .recipe import Recipe

log = logging.getLogger(__name__)

_STATE_FORMAT = 1
_SAVE_SECONDS = 120
_WARM_UP, _DECAY = 0.01, 0.7  # shares of the run, at its start and its end
_ADAM_SHARE = 0.1  # of Muon's step
_WEIGHT_DECAY = 0.04


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    error_rate: float | None  # on the validation set, in percent: PER, or CER if the model spells


class Trainer:
    """Writes the model to `output`, and what is needed to resume beside it."""

    def __init__(self, recipe: Recipe, output: Path, hardware: Hardware, cluster: Cluster) -> None:
        self.recipe, self.output, self.hardware, self.cluster = recipe, output, hardware, cluster
        self.state_path = output.with_name(f"{output.name}.state")
        self.history: list[Epoch] = []
        self._losses: list[float] = []  # of this epoch's steps so far
        torch.manual_seed(recipe.seed)
        torch.set_flush_denormal(True)  # saturated gates make them, and they are slow
        self.network = _build(recipe)
        self.network.place(hardware)
        self.network.consistency = recipe.consistency
        dtype = hardware.dtype(prefer_half=True)
        # The recurrent layers stay in float32, which a GPU multiplies much faster as TF32.
        torch.backends.cudnn.allow_tf32 = dtype == torch.bfloat16

        named = dict(self.network.named_parameters())
        hidden = {name: weight for name, weight in named.items() if _suits_muon(name, weight)}
        rest = [weight for name, weight in named.items() if name not in hidden]
        self._optimisers = (
            Muon(hidden.values(), 0, _WEIGHT_DECAY, dtype),
            torch.optim.AdamW(rest, 0, betas=(0.9, 0.98), weight_decay=0.01),
        )

    def run(
        self, training: Sequence[Utterance], validation: Sequence[Utterance], resume: bool
    ) -> Iterator[Epoch]:
        recipe, network = self.recipe, self.network
        # The number of epochs may change on resuming; the schedule then follows the new one.
        data = [(u.id, u.text) for u in training]
        self._identity = digest(
            replace(recipe, epochs=0), data, *filter(None, [recipe.consistency])
        )
        resumed = resume and self.state_path.exists()
        if resumed:
            self._restore()
        if self.cluster.size > 1:  # each process fills its share of the cache
            make_examples(network, training[self.cluster.rank :: self.cluster.size], trim=False)
            self.cluster.gather(None)
        examples = make_examples(network, training, trim=recipe.augment)
        held_out = make_examples(network, validation, trim=False) if self.cluster.leads else []
        if not resumed and not recipe.init:
            self._standardise(examples)
        hours = sum(map(len, examples)) * network.hop_seconds / 3600
        log.info("training on %s utterances, %.1f hours", f"{len(examples):,}", hours)

        model: torch.nn.Module = network
        if self.cluster.size > 1:
            model = DistributedDataParallel(
                network, find_unused_parameters=bool(network.attention_model())
            )
        frames = round(recipe.batch_seconds / network.hop_seconds)
        saved = time.monotonic()
        for epoch in range(len(self.history), recipe.epochs):
            network.train()
            batches = make_batches(examples, frames, np.random.default_rng([recipe.seed, epoch]))
            for step in range(len(self._losses), len(batches)):
                seed = np.random.SeedSequence([recipe.seed, epoch, step, self.cluster.rank])
                torch.manual_seed(int(seed.generate_state(1)[0]))
                share = batches[step][self.cluster.rank :: self.cluster.size] or batches[step][:1]
                done = (epoch + (step + 0.5) / len(batches)) / recipe.epochs
                self._losses.append(self._step(model, share, done))
                if time.monotonic() > saved + _SAVE_SECONDS:
                    self._save()
                    saved = time.monotonic()
            loss = float(np.mean(self._losses))
            self.history.append(Epoch(epoch + 1, loss, self._validate(held_out, frames)))
            self._losses = []
            self._save()
            yield self.history[-1]

    def _step(self, model: torch.nn.Module, batch: list[Example], done: float) -> float:
        padded, lengths = pad_batch([example.load() for example in batch], self.hardware.device)
        targets = [example.target for example in batch]
        if self.recipe.augment:
            views = 2 if self.recipe.consistency else 1
            padded, lengths, targets = augment(self.network, padded, lengths, targets, views)
        features, lengths = self.network.standardise(padded, lengths)
        with self.hardware.autocast(prefer_half=True):
            loss = model(features, lengths, targets)
        model.zero_grad()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            raise InputError("training diverged; start again with a lower `learning_rate`")
        rate = self.recipe.learning_rate * min(done / _WARM_UP, 1, (1 - done) / _DECAY)
        for optimiser, share in zip(self._optimisers, (1, _ADAM_SHARE), strict=True):
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        return loss.item()

    def _standardise(self, examples: list[Example]) -> None:
        sample = examples[:: len(examples) // 300 + 1]
        # The network is new, so its mean of 0 and deviation of 1 leave the features as they are.
        features = torch.cat([self.network.prepare([e.load()])[0][0] for e in sample])
        self.network.mean.copy_(features.mean(0))
        self.network.std.copy_(features.std(0, correction=0).clamp(min=1e-3))

    @torch.no_grad()
    def _validate(self, examples: list[Example], frames: int) -> float | None:
        if not examples:
            return None
        network = self.network.eval()
        vocabulary, attention_model = network.vocabulary, network.attention_model()
        unscored = {vocabulary.blank, vocabulary.boundary if vocabulary.kind == "phonemes" else -1}
        errors = length = 0
        for batch in make_batches(examples, frames, np.random.default_rng(0)):
            padded, counts = network.encode(*network.prepare([e.load() for e in batch]))
            encoded = [one[:count] for one, count in zip(padded, counts, strict=True)]
            if attention_model and not network.has_ctc:
                found = attention_model.beam_search([one.cpu().numpy() for one in encoded], 1)
                outputs = [best[0][0] for best in found]
            else:
                paths = (network.classify(one).argmax(1).tolist() for one in encoded)
                outputs = [[token for token, _ in groupby(path)] for path in paths]
            for example, output in zip(batch, outputs, strict=True):
                said, heard = (
                    [token for token in tokens if token not in unscored]
                    for tokens in (example.target.tolist(), output)
                )
                errors += Levenshtein.distance(said, heard)
                length += len(said)
        return 100 * errors / max(length, 1)

    def _save(self) -> None:
        if not self.cluster.leads:
            return
        save_network(self.network, self.output)
        state = {
            "format": _STATE_FORMAT,
            "identity": self._identity,
            "tensors": self._tensors(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "history": [asdict(epoch) for epoch in self.history],
            "losses": self._losses,
        }
        save_torch_file(state, self.state_path)

    def _restore(self) -> None:
        state = load_torch_file(self.state_path)
        if not isinstance(state, dict) or state.get("identity") != self._identity:
            raise InputError(
                f"{self.state_path} is from other data or options; "
                "repeat the first command, or choose another `output`"
            )
        for name, tensor in self._tensors().items():
            tensor.copy_(state["tensors"][name])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.history = [Epoch(**epoch) for epoch in state["history"]]
        self._losses = state["losses"]

    def _tensors(self) -> dict[str, torch.Tensor]:
        return {**dict(self.network.named_buffers()), **self.network.state_dict()}


def _build(recipe: Recipe) -> Network:
    if recipe.consistency and not recipe.augment:
        raise InputError("`consistency` compares two augmentations; leave it out, or augment")
    if recipe.init:
        if recipe.arch or recipe.sizes:
            raise InputError("`init` gives the architecture and its sizes; leave those options out")
        return load_network(Path(recipe.init))
    architecture = ARCHITECTURES[recipe.arch or "lstm"]
    for name in recipe.sizes.keys() - inspect.signature(architecture).parameters.keys():
        raise InputError(f"`{name}` does not apply to {architecture.arch}; leave it out")
    try:
        return architecture(**recipe.sizes)
    except ValueError as error:
        raise InputError(f"these sizes do not make a {architecture.arch} model: {error}") from None


def _suits_muon(name: str, weight: torch.Tensor) -> bool:
    at_an_end = any(part in name for part in ("subsample", "embedding", "classifier"))
    return weight.ndim > 1 and min(weight.shape[:2]) > 1 and not at_an_end
