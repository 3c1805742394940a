import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND

from ctcdecode_cli.text.g2p_process import import_g2p_en
from ctcdecode_cli.text.normalising import spoken_words
from ctcdecode_cli.text.pronunciation import pronounce, reference_phonemes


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
        ("9:00, 12:05 or 7:00 pm", "nine o'clock twelve oh five or seven pm"),
        (
            "$2.5 million £1 £2.50",
            "two point five million dollars one pound two pounds fifty pence",
        ),
        ("the 1990s, -5 or 3-5", "the nineteen nineties minus five or three five"),
        ("a <unk> [NOISE] [he] 2.0s", "a he two point zero s"),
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


def test_numbers_are_read_as_g2p_en_reads_them():
    theirs, dice = import_g2p_en().expand.normalize_numbers, random.Random(0)
    numbers = [*range(120), *range(995, 3005, 7), *range(1999, 2012)]
    numbers += [
        dice.randrange(1000) * 10 ** dice.randrange(9) + dice.randrange(3) for _ in range(200)
    ]
    numbers += [dice.randrange(10 ** dice.randrange(1, 15)) for _ in range(200)]
    for number in numbers:
        for written in (f"{number}", f"{number:,}th", f"${number}", f"${number}.01"):
            assert spoken_words(written) == spoken_words(theirs(written)), written


def test_sentences_are_said_as_g2p_en_says_them():
    theirs, dice = import_g2p_en().G2p(), random.Random(0)
    words = spoken_words("they the to a will read refuse close live wind it's zorbly quilter man")
    sentences = [
        dice.choices(words, k=dice.randint(1, 6)) for _ in range(1100)
    ]  # two processes' worth
    for sentence, found in list(zip(sentences, pronounce(sentences), strict=True))[::5]:
        expected = [p.replace("2", "0") for p in theirs(" ".join(sentence)) if p != " "]
        assert [p for word in found for p in word] == expected and len(found) == len(sentence)


def test_a_fork_gets_its_own_answers():
    code = (
        "import multiprocessing\n"
        "from ctcdecode_cli.text.pronunciation import pronounce\n"
        "pronounce([['fork']])\n"
        "with multiprocessing.get_context('fork').Pool(2) as pool:\n"
        "    print(pool.map(pronounce, [[['bee']], [['see']]]), pronounce([['tea']]))"
    )
    found = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert re.findall(r"\w+", found) == ["B", "IY1", "S", "IY1", "T", "IY1"]


def test_threads_share_one_process_and_it_outlives_a_caught_ctrl_c():
    code = """
import os, pathlib, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)
from concurrent.futures import ThreadPoolExecutor
from ctcdecode_cli.text import g2p
sys.path.append(pathlib.Path("lib"))
g2p.start()
g2p._Process = None
list(ThreadPoolExecutor(8).map(g2p.run, [[["read"]]] * 16))
try:
    os.killpg(0, signal.SIGINT), time.sleep(5)
except KeyboardInterrupt:
    print(g2p.run([["bee"]]))
"""
    found = subprocess.check_output([sys.executable, "-c", code], text=True, start_new_session=True)
    assert found == "[[['B', 'IY1']]]\n"


def test_no_network_is_used(monkeypatch):
    Path("sitecustomize.py").write_text(
        "import socket; socket.socket.connect = socket.getaddrinfo = None\n"
        "import nltk; nltk.download = None; nltk.data.path.clear()"
    )
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    code = "from ctcdecode_cli.text.pronunciation import pronounce; print(pronounce([['offline']]))"
    assert "'L', 'AY" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_a_broken_g2p_en_gives_one_line(monkeypatch):
    Path("g2p_en.py").write_text("raise ImportError('half installed')")
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    monkeypatch.setenv("CTCDECODE_CACHE", "cache")
    done = subprocess.run([*COMMAND, "lm", "build", "demo", "--unit=phonemes"], capture_output=True)
    assert done.returncode == 2 and re.fullmatch(rb"Error: .*half installed.*\n", done.stderr)
