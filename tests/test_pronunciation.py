import subprocess
import sys

import pytest

from ctcdecode_cli.pronunciation import reference_phonemes
from ctcdecode_cli.text import spoken_words


def said(text):
    return " | ".join(map(" ".join, reference_phonemes([text])[0]))


@pytest.mark.parametrize(
    "typed, plain",
    [
        ("“Well-known,” he\tsaid.\nDon’t!", "well known he said don't"),
        ("‘Hello there’ the dogs' bowls", "hello there the dogs' bowls"),
        ("21 21st 1984 1,000", "twenty one twenty first nineteen eighty four one thousand"),
        ("$3.50 3.14 007", "three dollars fifty cents three point one four zero zero seven"),
        ("50% R&D", "fifty percent r and d"),
        ("9" * 50, " ".join(["nine"] * 50)),
    ],
)
def test_text_as_people_type_it(typed, plain):
    assert spoken_words(typed) == plain.split()
    assert said(typed) == said(plain)


def test_phonemes():
    assert said("Mister QUILTER") == "M IH1 S T ER0 | K W IH1 L T ER0"
    assert said("the dogs' café") == "DH AH0 | D AA1 G Z | K AH0 F EY1"
    assert said("baseball") == "B EY1 S B AO1 L"
    assert said("understand") == "AH0 N D ER0 S T AE1 N D"  # its stress 2 is made 0
    assert said("they refuse the refuse").split(" | ")[1::2] == [
        "R IH0 F Y UW1 Z",
        "R EH1 F Y UW0 Z",
    ]


def test_phoneme_text_is_kept():
    assert said("ah2 n | D IY1") == "AH0 N | D IY1"
    assert said("AH") == "AA1"


def test_no_network_is_used():
    code = (
        "import socket; socket.socket.connect = socket.getaddrinfo = None\n"
        "import nltk; nltk.download = None; nltk.data.path.clear()\n"
        "from ctcdecode_cli.pronunciation import pronounce; print(pronounce([['offline']]))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "'L', 'AY" in done.stdout
