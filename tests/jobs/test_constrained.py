"""`--pattern` and `--choices` on the command line."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import CLIP, counts, objects, saved_variously, write_arpa
from pytest import approx

from ctcdecode_cli import InputError
from ctcdecode_cli.search.word_lists import read_choices

SAID = "He was not an ill-disposed young man."
SAVED = ["logits.npz", "--vocab", "vocab.json"]


@pytest.fixture
def saved():
    """`long` is AB, or less likely BB. `short` has one frame."""
    probs = np.array([[0, 0, 0.9, 0.1], [1, 0, 0, 0], [0, 0, 0, 1]])
    np.savez("logits.npz", long=probs, short=probs[:1])
    Path("vocab.json").write_text(json.dumps(["<pad>", "|", "A", "B"]))
    Path("text").write_text("long bb\nshort bb\n")
    Path("choices.txt").write_text("Bb\naa\n")


def test_the_margin_and_nothing_fitting_are_shown(run, saved):
    long, short = objects(run("decode", *SAVED, "--pattern", "b{2}", "--format", "json"))
    [best] = long["hypotheses"]
    assert (best["text"], best["unconstrained"]) == ("BB", "AB")
    assert best["margin"] == approx(math.log(9), abs=1e-4)
    assert short["hypotheses"] == []
    result = run("decode", *SAVED, "--choices", "choices.txt")
    assert "Bb\nmargin 2.20  (unconstrained: AB)\n" in result.stdout
    assert "(nothing that is allowed fits)" in result.stdout
    assert "short: no text that is allowed fits" in result.stderr


@pytest.mark.parametrize("format", ["text", "ctm", "trn", "tsv", "srt", "vtt", "textgrid"])
def test_every_format_holds_a_choice_or_nothing(run, saved, format):
    options = ["--references", "text", "--frame-seconds", 0.1, "--format", format, "-o", "out/"]
    run("decode", *SAVED, "--choices", "choices.txt", *options)
    long, short = (path.read_text() for path in sorted(Path("out").iterdir()))
    assert "bb" in long.lower() and "Bb" not in short


def test_eval_and_tune_count_nothing_as_an_empty_text(run, saved):
    options = [*SAVED, "--references", "text", "--pattern", "bb|aa", "--format", "json"]
    assert counts(run("eval", *options)) == [0, 1, 0, 2]
    [tuned] = objects(run("tune", *options, "--lm", write_arpa("lm", {"bb": -1, "aa": -1})))
    assert tuned["error_rate"] == 50 and "--pattern 'bb|aa'" in tuned["options"]


def test_the_choices_are_guarded_and_part_of_a_run(run, refused, saved):
    options = [*SAVED, "--references", "text", "--choices", "choices.txt"]
    assert "both an input and an output" in refused("decode", *options, "-o", "choices.txt")
    run("eval", *options, "--results", "results.jsonl")
    Path("choices.txt").write_text("ab\n")
    assert "choices" in refused("eval", *options, "--results", "results.jsonl")


def test_refusals_name_the_options(refused, saved):
    assert "--pattern: the model's tokens" in refused("decode", *SAVED, "--pattern", r"\d+")
    assert "--pattern" in refused("decode", *SAVED, "--pattern", "a", "--decoder", "greedy")
    assert "not --words" in refused("decode", CLIP, "--pattern", "a", "--words")


def test_words_are_chosen_by_a_phoneme_model_from_a_file_and_a_stream(run):
    Path("choices.txt").write_text(f"He was not an old man.\n{SAID}\nShe was well disposed.\n")
    options = ["--choices", "choices.txt", "--nbest", 3, "--format", "json"]
    pcm = soundfile.read(CLIP, dtype="int16")[0].tobytes()
    for result in (
        run("decode", CLIP, *options),
        run("decode", "--stream", "-", *options, stdin=pcm),
    ):
        best, second, _ = objects(result)[-1]["hypotheses"]
        assert best["text"] == SAID and best["margin"] + 10 < second["margin"]
        assert [word["label"] for word in best["words"]] == SAID.split()
    assert SAID in run("decode", CLIP, "--choices", "choices.txt", "--format", "srt").stdout


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.txt", "call\ntext\nYes, please\n"),
        ("a.txt", 'Choices:\n# for the phone\ncall\ntext\n"Yes, please"\n'),
        ("a.csv", 'call,\ntext,\n"Yes, please",\n'),
        ("a.csv", 'command\ncall\ntext\n"Yes, please"\n'),
        ("a.csv", "Our menu;\nid;Choice\n1;call\n2;text\n3;Yes, please\n"),
        ("a.txt", "id\tphrase\n1\tcall\n2\ttext\n3\tYes, please\n"),
    ],
)
def test_files_as_people_save_them(name, text):
    for data in saved_variously(text):
        Path(name).write_bytes(data)
        assert read_choices(Path(name)) == ["call", "text", "Yes, please"]


@pytest.mark.parametrize("name, text", [("a.csv", "1,call\n"), ("a.txt", "a\t1\n"), ("a", "\n")])
def test_files_that_are_no_list(name, text):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=name):
        read_choices(Path(name))
