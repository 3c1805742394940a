"""Saved emissions as a source: their ids, masks, number and identity."""

from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

from ctcdecode_cli import GreedyDecoder, Vocabulary
from ctcdecode_cli.jobs.saved_source import SavedSource

BATCH = np.eye(3, dtype="f4")[[[1, 2], [2, 1]]]
MASK = np.array([[True, True], [True, False]])


@pytest.fixture(autouse=True)
def vocab():
    Path("v").write_text("_\na\nb\n")


def texts(*names, **options):
    source = SavedSource(list(map(Path, names)), Path("v"), **options)
    decoder = GreedyDecoder(source.vocabulary)
    return {u.id: decoder.decode(source.hear([u])[0].whole())[0].text for u in source.utterances}


def test_ids():
    np.savez("m.npz", _u1=BATCH[0], u2=BATCH[1], _note="hello", _settings={"a": 1})
    assert texts("m.npz") == {"_u1": "ab", "u2": "ba"}
    np.savez("m.npz", ids=BATCH[0], u2=BATCH[1])
    assert texts("m.npz") == {"ids": "ab", "u2": "ba"}
    np.savez("m.npz", logits=BATCH, ids=[b"u1", "é".encode()])
    assert texts("m.npz") == {"u1": "ab", "é": "ba"}


def test_boolean_masks():
    np.savez("a.npz", logits=BATCH, mask=MASK)
    np.savez("b.npz", logits=BATCH, padding_mask=~MASK)
    safetensors.numpy.save_file({"logits": BATCH, "attention_mask": MASK}, "c.safetensors")
    torch.save((torch.tensor(BATCH), torch.tensor(MASK)), "d.pt")
    assert list(texts("a.npz", "b.npz", "c.safetensors", "d.pt").values()) == ["ab", "b"] * 4
    np.save("e.npy", np.asfortranarray(BATCH))
    np.save("mask.npy", MASK)
    assert texts("e.npy", lengths=Path("mask.npy")) == {"e-0": "ab", "e-1": "b"}


def test_probabilities_rounded_below_zero():
    [best] = GreedyDecoder(Vocabulary("_ab")).decode([[-1e-9, 0.75, 0.25]])
    assert best.score == pytest.approx(np.log(0.75))


@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_more_files_than_may_be_open(suffix):
    resource = pytest.importorskip("resource")
    names = [f"{i}.{suffix}" for i in range(300)]
    for name in names:
        (np.save if suffix == "npy" else np.savez)(name, BATCH[0])
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        assert list(texts(*names).values()) == ["ab"] * 300
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_the_description_changes_with_the_files():
    def describe():
        return SavedSource([Path("m.npy")], Path("v"), lengths=Path("n.npy")).describe()

    np.save("m.npy", BATCH)
    np.save("n.npy", [2, 1])
    first = describe()
    np.save("n.npy", [2, 2])
    second = describe()
    Path("v").write_text("_\nb\na\n")
    assert first != second != describe() == describe()
