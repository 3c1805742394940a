"""Checkpoints: saving them, loading them safely, and running them."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..corpora.audio import Samples
from ..emissions.record import Emissions
from ..errors import InputError, first_line
from ..files.paths import content_digest, digest
from ..files.torch_files import load_torch_file, save_torch_file
from ..hypothesis import Clock
from .base import AcousticModel
from .hardware import Hardware
from .lstm import LstmNetwork
from .network import Network
from .phone_head import PhoneHead
from .silence import cut_silence, restore_silence
from .tacotron import Tacotron

FORMAT = 1
ARCHITECTURES: dict[str, type[Network]] = {n.arch: n for n in (LstmNetwork, PhoneHead, Tacotron)}
_MOST_LAYERS = 64


def save_network(network: Network, path: Path) -> None:
    """Weights are stored in float16."""
    checkpoint: dict[str, Any] = {
        "format": FORMAT,
        "arch": network.arch,
        "sizes": network.sizes,
        "clock": asdict(network.clock),
        "mean": network.mean.cpu(),
        "std": network.std.cpu(),
    }
    for name, child in network.named_children():
        if state := child.state_dict():
            checkpoint[name] = {key: value.cpu().half() for key, value in state.items()}
    save_torch_file(checkpoint, path)


def load_network(path: Path) -> Network:
    checkpoint = load_torch_file(path)
    try:
        if checkpoint.get("format", FORMAT) != FORMAT:
            raise InputError(f"{path} was written by a later ctcdecode; upgrade to read it")
        with warnings.catch_warnings(action="ignore"):  # of odd contents, which are refused anyway
            network = _build(checkpoint)
    except InputError:
        raise
    except (
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        OverflowError,
    ) as error:
        cause = (
            f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        )
        raise InputError(
            f"{path} is not of an architecture that ctcdecode knows ({first_line(Exception(cause))}"
            "); give a checkpoint from `ctcdecode train`, or one in the published layout"
        ) from None
    if not all(t.sum().isfinite() for t in network.state_dict().values()) or not network.std.all():
        raise InputError(f"{path} has weights that are NaN or infinite; use an earlier checkpoint")
    return network.eval()


def _build(checkpoint: dict[str, Any]) -> Network:
    architecture = ARCHITECTURES[checkpoint.get("arch", "lstm")]
    sizes = architecture.read_sizes(checkpoint)
    if max(sizes.get("layers", 0), sizes.get("banks", 0)) > _MOST_LAYERS:
        raise ValueError(f"it has over {_MOST_LAYERS} layers")
    with torch.device("meta"):  # sizes take no memory until the tensors are seen to have them
        network = architecture(**sizes)
    for name, child in network.named_children():
        if child.state_dict():
            state = {key: _dense(value) for key, value in checkpoint[name].items()}
            child.load_state_dict(state, assign=True)
    for name, buffer in list(network.named_buffers(recurse=False)):
        neutral = torch.full(buffer.shape, float(name == "std"))
        setattr(network, name, _dense(checkpoint.get(name, neutral)).reshape(buffer.shape))
    if "format" not in checkpoint:  # the published layout, which runs exactly as it is defined
        network.end_silence = network.overhang = 0
    if "clock" in checkpoint:
        timing = {key: float(checkpoint["clock"][key]) for key in ("delay", "hold")}
        network.clock = Clock(network.clock.frame_seconds, **timing)
    return network


def _dense(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.is_meta or tensor.layout != torch.strided or not tensor.is_floating_point():
        raise ValueError("a weight is not a plain tensor of real numbers")
    return tensor.float().contiguous()


class CheckpointModel(AcousticModel):
    def __init__(self, name: str, path: Path, hardware: Hardware) -> None:
        self.name, self.hardware = name, hardware
        self.network = network = load_network(path)
        weights = digest(content_digest(path), hardware.precision or "float32")
        if hardware.precision == "int8" and isinstance(network, LstmNetwork):
            from .int8 import Int8Lstm

            network.encoder.lstm = Int8Lstm(network.encoder.lstm, weights)  # type: ignore[assignment]
            self.threads_per_batch = 1
        if isinstance(network, LstmNetwork | PhoneHead):
            self.hardware = hardware.without_int8()
        self.hardware.dtype()  # refuses what this network cannot do
        network.place(hardware)
        self.identity = digest(
            weights,
            hardware.device.type,
            network.backbone_identity,
            network.end_silence,
            network.skips_silence,
        )
        self._end_silence = np.zeros(network.end_silence, np.float32)
        padding = (network.end_silence + network.overhang) / network.sample_rate
        self.vocabulary, self.clock = network.vocabulary, replace(network.clock, padding=padding)
        self.sample_rate, self.min_samples = network.sample_rate, network.min_samples
        self.batch_seconds = network.batch_seconds
        self.attention_model, self.has_ctc = network.attention_model(), network.has_ctc

    def emit(self, clips: Sequence[Samples]) -> list[Emissions]:
        if not self.network.skips_silence:
            return self._forward(clips)
        step = round(self.clock.frame_seconds * self.sample_rate)
        cut = [cut_silence(clip, self.sample_rate, step, self.min_samples) for clip in clips]
        return [
            restore_silence(emissions, places, self.vocabulary.blank)
            for emissions, (_, places) in zip(self._forward([c for c, _ in cut]), cut, strict=True)
        ]

    @torch.inference_mode()
    def _forward(self, clips: Sequence[Samples]) -> list[Emissions]:
        clips = [np.concatenate([clip, self._end_silence]) for clip in clips]
        features = self.network.prepare([self.network.analyse(clip) for clip in clips])
        with self.hardware.autocast():
            encoded, frames = self.network.encode(*features)
        return [self._emissions(one[:n]) for one, n in zip(encoded, frames.tolist(), strict=True)]

    def stream(self, blocks: Iterable[Samples]) -> Iterator[Emissions]:
        return self._carry_state(blocks) if self.network.causal else super().stream(blocks)

    @torch.inference_mode()
    def _carry_state(self, blocks: Iterable[Samples]) -> Iterator[Emissions]:
        def counted() -> Iterator[Samples]:
            samples = 0
            size = 30 * self.sample_rate
            for block in blocks:
                samples += len(block)
                yield from (block[at : at + size] for at in range(0, len(block), size))
            self.check_length(samples)
            yield self._end_silence

        yield from map(self._emissions, self.network.stream(counted()))

    def _emissions(self, encoded: torch.Tensor) -> Emissions:
        encoded = encoded.float()
        scores = self.network.classify(encoded).cpu().numpy()
        return Emissions(scores, encoded.cpu().numpy().copy() if self.attention_model else None)
