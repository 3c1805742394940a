import json
import re
from pathlib import Path

import pytest

from ctcdecode_cli.output.terminal import _aligned
from ctcdecode_cli.scoring.edits import Transcribed
from ctcdecode_cli.scoring.metric import Metric
from ctcdecode_cli.scoring.word_groups import align_by_word


def grouped(transcript, heard, **settings):
    row = Transcribed("u", "EY1 T | K AE1 T S", heard, transcript=transcript)
    return [
        (word, " ".join(said or f"+{got}" for said, got in pairs))
        for word, pairs in align_by_word(Metric("per", **settings), row)
    ]


def test_an_insertion_goes_with_the_word_before_it():
    assert grouped("8 Cats!", "HH EY1 T IY0 K AE1 T S") == [
        ("eight", "+HH EY1 T +IY0"),
        ("cats", "K AE1 T S"),
    ]
    assert grouped("8 cats", "", boundaries=True) == [("eight", "EY1 T |"), ("cats", "K AE1 T S")]


@pytest.mark.parametrize("transcript", [None, "EY1 T | K AE1 T S", "three other words"])
def test_no_words_are_shown_unless_they_are_the_references(transcript):
    assert grouped(transcript, "") == [("", "EY1 T K AE1 T S")]


def test_lines_break_between_words_and_leave_room_for_each(monkeypatch):
    monkeypatch.setenv("COLUMNS", "24")
    words = {"though": "DH O", "a": "AH0", "cat": "K AE1 T", "long": "X " * 12}
    groups = [(word, [(p, p) for p in said.split()]) for word, said in words.items()]
    lines = "".join(_aligned(groups, " ")).splitlines()
    assert [line for line in lines if line and not line.startswith("HYP")] == [
        "     though  a",
        "REF: DH O    AH0",
        "     cat",
        "REF: K AE1 T",
        "     long",
        "REF: X X X X X X X X X X",
        "REF: X X",
    ]


def test_the_report_has_words_but_not_for_a_reference_with_alternatives(run):
    Path("ref.trn").write_text("two cats (a-1)\n{ a / the } cat (a-2)\n")
    Path("hyp.trn").write_text("too cats (a-1)\nthe cat (a-2)\n")
    run("score", "ref.trn", "hyp.trn", "--metric", "per", "--report", "r.html")
    data = json.loads(re.search(r'application/json">(.*)</script>', Path("r.html").read_text())[1])
    assert [utterance["groups"] for utterance in data["utterances"]] == [
        [["two", ["T", "UW1"]], ["cats", ["K", "AE1", "T", "S"]]],
        [["", ["DH", "AH0", "K", "AE1", "T"]]],
    ]
