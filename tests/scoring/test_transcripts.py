"""Transcript files."""

from pathlib import Path

import pytest
from helpers import saved_variously

from ctcdecode_cli import InputError
from ctcdecode_cli.scoring.transcripts import read_transcripts


def each_saving(text):
    for data in saved_variously(text):
        Path("file").write_bytes(data)
        yield Path("file")


@pytest.mark.parametrize(
    "text",
    [
        "u1 it (is) so\nu2\n",
        "id\ttext\nu1\tit (is) so\nu2\t\n",
        "it (is) so (u1)\n(u2)\n",
        'My run\nid,text\nu1,"it (is) so"\nu2,\n',
        '{"id": "u1", "hypotheses": [{"text": "it (is) so"}]}\n{"id": "u2", "text": ""}\n',
    ],
)
def test_transcripts(text):
    for path in each_saving(text):
        assert read_transcripts(path).texts == {"u1": "it (is) so", "u2": ""}


def test_other_encodings_are_named():
    Path("file").write_text("u1 café", encoding="utf-16")
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_transcripts(Path("file"))
