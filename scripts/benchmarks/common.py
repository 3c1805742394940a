"""Timing, inputs and tables for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ctcdecode_cli import Vocabulary, read_vocabulary
from ctcdecode_cli.corpora import open_corpus
from ctcdecode_cli.scoring.edits import Counts, Transcribed, count_edits
from ctcdecode_cli.scoring.metric import Metric

CTCDECODE = [sys.executable, "-m", "ctcdecode_cli"]
EVERY_CACHE = ("CTCDECODE_CACHE", "NUMBA_CACHE_DIR")
HERE = Path(__file__).parent


def row(*cells):
    print("| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |")
    sys.stdout.flush()


def fastest(function, seconds=1.0, most=15):
    """The least time of several calls, made until `seconds` have passed, and the last result."""
    times = []
    while sum(times) < seconds and len(times) < most:
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return min(times), result


def in_turn(*functions, rounds=30):
    """Each one's least time. They take turns, so that a slow spell of the machine hits them all."""
    times = [[fastest(function, most=1)[0] for function in functions] for _ in range(rounds)]
    return np.min(times, 0).tolist()


@dataclass
class Process:
    seconds: float
    megabytes: float
    output: str


def process(*command, repeat=1, cold=()):
    """The quickest of several runs of a command, with its peak resident memory.

    `cold` names the environment variables that point at a new, empty cache in each run.
    """
    # A child's peak starts from its parent's, so a small process stands in between.
    launcher = [sys.executable, "-S", HERE / "measure.py"]
    runs = []
    for _ in range(repeat):
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | dict.fromkeys(cold, empty)
            output = subprocess.check_output(
                [*launcher, *map(str, command)], text=True, env=environment
            )
        output, _, figures = output.rstrip().rpartition("\n")
        runs.append(Process(*map(float, figures.split()), output))
    return min(runs, key=lambda run: run.seconds)


def made(path, *arguments):
    """A file that a ctcdecode command writes, unless it is there already."""
    if not os.path.exists(path):
        process(*CTCDECODE, *arguments, "-o", path)
    return path


def word_lm(settings):
    return made(
        settings.work / "words.arpa", "lm", "build", settings.data / "train-clean-100.txt.gz"
    )


def sample(settings, split="dev-clean", every=18, first=0):
    return open_corpus(split, settings.root).utterances[first::every]


def manifest(path, utterances):
    lines = (f"{u.id}\t{u.path.resolve()}\t{u.speaker}\t{u.text}\n" for u in utterances)
    path.write_text("id\tpath\tspeaker\ttext\n" + "".join(lines))
    return path


@dataclass
class EmissionSet:
    name: str
    vocabulary: Vocabulary
    matrices: list
    references: list
    metric: Metric

    @property
    def frames(self):
        return sum(map(len, self.matrices))

    def error_rate(self, texts):
        pairs = zip(self.references, texts, strict=True)
        return Counts.total(count_edits(self.metric, Transcribed("", *p)) for p in pairs).error_rate

    def time(self, decode, inputs=None):
        """Microseconds a frame, and the error rate of the texts that `decode` returns."""
        inputs = inputs or self.matrices
        decode(inputs[0])
        seconds, texts = fastest(lambda: [decode(matrix) for matrix in inputs])
        return 1e6 * seconds / self.frames, self.error_rate(texts)

    def first(self, count):
        cut = self.matrices[:count], self.references[:count]
        return EmissionSet(self.name, self.vocabulary, *cut, self.metric)


def wav2vec2_set(settings, split="dev-clean"):
    vocabulary = read_vocabulary(settings.data / "wav2vec2/vocab.json")
    return _read(settings, "wav2vec2", settings.data / f"wav2vec2/{split}.npz", vocabulary, split)


def model_set(settings, model, every=18, split="dev-clean", options=(), first=0):
    from ctcdecode_cli.emissions.saved import EmissionFile

    listed = manifest(settings.work / "sample.tsv", sample(settings, split, every, first))
    path = settings.work / f"{model.rpartition('/')[2]}-{split}-{every}-{first}.npz"
    made(path, "emit", listed, "--model", model, *options)
    return _read(settings, model, path, EmissionFile(path).vocabulary, split)


def _read(settings, name, path, vocabulary, split):
    saved = {key: value for key, value in np.load(path).items() if not key.startswith("_")}
    texts = {u.id: u.text for u in sample(settings, split, 1)}
    metric = Metric("per" if vocabulary.kind == "phonemes" else "wer")
    matrices = [matrix.astype(np.float32) for matrix in saved.values()]
    return EmissionSet(
        name, vocabulary, matrices, metric.convert([texts[i] for i in saved]), metric
    )
