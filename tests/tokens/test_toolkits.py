"""Each toolkit's vocabulary, with the columns that its models really have."""

import json
import string
from pathlib import Path

import numpy as np
import pytest
from helpers import objects

from ctcdecode_cli import GreedyDecoder, InputError, Vocabulary, read_vocabulary


def scores(width, path):
    return np.eye(width)[path]


def spiky(width, blank, path):
    """Enough frames for the blank to show."""
    return scores(width, [column for token in path for column in [token, *[blank] * 5]])


def read(text, matrix, blank=None, name="v.txt"):
    Path(name).write_text(text, encoding="utf-8")
    return GreedyDecoder(read_vocabulary(name, blank, sample=matrix)).decode(matrix)[0].text


@pytest.mark.parametrize(
    "text, width, blank, path, expected",
    [
        ("<blank>\na\n|\n \n", 4, None, [1, 3, 1], "a a"),
        ("<blank>\n\u3000\n中\n", 3, None, [2, 1, 2], "中 中"),
        ("<blank>\na\n|\n \n", 3, None, [1, 2, 1], "a a"),  # a stray line
        ("|\n \na\n", 3, 0, [2, 1, 2], "a a"),
        ("a\n   \nb\n", 3, 0, [2, 1], "ba"),
        ("a\n\nb\n", 3, 0, [2, 1], "ba"),
        ("0\n1\n_\n", 5, 0, [2, 3, 4, 1], "1_ 0"),  # PaddleOCR
        (" \na\nb\na\n", 6, 0, [2, 1, 4, 5, 3], "a a b"),
        ("a\n\n\t\nb\n", 6, 0, [1, 5, 4], "a b"),
        ("a\n|\n#\n$\n%\n{\n}\n", 8, 0, [1, 2, 1], "a|a"),
        ("<space> 1\nG 2\nO 3\n", 4, None, [2, 1, 0, 3], "G O"),  # Eesen
        ("<unk> 1\n<space> 2\nG 3\n", 5, None, [3, 2, 0, 3], "G G"),  # ESPnet 1
        ("<blank> 1\na 2\nb 3\n", 3, None, [1, 0, 2], "ab"),
        ("<blank> 0\na 1\nb 3\n", 4, None, [1, 3], "ab"),
        ("<blank> 0\na 1\n<sos/eos> 2\n", 2, None, [1, 0, 1], "aa"),  # WeNet
        ("<eps> 0\n<blank> 1\na 2\n<sos/eos> 3\n#0 4\n", 3, None, [1, 0, 1], "aa"),
        ('<blk> 0\n▁a 1\n, 2\n" 3\n#0 4\n#1 5\n', 4, None, [1, 2, 3], 'a,"'),  # icefall
        ("  0\na 1\n<blk> 2\n", 3, None, [1, 0, 1], "a a"),  # NeMo, exported
        ("the\n##y\n▁\n", 5, None, [1, 2, 4, 1, 3, 2], "they the y"),  # NeMo's vocab.txt
        ("| 900\nE 512\nT 388\n", 7, None, [5, 0, 4, 6], "E T"),  # fairseq
        ("| 0\nE 51200\nT 388\n", 7, 0, [5, 4, 6], "E T"),
        ("▁a 1\nb 1\n", 6, None, [4, 5, 4], "ab a"),
        ("# Each line is a label.\n \na\n\\#\n# The end.\n", 4, None, [1, 0, 2, 3], "a #"),
        ("_\n_the\ns\n_cat\n", 5, 4, [1, 3, 2, 0, 2], "the cats s"),  # flashlight
    ],
)
def test_layouts(text, width, blank, path, expected):
    assert read(text, scores(width, path), blank) == expected


