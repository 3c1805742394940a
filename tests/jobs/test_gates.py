import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, REPOSITORY

GATE = ("--baseline", "old", "--fail-if-worse")


def write(name, text, count):
    Path(name).write_text("".join(f"u{i} {text}\n" for i in range(count)))


@pytest.mark.parametrize(
    "count, shared, status, message",
    [
        (5, 5, 2, "could never fail"),
        (6, 6, 1, "significantly worse"),
        (100, 89, 2, "89 of these 100"),
        (100, 90, 1, "significantly worse"),
    ],
)
def test_a_comparison_needs_enough_pairs(run, count, shared, status, message):
    write("ref", "a b", count), write("old", "a b", shared), write("new", "a c", count)
    assert message in run("score", "ref", "new", *GATE, status=status).stderr
    run("score", "ref", "new", "--baseline", "old")


def test_a_gate_that_cannot_fail_is_refused_before_decoding(run, refused):
    run("eval", "demo", "--results", "old")
    assert "could never fail" in refused("eval", "demo", *GATE, "--results", "new")
    assert not Path("new").exists()


def test_a_baseline_of_phonemes_is_not_taken_for_bad_words(refused):
    write("ref", "the cat", 8), write("old", "DH AH0 K AE1 T", 8), write("new", "a bat", 8)
    assert "needs words" in refused("score", "ref", "new", *GATE)


def test_the_tolerance_is_in_points(run, refused):
    write("ref", "a b c d", 20), write("old", "a b c x", 20), write("new", "a b x x", 20)
    run("score", "ref", "new", *GATE, "--tolerance", 25)
    assert "25.00 points" in run("score", "ref", "new", *GATE, "--tolerance", 24.9, status=1).stderr
    assert "--fail-if-worse" in refused("score", "ref", "new", "--tolerance", 1)
    assert "--tolerance" in refused("score", "ref", "new", *GATE, "--tolerance", -1)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_ci_gate():
    Path("ctcdecode").write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    Path("ctcdecode").chmod(0o755)
    Path("vocab").write_text("<blank>\n|\na\nb\n")
    write("text", "a", 8)
    command = ["bash", REPOSITORY / "scripts" / "ci-gate.sh", "e.npz", "new folder/base.jsonl"]
    command += ["--vocab", "vocab", "--references", "text", "--decoder", "greedy"]
    path = f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}"

    def gate(column):
        np.savez("e.npz", **{f"u{i}": np.eye(4)[[column]] for i in range(8)})
        env = {**os.environ, "PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
        return subprocess.run(command, env=env, capture_output=True).returncode

    assert gate(2) == 0
    accepted = Path("new folder/base.jsonl").read_bytes()
    assert gate(3) == 1
    assert Path("new folder/base.jsonl").read_bytes() == accepted
    assert "significantly worse" in Path("summary.md").read_text()
    assert Path("asr-results/report.html").exists()
