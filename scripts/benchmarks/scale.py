"""Every command on a small input, and on ten times the usual one. No speed was tuned on these."""

import gzip
import zipfile
from dataclasses import replace

import numpy as np
import torch
from common import CTCDECODE, fastest, made, manifest, process, row, sample, word_lm


def run(settings):
    work, split = settings.work, sample(settings, "dev-other", 1)
    text = settings.data / "train-clean-100.txt.gz"
    phoneme_lm = made(work / "phonemes-4.arpa", "lm", "build", text, "--unit=phonemes", "--order=4")
    words = "--lexicon", "cmudict", "--lm", word_lm(settings)
    small = _inputs(settings, "small", split[::287], 1, 1000, 20)
    large = _inputs(settings, "large", split, 10, 285_390, 2000)

    def commands(corpus, saved, text, clips):
        known = "--references", corpus
        checkpoint = work / "trained.pt"
        for earlier in work.glob("trained.pt*"):
            earlier.unlink()
        return {
            "eval": ["eval", corpus],
            "emit": ["emit", corpus, "-o", work / "out.npz"],
            "eval, saved": ["eval", saved, *known],
            "eval, saved, cmudict and LM": ["eval", saved, *known, *words],
            "eval, saved, --words": ["eval", saved, *known, "--words"],
            "find, saved": ["find", saved, "--phrase", "young man", "--phrase", "afternoon"],
            "decode, saved, trn": ["decode", saved, "-o", work / "out.trn"],
            "decode, saved, JSON": ["decode", saved, "-o", work / "out.json"],
            "align, saved, CTM": ["align", saved, *known, "-o", work / "out.ctm"],
            "score, report": ["score", corpus, work / "out.trn", "--report", work / "out.html"],
            "tune, saved": ["tune", saved, *known, "--lm", phoneme_lm],
            "lm build": ["lm", "build", text, "-o", work / "out.arpa"],
            "train, an epoch": [
                *("train", "train-clean-100", "--root", settings.root, "--limit", clips),
                *("--epochs", 1, "-o", checkpoint),
            ],
        }

    square = torch.randn(4096, 4096)
    row(
        "torch's matrix product, GFLOP/s",
        2 * 4096**3 / fastest(lambda: square @ square, 3)[0] / 1e9,
    )
    row("command", "small: s", "MB", "large: s", "MB")
    for name in commands(*small):
        if settings.only in name:
            process(*CTCDECODE, *commands(*small)[name])  # fills the caches
            runs = (process(*CTCDECODE, *commands(*size)[name]) for size in (small, large))
            row(name, *(n for done in runs for n in (done.seconds, round(done.megabytes))))


def _inputs(settings, name, utterances, copies, sentences, clips):
    """A manifest and its emissions with each utterance repeated, LM text, and a training size."""
    corpus, saved, text = (settings.work / f"{name}{end}" for end in (".tsv", ".npz", ".txt"))
    if not text.exists():
        once = made(settings.work / f"{name}-once.npz", "emit", manifest(corpus, utterances))
        manifest(corpus, [replace(u, id=f"{n}-{u.id}") for n in range(copies) for u in utterances])
        with zipfile.ZipFile(once) as source, zipfile.ZipFile(saved, "w") as target:
            for prefix in ["", *(f"{n}-" for n in range(copies))]:
                for member in source.namelist():
                    if member.startswith("_") != bool(prefix):
                        target.writestr(prefix + member, source.read(member))
        text.write_text("".join(_babble(settings, sentences)))
    return corpus, saved, text, clips


def _babble(settings, count):
    """Real sentences with every third word drawn afresh, so that new n-grams keep coming."""
    with gzip.open(settings.data / "train-clean-100.txt.gz", "rt") as file:
        sentences = [line.split()[1:] for line in file]
    words, random = [word for s in sentences for word in s], np.random.default_rng(0)
    for i in range(count):
        said = sentences[i % len(sentences)].copy()
        said[::3] = [words[at] for at in random.integers(len(words), size=len(said[::3]))]
        yield " ".join(said) + "\n"
