"""The search with no LM, on one thread, through the public API with its input checks."""

import math

import peers
from common import model_set, row, wav2vec2_set

from ctcdecode_cli import BeamDecoder

SUBWORDS = "hf:nvidia/parakeet-ctc-0.6b"


def run(settings):
    sets = (
        wav2vec2_set(settings),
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


def _is_bearable(peer, data, beam_size, pruned):
    """These would take minutes, and are far from the fastest at the smaller beam."""
    if peer == "pyctcdecode":
        return pruned and (beam_size == 10 or data.vocabulary.kind != "phonemes")
    return pruned or beam_size == 10 or peer != "ctc-beam-decoder"
