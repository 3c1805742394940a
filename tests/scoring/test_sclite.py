"""`score` against NIST's sclite, on made-up files."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import counts

pytestmark = pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's SCTK")


def word(rng):
    """Words seldom repeat, so that the two tie rules find the same alignments."""
    return "".join(rng.choices("abcdefghijklmnop", k=6))


def utterance(rng):
    """A reference's parts in trn's notation, and the words of a hypothesis."""
    parts, heard = [], []
    for _ in range(rng.randint(0, 5)):
        a, b, c, d, other, anchor = (word(rng) for _ in range(6))
        part, readings = rng.choice(
            [
                (a, [a, other, "", f"{a} {other}"]),
                (f"{{ {a} / {b} {c} }}", [a, f"{b} {c}", b, other, ""]),
                (f"{{{a}/@}}", [a, "", other]),
                (f"{{ {a} {{ {b} / @ }} / {c} {d} }}", [a, f"{a} {b}", f"{c} {d}"]),
                (f"({a})", [a, "", other]),
                (f"{a};tag", [a, f"{a};mark"]),
            ]
        )
        parts += [part, anchor, anchor[::-1]]
        heard += [*rng.choice(readings).split(), anchor, anchor[::-1]]
    return parts, heard


def compare(run, reference, hypothesis, kinds):
    names = f"ref.{kinds[0]}", f"hyp.{kinds[1]}"
    for name, lines in zip(names, (reference, hypothesis), strict=True):
        Path(name).write_text("\n".join([";; a comment", *lines, ""]))
    command = ["sctk", "sclite", "-r", names[0], kinds[0], "-h", names[1], kinds[1], "-D"]
    command += ["-i", "spu_id"] * (kinds[0] == "trn") + ["-o", "rsum", "stdout"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    _, length, _, *edits = map(int, re.findall(r"\d+", re.search(r"\| Sum .*", report)[0])[:6])
    assert sum(edits)
    assert counts(run("score", *names, "--verbatim", "--format", "json")) == [*edits, length]


@pytest.mark.parametrize("seed", range(3))
def test_trn_with_alternatives(run, seed):
    rng = random.Random(seed)
    pairs = [utterance(rng) for _ in range(60)]
    sides = ([f"{' '.join(p[side])} (s_{i})" for i, p in enumerate(pairs)] for side in (0, 1))
    compare(run, *sides, ("trn", "trn"))


@pytest.mark.parametrize("seed", range(3))
def test_stm_against_ctm(run, seed):
    rng, stm, ctm = random.Random(seed), [], []
    for side in ("call A", "call B", "talk A"):
        for start in range(10, 400, 30):
            parts, heard = utterance(rng)
            text = "IGNORE_TIME_SEGMENT_IN_SCORING" if rng.random() < 0.2 else " ".join(parts)
            stm.append(f"{side.lower()} ann {start} {start + 20} {rng.choice(['', '<o>'])} {text}")
            ctm += [f"{side} {start + i / 2:g} 0.5 {said} -1.5" for i, said in enumerate(heard)]
            for late in sorted(rng.sample([19.25, 19.5, 19.75, 25], 2)):  # across the end, or after
                ctm.append(f"{side} {start + late} 1 {word(rng)} 0.5")
    compare(run, stm, ctm, ("stm", "ctm"))


@pytest.mark.parametrize("seed", range(3))
def test_ctm_against_ctm(run, seed):
    rng, sides = random.Random(seed), ([], [])
    for channel in (f"call{number} {side}" for number in range(3) for side in "AB"):
        for start in range(0, 15, 3):  # sclite cuts a longer channel into parts, at a cost
            a, b, other, anchor = (word(rng) for _ in range(4))
            group = [f"{start} 1 {a}", "* * <ALT>", *[f"{start} 1 {b}"] * rng.randint(0, 1)]
            group = ["* * <ALT_BEGIN>", *group, "* * <ALT_END>"]
            plain = [f"{start} 1 {rng.choice([a, b, other])}"]
            for lines, rows in zip(sides, rng.sample([group, plain], 2), strict=True):
                rows = [*rows, f"{start + 1} 1 {anchor}", f"{start + 2} 1 {anchor[::-1]}"]
                lines += [f"{channel} {row}" for row in rows]
    compare(run, *sides, ("ctm", "ctm"))
