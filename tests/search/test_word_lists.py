"""Lexicons and hotword lists."""

from pathlib import Path

import pytest
from helpers import one_hot, saved_variously

from ctcdecode_cli import BeamDecoder, InputError, Vocabulary
from ctcdecode_cli.search.word_lists import read_hotwords, read_lexicon
from ctcdecode_cli.tokens.vocabulary import PHONEMES


def each_saving(text):
    for data in saved_variously(text):
        Path("file").write_bytes(data)
        yield Path("file")


@pytest.mark.parametrize(
    "text",
    [
        ";;; a comment\nread  R IY1 D\nread(2)  R EH1 D\n",
        "read\t1.0\tR IY1 D\nread\t0.5\tR EH1 D # past\n",
        'My words\nword,pronunciation\nread,R IY1 D\n"read","R EH1 D"\n,\n',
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
        "# names\nNew York, 2.5\nroute 66 : 5\n",
    ],
)
def test_hotword_lists(text):
    for path in each_saving(text):
        assert read_hotwords(path) == {"New York": 2.5, "route 66": 5}
