"""Loading ARPA files beside KenLM, and `lm build` beside irstlm."""

import sys

import numpy as np
from common import CTCDECODE, process, row, sample, word_lm

from ctcdecode_cli import LanguageModel
from ctcdecode_cli.jobs.lm_text import read_sentences
from ctcdecode_cli.lm.kneser_ney import write_model

# Both are timed after their imports, and after loading a first, tiny model.
LOAD = """
import sys, time
from {0} import {1} as load
load(sys.argv[1])
started = time.perf_counter()
load(sys.argv[2])
print(time.perf_counter() - started)
"""


def run(settings):
    tiny, large = settings.work / "tiny.arpa", settings.work / "large.arpa"
    with tiny.open("w") as file:
        write_model([["a"]], 2, [], file)
    if not large.exists():
        ranks = np.random.default_rng(0).zipf(1.1, (470_000, 20)) % 200_000
        with large.open("w") as file:
            write_model((list(map(str, words.tolist())) for words in ranks), 4, [], file)

    def load(path, module="ctcdecode_cli", name="LanguageModel"):
        done = process(sys.executable, "-c", LOAD.format(module, name), tiny, path)
        return float(done.output), done.megabytes

    row("million n-grams", "first load, s", "KenLM's", "cached, ms", "peak bytes an n-gram")
    load(tiny)
    for path in (word_lm(settings), large):
        path.touch()
        tiny.touch()
        (first, megabytes), (cached, _) = load(path), load(path)
        count = len(LanguageModel(path).ngrams) / 1.5
        row(
            count / 1e6,
            first,
            load(path, "kenlm", "Model")[0],
            1000 * cached,
            megabytes * 2**20 / count,
        )

    text = settings.data / "train-clean-100.txt.gz"
    marked, theirs = settings.work / "marked.txt", settings.work / "irstlm.arpa"
    lines = read_sentences(str(text), None, "words", False, True)
    marked.write_text("".join(f"<s> {' '.join(words)} </s>\n" for words in lines))
    options = f"-tr={marked}", "-n=3", "-lm=ikn", "-bo=yes", "-ps=no", f"-o={theirs}"
    builds = {
        word_lm(settings): process(*CTCDECODE, "lm", "build", text, "-o", word_lm(settings)),
        theirs: process("irstlm", "tlm", *options),
    }
    row(
        "3-gram", "build, s", "MB", "dev-clean perplexity, unknown words left out", "most off KenLM"
    )
    for path, build in builds.items():
        row(path.name, build.seconds, round(build.megabytes), *_perplexity(settings, path))


def _perplexity(settings, path):
    import kenlm

    lm, peer = LanguageModel(path), kenlm.Model(str(path))
    known, furthest = [], 0.0
    for utterance in sample(settings, every=1):
        words = utterance.text.lower().split()
        scores = lm.log10_probs(words)
        truth = sum(score for score, *_ in peer.full_scores(" ".join(words)))
        furthest = max(furthest, abs(sum(scores) - truth))
        known += [s for w, s in zip([*words, "</s>"], scores, strict=True) if w in lm.ids]
    return f"{10 ** -np.mean(known):.1f}", furthest
