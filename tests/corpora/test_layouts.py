import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import CLIP, saved_variously

from ctcdecode_cli import InputError
from ctcdecode_cli.corpora import open_corpus
from ctcdecode_cli.corpora.audio import read_audio

TEXTS = ['"Well, yes', "café; no"]


@pytest.fixture
def data():
    Path("data/clips").mkdir(parents=True)
    for name in "ab":
        shutil.copy(CLIP, f"data/clips/{name}.wav")
    return Path("data")


def described(name):
    return [(u.id, u.path.as_posix(), u.text, u.speaker) for u in open_corpus(str(name)).utterances]


@pytest.mark.parametrize(
    "name, text",
    [
        ("m.csv", 'path,text,speaker\nclips/a.wav,"""Well, yes",s\nclips/b.wav,café; no,s\n'),
        (
            "m.csv",
            "Audio files;;\n Speaker ;Path;TEXT\n"
            's;clips\\a.wav;"""Well, yes"\n;;\ns;clips\\b.wav;"café; no"\n',
        ),
        ("m.tsv", 'client_id\tpath\tsentence\tage\ns\ta.wav\t"Well, yes\t\ns\tb.wav\tcafé; no\n'),
        (
            "m.tsv",
            '"path"\t"text"\t"speaker"\nclips/a.wav\t"""Well, yes"\ts\nclips/b.wav\tcafé; no\ts\n',
        ),
        (
            "m.jsonl",
            "".join(
                json.dumps({"audio_filepath": f"clips/{n}.wav", "text": t, "speaker": "s"}) + "\n"
                for n, t in zip("ab", TEXTS, strict=True)
            ),
        ),
    ],
)
def test_manifests(data, name, text):
    for saved in saved_variously(text):
        (data / name).write_bytes(saved)
        assert described(data / name) == [
            ("a", "data/clips/a.wav", TEXTS[0], "s"),
            ("b", "data/clips/b.wav", TEXTS[1], "s"),
        ]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("clips/a.wav,hello\n", "no header"),
        ("path,text\nclips/a.wav,well, yes\n", "line 2: there are more cells"),
        ('path,text\nclips/a.wav,"well\nclips/b.wav,yes\n', "quotation marks"),
        ("path,text,Text\nclips/a.wav,a,b\n", "two columns"),
        ("id,path,text\nx,clips/a.wav,a\nx,clips/b.wav,b\n", "repeats the ids x"),
        ("path,text\n", "no utterances"),
    ],
)
def test_ambiguous_tables(data, text, cause):
    (data / "m.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        described(data / "m.csv")


def test_kaldi_directory(data, refused):
    files = {
        "wav.scp": "rec clips/a.wav\n",
        "segments": "u1 rec 0.5 1.0\nu2 rec 1.0 -1\n",
        "text": "u1 HH IY1\nu2\tnot\n",
        "utt2spk": "u1 s1\nu2 s2\n",
    }
    for name, text in files.items():
        (data / name).write_text(text)
    first, second = open_corpus("data").utterances
    assert (first.text, first.speaker, second.text, second.speaker) == ("HH IY1", "s1", "not", "s2")
    whole = read_audio(open_corpus(str(CLIP)).utterances[0], 16000)
    assert np.array_equal(read_audio(first, 16000), whole[8000:16000])
    assert np.array_equal(read_audio(second, 16000), whole[16000:])
    (data / "wav.scp").write_text("rec touch ran |\n")
    assert "never run" in refused("eval", "data")
    assert not Path("ran").exists()


def test_folders_keep_same_named_files_apart(data):
    shutil.copy(CLIP, data / "a.FLAC")
    (data / "a.lab").write_text("one\ntwo\n")
    (data / "._a.wav").write_text("Finder's")
    assert [(u[0], u[2]) for u in described(data)] == [
        ("a", "one two"),
        ("clips/a", None),
        ("clips/b", None),
    ]


def test_text_csv(data):
    for saved in saved_variously('clips/a,"Well, yes",3.0\nclips/b,no,2\n'):
        (data / "text.csv").write_bytes(saved)
        assert [u[:3] for u in described(data)] == [
            ("clips/a", "data/clips/a.wav", "Well, yes"),
            ("clips/b", "data/clips/b.wav", "no"),
        ]


def test_librispeech_is_in_string_order_and_says_when_it_is_partial(run):
    for name in ("84-1-0000", "1272-1-0000"):
        folder = Path("LibriSpeech/dev-clean", *name.split("-")[:2])
        folder.mkdir(parents=True)
        shutil.copy(CLIP, folder / f"{name}.flac")
        (folder / f"{name[:-5]}.trans.txt").write_text(f"{name} HE WAS\n")
    assert run("decode", "--index", 0, "--root", ".").stdout.startswith("1272-1-0000")
    assert "2 of 2,703" in run("eval", "dev-clean", "--root", ".").stdout
    assert [u[3] for u in described("LibriSpeech")] == ["1272", "84"]


def test_a_gzipped_manifest_is_a_manifest_to_every_command(run):
    text = json.dumps({"audio_filepath": str(CLIP), "text": "he was \udce9"}).encode()
    Path("m.jsonl").write_bytes(text)
    Path("m.jsonl.gz").write_bytes(gzip.compress(text))
    for command in (["decode", "--format", "trn"], ["lm", "build", "--verbatim"]):
        assert run(*command, "m.jsonl.gz").stdout == run(*command, "m.jsonl").stdout != ""
