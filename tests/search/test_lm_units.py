"""How a language model's entries are matched with a vocabulary's tokens."""

import math

from helpers import write_arpa
from pytest import approx

from ctcdecode_cli import BeamDecoder, Vocabulary


def test_nemo_writes_each_subword_as_a_character():
    tokens = ["<unk>", "▁the", "▁c", "at", "ot", "e", "<blk>"]
    unigrams = {"<s>": (-99, -0.1), "</s>": -1, "▁the": -1, "▁c": (-1, -0.2), "at": -1.5, "ot": -1}
    code = {token: chr(i + 100) for i, token in enumerate(tokens)}
    coded = [
        {" ".join(code.get(word, word) for word in key.split()): p for key, p in order.items()}
        for order in ({**unigrams, "e": -2}, {"▁c at": -0.1})
    ]
    rows = [[0, 1, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0], [0, 0, 0, 0.45, 0.55, 0, 0]]
    [best] = BeamDecoder(Vocabulary(tokens, 6), lm=write_arpa("nemo", *coded)).decode(rows)
    assert (best.text, best.lm_score) == ("the cat", approx(-3.2 * math.log(10)))
