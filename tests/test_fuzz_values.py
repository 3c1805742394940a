"""Stored files that are whole but hold the wrong things: a command runs, or says why in a line."""

import copy
import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from click.testing import CliRunner

from ctcdecode_cli.cli.main import main
from ctcdecode_cli.models.checkpoint import save_network
from ctcdecode_cli.models.lstm import LstmNetwork
from ctcdecode_cli.models.tacotron import Tacotron

ROUNDS = int(os.environ.get("CTCDECODE_FUZZ_ROUNDS", 150)) // 3
PLAIN = [
    None,
    True,
    0,
    -1,
    2,
    10**9,
    10**30,
    0.5,
    float("nan"),
    "",
    "x",
    "\ud800",
    "\udce9",
    [],
    [1],
    [[]],
    {},
    {"a": 1},
]
GONE = object()


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def mutations(seed, strange):
    """Copies of nested dicts and lists, each with one part removed or replaced."""
    dice, every = random.Random(0), list(places(seed))[1:]
    for _ in range(ROUNDS):
        *path, last = min(dice.choices(every, k=2), key=len)
        changed = holder = copy.deepcopy(seed)
        for key in path:
            holder = holder[key]
        holder[last] = dice.choice([GONE, *strange(holder[last])])
        if holder[last] is GONE:
            del holder[last]
        yield changed


def status(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code in (0, 2, 3)
    assert result.exit_code != 2 or result.stderr.splitlines()[-1].startswith("Error: ")
    return result.exit_code


@pytest.fixture
def clip():
    soundfile.write("a.wav", np.sin(np.arange(4000) / 9), 16000)
    Path("a.txt").write_text("a")
    return "a.wav"


@pytest.mark.parametrize(
    "make", [lambda: LstmNetwork(2, 2, 1), lambda: Tacotron(2, 1)], ids=["lstm", "tacotron"]
)
def test_checkpoints(clip, make):
    def strange(old):
        if not torch.is_tensor(old):
            return [*PLAIN, torch.ones(2)]
        return [
            None,
            old[:0],
            old[None],
            old * 6e4,
            old.int(),
            old.to_sparse(),
            old.float() * 1j,
            old.to("meta"),
        ]

    torch.manual_seed(0)
    save_network(make(), Path("m.pt"))
    statuses = set()
    for checkpoint in mutations(torch.load("m.pt"), strange):
        torch.save(checkpoint, "m.pt")
        statuses.add(status("decode", clip, "--model", "m.pt", "--format", "json"))
    assert 2 in statuses


def test_emissions(clip):
    def strange(old):
        if not isinstance(old, np.ndarray):
            return PLAIN
        return [old[None], old.astype(str), np.zeros(0), np.array(-1), np.array(1e300), np.eye(56)]

    assert status("emit", clip, "-o", "e.npz") == 0
    seed = dict(np.load("e.npz"))
    seed["_details"] = json.loads(str(seed["_details"])) | {"failed": {"b": "why"}}
    statuses = set()
    for arrays in mutations(seed, strange):
        np.savez("e.npz", **{k: json.dumps(v) if k == "_details" else v for k, v in arrays.items()})
        statuses.add(status("decode", "e.npz", "--format", "ctm"))
    assert 2 in statuses


def test_results_and_manifests(clip):
    assert status("eval", clip, "--results", "r.jsonl") == 0
    results = list(map(json.loads, Path("r.jsonl").read_text().splitlines()))
    manifest = [
        {"id": "a", "audio_filepath": clip, "text": "a", "speaker": 1, "offset": 0, "duration": 0.2}
    ]
    statuses = set()
    for seed, *commands in (
        (
            results,
            ["score", "f.jsonl", "f.jsonl", "--report", "r.html"],
            ["eval", clip, "--results", "f.jsonl"],
        ),
        (manifest, ["eval", "f.jsonl", "--details"], ["emit", "f.jsonl", "-o", "e.npz"]),
    ):
        for rows in mutations(seed, lambda _: PLAIN):
            Path("f.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            statuses.update(status(*command) for command in commands)
    assert {0, 2} <= statuses
