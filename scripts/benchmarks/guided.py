"""The search with a word 3-gram, a lexicon and hotwords at beam 100, and on two threads."""

import functools
import itertools

import ctc_beam_decoder
import numpy as np
import peers
from common import in_turn, row, wav2vec2_set, word_lm

from ctcdecode_cli import BeamDecoder, LanguageModel

GRID = list(itertools.product([0.15, 0.3, 0.5, 0.8], [-1, 0, 1, 2]))
UNKNOWN_COSTS = (1.0, 1.5, 2.0)


def run(settings):
    data = wav2vec2_set(settings)
    lm = LanguageModel(word_lm(settings))
    compare(data, wav2vec2_set(settings, "dev-other"), lm)
    hotwords = np.random.default_rng(0).choice(words_of(lm), 1000, replace=False).tolist()
    for name, options in (("no LM", {}), ("word LM", {"lm": lm})):
        _hotwords_and_threads(name, data, hotwords, options)


def compare(data, tuning, lm):
    """Each decoder's weights are the best of one grid on `tuning`."""
    vocabulary, words = data.vocabulary, words_of(lm)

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
        "lexicon: ours": ours(lexicon=words),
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
    for name, options in (("no LM: ours", {}), ("word LM: ours, untuned", {"lm": lm})):
        row(name, "-", *data.time(best_text(BeamDecoder(vocabulary, 100, **options))))


def _hotwords_and_threads(name, data, hotwords, options):
    plain, hot = (BeamDecoder(data.vocabulary, 100, hotwords=h, **options) for h in ([], hotwords))
    without, with_them = in_turn(
        *(lambda d=decoder: [*map(best_text(d), data.matrices)] for decoder in (plain, hot))
    )
    row(name, "time with 1,000 hotwords, against none", with_them / without)
    batch = data.matrices * 4
    one, two = in_turn(*(lambda n=n: plain.decode_batch(batch, threads=n) for n in (1, 2)))
    row(name, "speed of decode_batch on two threads, against one", one / two)


def words_of(lm):
    return [word for word in lm.words if not word.startswith("<")]


def best_text(decoder):
    return lambda matrix: decoder.decode(matrix)[0].text
