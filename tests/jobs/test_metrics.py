"""Every command gives the same counts for the same texts."""

from pathlib import Path

import numpy as np
import pytest
from helpers import DEMO, counts, objects, write_arpa

from ctcdecode_cli.tokens.vocabulary import Vocabulary

JSON = ("--format", "json")
SAVED = ("e.npz", "--vocab", "vocab", "--references", "text")
LETTERS = "| a b c d e f g h i j k l m n o p q r s t u v w x y z"


def save(tokens, **utterances):
    """Each utterance is a reference, and the tokens that the model is sure of, or None."""
    tokens = ["<blank>", *tokens.split()]
    Path("vocab").write_text("\n".join(tokens), encoding="utf-8")
    lines = (f"{name} {text}\n" for name, (text, _) in utterances.items())
    Path("text").write_text("".join(lines), encoding="utf-8")
    paths = {
        name: [column for token in heard.split() for column in (tokens.index(token), 0)]
        for name, (_, heard) in utterances.items()
        if heard
    }
    np.savez("e.npz", **{name: np.eye(len(tokens))[path] for name, path in paths.items()})
    write_arpa("lm.arpa", dict.fromkeys(["<s>", "</s>", "<unk>", *tokens[1:]], -1.0))


@pytest.mark.parametrize(
    "tokens, reference, heard, options, metric, language, expected",
    [
        ("K T AE0 AE1 AE2 |", "K AE2 T", "K AE2 T", "", "per", "en", [0, 0, 0, 3]),
        ("K T AE0 AE1 AE2 |", "K AE1 T", "K AE2 T", "", "per", "en", [1, 0, 0, 3]),
        ("K T AE IY |", "cat", "K AE T", "", "per", "en", [0, 0, 0, 3]),
        ("K T AE0 AE1 |", "K AE T", "K AE1 T", "", "per", "en", [0, 0, 0, 3]),
        (
            "K T AE1 IY1",
            "key key",
            "K IY1 K IY1",
            "--count-boundaries",
            "per",
            "en",
            [0, 0, 0, 4],
        ),
        (LETTERS, "the cat", "t h e | b a t", "--metric per", "per", "en", [1, 0, 0, 5]),
        (LETTERS, "The 2 of them.", "t h e | t w o | o f", "", "wer", "en", [0, 1, 0, 4]),
        (LETTERS, "die 2", "d i e | t w o", "--language deu", "wer", "deu", [1, 0, 0, 2]),
        ("今 天 下 雨 雪", "今天， 下雨。", "今 天 下 雪", "", "cer", "und", [1, 0, 0, 4]),
        ("| ı ş k", "Işık", "ı ş ı k", "", "wer", "tr", [0, 0, 0, 1]),
    ],
)
def test_the_commands_agree(run, tokens, reference, heard, options, metric, language, expected):
    save(tokens, u=(reference, heard))
    options, rate = [*options.split(), *JSON], 100 * sum(expected[:3]) / expected[3]
    run("decode", *SAVED[:3], "-o", "h.trn")
    for result in [
        run("eval", *SAVED, "--results", "r.jsonl", *options),
        run("score", "text", "r.jsonl", *JSON),
        run("score", "text", "h.trn", *options),
    ]:
        assert counts(result) == expected
        assert {"metric": metric, "language": language}.items() <= objects(result)[0].items()
    assert objects(run("decode", *SAVED, *options))[0]["error_rate"] == rate
    assert objects(run("tune", *SAVED, "--lm", "lm.arpa", *options))[0]["error_rate"] == rate


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_the_language_is_shown(run, format):
    Path("text").write_text("u Guten Morgen\n")
    assert "language de" in run("score", "text", "text", "--language=de", "--format", format).stdout


def test_marks_line_up_under_wide_characters(run):
    save("今 天 雪", u=("今天下雨", "今 天 雪 雪"))
    lines = run("decode", *SAVED).stdout.splitlines()
    assert lines[3:6] == ["REF: 今天下雨", "HYP: 今天雪雪", "         S S "]


