"""Checking scores, and turning them into log-probabilities."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import one_hot
from pytest import approx

from ctcdecode_cli import BeamDecoder, GreedyDecoder, InputError, Vocabulary
from ctcdecode_cli.emissions.softmax import likeliest_tokens

A, AB, ABC = Vocabulary("_a"), Vocabulary("_ab"), Vocabulary("_abc")


BOTH = pytest.mark.parametrize("make", [GreedyDecoder, BeamDecoder])


def ranked(vocabulary, rows, **options):
    decoder = BeamDecoder(vocabulary, nbest=10, **options)
    return [(h.text, approx(math.exp(h.score), abs=2e-4)) for h in decoder.decode(rows)]


@pytest.mark.parametrize(
    "row", [[0.9, 0.1], np.log([0.9, 0.1]), np.log([0.9, 0.1]) + 7, [0.9, 0.0999]]
)
def test_kind_of_scores(row):
    found = [(text, round(p.expected, 3)) for text, p in ranked(A, [row] * 3)]
    assert found == [("", 0.729), ("a", 0.262), ("aa", 0.009)]


@BOTH
def test_infinities(make):
    [best] = make(A).decode([[0, -math.inf], [-math.inf, 0]])
    assert (best.text, best.score) == ("a", 0)


@pytest.mark.parametrize(
    "row, cause",
    [([0, np.nan], "NaN"), ([-np.nan, 0], "NaN"), ([np.inf, 0], "+inf"), ([-np.inf] * 2, "-inf")],
)
def test_broken_rows(refused, row, cause):
    Path("v.txt").write_text("_\na\n")
    np.save("m.npy", [[-1, -2], [-1, -2], row])
    message = refused("decode", "m.npy", "--vocab", "v.txt")
    assert "m.npy: frame 2" in message and cause in message


@BOTH
def test_broken_shapes(make):
    with pytest.raises(InputError, match="transpose"):
        make(A).decode(np.full((2, 5), 0.5))
    [best] = make(A).decode(np.zeros((0, 2)))
    assert (best.text, best.score, best.words) == ("", 0, [])


@BOTH
def test_padding(make):
    vocabulary = Vocabulary("ab_")
    alone = one_hot(vocabulary, "a _")
    padded, decoder = np.pad(alone, [(0, 2), (0, 0)]), make(vocabulary)
    assert decoder.decode(alone)[0].text == "a"
    for threads in (1, 2):
        batch = decoder.decode_batch(np.stack([padded] * 5), [2] * 5, threads=threads)
        assert batch == [decoder.decode(alone)] * 5
    with pytest.raises(InputError, match="frame 2 is all zeros"):
        decoder.decode(padded)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_tensors_are_taken_and_left_unchanged(dtype):
    logits = torch.tensor([[0.0, 9, -3], [9, 0, -3], [-3, 0, 9]], dtype=dtype, requires_grad=True)
    before = logits.clone()
    assert BeamDecoder(Vocabulary("_ab")).decode(logits)[0].text == "ab"
    assert torch.equal(logits, before)


def test_normalisation_equals_log_softmax():
    from ctcdecode_cli.emissions.checking import to_log_probs

    for size, scale in itertools.product([2, 31, 56, 1025], [0.1, 5, 200]):
        logits = torch.randn(20, size, generator=torch.Generator().manual_seed(size)) * scale - 1
        truth = logits.double().log_softmax(1).numpy()
        assert to_log_probs(logits.numpy()) == approx(truth, rel=1e-6, abs=2e-6)


@pytest.mark.parametrize("columns", [3, 700])
@pytest.mark.parametrize(
    "where, value, cause",
    [(-1, np.nan, "NaN"), (1, np.inf, r"\+inf"), (..., -np.inf, "-inf"), (..., -100, "-100")],
)
def test_a_late_fault_is_named_and_leaves_a_stream_as_it_was(columns, where, value, cause):
    decoder = BeamDecoder(Vocabulary([f"▁{i}" for i in range(columns)], 0), 2)
    logits = np.random.default_rng(0).standard_normal((1500, columns), np.float32) - 9
    logits[:, 0] = 0
    search, before = decoder.start(), decoder.decode(logits[:5])
    search.feed(logits[:5])
    logits[1400, where] = value
    for call, frames in (decoder.decode, logits), (search.feed, logits[5:]):
        with pytest.raises(InputError, match=f"frame 1400 .*{cause}"):
            call(frames)
    assert search.finish() == before


@pytest.mark.parametrize("columns", [1, 7, 56, 1025])
def test_the_likeliest_tokens_are_numpys_with_its_ties(columns):
    values = np.float32([-np.inf, -30, -1.5, -1e-40, -0.0, 0.0, 2])
    random = np.random.default_rng(0)
    scores = values[random.integers(random.integers(1, 8, (200, 1)), size=(200, columns))]
    assert likeliest_tokens(scores).tolist() == scores.argmax(1).tolist()
