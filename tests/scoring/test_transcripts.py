"""Transcript files."""

from pathlib import Path

import pytest
from helpers import each_saving

from ctcdecode_cli import InputError
from ctcdecode_cli.scoring.transcripts import read_transcripts


@pytest.mark.parametrize(
    "text",
    [
        "u1 it (is) so\nu2\n",
        "id\ttext\nu1\tit (is) so\nu2\t\n",
        "utt_id hyp\nu1 it (is) so\nu2\n",
        "name,text\nu1,it (is) so\nu2,\n",
        "sep=;\nu1;it (is) so\nu2;\n",
        '"sep=,"\nu1,it (is) so\nsep=,\nu2,\n',
        "id text\nu1 it (is) so\nu2\n",
        "u1\tit (is) so\nu2\t\n",
        "u1,it (is) so\nu2,\n",
        "u1\tann\tit (is) so\nu2\tbob\t\n",
        "id\tspeaker\ttext\nu1\tann\tit (is) so\nu2\tbob\t\n",
        '"id";"text"\n"u1";"it (is) so"\n"u2";""\n',
        ",id,text\n0,u1,it (is) so\n1,u2,\n",
        "id,text,\nu1,it (is) so,\nu2,,\n",
        "hypothesis,id,reference\nit (is) so,u1,no\n,u2,no\n",
        "<s> it (is) so(2) </s> (u1)\n<s> <sil> </s> (u2)\n",
        "it (is) so (u1 -3512)\n (u2 -20)\n",
        ";; note\nu1 A ann 0 1.5 <o,f0> it (is)\nu1 A bob 2 3.5 so\nu2 A ann 0 1.5\n",
        "u1 1 1 1e-1 so NA lex ann\nu1 1 0 .4 it\nu1 1 0.5 0.5 (is) -6.7\nu2 left 0 1 <sil>\n",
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


@pytest.mark.parametrize(
    "text",
    ["u1 4 0 7 1\nu2 5 5 0 2\n", "u1 well, yes\nu2 no; never\n", "u1\tone\nu2 two\nu3\tsix\n"],
)
def test_kaldi_text_that_is_like_another_format(text):
    Path("text").write_text(text)
    found = read_transcripts(Path("text"))
    assert found.format == "kaldi"
    assert found.texts == dict(line.split(None, 1) for line in text.splitlines())


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("a", "u 1 0.0 0.1 a\nu 1 0.1 0.1 b\nu 1 0.2 c\n", "line 3: expected `RECORDING"),
        ("a.ctm", "u1 hello\n", "line 1: expected `RECORDING"),
        ("a.ctm", "u 1 * * <ALT>\n", "line 1: <ALT> is out of place"),
        ("a.ctm", "u 1 * * <ALT_BEGIN>\n", "no <ALT_END>"),
        ("a.stm", "u 1 ann 2 1 hello\n", "line 1: the segment ends before"),
        ("a", "a (u1)\n\nb (u2)\nc\n", "line 4: expected `TEXT"),
        ("a.trn", "a (u1)\n{ a / b (u2)\n", "line 2: a { has no }"),
        ("a.csv", "u1,yes\nu2,well, no\n", "line 2: there are more cells"),
        ("a.csv", "u1,yes\nu2 not so\n", "line 2: there is one cell"),
        ("a.tsv", "u1\tgood day\t0.9\n", "add a header"),
        ("a.tsv", "0\tu2\tgood day\n1\tu1\tbad day\n", "add a header"),
        ("a", '{"id": 1, "text": "a", "pred_text": "a"}\n{"id": 2, "text": "a"}', "2 has no"),
        ("a.csv", "id,speaker\nu1,ann\n", "no header names the id and the text"),
        ("a.csv", "clip,label\nu1,yes\n", "no header names the id and the text"),
        ("a.csv", "reference,hypothesis\nyes,no\n", "no header names the id and the text"),
        ("a", "id speaker text\nu1 ann yes\n", "use tabs"),
        ("a", "u1 a\nu1 b\n", "duplicate ids"),
    ],
)
def test_a_row_that_does_not_fit_is_named(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_transcripts(Path(name))


def test_a_given_format_overrides_the_suffix():
    Path("a.csv").write_text("u1 well, yes\n")
    assert read_transcripts(Path("a.csv"), format="kaldi").texts == {"u1": "well, yes"}
