import os
import random
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import COMMAND

from ctcdecode_cli import InputError
from ctcdecode_cli.files.paths import PACKAGE
from ctcdecode_cli.text import g2p
from ctcdecode_cli.text.g2p_process import import_g2p_en
from ctcdecode_cli.text.normalising import spoken_words
from ctcdecode_cli.text.pronunciation import pronounce, reference_phonemes, reference_phonemes_each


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


def test_titles_and_codes_are_pronounced():
    assert said("Ask Dr. Lee.") == "AE1 S K | D AA1 K T ER0 | L IY1"
    assert said("Mr. and Mrs. Lee") == "M IH1 S T ER0 | AH0 N D | M IH1 S IH0 Z | L IY1"
    assert said("an mp3") == said("an mp three")


@pytest.mark.parametrize("good, bad", [("bee", "a" * 200), ("b ˈi", "ʒ ʁ ɪ")])
def test_one_text_that_cannot_be_pronounced_fails_alone(good, bad):
    first, error, last = reference_phonemes_each([good, bad, good])
    assert first == last == [["B", "IY1"]] and isinstance(error, InputError)
    with pytest.raises(InputError):
        reference_phonemes([good, bad])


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
        money = [] if 1000 < number < 3000 else [f"${number}", f"${number}.01"]  # years, to g2p-en
        for written in (f"{number}", f"{number:,}th", *money):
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


def test_threads_share_one_process_which_ctrl_c_does_not_reach(monkeypatch):
    g2p.start()
    monkeypatch.setattr(g2p, "_Process", None)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(g2p.run, [[["bee"]]] * 16)) == [[[["B", "IY1"]]]] * 16
    [process] = g2p._idle[os.getpid()]
    assert os.getpgid(process._child.pid) != os.getpgrp()  # a terminal signals its whole group


def test_a_copy_that_its_group_may_write_works_with_no_network(monkeypatch):
    shutil.copytree(PACKAGE, PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in Path().rglob("*"):
        path.chmod(0o775)
    Path("sitecustomize.py").write_text(
        "import socket; socket.socket.connect = socket.getaddrinfo = None\n"
        "import nltk; nltk.download = None; nltk.data.path.clear()"
    )
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    monkeypatch.setenv("CTCDECODE_CACHE", "cache")
    code = "from ctcdecode_cli.text.pronunciation import pronounce; print(pronounce([['offline']]))"
    assert "'L', 'AY" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_a_broken_g2p_en_gives_one_line(monkeypatch):
    Path("g2p_en.py").write_text("raise ImportError('half installed')")
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    monkeypatch.setenv("CTCDECODE_CACHE", "cache")
    done = subprocess.run([*COMMAND, "lm", "build", "demo", "--unit=phonemes"], capture_output=True)
    assert done.returncode == 2 and re.fullmatch(rb"Error: .*half installed.*\n", done.stderr)
