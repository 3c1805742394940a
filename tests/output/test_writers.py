import json
import unicodedata
from pathlib import Path

import pytest
from helpers import one_hot

from ctcdecode_cli import GreedyDecoder, Vocabulary
from ctcdecode_cli.output.transcription import Transcription
from ctcdecode_cli.output.writers import FORMATS, open_output, output_paths


def result(name, **fields):
    vocabulary = Vocabulary(["_", "|", "a", "\x1b", "\x00", "\x9b"], kind="characters")
    found = GreedyDecoder(vocabulary).decode(one_hot(vocabulary, "a \x1b | \x00 \x9b"))
    return Transcription(name, found, 5, "m\x07", **fields)


def written(format, output, ids, **fields):
    with open_output(FORMATS[format], output, ids, True) as write:
        for name in ids:
            write(result(name, **fields))
    return sorted(path for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize("format", FORMATS)
def test_no_control_character_is_written(format):
    [path] = written(format, "out/", ["u\r\x08\u2028"])
    text = path.read_bytes().decode()
    assert {c for c in text if unicodedata.category(c) in ("Cc", "Zl")} <= {"\n", "\t"}
    assert "x1b" in text


@pytest.mark.parametrize(
    "format, output",
    [("ctm", "a.ctm"), ("ctm", "out/"), ("srt", "out"), ("ctm", "-"), ("trn", None)],
)
def test_the_paths_are_known_beforehand(format, output):
    ids = ["a", "b/../c"]
    assert output_paths(FORMATS[format], output, ids) == written(format, output, ids)


def test_the_decisions_are_shown():
    decisions = {"language": "en", "boundary": " ", "token_kind": "characters"}
    [path] = written("json", "a.json", ["a"], decisions=decisions | {"lm": None})
    assert json.loads(path.read_text())["decisions"] == decisions
    shown = result("a", decisions=decisions).settings
    assert shown.endswith(", language: en, boundary: ' ', token kind: characters")
