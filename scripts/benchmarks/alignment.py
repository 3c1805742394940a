"""The best path, and all of `align`, beside torchaudio's `forced_align` and `merge_tokens`."""

import numpy as np
import torch
from common import fastest, in_turn, model_set, row, wav2vec2_set
from torchaudio.functional import forced_align, merge_tokens

from ctcdecode_cli import align
from ctcdecode_cli.alignment.graph import Graph
from ctcdecode_cli.alignment.viterbi import best_path


def run(settings):
    torch.set_num_threads(1)
    row(
        "emissions", "ours, us an utterance", "torchaudio's", "ratio", "scores equal", "ours higher"
    )
    for data in (model_set(settings, "lstm"), wav2vec2_set(settings)):
        _compare(data)


def _compare(data):
    given = list(zip(data.matrices, data.references, strict=True))
    tokens = [align(*pair, data.vocabulary, strict=True).token_ids for pair in given]
    pairs = list(zip(data.matrices, tokens, strict=True))
    tensors = [(torch.tensor(matrix)[None], torch.tensor([ids])) for matrix, ids in pairs]
    ours, found = fastest(lambda: [best_path(m, Graph(ids), 0).score for m, ids in pairs], 3)
    theirs, truth = fastest(lambda: [forced_align(*pair)[1] for pair in tensors], 3)
    gains = np.subtract(found, [scores.double().sum().item() for scores in truth])
    times = 1e6 * ours / len(pairs), 1e6 * theirs / len(pairs), theirs / ours
    row(data.name, *times, f"{sum(abs(gains) < 1e-3)} of {len(gains)}", sum(gains >= 1e-3))

    def peer():
        found = (forced_align(*pair) for pair in tensors)
        return [merge_tokens(path[0], scores[0].exp()) for path, scores in found]

    ours, theirs = in_turn(
        lambda: [align(*pair, data.vocabulary).tokens for pair in given], peer, rounds=5
    )
    row(
        f"{data.name}, text to spans",
        1e6 * ours / len(pairs),
        1e6 * theirs / len(pairs),
        theirs / ours,
    )
