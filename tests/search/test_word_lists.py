"""Lexicons and hotword lists."""

from pathlib import Path

import pytest
from helpers import each_saving, one_hot

from ctcdecode_cli import BeamDecoder, InputError, Vocabulary
from ctcdecode_cli.search.word_lists import parse_hotword, read_hotwords, read_lexicon
from ctcdecode_cli.tokens.vocabulary import PHONEMES


@pytest.mark.parametrize(
    "text",
    [
        ";;; a comment\nread  R IY1 D\nread(2)  R EH1 D\n",
        "read\t1.0\tR IY1 D\nread\t0.5\tR EH1 D # past\n",
        'My words\nword,pronunciation\nread,R IY1 D\n"read","R EH1 D"\n,\n',
        "read 1 R IY1 D\nread 5e-05 R EH1 D\n",
        "read 1 R IY1 D\nread 1 R EH1 D\n",
        "read\t1\t0.04\t2.5\t1\tR IY1 D\nread\tR EH1 D\n",
        ",word,count,phones\n0,read,7,R IY1 D\n1,read,2,R EH1 D\n",
        '"read"\t"R IY1 D"\n"read"\t"R EH1 D"\n',
        "Lexicon\n\nread,R IY1 D\nread,R EH1 D\n",
        "word pronunciation\nread 1.0e+00 R IY1 D\nread 2.5e-01 R EH1 D\n",
        "read;1;R IY1 D\nread;0,5;R EH1 D\n",
        "read;R IY1 D;\nread;R EH1 D;\n",
    ],
)
def test_lexicons(text):
    for path in each_saving(text):
        assert read_lexicon(path) == [("read", ["R", "IY1", "D"]), ("read", ["R", "EH1", "D"])]


def test_lexicon_phonemes_allow_for_case_and_stress():
    vocabulary = Vocabulary(["_", "|", "r", "iy", "d"])
    rows = one_hot(vocabulary, "r iy d")
    assert BeamDecoder(vocabulary, lexicon={"Read": "R IY1 D |"}).decode(rows)[0].text == "Read"
    with pytest.raises(InputError, match="spell 0 of its 1"):
        BeamDecoder(PHONEMES, lexicon={"read": "r e a d"})


@pytest.mark.parametrize(
    "text",
    [
        "New York:2.5\nroute 66\n",
        "phrase\tbonus\nNew York\t2.5\nroute 66\t\n",
        '"New York";2,5\nroute 66;\n',
        "My hotwords:\n\nNew York|2.5\nroute 66\n",
        "phrase\nNew York:2.5\nroute 66\n",
        "# names\nNew York, 2.5\nroute 66 : 5\n",
    ],
)
def test_hotword_lists(text):
    for path in each_saving(text):
        assert read_hotwords(path) == {"New York": 2.5, "route 66": 5}


def test_digits_that_spell_a_word_are_tokens():
    Path("file").write_text("10 1 0 |\n1st 1 s t |\n1,000 1 0 0 0 |\none 1\nbare\n")
    assert [(word, "".join(tokens)) for word, tokens in read_lexicon(Path("file"))] == [
        ("10", "10|"), ("1st", "1st|"), ("1,000", "1000|"), ("one", "1"), ("bare", ""),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "written, phrase, bonus",
    [
        ("meet at 10:30", "meet at 10:30", 5),
        ("at 9:05:30", "at 9:05:30", 5),
        ("meet at 10:30:4", "meet at 10:30", 4),
        ("route 66:10", "route 66", 10),
        ("apollo 11:10.0", "apollo 11", 10),
        ("10,000", "10,000", 5),
        ("1,250,000 miles:-2", "1,250,000 miles", -2),
        ("hullo:2,5", "hullo", 2.5),
        ("well, yes", "well, yes", 5),
    ],
)
def test_a_phrase_keeps_its_own_colons_and_commas(written, phrase, bonus):
    assert parse_hotword(written) == (phrase, bonus)
    for path in each_saving(f"{written}\n"):
        assert read_hotwords(path) == {phrase: bonus}


def test_a_few_rows_of_a_long_list_may_have_bonuses():
    words = [f"w{i}" for i in range(99)]
    Path("file").write_text("\n".join([*words, "10,000,3", "meet at 10:30,4", "at 10,30"]))
    last = {"10,000": 3, "meet at 10:30": 4, "at 10": 30}
    assert read_hotwords(Path("file")) == dict.fromkeys(words, 5) | last


@pytest.mark.parametrize(
    "text",
    [
        "hullo 40\n",
        "hullo 4\nworld 3\nmeet at 10:30\n",
        "hullo=4\n",
        "40,hullo\n",
        "40\thullo\n",
        "hullo,40,name\n",
        "hullo,40,name\nworld,3\nthere,2\n",
        "hullo\tname\n",
        "hullo,4\nworld;3\nthere,2\n",
        "phrase,bonus\nhullo,high\n",
    ],
)
def test_hotword_rows_that_could_never_fire_are_refused(text):
    Path("file").write_text(text)
    with pytest.raises(InputError, match="bonus"):
        read_hotwords(Path("file"))
