"""The Python API on one utterance, and on far more than usual. No speed was tuned on these."""

import math
import tracemalloc

import numpy as np
from common import fastest, row, wav2vec2_set, word_lm

from ctcdecode_cli import BeamDecoder, GreedyDecoder, LongSearch, Vocabulary, align


def run(settings):
    data = wav2vec2_set(settings, "dev-other")
    vocabulary, beam = data.vocabulary, BeamDecoder(data.vocabulary)
    guided = BeamDecoder(vocabulary, lm=word_lm(settings))
    small = data.matrices[0], data.references[0]
    large = np.concatenate(data.matrices * 4), " ".join(data.references * 4)
    calls = {
        "GreedyDecoder.decode": lambda m, _: GreedyDecoder(vocabulary).decode(m),
        "BeamDecoder.decode": lambda m, _: beam.decode(m),
        "the same, with a word LM": lambda m, _: guided.decode(m),
        "the same, with its words' times": lambda m, _: guided.decode(m)[0].words,
        "LongSearch, with a partial result every 5 frames": lambda m, _: _live(beam, m),
        "align, with its words' times": lambda m, text: align(m, text, vocabulary).words,
    }
    row("call", *(f"{len(m):,} frames: ms" for m, _ in (small, large)), "MB")
    for name, call in calls.items():
        row(name, _measure(call, *small)[0], *_measure(call, *large))

    random = np.random.default_rng(0)
    wide = Vocabulary(["<blank>", *(f"▁{i}" for i in range(1, 100_000))])
    rows = 3 * random.standard_normal((100, len(wide)), np.float32)
    hotwords = ["".join(letters) for letters in random.choice([*"abcdefghij"], (100_000, 9))]
    widest = BeamDecoder(vocabulary, 100_000, prune=math.inf)
    most = BeamDecoder(vocabulary, 10_000, nbest=10_000, prune=math.inf)
    row("at the limits", "ms", "MB")
    for name, call in {
        "100 flat frames of 100,000 tokens": lambda: BeamDecoder(wide).decode(rows),
        "a beam of 100,000, unpruned": lambda: widest.decode(small[0]),
        "the 10,000 best, unpruned": lambda: most.decode(small[0]),
        "making a decoder: word LM": lambda: BeamDecoder(vocabulary, lm=word_lm(settings)),
        "making a decoder: cmudict": lambda: BeamDecoder(vocabulary, lexicon="cmudict"),
        "making a decoder: 100,000 hotwords": lambda: BeamDecoder(vocabulary, hotwords=hotwords),
    }.items():
        row(name, *_measure(call))


def _measure(call, *arguments):
    """Milliseconds, and the most megabytes that the first call allocates."""
    tracemalloc.start()
    call(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1000 * fastest(lambda: call(*arguments))[0], round(peak / 2**20)


def _live(decoder, matrix):
    search = LongSearch(decoder)
    for first in range(0, len(matrix), 5):
        search.feed(matrix[first : first + 5])
        search.recent()
    return search.finish()
