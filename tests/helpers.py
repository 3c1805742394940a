"""Independent truth, and small inputs."""

import itertools
import json
import math
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import torch
from torchaudio.compliance import kaldi

from ctcdecode_cli.files.paths import PACKAGE

REPOSITORY = Path(__file__).parents[1]
SHARED = REPOSITORY.parent / "shared" / "data"
DEMO = PACKAGE / "data" / "demo"
CLIP = DEMO / "austen-0880.flac"
CLIP_TEXT = "he was not an ill disposed young man"
COMMAND = [sys.executable, "-m", "ctcdecode_cli"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")


class PlainModel(torch.nn.Module):
    """The Conv1d + LSTM recogniser, straight from its definition."""

    def __init__(self, channels=128, width=1024):
        super().__init__()
        self.subsample = torch.nn.Conv1d(13, channels, 5, stride=4, padding=3)
        self.lstm = torch.nn.LSTM(channels, width, 3, dropout=0.2)
        self.classifier = torch.nn.Linear(width, 56)

    @torch.inference_mode()
    def forward(self, samples):
        features = kaldi.mfcc(torch.from_numpy(samples)[None])
        hidden, _ = self.lstm(self.subsample(features.T).relu().T)
        return self.classifier(hidden.relu()).log_softmax(-1).numpy()

    def checkpoint(self):
        state = self.state_dict()
        head = {key: state.pop(key) for key in list(state) if key.startswith("classifier")}
        return {"encoder": state, "recognizer": head}


def enumerate_paths(probs, blank=0):
    """Each token sequence's probability, summed over every path."""
    totals = defaultdict(float)
    for path in itertools.product(range(probs.shape[1]), repeat=len(probs)):
        tokens = tuple(token for token, _ in itertools.groupby(path) if token != blank)
        totals[tokens] += math.prod(probs[t, token] for t, token in enumerate(path))
    return totals


def one_hot(vocabulary, path):
    return np.eye(len(vocabulary))[[vocabulary.tokens.index(token) for token in path.split()]]


def write_arpa(path, *orders):
    """Each order maps an n-gram to its log10 probability, or to that and its back-off."""
    lines = ["\\data\\", *(f"ngram {n}={len(order)}" for n, order in enumerate(orders, 1))]
    for n, order in enumerate(orders, 1):
        lines += ["", f"\\{n}-grams:"]
        for ngram, numbers in order.items():
            log_prob, *backoff = np.atleast_1d(numbers).tolist()
            lines.append("\t".join(map(str, [log_prob, ngram, *backoff])))
    Path(path).write_text("\n".join([*lines, "", "\\end\\", ""]), encoding="utf-8")
    return Path(path)


def backed_off(orders, history, word):
    """log10 P(word | history), by the ARPA format's definition."""
    history = history[max(len(history) - len(orders) + 1, 0) :]
    if (listed := orders[len(history)].get(" ".join([*history, word]))) is not None:
        return np.atleast_1d(listed)[0]
    context = np.atleast_1d(orders[len(history) - 1].get(" ".join(history), 0))
    return sum(context[1:]) + backed_off(orders, history[1:], word)


def random_orders(random, words, order):
    """An LM with holes in it. It need not be normalised to be scored."""
    words = ["<s>", "</s>", "<unk>", *words]
    orders, contexts = [], [[]]
    for n in range(order):
        contexts = [[*c, w] for c in contexts for w in words if not n or random.random() < 0.4]
        size = 1 + (n + 1 < order)
        orders.append({" ".join(c): random.uniform(-2, -0.1, size).round(3) for c in contexts})
    return orders


def saved_variously(text):
    """The same text as editors on each system save it."""
    return [
        text.encode(),
        text.rstrip("\n").encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r").encode(),
        ("\n" + text.replace("\n", "  \n\n")).encode(),
    ]


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def counts(result):
    [figures] = objects(result)
    return [
        figures[key] for key in ("substitutions", "deletions", "insertions", "reference_length")
    ]


def each_saving(text):
    for data in saved_variously(text):
        Path("file").write_bytes(data)
        yield Path("file")
