import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, counts, objects
from pytest import approx

from ctcdecode_cli.scoring.statistics import bootstrap_interval, paired_p_value

JSON = ("--format", "json")
WORDS = ["the", "cat", "sat", "on", "a", "mat", "dog's", "day"]


def write(name, texts):
    Path(name).write_text("".join(f"{text} (s{i % 10}-{i})\n" for i, text in enumerate(texts)))
    return name


def garble(random, texts, rate):
    def change(word):
        other = random.choice(WORDS)
        return random.choice(["", other, f"{word} {other}"]) if random.random() < rate else word

    return [" ".join(" ".join(map(change, text.split())).split()) for text in texts]


@pytest.fixture
def texts():
    random = np.random.default_rng(0)
    references = [" ".join(random.choice(WORDS, random.integers(1, 20))) for _ in range(200)]
    return references, garble(random, references, 0.2), garble(random, references, 0.3)


@pytest.mark.parametrize("metric, function", [("wer", "words"), ("cer", "characters")])
def test_counts_equal_jiwers(run, texts, metric, function):
    truth = getattr(pytest.importorskip("jiwer"), f"process_{function}")(*texts[:2])
    found = counts(
        run("score", write("r", texts[0]), write("h", texts[1]), "--metric", metric, *JSON)
    )
    assert found[:3] == [truth.substitutions, truth.deletions, truth.insertions]


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite")
def test_totals_equal_sclites_where_its_alignment_is_shortest(run, texts):
    from rapidfuzz.distance import Levenshtein

    files = ["-r", write("r", texts[0]), "trn", "-h", write("h", texts[1]), "trn"]
    report = subprocess.check_output(["sctk", "sclite", *files, "-i", "rm", "-o", "pra", "stdout"])
    rows = re.findall(rb"id: \(s\d-(\d+)\)\s+Scores: \S+ \S+ \S+ \S+ \d+ (\d+) (\d+) (\d+)", report)
    errors = {int(i): sum(map(int, numbers)) for i, *numbers in rows}
    shortest = [
        i
        for i in range(200)
        if errors[i] == Levenshtein.distance(*(t[i].split() for t in texts[:2]))
    ]
    assert len(shortest) > 190
    kept = [
        write(name, [side[i] for i in shortest]) for name, side in zip("rh", texts, strict=False)
    ]
    assert sum(counts(run("score", *kept, *JSON))[:3]) == sum(errors[i] for i in shortest)


def test_ids_are_paired_and_reported(run, refused):
    Path("r").write_text("b Two words.\na one\nc three more words\n")
    Path("h").write_text("a ONE\nb two words\nz extra\n")
    result = run("score", "r", "h", *JSON, status=3)
    assert counts(result) == [0, 3, 0, 6]
    assert (objects(result)[0]["failed"][0]["id"], objects(result)[0]["extra"]) == ("c", ["z"])
    assert counts(run("score", "r", "h", "--verbatim", *JSON, status=3)) == [3, 3, 0, 6]
    assert "duplicate ids (a, b, z)" in refused("score", "r", "h", "h")
    Path("h").write_text("a one\na two\n")
    assert "duplicate ids (a)" in refused("score", "r", "h")
    Path("h").write_text("one\n")
    assert "no id is in both" in refused("score", "r", "h")


def test_phoneme_rules(run, refused):
    Path("r").write_text("u is it\n")
    Path("h").write_text("u IH0 Z IH1 T |\n")
    assert counts(run("score", "r", "h", *JSON)) == [1, 0, 0, 4]
    assert counts(run("score", "r", "h", "--ignore-stress", *JSON)) == [0, 0, 0, 4]
    assert counts(run("score", "r", "h", "--count-boundaries", *JSON)) == [1, 1, 0, 5]
    assert "stress ignored" in run("score", "r", "h", "--ignore-stress").stdout
    assert "needs words" in refused("score", "r", "h", "--metric", "wer")


def test_the_interval_is_the_normal_one_for_many_units():
    errors = np.random.default_rng(0).binomial(20, 0.1, 5000)
    half = 1.96 * 5 * errors.std() / len(errors) ** 0.5
    found = bootstrap_interval((int(count), 20) for count in errors)
    assert found == approx((5 * errors.mean() - half, 5 * errors.mean() + half), abs=0.02)


@pytest.mark.parametrize("count", [1, 5, 41, 60, 1000])
@pytest.mark.parametrize("kind", ["even", "rare", "runaway"])
def test_the_interval_is_that_of_resampling_every_unit(count, kind):
    random = np.random.default_rng(count)
    lengths = random.geometric(0.05, count)
    errors = random.binomial(lengths, 0.0003 if kind == "rare" else 0.1)
    errors[0] += 2000 * (kind == "runaway")
    drawn = random.integers(count, size=(5000, count))
    rates = 100 * errors[drawn].sum(1) / lengths[drawn].sum(1)
    low, high = bootstrap_interval(zip(errors.tolist(), lengths.tolist(), strict=True))
    bounds = np.quantile(rates, [0.012, 0.04, 0.96, 0.988])
    assert bounds[0] - 1e-9 <= low <= bounds[1] + 1e-9
    assert bounds[2] - 1e-9 <= high <= bounds[3] + 1e-9


def test_a_long_utterance_has_jiwers_counts(run, texts):
    said, heard = (" ".join(" ".join(side).split()) for side in texts[:2])
    truth = pytest.importorskip("jiwer").process_characters(said, heard)
    found = counts(run("score", write("r", [said]), write("h", [heard]), "--metric=cer", *JSON))
    assert found == [truth.substitutions, truth.deletions, truth.insertions, len(said)]


def test_the_p_value_is_the_sign_tests_for_equal_differences():
    assert paired_p_value([1] * 8 + [-1] * 2 + [0] * 50) == approx(2 * 56 / 1024, abs=0.01)
    assert paired_p_value([0, 0]) == 1


def test_only_a_significantly_worse_run_fails(run, texts):
    slightly = [texts[1][0] + " extra", *texts[1][1:]]
    for name, side in zip(["r", "good", "bad", "near"], [*texts, slightly], strict=True):
        write(name, side)
    gate = ["--fail-if-worse", "--baseline"]
    assert "significantly worse" in run("score", "r", "bad", *gate, "good", status=1).stdout
    assert "significantly better" in run("score", "r", "good", *gate, "bad").stdout
    assert "no significant" in run("score", "r", "near", *gate, "good").stdout
    run("score", "r", "bad", "--baseline", "good")


def test_scoring_words_needs_no_numpy(texts):
    files = write("r", texts[0]), write("h", texts[1])
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "score", *files]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "rapidfuzz" in imports and "numpy" not in imports
