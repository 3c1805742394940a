"""Loading ARPA files beside KenLM, and `lm build` beside irstlm and lmplz."""

import shutil
import sys

import numpy as np
from common import CTCDECODE, process, row, sample, word_lm
from lm_inputs import irstlm_command, training_text

from ctcdecode_cli import LanguageModel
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
    tiny = settings.work / "tiny.arpa"
    with tiny.open("w") as file:
        write_model([["a"]], 2, [], file)
    made_up = [_made_up(settings.work / f"zipf-{n}.arpa", n) for n in (47_000, 150_000, 470_000)]

    def load(path, module="ctcdecode_cli", name="LanguageModel"):
        done = process(sys.executable, "-c", LOAD.format(module, name), tiny, path)
        return float(done.output), done.megabytes

    row("million n-grams", "first load, s", "KenLM's", "cached, ms", "peak bytes an n-gram")
    load(tiny)
    for path in (word_lm(settings), *made_up):
        first, megabytes = min(path.touch() or load(path) for _ in range(3))
        cached, _ = load(path)
        count = len(LanguageModel(path).ngrams) / 1.5
        row(
            count / 1e6,
            first,
            min(load(path, "kenlm", "Model")[0] for _ in range(3)),
            1000 * cached,
            megabytes * 2**20 / count,
        )

    plain = training_text(settings)
    ours, theirs = settings.work / "ours.arpa", settings.work / "irstlm.arpa"
    builds = {
        ours: process(*CTCDECODE, "lm", "build", plain, "-o", ours, repeat=3),
        theirs: process(*irstlm_command(settings, theirs)),
    }
    if shutil.which("lmplz"):
        path = settings.work / "lmplz.arpa"
        builds[path] = process(
            "lmplz", "-o", 3, "-S", "1G", "--text", plain, "--arpa", path, repeat=3
        )
    row(
        "3-gram", "build, s", "MB", "dev-clean perplexity, unknown words left out", "most off KenLM"
    )
    for path, build in builds.items():
        row(path.name, build.seconds, round(build.megabytes), *_perplexity(settings, path))


def _made_up(path, sentences):
    """A 4-gram over words whose frequencies follow Zipf's law."""
    if not path.exists():
        ranks = np.random.default_rng(0).zipf(1.1, (sentences, 20)) % 200_000
        with path.open("w") as file:
            write_model((list(map(str, words.tolist())) for words in ranks), 4, [], file)
    return path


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
