"""Vocabulary files, as toolkits write them."""

from pathlib import Path

import numpy as np
import pytest
from helpers import each_saving

from ctcdecode_cli import InputError, Vocabulary, read_vocabulary


@pytest.mark.parametrize(
    "text",
    [
        "<blank>\n|\né\n1\n",
        "<blank> 0\né 2\n| 1\n1 3\n#0 4\n",
        "token,id\n<blank>,0\n|,1\né,2\n1,3\n",
        '{"é": 2, "<blank>": 0,\n"|": 1, "1": 3}\n',
        '{"0": "<blank>", "1": "|", "2": "é", "3": "1"}\n',
        '[\n"<blank>", "|", "\\u00e9", "1"]\n',
    ],
)
def test_vocabularies(text):
    for path in each_saving(text):
        assert read_vocabulary(path).tokens == ("<blank>", "|", "é", "1")


@pytest.mark.parametrize("text", ["_\n \na\n", "_ 0\n  1\na 2\n"])
def test_the_space_token(text):
    Path("v").write_text(text)
    assert read_vocabulary("v").tokens == ("_", " ", "a")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("_ 0\na 1\nb 1\n", "id 1"),
        ("_ 0\na 1\nb\n", "line 3"),
        ("a\nb\n", "`blank`"),
        ("", "tokens"),
    ],
)
def test_bad_vocabularies(text, cause):
    Path("v").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_vocabulary("v")


def test_kinds_of_token():
    assert Vocabulary(["_", "|", "aa", "b", "h#"]).kind == "phonemes"
    assert Vocabulary(["_", "|", "ɪ", "ʃ", "aʊ"]).kind == "phonemes"
    assert Vocabulary(["<pad>", "<s>", "|", "A", "B"]).kind == "characters"
    with pytest.raises(InputError, match="`kind`"):
        Vocabulary(["_", "|", "a", "sch", "e", "i"])
    with pytest.raises(InputError, match="`boundary`"):
        Vocabulary("_| a")
    assert Vocabulary("_| a", boundary=" ").text([3, 1, 3, 2, 3]) == "a|a a"


def test_a_comment_needs_no_space_in_a_list_of_characters():
    Path("v").write_text("#Alphabet\n \na\n'\n")
    assert read_vocabulary("v").tokens == (" ", "a", "'", "<blank>")


def test_a_stray_first_line_does_not_make_the_apostrophe_the_blank():
    Path("v").write_text("letters\n \na\nb\n'\n")
    with pytest.raises(InputError, match="order of the tokens"):
        read_vocabulary("v", sample=np.eye(5)[[0, 1, 2] * 2 + [4] * 20])


def test_added_tokens_may_be_only_in_the_tokenizers_settings():
    Path("vocab.json").write_text('{"[PAD]": 0, "|": 1, "a": 2}')
    Path("tokenizer_config.json").write_text('{"added_tokens_decoder": {"3": {"content": "ng"}}}')
    assert read_vocabulary("vocab.json", kind="characters").tokens == ("[PAD]", "|", "a", "ng")
