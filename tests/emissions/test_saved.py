"""Saved emissions."""

import gc
import json
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import objects, one_hot

from ctcdecode_cli import Vocabulary
from ctcdecode_cli.emissions.arrays import open_arrays


@pytest.fixture
def batch():
    Path("v.txt").write_text("_\na\nb\n")
    rows = torch.tensor(one_hot(Vocabulary("_ab"), "a _ a b _ _")).view(2, 3, 3) * 8 - 1
    rows[1, 1:] = 0
    return rows, torch.tensor([3, 1])


@pytest.mark.parametrize(
    "name, save",
    [
        ("m.npz", lambda x, n, f: np.savez(f, logits=x.half(), lengths=n)),
        ("m.npz", lambda x, n, f: np.savez_compressed(f, x=x[0].softmax(1), y=x[1, :1])),
        ("m.pt", lambda x, n, f: torch.save((x.bfloat16(), n), f)),
        ("m.pt", lambda x, n, f: torch.save([x[0], x[1, :1]], f)),
        ("m.pt", lambda x, n, f: torch.save({"log_probs": x, "output_lengths": n}, f)),
        (
            "m.safetensors",
            lambda x, n, f: safetensors.torch.save_file({"e": x.bfloat16(), "lens": n}, f),
        ),
    ],
)
def test_saved_emissions(run, batch, name, save):
    save(*batch, name)
    results = objects(run("decode", name, "--vocab", "v.txt", "--format", "json"))
    assert [result["hypotheses"][0]["text"] for result in results] == ["aa", "b"]
    assert results[0]["time_unit"] == "frames"


def test_times_need_the_frame_step(run, refused, batch):
    np.save("m.npy", batch[0])
    np.save("n.npy", batch[1])
    command = ["decode", "m.npy", "--lengths", "n.npy", "--vocab", "v.txt", "--format", "ctm"]
    assert "--frame-seconds" in refused(*command)
    assert run(*command, "--frame-seconds", 0.02).stdout.startswith("m-0 1 0.000 0.060 aa ")
    assert "--vocab" in refused("decode", "m.npy")


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_loading_runs_no_code(refused, batch):
    torch.save(Payload(), "m.pt")
    np.save("m.npy", np.array([Payload()]))
    np.savez("m.npz", np.array([Payload()]))
    Path("raw.npy").write_bytes(pickle.dumps(Payload()))
    messages = [
        refused("decode", name, "--vocab", "v.txt")
        for name in ("m.pt", "m.npy", "m.npz", "raw.npy")
    ]
    messages.append(refused("eval", "demo", "--model", "m.pt"))
    assert not Path("ran").exists()
    assert not any("weights_only" in m or "allow_pickle" in m for m in messages)


def test_format_1_of_emissions_opens(run):
    details = {
        "model": "m",
        "kind": "characters",
        "boundary": "",
        "delay": 0,
        "hold": 0,
        "failed": {},
    }
    stored = {"_format": 1, "_vocabulary": ["_", "a"], "_blank": 0, "_frame_seconds": 0.5}
    np.savez("e.npz", u=np.log([[0.9, 0.1], [0.1, 0.9]]), **stored, _details=json.dumps(details))
    assert run("decode", "e.npz", "--format", "ctm").stdout == "u 1 0.500 0.500 a 0.9000\n"


@pytest.mark.parametrize(
    "arguments, absent",
    [
        ("decode m.safetensors --vocab v.txt", "torch"),
        ("score t.txt t.txt", "torch numba"),
        ("--help", "torch numba numpy"),
    ],
)
def test_what_is_not_imported(batch, arguments, absent):
    safetensors.torch.save_file({"e": batch[0][0]}, "m.safetensors")
    Path("t.txt").write_text("u1 some words\n")
    command = [sys.executable, "-X", "importtime", "-m", "ctcdecode_cli", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported and imported.isdisjoint(absent.split())


def test_threads_read_one_npz_while_garbage_is_collected():
    class Garbage:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            time.sleep(0)  # lets another thread in

    def read(i):
        Garbage()
        return arrays["u"]().sum() if i % 2 else next(arrays["u"]().sum() for _ in [0])

    np.savez("e.npz", u=np.ones((2, 3)))
    arrays, threshold = open_arrays(Path("e.npz")), gc.get_threshold()
    gc.set_threshold(20, 10**6, 10**6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(read, range(10_000))) == {6}
    finally:
        gc.set_threshold(*threshold)
