import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import CLIP, counts, objects

from ctcdecode_cli.errors import InputError
from ctcdecode_cli.scoring.results import Journal, open_journal

JSON = ("--format", "json")
SAVED = ("eval", "e.npz", "--vocab", "vocab", "--references", "text", "--results", "r.jsonl", *JSON)


@pytest.fixture
def saved():
    np.savez("e.npz", **{f"u{i}": np.eye(4)[[2, 1, 3]] for i in range(5)})
    Path("vocab").write_text("<blank>\n|\na\nb\n")
    Path("text").write_text("".join(f"u{i} a a\n" for i in range(5)))


def rows():
    return [json.loads(line) for line in Path("r.jsonl").read_text().splitlines()[1:]]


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


def test_rows_stay_while_the_audio_is_unreachable(run, corpus):
    listed = [f"{p.stem},{p},{p.with_suffix('.txt').read_text()}" for p in corpus.glob("*.flac")]
    Path("m.csv").write_text("id,path,text\n" + "\n".join(map(str.strip, listed)))
    command = ["eval", "m.csv", "--results", "r.jsonl", *JSON]
    whole, before = counts(run(*command)), rows()
    corpus.rename("unmounted")
    assert len(objects(run(*command, status=3))[0]["failed"]) == 5
    assert rows() == before
    Path("unmounted").rename(corpus)
    resumed = run(*command)
    assert counts(resumed) == whole and objects(resumed)[0]["resumed"] == 5


def stop_after(monkeypatch, count, stop):
    add, left = Journal.add, iter(range(count))

    def stopping(*args):
        if next(left, None) is None:
            raise stop
        add(*args)

    monkeypatch.setattr(Journal, "add", stopping)


@pytest.mark.parametrize(
    "stop, status", [(KeyboardInterrupt, 130), (SystemExit(143), 143), (InputError("full"), 2)]
)
def test_a_stopped_run_leaves_only_its_results_and_goes_on(run, saved, monkeypatch, stop, status):
    files = {*Path().iterdir(), Path("r.jsonl")}
    with monkeypatch.context() as patch:
        stop_after(patch, 2, stop)
        run(*SAVED, status=status)
    assert set(Path().iterdir()) == files
    resumed = run(*SAVED)
    assert counts(resumed) == [5, 0, 0, 10] and objects(resumed)[0]["resumed"] == 2
    assert set(Path().iterdir()) == files


def test_a_row_stays_until_it_is_replaced(run, saved, monkeypatch):
    run(*SAVED)
    np.savez("e.npz", **{f"u{i}": np.eye(4)[[2, 1, 1, 2]] for i in range(5)})
    with monkeypatch.context() as patch:
        stop_after(patch, 2, KeyboardInterrupt)
        run(*SAVED, status=130)
    assert counts(run("score", "text", "r.jsonl", *JSON)) == [3, 0, 0, 10]
    assert counts(run(*SAVED)) == [0, 0, 0, 10]
    assert [row["hypothesis"] for row in rows()] == ["a a"] * 5


@pytest.mark.parametrize(
    "correct",
    [lambda: Path("vocab").write_text("<blank>\n|\nb\na\n"), lambda: np.save("n.npy", [3, 1])],
    ids=["vocabulary", "lengths"],
)
def test_a_corrected_file_is_another_run(run, refused, saved, correct):
    np.save("e.npy", np.eye(4)[[[2, 1, 3]] * 2])
    np.save("n.npy", [3, 3])
    given = ["e.npy", "--vocab", "vocab", "--lengths", "n.npy"]
    run("decode", *given, "-o", "r.trn")
    command = ["eval", *given, "--references", "r.trn", "--results", "r.jsonl"]
    run(*command)
    correct()
    assert "was made with another" in refused(*command)


@pytest.mark.parametrize(
    "change",
    ["--precision bfloat16", "--prune 3", "--decoder greedy", "--hotword dog", "--language de"],
)
def test_other_options_are_another_run(run, refused, change):
    command = ["eval", "demo", "--limit", 1, "--results", "r.jsonl"]
    run(*command, "--precision", "float32")
    assert "was made with another" in refused(*command, "--precision", "float32", *change.split())


def test_another_releases_results_are_scored_but_not_resumed(run, refused, saved):
    run(*SAVED)
    header, *lines = Path("r.jsonl").read_text().splitlines()
    header = json.loads(header)
    header["run"]["version"] = "0.1.0"
    del header["run"]["language"]
    Path("r.jsonl").write_text("\n".join([json.dumps(header), *lines]))
    assert "version" in refused(*SAVED)
    scored = run("score", "text", "r.jsonl", "--baseline", "r.jsonl", *JSON)
    assert counts(scored) == [5, 0, 0, 10] and objects(scored)[0]["baseline"]["utterances"] == 5


@pytest.mark.parametrize("name", ["r.jsonl.gz", "-"])
def test_results_that_could_not_be_resumed_are_refused(refused, saved, name):
    assert "plain file" in refused(*SAVED, "--results", name)
    assert not Path(name).exists()


def test_a_second_writer_is_refused_and_leaves_the_lock(refused, saved):
    with open_journal(Path("r.jsonl"), {}, {}):
        assert "another run is writing" in refused(*SAVED)
        assert "another run is writing" in refused(*SAVED)
