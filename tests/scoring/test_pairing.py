"""Pairing hypotheses with references by id, by time and by line."""

import json
from pathlib import Path

import pytest
from helpers import counts

from ctcdecode_cli.scoring.nist import one_word_id


def saved(reference, hypothesis):
    Path("ref").write_text(reference, encoding="utf-8")
    Path("hyp").write_text(hypothesis, encoding="utf-8")
    return "score", "ref", "hyp", "--format", "json", "--metric", "wer"


@pytest.mark.parametrize(
    "reference, hypothesis, expected",
    [
        ("the { colour / color } of it (s1_1)", "the color of it (S1_1)", [0, 0, 0, 4]),
        ("<s> sit down </s> (u1)", "sat down (u1 -1200)", [1, 0, 0, 2]),
        (
            "call A 1.00 0.3 good\ncall B 1.02 0.3 hello",
            "call a 1.03 0.3 good\ncall b 1.00 0.3 hello",
            [0, 0, 0, 2],
        ),
        (
            "u1 1 0.00 0.40 one\nu1 1 0.50 0.50 more",
            "u1 A 0 0.4 one\nu1 A 0.5 1 more",
            [0, 0, 0, 2],
        ),
        (
            "talk 1 ann 0.0 2.0 <o,f0> good day\ntalk 1 ann 3.0 5.0 sit down",
            "talk 1 0.1 0.3 good\ntalk 1 2.2 0.3 day\ntalk 1 3.1 0.3 sat\ntalk 1 9.0 0.3 down",
            [1, 1, 1, 4],
        ),
        ("talk 1 ann 0.0 2.0 good day\ntalk 1 ann 3.0 5.0 sit", "talk day sit", [0, 1, 0, 3]),
        ("der hund bellt\nder hahn auch\nja", "der hund bellt\n\nja", [0, 3, 0, 7]),
        ("он дома\nгде он", "он дома\n\nгде она\n\n", [1, 0, 0, 4]),
        ("Well, yes.\nWell, no.", "well yes\nwell now\n", [1, 0, 0, 4]),
        ("今天\n你好", "今天\n你好", [0, 0, 0, 2]),
        ("u 1 0.50 0.2 so\nu 1 0.49 0.3 it", "so it (u)", [0, 0, 0, 2]),
        ("hello world", "yellow world", [1, 0, 0, 2]),
        ("ann good day\nbob sit down", "bob sat down\nann good day", [1, 0, 0, 4]),
        ("one good day\ntwo sit down", "one good day\ntwo sat down", [1, 0, 0, 4]),
        ("A good day\nB sit down", "A good day\nB sat down", [1, 0, 0, 4]),
        ("spk-a good day\nspk-b sit down", "spk-a good day\nspk-b sat down", [1, 0, 0, 4]),
        ("u1 good day (laughs)", "u1 good way (laughs)", [1, 0, 0, 3]),
        ("path,text\nclips/u1.wav,good day", "u1 good way", [1, 0, 0, 2]),
        ("ann good day", "good way (ann)", [1, 0, 0, 2]),
    ],
)
def test_pairs(run, reference, hypothesis, expected):
    assert counts(run(*saved(reference, hypothesis))) == expected


def test_first_words_that_may_be_ids_need_the_option(run, refused):
    command = saved("der hund bellt laut\nwir gehen heim", "der hund bellt laut\nwir sehen heim")
    assert "--transcript-format lines" in refused(*command)
    assert counts(run(*command, "--transcript-format", "lines")) == [1, 0, 0, 7]
    assert counts(run(*command, "--transcript-format", "kaldi")) == [1, 0, 0, 5]


def test_lines_with_no_ids_must_be_as_many(refused):
    assert "3 references for 2" in refused(*saved("so it is\nso be it\nno", "so it is\nno"))


def test_a_channel_with_no_hypothesis_is_missing(run):
    command = saved("c A ann 0.0 1.0 yes\nc B bob 0.0 1.0 not so", "c A 0.1 0.2 yes")
    assert counts(run(*command, status=3)) == [0, 2, 0, 3]


def test_an_ignored_segment_needs_times(run):
    stm = "a 1 x 0.0 1.0 yes\na 1 x 1.0 2.0 ignore_time_segment_in_scoring\nb 1 x 0.0 1.0 no"
    ctm = "a 1 0.1 0.1 yes\na 1 1.5 0.1 um\nb 1 0.1 0.1 no"
    assert counts(run(*saved(stm, ctm))) == [0, 0, 0, 2]
    assert "as a CTM" in run(*saved(stm, "a yes um\nb no"), status=3).stderr


@pytest.mark.parametrize(
    "paths, offsets",
    [(["a.wav", "b.wav"], None), (["x/a.wav", "y/a.wav"], None), (["a.wav"] * 2, 1)],
)
def test_nemo_predictions_meet_their_manifest(run, paths, offsets):
    texts = ("turn left", "turn left"), ("slow down", "snow down")
    rows = [
        {"audio_filepath": path, "duration": 1.0, "text": said, "pred_text": heard}
        | ({"offset": index} if offsets else {})
        for index, (path, (said, heard)) in enumerate(zip(paths, texts, strict=True))
    ]
    Path("out.json").write_text("\n".join(map(json.dumps, rows)))
    assert counts(run("score", "out.json", "out.json", "--format", "json")) == [1, 0, 0, 4]


@pytest.mark.parametrize("line", ["{text} ({id})\n", "{id} 1 0.0 0.1 {text}\n"])
def test_ids_stay_apart_in_trn_and_ctm(run, line):
    ids = ["a b", "a_b", "a%20b", "a(b", "a\u3000b", "A B"]
    texts = dict(zip(ids, ["one", "two", "three", "four", "five", "six"], strict=True))
    reference = json.dumps([{"id": name, "text": text} for name, text in texts.items()])
    hypothesis = "".join(line.format(id=one_word_id(n), text=text) for n, text in texts.items())
    assert counts(run(*saved(reference, hypothesis))) == [0, 0, 0, 6]


def test_an_underscore_may_stand_for_a_space(run):
    assert counts(run(*saved("id,text\nmy talk,yes", "yes (my_talk)"))) == [0, 0, 0, 1]


def test_clips_named_for_their_words_are_not_taken_for_lines(refused):
    assert "may have no ids" in refused(*saved("yes yes\nno no", "yes yes\nno now"))


def test_words_are_ids_if_they_are_many_or_a_line_is_missing(run):
    text = "".join(f"take{letter} good day\n" for letter in "qwertyuiopasdfghjklz")
    assert counts(run(*saved(text, text))) == [0, 0, 0, 40]
    command = saved("intro good day\noutro sit down", "outro sit down")
    assert counts(run(*command, status=3)) == [0, 2, 0, 4]


def test_words_of_one_letter_may_start_sentences(refused):
    assert "may have no ids" in refused(*saved("a cat sat\ni am home", "a cat sat\ni am gone"))


@pytest.mark.parametrize(
    "text",
    [
        '{"id": "u1", "text": "good day", "prediction": "good way"}',
        '{"id": "u1", "ref": "good day", "hyp": "good way"}',
        "id,text,predicted\nu1,good day,good way",
    ],
)
def test_a_file_with_both_sides_is_not_scored_against_itself(run, text):
    assert counts(run(*saved(text, text))) == [1, 0, 0, 2]
