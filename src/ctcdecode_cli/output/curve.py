"""The training curve."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..files.writing import write_atomically


def draw_curve(points: list[tuple[float, float | None]], metric: str, path: Path) -> None:
    """`points` holds each epoch's loss and, if there was one, its validation error rate."""
    losses, rates = zip(*points, strict=True)
    curves = {"training loss (nats a token)": losses}
    if None not in rates:
        curves[f"validation {metric} (%)"] = rates
    figure = Figure(figsize=(4.5 * len(curves), 3.2), layout="constrained")
    for place, (label, values) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(1, len(curves), place, xlabel="epoch", ylabel=label)
        axes.plot(range(1, len(values) + 1), values, marker=".")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    with write_atomically(path) as file:
        figure.savefig(file, format="png", dpi=120)
