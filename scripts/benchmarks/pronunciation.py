"""How well `align`'s phoneme confidence agrees with the experts' scores of speechocean762.

It needs `speechocean762/` under `--root`, with the corpus's `WAVE/`, and a `test.csv` that has
each test utterance's `file_name`, its phonemes as `transcription`, and their `p_scores`.
"""

import csv

import numpy as np
from common import made, row

from ctcdecode_cli import align
from ctcdecode_cli.emissions.saved import EmissionFile


def run(settings):
    folder = settings.root / "speechocean762"
    with (folder / "test.csv").open() as file:
        rated = {line["file_name"].removesuffix(".WAV"): line for line in csv.DictReader(file)}
    paths = {path.stem: path.resolve() for path in folder.glob("WAVE/*/*.WAV")}
    listed = settings.work / "speechocean762.tsv"
    listed.write_text("id\tpath\n" + "".join(f"{name}\t{paths[name]}\n" for name in rated))
    row("model", "utterances", "phonemes", "correlation", "under 0.05", "precision", "recall")
    for model in ("lstm", "wav2vec2-phones"):
        path = made(settings.work / f"speechocean762-{model}.npz", "emit", listed, "--model", model)
        row(model, len(rated), *agreement(*confidences(path, rated)))


def confidences(path, rated):
    """Those of every phoneme, and the experts' mean scores for them, from 0 to 2."""
    vocabulary, matrices = EmissionFile(path).vocabulary, np.load(path)
    ours, theirs = [], []
    for name, line in rated.items():
        tokens = align(matrices[name], line["transcription"], vocabulary).tokens
        scores = line["p_scores"].split()
        # A stretch that is taken for unspoken must not escape the measure.
        if len(tokens) < len(scores):
            tokens = align(matrices[name], line["transcription"], vocabulary, strict=True).tokens
        ours += [token.confidence for token in tokens]
        theirs += map(float, scores)
    return np.array(ours), np.array(theirs)


def agreement(ours, theirs):
    """A phoneme counts as mispronounced if the experts' mean is under 1."""
    doubted, wrong = ours < 0.05, theirs < 1
    pearson = np.corrcoef(np.log(ours), theirs)[0, 1]
    return len(ours), pearson, doubted.mean(), wrong[doubted].mean(), doubted[wrong].mean()
