import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import CLIP, COMMAND, DEMO, REPOSITORY, counts, objects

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
    assert lines[3].startswith("REF: HH IY1") and lines[4].startswith("HYP: ")
    assert {"S", "D"} <= set(" ".join(lines[5:-2:3]).split()) and lines[-2].startswith("PER ")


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
        ("eval demo --metric wer", "--lexicon cmudict"),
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


def test_resuming(run, refused, corpus, published):
    command = ["eval", corpus, "--results", "r.jsonl", *JSON]
    whole = counts(run(*command))
    Path("r.jsonl").write_bytes(Path("r.jsonl").read_bytes()[:-30])
    resumed = run(*command)
    assert counts(resumed) == whole and objects(resumed)[0]["resumed"] == 4
    shutil.copy(CLIP, corpus / "austen-0870.flac")
    assert objects(run(*command))[0]["resumed"] == 4
    before = Path("r.jsonl").read_bytes()
    assert "model" in refused(*command, "--model", published[1])
    assert "options" in refused(*command, "--beam-size", 3)
    assert Path("r.jsonl").read_bytes() == before
    Path("notes").write_text("mine")
    assert "not a results file" in refused("eval", corpus, "--results", "notes")


def test_format_1_of_results_opens(run):
    row = {"id": "u", "reference": "a b", "hypothesis": "a c", "speaker": "s", "seconds": 1}
    Path("r").write_text(
        f'{{"ctcdecode_results": 1, "run": {{"metric": "cer"}}}}\n{json.dumps(row)}\n'
    )
    assert counts(run("score", "r", "r", *JSON)) == [1, 0, 0, 3]


@pytest.mark.parametrize("stop, status", [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_run_goes_on(run, stop, status):
    rows = "".join(f"u{i},{DEMO / 'austen-0870.flac'},and mister john\n" for i in range(300))
    Path("m.csv").write_text(f"id,path,text\n{rows}")
    command = ["eval", "m.csv", "--results", "r.jsonl", *JSON]
    with subprocess.Popen(
        [*COMMAND, *command, "--threads", "1"], stderr=subprocess.PIPE
    ) as process:
        while not Path("r.jsonl").exists() or Path("r.jsonl").read_text().count("\n") < 2:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait() == status
        assert [line for line in process.stderr if b"compiling" not in line] == []
    resumed = run(*command)
    assert 0 < objects(resumed)[0]["resumed"] < 300
    assert counts(resumed) == [300 * n for n in counts(run("eval", "m.csv", "--limit", 1, *JSON))]


def test_a_lexicon_gives_words_and_tune_finds_options_that_eval_confirms(run):
    run("lm", "build", "demo", "-o", "lm.arpa")
    run("emit", "demo", "-o", "e.npz")
    Path("words").write_text(
        "\n".join({w for t in DEMO.glob("*.txt") for w in t.read_text().split()})
    )
    data = ["e.npz", "--references", "demo", *JSON]
    [tuned] = objects(run("tune", *data, "--lm", "lm.arpa", "--lexicon", "words"))
    [figures] = objects(run("eval", *data, *tuned["options"].split()))
    assert figures["metric"] == "wer" and figures["error_rate"] == tuned["error_rate"] < 15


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


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_ci_gate(published):
    def gate(*args):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = ["bash", REPOSITORY / "scripts" / "ci-gate.sh", "demo", "base.jsonl", *args]
        env = {**os.environ, "PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
        return subprocess.run(command, env=env, capture_output=True).returncode

    assert gate() == 0 and Path("base.jsonl").exists()
    assert gate("--model", published[1], "--max-error-rate", "50") == 1
    assert "Baseline" in Path("summary.md").read_text()
    assert Path("asr-results/report.html").exists()


def test_tune_judges_a_large_corpus_whole(run, monkeypatch):
    monkeypatch.setattr("ctcdecode_cli.jobs.tune._SAMPLE", 2)
    run("emit", "demo", "-o", "saved.npz")
    run("lm", "build", "demo", "--unit", "phonemes", "--order", 2, "-o", "lm.arpa")
    given = "saved.npz", "--references", "demo", "--lm", "lm.arpa", "--format", "json"
    [tuned] = objects(run("tune", *given))
    assert len(tuned["trials"]) == 5
    for trial in tuned["trials"]:
        weights = "--lm-weight", trial["lm_weight"], "--word-bonus", trial["word_bonus"]
        [found] = objects(run("eval", *given, *weights))
        assert tuned["error_rate"] <= found["error_rate"] == trial["error_rate"]


def test_an_earlier_releases_results_go_on(run, monkeypatch):
    command = "eval", "demo", "--limit", 2, "--results", "r.jsonl", "--format", "json"
    with monkeypatch.context() as patch:
        patch.setattr("ctcdecode_cli.__version__", "0.1.0")
        before = run(*command)
    after = run(*command)
    assert counts(after) == counts(before) and objects(after)[0]["resumed"] == 2
