from pathlib import Path

from helpers import DEMO, objects

JSON = ("--format", "json")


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
