"""An utterance as a picture: the spectrogram, the posteriors and the labels, on one time axis."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure

from ..emissions.record import Matrix
from ..files.writing import write_atomically
from ..hypothesis import Clock, Span
from ..text.phonemes import to_ipa
from ..tokens.vocabulary import Vocabulary
from .transcription import clean

_NAMED_PEAK = 0.25


def draw_utterance(
    path: Path,
    title: str,
    audio: tuple[np.ndarray, int] | None,
    log_probs: Matrix,
    vocabulary: Vocabulary,
    clock: Clock,
    tiers: Mapping[str, Sequence[Span]],
    attention: Matrix | None,
    ipa: bool,
) -> None:
    """The time axis ends with `log_probs`. Posteriors are moved back by the model's delay."""
    frames = max(len(log_probs), 1)
    end = clock.seconds(frames)
    heights = {
        "audio": 1.9 * bool(audio),
        "posteriors": 1.7,
        "attention": 2.2 * (attention is not None),
    }
    heights = {name: size for name, size in heights.items() if size} | {"tiers": 0.42 * len(tiers)}
    size = (min(max(frames / 9, 9), 90), sum(heights.values()) + 0.9)
    # Labels are users' text: `$` is no formula, and a missing glyph is no reason for a warning.
    with rc_context({"text.parse_math": False}), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=size, layout="constrained")
        figure.suptitle(clean(title), fontsize=11)
        column = figure.subplots(len(heights), sharex=True, height_ratios=list(heights.values()))
        axes = dict(zip(heights, column, strict=True))
        if audio:
            _spectrogram(axes["audio"], *audio)
        labels = [clean(to_ipa(token) if ipa else token) for token in vocabulary.tokens]
        _posteriors(axes["posteriors"], np.exp(log_probs), labels, vocabulary, clock)
        if attention is not None:
            axes["attention"].imshow(
                attention[:, :frames], "Greys", aspect="auto", origin="lower",
                extent=(0, end, 0, len(attention)),
            )  # fmt: skip
            axes["attention"].set_ylabel("attention,\nby character")
        _tiers(axes["tiers"], tiers, end)
        axes["tiers"].set(xlim=(0, end), xlabel="frames" if clock == Clock() else "seconds")
        with write_atomically(path) as file:
            figure.savefig(file, format="svg" if path.suffix == ".svg" else "png", dpi=110)


def _spectrogram(axes: Any, samples: np.ndarray, rate: int) -> None:
    window = rate // 80
    _, _, _, image = axes.specgram(
        samples + np.float32(1e-9), window, rate / 1000, noverlap=window * 3 // 4,
        pad_to=2 * window, cmap="magma", xextent=(0, len(samples) / rate),
    )  # fmt: skip
    image.set_clim(vmin=image.get_clim()[1] - 75)
    axes.set_ylabel("kHz")


def _posteriors(
    axes: Any, probs: np.ndarray, labels: list[str], vocabulary: Vocabulary, clock: Clock
) -> None:
    times = (np.arange(len(probs)) + 0.5) * clock.frame_seconds - clock.delay
    axes.fill_between(times, probs[:, vocabulary.blank], color="0.93", label="blank")
    for rank, token in enumerate(np.flatnonzero(probs.max(0, initial=0) > 0.05)):
        if vocabulary.pieces[token]:
            curve, colour = probs[:, token], colormaps["tab10"](rank % 10)
            axes.plot(times, curve, color=colour, linewidth=1)
            padded = np.pad(curve, 1)
            peaks = (curve > padded[:-2]) & (curve >= padded[2:]) & (curve > _NAMED_PEAK)
            turn = 90 * (len(labels[token]) > 1)
            style = {"color": colour, "size": 7, "ha": "center", "va": "bottom", "rotation": turn}
            for t in np.flatnonzero(peaks):
                axes.text(times[t], curve[t] + 0.02, labels[token], **style)
    axes.set(ylim=(0, 1.3), yticks=(0, 0.5, 1), ylabel="posterior\n(blank in grey)")


def _tiers(axes: Any, tiers: Mapping[str, Sequence[Span]], end: float) -> None:
    for row, spans in enumerate(tiers.values()):
        for span in (span for span in spans if span.start < end):
            length = span.end - span.start
            axes.barh(row, length, 0.92, span.start, color="#dbe9f6", edgecolor="white")
            narrow = len(span.label) > 1 and length < 0.0062 * end * len(span.label)
            axes.text(span.start + length / 2, row, clean(span.label), size=7.5, ha="center",
                      va="center", rotation=90 * narrow, clip_on=True)  # fmt: skip
    axes.set_yticks(range(len(tiers)), list(tiers))
    axes.set_ylim(len(tiers) - 0.5, -0.5)
