"""Small inputs of the kinds that trip CTC decoders up, each with its right result."""

import math

import numpy as np
import pytest
from helpers import one_hot, write_arpa
from pytest import approx

from ctcdecode_cli import BeamDecoder, GreedyDecoder, InputError, Vocabulary, align

A, AB, ABC = Vocabulary("_a"), Vocabulary("_ab"), Vocabulary("_abc")


BOTH = pytest.mark.parametrize("make", [GreedyDecoder, BeamDecoder])


def ranked(vocabulary, rows, **options):
    decoder = BeamDecoder(vocabulary, nbest=10, **options)
    return [(h.text, approx(math.exp(h.score), abs=2e-4)) for h in decoder.decode(rows)]


def test_paths_are_summed():
    rows = [[0.6, 0.4]] * 2
    assert GreedyDecoder(A).decode(rows)[0].text == ""
    assert ranked(A, rows) == [("a", 0.64), ("", 0.36)]


def test_width_one_is_not_greedy():
    rows = [[0.1, 0.9, 0], [0.3, 0.3, 0.4]]
    assert GreedyDecoder(AB).decode(rows)[0].text == "ab"
    assert BeamDecoder(AB, 1).decode(rows)[0].text == "a"


def test_repeats_and_the_blank():
    rows = np.array([[0.1, 0.8, 0.1], [0.8, 0.1, 0.1], [0.1, 0.8, 0.1]])
    assert ranked(AB, rows)[:2] == [("aa", 0.512), ("a", 0.209)]
    assert ranked(Vocabulary("ab_"), np.roll(rows, -1, 1))[:2] == [("aa", 0.512), ("a", 0.209)]


def test_lm_and_vocabulary_disagree():
    vocabulary, rows = Vocabulary("_|ab"), [[0, 0, 1, 0], [0, 0, 0.4, 0.6]]
    upper = write_arpa("upper", {"A": -0.1, "AB": -3, "<unk>": -5})
    assert BeamDecoder(vocabulary, lm=upper).decode(rows)[0].text == "a"
    with pytest.raises(InputError, match="0 of its 2 entries"):
        BeamDecoder(vocabulary, lm=write_arpa("other", {"xy": -1, "zz": -1}))


def test_timestamps():
    rows = [[1 - p, p] for p in (0.2, 0.1, 0.9, 0.1)]
    beam = BeamDecoder(A).decode(rows)[0]
    assert math.exp(beam.score) == approx(0.7704, abs=1e-4)
    for hypothesis in (beam, GreedyDecoder(A).decode(rows)[0], align(rows, "a", A)):
        [token] = hypothesis.tokens
        assert (token.start, token.end, token.confidence) == (2, 3, approx(0.9))


def test_hotwords():
    rows = [[0, 1, 0, 0], [0, 0, 0.4, 0.6]]
    assert ranked(ABC, rows, hotwords={"ab": 1.0}) == [("ab", 0.4 * math.e), ("ac", 0.6)]
    assert ranked(ABC, rows, hotwords=["ab:0.3"])[0][0] == "ac"
    for bonus in (1, 50):
        assert ranked(ABC, rows, hotwords={"abc": bonus}) == [("ac", 0.6), ("ab", 0.4)]
    with pytest.raises(InputError, match="hotword 'xyz'"):
        BeamDecoder(ABC, hotwords=["xyz"])


@pytest.mark.parametrize("place", range(6))
def test_pruning_waits_for_a_hotwords_bonus(place):
    rows = one_hot(ABC, "a b a b a b")
    rows[place] = rows[place] * 1e-8 + [0, 0, 0, 1]
    assert BeamDecoder(ABC, hotwords={"ababab": 19}).decode(rows)[0].text == "ababab"


@BOTH
def test_chunk_edges(make):
    rows, decoder = 0.7 * one_hot(AB, "a a _ a b") + 0.1, make(AB)
    [whole] = decoder.decode(rows)
    assert whole.text == "aab"
    for first in range(6):
        for second in range(first, 6):
            search = decoder.start()
            for chunk in np.split(rows, [first, second]):
                search.feed(chunk)
                search.partial()
            [best] = search.finish()
            assert (best.text, best.score, best.tokens) == (
                "aab",
                approx(whole.score),
                whole.tokens,
            )


def test_long_input():
    rows = np.full((100_000, 3), 0.05)
    rows[np.arange(len(rows)), np.arange(len(rows)) // 50 % 3] = 0.9
    assert GreedyDecoder(AB).decode(rows)[0].score == approx(-10536.05, abs=0.01)
    search = BeamDecoder(AB).start()
    search.feed(rows)
    [best] = search.finish()
    assert -10536 < best.score < 0
    assert len(best.tokens) == len(best.token_ids)
    assert len(search._space.prefixes) < 10 * len(best.token_ids)