def test_alternatives_are_resolved_for_each_hypothesis(run):
    save(LETTERS, u=("", "t h e | c o l o r"))
    Path("r.trn").write_text("the (uh) { colour / color } (u)\n")
    Path("old").write_text("u the uh colour\n")
    result = run("eval", *SAVED, "--references", "r.trn", "--baseline", "old", *JSON)
    assert counts(result) == [0, 0, 0, 3]
    assert objects(result)[0]["baseline"]["baseline_error_rate"] == 0


def test_a_reference_that_cannot_be_pronounced_fails_alone(run):
    save("K T AE1 IY1 |", good=("cat", "K IY1 T"), bad=("a" * 101, "K AE1"))
    run("decode", *SAVED[:3], "-o", "h.trn")
    for command in (["eval", *SAVED], ["score", "text", "h.trn"]):
        result = run(*command, *JSON, status=3)
        [failure] = objects(result)[0]["failed"]
        assert counts(result) == [1, 0, 0, 3]
        assert failure["id"] == "bad" and "pronounce" in failure["error"]
    [tuned] = objects(run("tune", *SAVED, "--lm", "lm.arpa", *JSON, status=3))
    good, bad = objects(run("decode", *SAVED, *JSON))
    assert tuned["error_rate"] == good["error_rate"] == 100 / 3
    assert "error_rate" not in bad and bad["hypotheses"][0]["text"] == "K AE1"


def test_a_reference_that_cannot_be_read_fails_alone(run, corpus):
    (corpus / "austen-0880.txt").write_bytes(b"\xff\x00\xfe\x81\x00\x00\x01")
    [figures] = objects(run("eval", corpus, *JSON, status=3))
    assert [failure["id"] for failure in figures["failed"]] == ["austen-0880"]
    assert figures["reference_length"] == 251 - 25


def test_an_ipa_model_decodes_a_corpus_that_it_cannot_be_scored_on(run, refused, monkeypatch):
    save("ʃ ɪ p θ ŋ ʊ ə ɹ", **{"austen-0880": ("", "ʃ ɪ p")})
    given = "e.npz", "--vocab", "vocab", "--token-kind", "phonemes"
    assert "model's phonemes" in refused("eval", *given, "--references", DEMO)
    assert "model's phonemes" in refused("decode", *given, "--references", DEMO)
    monkeypatch.setattr(Vocabulary, "is_arpabet", property(lambda _: False))
    decoded = objects(run("decode", "demo", *JSON))
    assert len(decoded) == 5 and not any("error_rate" in result for result in decoded)


@pytest.fixture
def every_other():
    """Emissions for u0, u2 and u4 of six references."""
    save(LETTERS, **{f"u{i}": ("a b", None if i % 2 else "a | b") for i in range(6)})


def test_references_without_emissions_count_as_deleted(run, every_other):
    result = run("eval", *SAVED, "--results", "r.jsonl", *JSON, status=3)
    assert (
        counts(result) == counts(run("score", "text", "r.jsonl", *JSON, status=3)) == [0, 6, 0, 12]
    )
    run("eval", *SAVED, "--max-error-rate", 10, status=1)
    [tuned] = objects(run("tune", *SAVED, "--lm", "lm.arpa", *JSON, status=3))
    assert tuned["error_rate"] == 50


def test_limit_and_shard_choose_among_the_references(run, every_other):
    assert counts(run("eval", *SAVED, "--limit", 3, *JSON)) == [0, 0, 0, 6]
    assert counts(run("eval", *SAVED, "--shard", "0/2", *JSON)) == [0, 0, 0, 6]
    for i in range(3):
        assert counts(run("eval", *SAVED, "--shard", f"{i}/3", *JSON, status=3)) == [0, 2, 0, 4]