@pytest.mark.parametrize(
    "text, width, blank, path, cause",
    [
        ("<blank> 0\na 1\nb 3\n", 4, None, [1, 2], "no token has the id 2"),
        ("<blank>\na\n", 3, 0, [1], "2 tokens for 3 columns"),
        ("<blank>\na\nb\n", 2, None, [1], "3 tokens for 2 columns"),
        ("a\nb\n", 4, None, [1], "`blank`"),
        ("a\n\nb\n", 4, 0, [1], "empty lines"),
        ("<blank>\na\n|\n \n", 4, None, [1, 2, 3], "`boundary`"),
    ],
)
def test_what_the_scores_do_not_settle(text, width, blank, path, cause):
    with pytest.raises(InputError, match=cause):
        read(text, scores(width, path), blank)


def test_added_tokens():
    vocab = '{"|": 0, "a": 1, "[PAD]": 2}'
    assert read(vocab, scores(5, [1, 0, 1]), name="vocab.json") == "a a"
    Path("added_tokens.json").write_text('{"<s>": 3, "</s>": 4}')
    assert read(vocab, scores(5, [1, 0, 1, 4]), name="vocab.json") == "a a"
    assert read(vocab, scores(3, [1, 0, 1]), name="vocab.json") == "a a"
    assert len(read_vocabulary(".")) == 5
    Path("config.json").write_text('{"vocab_size": 3}')
    assert len(read_vocabulary(".")) == 3


@pytest.mark.parametrize(
    "tokens, width, blank, expected",
    [
        ("<s> a b c <pad>", 5, 0, "abc"),
        ("[blank] a _ c", 4, 0, "a_c"),
        ("x a _ c <ctc>", 5, 4, "a_c"),
        ("<pad> a b c <blank>", 5, 4, "abc"),
        ("- a _ c", 4, 0, "a_c"),
        ("<unk> a b c", 4, 0, "abc"),
        ("a b c", 4, 0, "abc"),
        ("x a b c", 5, 4, "abc"),
        ("a b", 4, 0, "ab b"),
    ],
)
def test_the_scores_show_the_blank(tokens, width, blank, expected):
    path = [1, 2, 3, 2] if tokens == "a b" else [1, 2, 3, blank]
    assert read(tokens.replace(" ", "\n"), spiky(width, blank, path)) == expected


def test_shifted_columns_are_refused():
    with pytest.raises(InputError, match="column 4, which the vocabulary calls 'd'"):
        read("<blank>\na\nb\nc\nd\n", spiky(5, 4, [0, 1, 2, 3]))


def test_an_inferred_blank_is_checked_as_frames_arrive():
    tokens, matrix = ["<s>", "<pad>", "a"], scores(3, [0, 2, 0])
    vocabulary = Vocabulary(tokens)
    vocabulary.check_blank(matrix[:2])
    with pytest.raises(InputError, match="column 0"):
        vocabulary.check_blank(matrix[2:])
    Vocabulary(tokens, "<pad>").check_blank(matrix)


@pytest.mark.parametrize(
    "tokens, kind",
    [
        ([*string.ascii_lowercase, "ch"], "characters"),
        ([*string.ascii_lowercase, "ch", "sh", "ng", "th"], "characters"),
        ([*string.ascii_lowercase, *"ɪʊʃɛŋ"], "characters"),
        ([*"きしゃ", "きゃ", "しゃ", "しょ"], "characters"),
        ([*"abdefhijklmnopstuvwz", *"ɪʊʌɑɹʃθʒæðŋɛ"], "phonemes"),
        (["a", "i", "u", "k", "ky", "sh", "N", "cl"], "phonemes"),
    ],
)
def test_letters_and_phonemes(tokens, kind):
    assert Vocabulary(["<blank>", *tokens]).kind == kind
    if kind == "characters":
        assert Vocabulary(["<blank>", "|", *tokens]).kind == kind


def test_a_result_shows_what_was_settled(run):
    Path("v.json").write_text(json.dumps(["<s>", "<pad>", "|", "a"]))
    Path("text").write_text("m a\n")
    np.save("m.npy", scores(4, [0, 3, 0]))
    command = ["eval", "m.npy", "--vocab", "v.json", "--references", "text", "--decoder", "greedy"]
    result = run(*command, "--format", "json")
    assert objects(result)[0]["error_rate"] == 0
    assert '"blank": "<s>", "blank_column": 0, "boundary": "|"' in result.stdout
