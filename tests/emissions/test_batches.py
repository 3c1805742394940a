"""Padded batches."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import objects, one_hot

from ctcdecode_cli import BeamDecoder, InputError, Vocabulary


def clear(vocabulary, path):
    return np.log(0.99 * one_hot(vocabulary, path) + 0.01 / len(vocabulary))


def test_padded_batches(run, refused):
    Path("v").write_text("_\na\nb\n")
    batch = np.stack([clear(Vocabulary("_ab"), path) for path in ("a b a", "b a b")])
    np.savez("hf.npz", logits=batch, attention_mask=[[1, 1, 1], [1, 0, 0]])
    torch.save((torch.tensor(batch), torch.tensor([3, 1]), torch.zeros(2, 3)), "nemo.pt")
    for name in ("hf.npz", "nemo.pt"):
        found = objects(run("decode", name, "--vocab", "v", "--format", "json"))
        assert [one["hypotheses"][0]["text"] for one in found] == ["aba", "b"]
    np.savez("one.npz", logits=batch[1], attention_mask=[1, 0, 0])
    assert run("decode", "one.npz", "--vocab", "v", "--format", "trn").stdout == "b (one)\n"
    np.savez("left.npz", logits=batch, attention_mask=[[1, 1, 1], [0, 0, 1]])
    assert "padded on the right" in refused("decode", "left.npz", "--vocab", "v")
    batch[1, 1:] = -100
    np.save("filled.npy", batch[1])
    assert "padding" in refused("decode", "filled.npy", "--vocab", "v")


@pytest.mark.parametrize("count", [1, 4, 32])
def test_time_major_batches_are_refused(count):
    random, vocabulary = np.random.default_rng(0), Vocabulary("_abcdefghijklmnopqrstuvwxyz")
    paths = (random.integers(27, size=(count, 100)) * random.integers(2, size=(count, 100))).repeat(
        2, 1
    )
    batch, decoder = np.eye(27)[paths], BeamDecoder(vocabulary)
    with pytest.raises(InputError, match=r"\(T, B, V\)"):
        decoder.decode_batch(batch.swapaxes(0, 1))
    in_order = np.eye(27)[np.sort(random.integers(1, 10, 128))[:, None].repeat(3, 1)]
    for short in (
        batch.reshape(-1, 20, 27),
        batch.reshape(-1, 4, 27),
        batch[[0] * 99, :30],
        in_order,
    ):
        assert len(decoder.decode_batch(short)) == len(short)
