"""The options of a training run. Importing this module does not import torch."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SIZES = (
    *("attention", "banks", "channels", "ctc_weight", "dropout", "layers", "reduction", "taps"),
    "width",
)


@dataclass(frozen=True)
class Recipe:
    """A stored training state is known by this class's `repr`, which must therefore not change."""

    arch: str | None
    init: str | Path | None  # a model to start from, in place of `arch` and `sizes`
    sizes: dict[str, Any]
    epochs: int
    batch_seconds: float
    learning_rate: float
    augment: bool
    seed: int
    consistency: float = field(default=0.0, repr=False)
