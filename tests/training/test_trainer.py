import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
import torch
from helpers import CLIP, objects

from ctcdecode_cli.training import trainer

SMALL = ["--width", 16, "--channels", 16, "--batch-seconds", 10, "--threads", 1]


@pytest.fixture
def words():
    """Three words cut out of a recording, in the `text.csv` layout."""
    samples, rate = soundfile.read(CLIP)
    cuts = {"not": (0.55, 1.05), "disposed": (1.45, 2.1), "man": (2.3, 2.8)}
    for word, (start, end) in cuts.items():
        soundfile.write(f"{word}.wav", samples[int(start * rate) : int(end * rate)], rate)
    Path("text.csv").write_text("".join(f"{word},{word},0.5\n" for word in cuts))
    return "."


def weights(path):
    return torch.cat([tensor.flatten() for tensor in torch.load(path)["encoder"].values()])


@pytest.mark.parametrize(
    "sizes",
    [
        "--arch lstm --width 64 --channels 64 --layers 1 --epochs 200",
        "--arch tacotron --width 32 --banks 2 --reduction 5 --ctc-weight 0",
    ],
)
def test_a_few_utterances_are_learnt_to_zero_errors(run, refused, words, sizes):
    options = "--epochs 100 --no-augment --dropout 0 --learning-rate 0.05 --threads 1"
    log = run("train", words, "-o", "m.pt", "--valid", words, *f"{options} {sizes}".split()).stdout
    assert log.endswith(" 0.00%\n")
    [figures] = objects(run("eval", words, "--model", "m.pt", "--format", "json"))
    assert figures["error_rate"] == 0
    assert Path("m.pt.png").read_bytes().startswith(b"\x89PNG")
    if "tacotron" in sizes:
        assert figures["decoder"] == "attention"
        assert "no CTC head" in refused("eval", words, "--model", "m.pt", "--decoder", "beam")
        [line] = run("decode", "man.wav", "--model", "m.pt", "--format", "ctm").stdout.splitlines()
        assert line.split()[4] == "man"


def test_a_run_stopped_within_an_epoch_resumes_to_the_same_weights(run, refused, monkeypatch):
    command = ["train", "demo", "--epochs", 2, *SMALL]
    run(*command, "-o", "whole.pt")
    run(*command, "-o", "other.pt", "--seed", 1)
    assert not torch.equal(weights("whole.pt"), weights("other.pt"))

    step, calls = trainer.Trainer._step, iter(range(99))

    def stopping(*args):
        if next(calls) == 5:
            raise KeyboardInterrupt
        return step(*args)

    monkeypatch.setattr(trainer, "_SAVE_SECONDS", 0)
    monkeypatch.setattr(trainer.Trainer, "_step", stopping)
    run(*command, "-o", "parts.pt", status=130)
    assert "--resume" in refused(*command, "-o", "parts.pt")
    assert "other data or options" in refused(*command, "-o", "parts.pt", "--resume", "--seed", 1)
    assert run(*command, "-o", "parts.pt", "--resume").stdout.startswith("epoch 2/2")
    assert torch.equal(weights("whole.pt"), weights("parts.pt"))


def test_bad_files_are_left_out_and_rows_held_out(run, refused, corpus):
    (corpus / "austen-0870.flac").write_text("broken")
    result = run("train", corpus, "-o", "m.pt", "--epochs", 1, "--hold-out", 2, *SMALL)
    assert "austen-0870 is left out" in result.stderr and "training on 2 utt" in result.stderr
    assert "PER" in result.stdout
    assert "--banks does not apply" in refused("train", corpus, "-o", "n.pt", "--banks", 2)


def test_fine_tuning_starts_from_the_checkpoint(run, refused, published):
    command = ["train", "demo", "--init", published[1], "--epochs", 1, "--learning-rate", 1e-4]
    run(*command, "-o", "m.pt")
    assert 0 < (weights("m.pt") - weights(published[1])).abs().max() < 1e-3
    assert "--init" in refused(*command, "-o", "n.pt", "--width", 8)


def test_two_processes(run):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launch += [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]

    def together(*args):
        command = [*launch, "-m", "ctcdecode_cli", *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=200)

    assert together("train", "demo", "-o", "m.pt", "--epochs", 1, *SMALL).stdout.count("epoch") == 1
    assert weights("m.pt").isfinite().all()
    [alone], [shared] = (objects(f("eval", "demo", "--format", "json")) for f in (run, together))
    assert (shared["error_rate"], shared["utterances"]) == (alone["error_rate"], 5)
    together("emit", "demo", "-o", "e.npz")
    [saved] = objects(run("eval", "e.npz", "--references", "demo", "--format", "json"))
    assert saved["error_rate"] == alone["error_rate"]
