"""`build_ctcdecoder` beside the two that it stands in for, with new hotwords on each call."""

import ctc_beam_decoder
import numpy as np
import pyctcdecode
from common import in_turn, row, wav2vec2_set, word_lm

import ctcdecode_cli


def _score(beam):
    return beam[-1]


def run(settings):
    data, lm = wav2vec2_set(settings), word_lm(settings)
    words = [word for word in ctcdecode_cli.LanguageModel(lm).words if "<" not in word]
    labels = ["", "<s>", "</s>", "⁇", " ", *map(str.lower, data.vocabulary.tokens[5:])]
    random = np.random.default_rng(0)
    calls = [(matrix, random.choice(words, 5).tolist()) for matrix in data.matrices]
    peers = ctcdecode_cli, ctc_beam_decoder, pyctcdecode
    decoders = [peer.build_ctcdecoder(labels, str(lm), words) for peer in peers]
    row("method", "us a frame: ours", "ctc-beam-decoder", "pyctcdecode", "ratios", "WERs")
    methods = {
        "decode": lambda d, m, some: d.decode(m, hotwords=some),
        "decode, the same five": lambda d, m, _: d.decode(m, hotwords=calls[0][1]),
        "decode_beams, the best read": lambda d, m, some: d.decode_beams(m, hotwords=some)[0][0],
        "decode_beams, all read": lambda d, m, some: max(
            d.decode_beams(m, hotwords=some), key=_score
        )[0],
    }
    for name, method in methods.items():
        passes = [lambda d=d, f=method: [f(d, *call) for call in calls] for d in decoders]
        results = [one() for one in passes]
        ours, *others = (1e6 * seconds / data.frames for seconds in in_turn(*passes, rounds=3))
        ratios = ", ".join(f"{other / ours:.1f}" for other in others)
        rates = ", ".join(f"{data.error_rate(texts):.2f}" for texts in results)
        row(name, ours, *others, ratios, rates)
