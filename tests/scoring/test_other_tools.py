"""Scoring what other tools, and our own commands, wrote."""

import json
from pathlib import Path

import pytest
from helpers import CLIP, counts, objects


def test_corpus_rate(run):
    def score(reference, hypothesis):
        Path("ref").write_text(reference)
        Path("hyp").write_text(hypothesis)
        return objects(run("score", "ref", "hyp", "--format", "json"))[0]

    nine = "u2" + " word" * 9
    assert score(f"u1 cat\n{nine}", f"u1 dog\n{nine}")["error_rate"] == 10
    assert score("u1\n", "u1 two words\n")["insertions"] == 2


def scored(run, reference, hypothesis, *options, name="hyp"):
    Path("ref").write_text(reference, encoding="utf-8")
    Path(name).write_text(hypothesis, encoding="utf-8")
    return counts(run("score", "ref", name, "--format", "json", *options))


@pytest.mark.parametrize(
    "reference, hypothesis, expected",
    [
        ("u ʃ ɪ p", "u ʃ i p", [1, 0, 0, 3]),
        ("u ship", "u ʃ ˈi p", [1, 0, 0, 3]),
        ("u sil hh ah l ow sil", "u sil hh aa l ow sil", [1, 0, 0, 6]),
        ("u" + " S I p" * 7, "u" + " S i p" * 7, [7, 0, 0, 21]),
    ],
)
def test_other_phone_sets_are_never_pronounced_as_words(run, reference, hypothesis, expected):
    assert scored(run, reference, hypothesis, "--metric", "per") == expected


def test_transcripts(run, refused):
    assert scored(run, "u İz <unk> [noise] var", "u iz var") == [0, 0, 0, 2]
    assert scored(run, "u a b c", "u 1 0.5 0.1 c 0.9\nu A 0.0 0.2 a\n", name="h.ctm") == [
        0,
        1,
        0,
        3,
    ]
    assert scored(run, "u so [he] said", "u so he said") == [0, 0, 0, 3]
    assert scored(run, "u" + " 1 up" * 10, "u" + " one up" * 10, "--metric=per") == [0, 0, 0, 50]
    Path("ref").write_text("the cat sat\nhe ran\n")
    assert "no ids" in refused("score", "ref", "ref")


def test_our_own_output_scores_as_eval_does(run):
    Path("clips").mkdir()
    for suffix in (".flac", ".txt"):
        Path(f"clips/my talk{suffix}").write_bytes(CLIP.with_suffix(suffix).read_bytes())
    expected = counts(run("eval", "clips", "--format", "json"))
    for name, *options in (["a.trn"], ["a.ctm"], ["ipa.trn", "--ipa"], ["ipa.json", "--ipa"]):
        run("decode", "clips", "-o", name, *options)
        assert counts(run("score", "clips", name, "--format", "json")) == expected
    assert "ˈ" in json.loads(Path("ipa.json").read_text(encoding="utf-8"))["reference"]


def test_eval_resolves_alternatives_as_score_does(run):
    run("decode", CLIP, "-o", "heard.trn")
    words = CLIP.with_suffix(".txt").read_text().split()
    Path("plain.trn").write_text(f"{' '.join(words)} ({CLIP.stem})")
    Path("ref.trn").write_text(f"{{ supermarket / @ }} {' '.join(words)} ({CLIP.stem})")
    expected = counts(run("score", "plain.trn", "heard.trn", "--format", "json"))
    assert counts(run("score", "ref.trn", "heard.trn", "--format", "json")) == expected
    assert counts(run("eval", CLIP, "--references", "ref.trn", "--format", "json")) == expected
