"""A long recording, searched in segments, against one search of the whole."""

import pickle

import numpy as np
import pytest
from helpers import one_hot
from pytest import approx

from ctcdecode_cli import BeamDecoder, GreedyDecoder, LongSearch, Vocabulary

AB = Vocabulary("_|ab")


def in_segments(decoder, rows, size=777):
    search = LongSearch(decoder)
    for first in range(0, len(rows), size):
        search.feed(rows[first : first + size])
        assert search.partial()[0].text.endswith(search.recent())
    return search.finish()


def assert_as_uncut(decoder, rows):
    [whole, *_], [best, *_] = decoder.decode(rows), in_segments(decoder, rows)
    assert [best] == in_segments(decoder, rows, len(rows))[:1]
    assert (best.text, best.score) == (whole.text, approx(whole.score, abs=0.05))
    assert [(t.label, t.start, t.end) for t in best.tokens] == [
        (t.label, t.start, t.end) for t in whole.tokens
    ]
    return best


@pytest.mark.parametrize("make", [GreedyDecoder, lambda v: BeamDecoder(v, nbest=3)])
def test_any_chunking_equals_one_search(make):
    words = np.random.default_rng(0).choice(["a a _ b |", "b _ b a _ _ _ | _", "a | _ _"], 1500)
    rows, decoder = one_hot(AB, " ".join(words)) * 0.9996 + 0.0001, make(AB)
    best, whole = assert_as_uncut(decoder, rows), decoder.decode(rows)[0]
    assert in_segments(decoder, rows) == in_segments(decoder, rows, len(rows))
    assert [(w.label, w.start, w.end) for w in best.words] == [
        (w.label, w.start, w.end) for w in whole.words
    ]


@pytest.mark.parametrize("pause", [30, 2500])
@pytest.mark.parametrize(
    "tokens, filler, first, options",
    [
        ("_|abxy", "x |", "a |", {"hotwords": ["a b"]}),
        ("_|abxy", "x |", "a", {"hotwords": ["a b"], "lexicon": ["x", "y"]}),
        ("_|我们找到", "找 _", "我", {"hotwords": ["我们"]}),
        ("_abxy", "x _", "a", {"hotwords": ["ab"]}),
    ],
)
def test_a_hotword_phrase_that_holds_the_longest_pause(tokens, filler, first, options, pause):
    vocabulary, boundary = Vocabulary(tokens), "| " * ("|" in filler)
    before = one_hot(vocabulary, f"{filler} " * 1100 + first + " _" * pause + " " + boundary)
    doubtful = 0.4 * one_hot(vocabulary, tokens[-3]) + 0.6 * one_hot(vocabulary, tokens[-1])
    rows = np.concatenate([before, doubtful, one_hot(vocabulary, boundary + f"{filler} " * 2000)])
    best = assert_as_uncut(BeamDecoder(vocabulary, **options), rows)
    assert best.score == approx(5 + np.log(0.4))


@pytest.mark.parametrize("make", [GreedyDecoder, BeamDecoder])
@pytest.mark.parametrize("path", ["a " * 7000, "b | " * 700 + "a " * 2000 + "| b", "a a b " * 2000])
def test_no_cut_falls_inside_a_token_or_a_word(make, path):
    assert_as_uncut(make(AB), one_hot(AB, path))


def test_a_cut_puts_no_space_in_an_unspaced_script():
    vocabulary = Vocabulary("_|我们")
    for path in ("我 _ 们 _ _ " * 1500, "我 们 _ | _ " * 1500):
        assert_as_uncut(GreedyDecoder(vocabulary), one_hot(vocabulary, path))


def test_memory_is_bounded_even_with_no_place_to_cut():
    search = LongSearch(GreedyDecoder(AB))
    search.feed(one_hot(AB, "a b " * 20_000))
    assert len(search.recent()) < 30_000


def test_the_result_pickles():
    [best] = in_segments(BeamDecoder(AB), one_hot(AB, "a _ b | _ " * 1000))
    copy = pickle.loads(pickle.dumps(best))
    assert (copy, list(copy.tokens), list(copy.words)) == (
        best,
        list(best.tokens),
        list(best.words),
    )
