"""Whole commands, start-up included."""

import sys

import numpy as np
import plain_loop
import torch
from common import CTCDECODE, EVERY_CACHE, HERE, process, row, sample, wav2vec2_set

from ctcdecode_cli.models import checkpoint_path
from ctcdecode_cli.models.lstm import LstmNetwork


def run(settings):
    root, matrix = ("--root", settings.root), settings.work / "one.npy"
    np.save(matrix, wav2vec2_set(settings).matrices[0])
    vocab = "--vocab", settings.data / "wav2vec2/vocab.json"
    row("command", "s", "MB")
    for name, command in {
        "python -c 'import torch'": [sys.executable, "-c", "import torch"],
        "--help": [*CTCDECODE, "--help"],
        "decode --index 0": [*CTCDECODE, "decode", "--index", 0, *root],
        "decode one.npy": [*CTCDECODE, "decode", matrix, *vocab],
    }.items():
        done = process(*command, repeat=5)
        row(name, done.seconds, round(done.megabytes))
    for name, cold in (("a new transcript", EVERY_CACHE[:1]), ("the first run ever", EVERY_CACHE)):
        done = process(*CTCDECODE, "decode", "--index", 0, *root, repeat=3, cold=cold)
        row(f"decode --index 0, {name}", done.seconds, round(done.megabytes))

    full_size = settings.work / "full-size.pt"
    torch.manual_seed(0)
    network = LstmNetwork(128, 1024)
    torch.save({name: part.state_dict() for name, part in network.named_children()}, full_size)
    process(
        *CTCDECODE,
        "emit",
        "dev-clean",
        *root,
        "--limit",
        40,
        "--model",
        full_size,
        "-o",
        matrix.with_suffix(".npz"),
    )
    saved, forward = np.load(matrix.with_suffix(".npz")), plain_loop.load(full_size)
    apart = max(
        abs(saved[u.id] - forward(u.path).numpy()).max() for u in sample(settings, every=1)[:40]
    )
    row("full size: emit's largest difference from the plain pass", float(apart))

    process(*CTCDECODE, "eval", "dev-clean", *root)  # fills the caches
    row("eval dev-clean", "s", "MB", "times the plain loop's speed", "PER")
    for name, path in (("lstm", checkpoint_path("lstm")), ("full size, random", full_size)):
        split = settings.root / "LibriSpeech/dev-clean"
        plain = process(sys.executable, HERE / "plain_loop.py", path, split)
        row(
            f"{name}, plain loop",
            plain.seconds,
            round(plain.megabytes),
            1,
            plain.output.strip()[:5],
        )
        process(*CTCDECODE, "eval", "demo", "--model", path, "--precision", "int8")  # converts it
        for precision, cold in (("float32", ()), ("int8", ()), ("float32", EVERY_CACHE)):
            options = "--model", path, "--precision", precision
            ours = process(*CTCDECODE, "eval", "dev-clean", *root, *options, cold=cold)
            figures = ours.seconds, round(ours.megabytes), plain.seconds / ours.seconds
            row(
                f"{name}, {precision}" + ", empty caches" * bool(cold),
                *figures,
                ours.output.split()[1],
            )
