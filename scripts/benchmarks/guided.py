"""The search with a word 3-gram, a lexicon and hotwords at beam 100, and on two threads."""

import functools
import itertools

import ctc_beam_decoder
import numpy as np
import peers
from common import fastest, row, wav2vec2_set, word_lm

from ctcdecode_cli import BeamDecoder, LanguageModel

GRID = list(itertools.product([0.15, 0.3, 0.5, 0.8], [-1, 0, 1, 2]))
UNKNOWN_COSTS = (1.0, 1.5, 2.0)


def run(settings):
    data, tuning = wav2vec2_set(settings), wav2vec2_set(settings, "dev-other")
    vocabulary, lm = data.vocabulary, LanguageModel(word_lm(settings))
    words = [word for word in lm.words if not word.startswith("<")]

    def ours(**options):
        decoder = functools.cache(
            lambda cost: BeamDecoder(vocabulary, 100, lm=lm, unknown_cost=cost, **options)
        )
        return lambda weight, bonus, cost=0: best_text(decoder(cost).reweighted(weight, bonus))

    contenders = {
        "word LM: ours": ours(),
        "word LM: ctc-beam-decoder": peers.with_word_lm(
            ctc_beam_decoder, vocabulary, lm.path, words
        ),
        "lexicon: ours": ours(lexicon={word: [] for word in words}),
        "lexicon: flashlight, 5 tokens, threshold 10": peers.with_lexicon(
            vocabulary, lm.path, words, 5, 10
        ),
    }
    row("search", "weight and bonus, tuned on dev-other", "us a frame", "WER on dev-clean")
    for name, make in contenders.items():
        grid = (
            [(*p, cost) for p in GRID for cost in UNKNOWN_COSTS]
            if name == "word LM: ours"
            else GRID
        )
        best = min(grid, key=lambda p, make=make: tuning.error_rate(map(make(*p), tuning.matrices)))
        row(name, best, *data.time(make(*best)))

    hotwords = np.random.default_rng(0).choice(words, 1000, replace=False).tolist()
    row("1,000 hotwords", "us a frame without", "with", "ratio")
    for name, options in (("no LM", {}), ("word LM", {"lm": lm})):
        decoders = (BeamDecoder(vocabulary, 100, hotwords=h, **options) for h in ([], hotwords))
        without, with_them = (data.time(best_text(decoder))[0] for decoder in decoders)
        row(name, without, with_them, with_them / without)

    row("decode_batch", "ms on one thread", "on two", "ratio")
    for name, options in (("no LM", {}), ("word LM", {"lm": lm})):
        decoder, batch = BeamDecoder(vocabulary, 100, **options), data.matrices * 4
        one, two = (
            1000 * fastest(lambda n=n, d=decoder, b=batch: d.decode_batch(b, threads=n), 2)[0]
            for n in (1, 2)
        )
        row(name, one, two, one / two)


def best_text(decoder):
    return lambda matrix: decoder.decode(matrix)[0].text
