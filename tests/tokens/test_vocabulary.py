"""How tokens are told apart and joined into text."""

import math
from pathlib import Path

import numpy as np
import pytest
from helpers import one_hot, write_arpa
from pytest import approx

from ctcdecode_cli import BeamDecoder, GreedyDecoder, InputError, Vocabulary, read_vocabulary

BOTH = pytest.mark.parametrize("make", [GreedyDecoder, BeamDecoder])


def ranked(vocabulary, rows, **options):
    decoder = BeamDecoder(vocabulary, nbest=10, **options)
    return [(h.text, approx(math.exp(h.score), abs=2e-4)) for h in decoder.decode(rows)]


def test_which_column_is_the_blank(run, refused):
    np.save("m.npy", np.eye(3)[[1, 2, 1]])
    command = ["decode", "m.npy", "--vocab", "v.txt", "--format", "trn"]
    Path("v.txt").write_text("<pad>\na\n")
    assert "2 tokens for 3 columns" in refused(*command)
    assert run(*command, "--blank", 2).stdout == "aa (m)\n"
    Path("v.txt").write_text("<pad>\na\n<blank>\n")
    assert "'<pad>' or '<blank>'" in refused(*command)
    assert run(*command, "--blank", "<blank>").stdout == "aa (m)\n"


@pytest.mark.parametrize("with_lm", [False, True])
def test_word_boundaries(with_lm):
    vocabulary = Vocabulary("_|ab")
    lm = write_arpa("lm", {"a": -1, "b": -1}) if with_lm else None
    [best] = BeamDecoder(vocabulary, lm=lm).decode(one_hot(vocabulary, "| a _ | | b |"))
    assert best.text == "a b"
    assert [word.label for word in best.words] == ["a", "b"]


@pytest.mark.parametrize("weight, text", [(0, "AA"), (0.351, "AA"), (0.353, "AE"), (0.5, "AE")])
def test_tokens_of_several_letters(weight, text):
    lm = write_arpa("lm", {"AA": -1, "AE": -0.5})
    decoder = BeamDecoder(Vocabulary(["_", "AA", "AE"]), lm=lm, lm_weight=weight)
    assert decoder.decode([[0, 0.6, 0.4]])[0].text == text


def test_phones_stay_distinct():
    rows = [[0, 0.6, 0, 0.4], [0.5, 0, 0.5, 0]]
    assert dict(ranked(Vocabulary(["_", "N", "G", "NG"]), rows)) == {
        "N": 0.3,
        "N G": 0.3,
        "NG": 0.2,
        "NG G": 0.2,
    }


@BOTH
@pytest.mark.parametrize("path", ["▁hap py ▁day", "hap ##py day", "<s> ▁hap py ▁day </s>"])
def test_subwords(make, path):
    vocabulary = Vocabulary(["_", *path.split()])
    [best] = make(vocabulary).decode(one_hot(vocabulary, path))
    assert best.text == "happy day"
    assert [word.label for word in best.words] == ["happy", "day"]


def clear(vocabulary, path):
    return np.log(0.99 * one_hot(vocabulary, path) + 0.01 / len(vocabulary))


def decoded(tokens, path, **options):
    vocabulary = Vocabulary(tokens.split(), 0)
    return BeamDecoder(vocabulary, **options).decode(clear(vocabulary, path))[0]


def test_a_mapping_gives_the_columns():
    for tokens in ({"b": 2, "_": 0, "a": 1}, {2: "b", 0: "_", 1: "a"}):
        assert Vocabulary(tokens).tokens == ("_", "a", "b")
    for tokens, cause in (({"_": 0, "a": 0}, "id 0"), ({"_", "a"}, "order"), (["_", "a@@"], "@@")):
        with pytest.raises(InputError, match=cause):
            Vocabulary(tokens)


@pytest.mark.parametrize(
    "name, text",
    [
        ("m.vocab", "<blk>\t0\n▁a\t-0\nb\t-1.5e-1\n"),
        ("m.csv", 'Pieces\n"<blk>";"0"\n"▁a";"-1,5"\n"b";"-2E+00"\n'),
        ("label_encoder.txt", "'▁a' => 1\n'<blk>' => 0\n'b' => 2\n====\n'starting_index' => 0\n"),
        ("mms.json", '{"eng": {"b": 2, "<blk>": 0, "▁a": 1}}'),
        ("unigram.json", '{"model": {"vocab": [["<blk>", 0], ["▁a", -1], ["b", -2]]}}'),
        (
            "tokenizer.json",
            '{"added_tokens": [{"id": 0, "content": "<blk>"}],'
            ' "model": {"vocab": {"▁a": 1, "b": 2}}}',
        ),
    ],
)
def test_vocabulary_files(name, text):
    Path(name).write_text(text, encoding="utf-8")
    assert read_vocabulary(name).tokens == ("<blk>", "▁a", "b")


def test_greek_and_maltese_letters_are_letters():
    assert Vocabulary(["α", "ε", "<pad>"]).blank == 2
    assert decoded("_ | Ġ a", "Ġ a").text == "Ġa"
    assert decoded("_ ▁il- Ġu è", "▁il- Ġu è").text == "il-Ġuè"


@pytest.mark.parametrize(
    "tokens, path",
    [
        ("_ a Ġcaf Ã © Ċ", "a Ġcaf Ã © Ċ a"),
        ("_ a ▁caf <0xC3> <0xA9> <0x0A> <0x61>", "a ▁caf <0xC3> <0xA9> <0x0A> <0x61>"),
    ],
)
def test_bytes_join_into_text(tokens, path):
    best = decoded(tokens, path)
    assert best.text == "a café a"
    assert [(word.label, word.start) for word in best.words] == [("a", 0), ("café", 1), ("a", 5)]
