import json
import os
import subprocess
import sys

import pytest
from helpers import CLIP, COMMAND, REPOSITORY, counts, objects

JSON = ("--format", "json")


def test_the_demo(run):
    [figures] = objects(run("eval", "demo", *JSON))
    assert figures["error_rate"] < 26
    assert figures["interval"][0] < figures["error_rate"] < figures["interval"][1]
    expected = {
        "metric": "per",
        "model": "lstm",
        "utterances": 5,
        "reference_length": 251,
        "failed": [],
    }
    assert expected.items() <= figures.items()
    run("eval", "demo", "--max-error-rate", figures["error_rate"])
    run("eval", "demo", "--max-error-rate", figures["error_rate"] - 0.01, status=1)
    assert "2 of 5 utterances" in run("eval", "demo", "--limit", 2).stdout


def test_decode_marks_errors(run, corpus):
    (corpus / "austen-0880.txt").write_text("He was not an ill-disposed young dog at all!")
    lines = run("decode", corpus / "austen-0880.flac").stdout.splitlines()
    assert lines[1] == "Text: He was not an ill-disposed young dog at all!"
    assert lines[3].startswith("     he      was ")
    assert lines[4].startswith("REF: HH IY1  W AA1 Z") and lines[5].startswith("HYP: ")
    assert {"S", "D"} <= set(" ".join(lines[6:-2:4]).split()) and lines[-2].startswith("PER ")


def test_a_bad_file_counts_as_deleted(run, corpus):
    (corpus / "austen-0880.flac").write_bytes(CLIP.read_bytes()[:9000])
    [figures] = objects(run("eval", corpus, *JSON, status=3))
    assert [failure["id"] for failure in figures["failed"]] == ["austen-0880"]
    assert {"id": "austen-0880", "deletions": 25}.items() <= figures["worst"][0].items()
    run("eval", corpus, "--max-error-rate", 1, status=1)
    run("emit", corpus, "-o", "e.npz", status=3)
    [saved] = objects(run("eval", "e.npz", "--references", corpus, *JSON, status=3))
    assert saved["error_rate"] == figures["error_rate"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("decode --split demo --index 5", "from 0 to 4"),
        ("decode --split demo --index -1", "from 0 to 4"),
        ("eval dev-klean", "dev-clean"),
        ("decode", "--index"),
        ("eval demo --metric wer", "--words"),
        ("eval demo --decoder greedy --beam-size 4", "does not take --beam-size"),
        ("eval demo --decoder viterbi", "greedy, beam"),
        ("eval demo --lm-weight 1", "--lm FILE"),
        ("eval demo --lm missing.arpa", "missing.arpa"),
        ("eval demo --shard 3/3", "from 0 to N - 1"),
        ("eval demo --max-error-rate nan", "must be from"),
        ("eval demo --fail-if-worse", "--baseline"),
        ("eval demo --limit 0", "--limit"),
    ],
)
def test_bad_usage(refused, arguments, cause):
    assert cause in refused(*arguments.split())


def test_shards_merge_into_the_plain_run(run, refused):
    for i in range(3):
        run("eval", "demo", "--shard", f"{i}/3", "--results", f"{i}.jsonl")
    parts = ["0.jsonl", "1.jsonl", "2.jsonl"]
    assert counts(run("score", "demo", *parts, *JSON)) == counts(run("eval", "demo", *JSON))
    run("eval", "demo", "--shard", "2/3", "--results", "other.jsonl", "--beam-size", 2)
    assert "other options" in refused("score", "demo", *parts[:2], "other.jsonl")


def test_a_hotword_is_pronounced_and_wins_over_its_homophones(run):
    command = ["decode", CLIP, "--lexicon", "cmudict", "--format", "trn"]
    assert " not " not in run(*command).stdout
    assert " not " in run(*command, "--hotword", "Not:3").stdout
    assert " Yungg " in run(*command, "--hotword", "Yungg").stdout


def test_a_plug_in_is_installed_and_run():
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-build-isolation",
        "--target",
        "site",
    ]
    subprocess.run([*install, REPOSITORY / "examples" / "margin-decoder"], check=True)
    command = [*COMMAND, "decode", CLIP, "--decoder", "margin", *JSON]
    result = json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": "site"}))
    assert result["error_rate"] < 40 and result["hypotheses"][0]["tokens"][-1]["end"] > 2
