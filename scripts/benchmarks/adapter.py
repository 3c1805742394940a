"""`build_ctcdecoder` beside the two that it stands in for, with new hotwords on each call."""

import ctc_beam_decoder
import numpy as np
import pyctcdecode
from common import in_turn, row, wav2vec2_set, word_lm

import ctcdecode_cli


def run(settings):
    data, lm = wav2vec2_set(settings), word_lm(settings)
    words = [word for word in ctcdecode_cli.LanguageModel(lm).words if "<" not in word]
    labels = ["", "<s>", "</s>", "⁇", " ", *map(str.lower, data.vocabulary.tokens[5:])]
    random = np.random.default_rng(0)
    calls = [(matrix, random.choice(words, 5).tolist()) for matrix in data.matrices]
    peers = ctcdecode_cli, ctc_beam_decoder, pyctcdecode
    decoders = [peer.build_ctcdecoder(labels, str(lm), words) for peer in peers]
    row("method", "us a frame: ours", "ctc-beam-decoder", "pyctcdecode", "ratios", "WERs")
    for name in ("decode", "decode_beams"):
        passes = [
            lambda method=getattr(decoder, name): [method(m, hotwords=some) for m, some in calls]  # noqa: B008
            for decoder in decoders
        ]
        results = [[r if isinstance(r, str) else r[0][0] for r in one()] for one in passes]
        ours, *others = (1e6 * seconds / data.frames for seconds in in_turn(*passes, rounds=3))
        ratios = ", ".join(f"{other / ours:.1f}" for other in others)
        rates = ", ".join(f"{data.error_rate(texts):.2f}" for texts in results)
        row(name, ours, *others, ratios, rates)
