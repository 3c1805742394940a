"""The search with no LM, on one thread, through the public API with its input checks."""

import math

import numpy as np
import peers
from common import in_turn, model_set, row, wav2vec2_set

from ctcdecode_cli import BeamDecoder, Vocabulary

SUBWORDS = "hf:nvidia/parakeet-ctc-0.6b"
WIDTHS = {1025: 151, 5000: 40}  # columns, and how many utterances are widened to them


def run(settings):
    wav2vec2 = wav2vec2_set(settings)
    words_read(wav2vec2)
    large_vocabularies(wav2vec2)
    sets = (
        wav2vec2,
        model_set(settings, "lstm"),
        model_set(settings, SUBWORDS, 54, options=("--precision", "bfloat16")),
    )
    row("emissions", "pruning", "beam", "ours: us a frame (errors %)", *peers.WITHOUT_LM, "ratio")
    for whole in sets:
        for pruned in (True, False) if whole.name != SUBWORDS else (True,):
            data = whole if pruned else whole.first(15)
            for beam_size in (10, 100):
                decoder = BeamDecoder(
                    data.vocabulary, beam_size, prune=None if pruned else math.inf
                )
                ours = data.time(lambda matrix, decoder=decoder: decoder.decode(matrix)[0].text)
                theirs = {
                    name: data.time(*make(data, beam_size, pruned))
                    for name, make in peers.WITHOUT_LM.items()
                    if _is_bearable(name, data, beam_size, pruned)
                }
                shown = [ours, *map(theirs.get, peers.WITHOUT_LM)]
                cells = ["{:.3g} ({:.2f})".format(*cell) if cell else "-" for cell in shown]
                ratio = min(theirs.values())[0] / ours[0]
                row(data.name, "default" if pruned else "none", beam_size, *cells, ratio)


def words_read(data):
    """fast-ctc-decode always returns its tokens' frames, but no words or confidences."""
    decoder, (theirs, inputs) = BeamDecoder(data.vocabulary, 10), peers.rust(data, 10, True)

    def timed_words(matrix):
        return [(w.start, w.end, w.confidence) for w in decoder.decode(matrix)[0].words]

    peer, text, words = _per_frame(
        data.frames,
        lambda: list(map(theirs, inputs)),
        lambda: [decoder.decode(matrix)[0].text for matrix in data.matrices],
        lambda: list(map(timed_words, data.matrices)),
    )
    row("V = 32, beam 10", "ours: us a frame", "fast-ctc-decode", "ratio")
    row("the text", text, peer, peer / text)
    row("every word's times and confidence", words, peer, peer / words)


def large_vocabularies(data):
    """Columns of noise are added after the real ones, or the two kinds are shuffled together."""
    row("V, beam 10", "real columns", "ours: us a frame", "argmax", "ours / argmax")
    random = np.random.default_rng(0)
    for columns, count in WIDTHS.items():
        some, added = data.first(count), columns - len(data.vocabulary)
        tokens = np.array([*data.vocabulary.tokens, *map(chr, range(0x4E00, 0x4E00 + added))])
        orders = {"first": np.arange(columns), "shuffled": random.permutation(columns)}
        for name, order in orders.items():
            matrices = [
                np.hstack([m, random.standard_normal((len(m), added), "f") - 22]).take(order, 1)
                for m in some.matrices
            ]
            blank = tokens[data.vocabulary.blank]
            decoder = BeamDecoder(Vocabulary(tokens[order].tolist(), str(blank)), 10)
            ours, argmax = _per_frame(
                some.frames,
                lambda d=decoder, ms=matrices: [d.decode(matrix)[0].text for matrix in ms],
                lambda ms=matrices: [matrix.argmax(1) for matrix in ms],
            )
            row(columns, name, ours, argmax, ours / argmax)


def _per_frame(frames, *passes):
    return [1e6 * seconds / frames for seconds in in_turn(*passes, rounds=15)]


def _is_bearable(peer, data, beam_size, pruned):
    """These would take minutes, and are far from the fastest at the smaller beam."""
    if peer == "pyctcdecode":
        return pruned and (beam_size == 10 or data.vocabulary.kind != "phonemes")
    return pruned or beam_size == 10 or peer != "ctc-beam-decoder"
