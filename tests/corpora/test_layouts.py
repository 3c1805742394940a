import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import CLIP, saved_variously

from ctcdecode_cli import InputError
from ctcdecode_cli.corpora import corpus_files, is_corpus, open_corpus
from ctcdecode_cli.corpora.audio import read_audio
from ctcdecode_cli.output.writers import FORMATS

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
    assert "never run" in refused("decode", "--split", "data", "--index", 0)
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


def spans(name):
    return [(u.start, u.end) for u in open_corpus(str(name)).utterances]


@pytest.mark.parametrize(
    "row",
    [
        {"start": 0.5, "stop": 1.5},
        {"offset": 0.5, "duration": 1},
        {"tbeg": 0.5, "tdur": 1},
        {"stime": 0.5, "etime": 1.5},
        {"start_time": 0.5, "end_time": 1.5, "duration": 2.99},
        {"Begin (s)": "0,5", "End (s)": "0:00:01.5"},
        {"startMs": 500, "duration_ms": 1000},
        {"start_sample": 8000, "end_sample": 24000},
        {"duration": 1.0, "start": 8000, "stop": 24000},
        {"start": 0.5, "end": 1.5, "gender": "1", "timestamp": "2024-01-31 10:00"},
    ],
)
def test_time_columns_give_that_segment(data, row):
    row = {"path": "clips/a.wav", **row}
    (data / "m.csv").write_text(";".join(row) + "\n" + ";".join(map(str, row.values())))
    (data / "m.jsonl").write_text(json.dumps(row))
    assert spans(data / "m.csv") == spans(data / "m.jsonl") == [(0.5, 1.5)]


@pytest.mark.parametrize(
    "header, cells, cause",
    [
        ("start_frame,end_frame", "50,150", "'start_frame' looks like a time"),
        ("clipstart,clipend", ".5,2", "'clipstart' looks like a time"),
        ("from,to", "1,2", "'from' looks like a time"),
        ("start,offset", "1,2", "'offset' looks like a time"),
        ("start,length", "1,2", "'length' looks like a time"),
        ("start,end,duration", "500,1500,1", "longer than its duration"),
        ("start,end", "1,soon", "'soon' is not a time"),
    ],
)
def test_times_that_are_not_understood_are_refused(data, header, cells, cause):
    (data / "m.csv").write_text(f"path,{header}\nclips/a.wav,{cells}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        spans(data / "m.csv")


def test_other_columns_are_ignored_and_an_empty_cell_is_no_transcript(data):
    long = "word " * 30_000 + "end"
    (data / "m.csv").write_text(f',"Path",age,text,\n0,clips/a.wav,9,{long},\n1,clips/b.wav,9,,\n')
    assert [u[2] for u in described(data / "m.csv")] == [long, None]


@pytest.mark.parametrize("top", ["", "Recordings,,\n,,\n", "name,text,duration\n"])
def test_text_csv_keeps_rows_with_empty_cells(data, top):
    (data / "text.csv").write_text(f"{top}clips/a,one,\nclips/b,,\nlost,three,1e1\nx,,2\n")
    assert [u[::2] for u in described(data)] == [
        ("clips/a", "one"),
        ("clips/b", None),
        ("lost", "three"),
        ("x", None),
    ]


def test_nemo_manifests_are_read_as_nemo_does(data, monkeypatch):
    monkeypatch.setenv("HOME", str(data.resolve()))
    (data / "a.words").write_text("one\ntwo\n")
    rows = [
        {"audio_filepath": "~/clips/a.wav", "text_filepath": "a.words", "offset": 1, "duration": 0},
        {"audio_filename": "data/clips/b.wav", "text": "", "offset": 0, "end_time": 99},
    ]
    (data / "m.json").write_text("\n".join(map(json.dumps, rows)))
    found = open_corpus("data/m.json").utterances
    assert [(u.text, u.start, u.end) for u in found] == [("one two", 1, None), ("", 0, None)]
    assert all(u.path.is_file() for u in found)
    assert corpus_files("data/m.json", found) == {
        data / "m.json", data / "a.words", *(u.path for u in found)
    }  # fmt: skip


def test_kaldi_segments_may_have_a_channel_and_an_open_end(data):
    (data / "wav.scp").write_text("rec clips/a.wav\n")
    (data / "segments").write_text("u1 rec 0.5 -1.0\nu2 rec 1 2 1\n")
    found = open_corpus("data").utterances
    assert [(u.start, u.end, u.channel) for u in found] == [(0.5, None, None), (1, 2, 1)]


@pytest.mark.parametrize("scp", ["u1 flac -c -d u1.flac |\n", "", None])
def test_kaldi_transcripts_need_no_audio(scp):
    Path("text").write_text("u1 one two\n")
    if scp is not None:
        Path("wav.scp").write_text(scp)
    [found] = open_corpus(".").utterances
    assert found.text == "one two" and "wav.scp" in found.audio_error


@pytest.mark.parametrize(
    "written, text", [("0 46797 She had it.\n", "She had it."), ("0 800 call", "0 800 call")]
)
def test_timit_sample_numbers_are_not_words(data, written, text):
    (data / "clips/a.TXT").write_text(written)
    assert described(data)[0][2] == text


def test_a_transcript_that_cannot_be_read_spoils_no_other(data):
    (data / "clips/a.txt").write_bytes(b"caf\xe9")
    (data / "clips/b.txt").write_text("fine")
    first, second = open_corpus("data").utterances
    assert (first.text, second.text, second.text_error) == (None, "fine", None)
    assert "a.txt: not UTF-8" in first.text_error


@pytest.mark.parametrize("format", FORMATS)
def test_our_own_output_is_not_a_transcript(data, run, format):
    run("decode", "data/clips/a.wav", "--format", format, "-o", "data/clips/a.txt")
    assert described(data)[0][2] is None


@pytest.mark.parametrize(
    "name, text, expected",
    [
        ("m.csv", "Title\npath,sentence\na.raw,one\n", True),
        ("m.txt", "audio|text\na.wav|one\n", True),
        ("m.json", '[{"id": "u", "audio_filepath": "a", "text": "one"}]', True),
        ("text.csv", "a,one,1\n", True),
        ("t.csv", "id,text\na.wav,audio\n", False),
        ("t.txt", "u1 the path, or file\naudio\n", False),
        ("t.jsonl", '{"id": "a.wav", "text": "one"}', False),
    ],
)
def test_manifests_are_told_from_transcript_files(name, text, expected):
    Path(name).write_text(text)
    assert is_corpus(name) == expected


def test_the_current_folder_is_listed_only_if_it_is_the_corpus():
    Path("text").touch()
    assert (corpus_files(".", ()), corpus_files("", ())) == ({Path("text")}, set())


@pytest.mark.parametrize("names", ["A B", "0 1", "1 2", "left RIGHT"])
def test_a_manifest_may_name_channels(names):
    soundfile.write("call.wav", np.full((160, 2), [0.25, 0.5]), 16000)
    Path("m.csv").write_text("path,channel\n" + "".join(f"call.wav,{n}\n" for n in names.split()))
    heard = {u.id: read_audio(u, 16000)[0] for u in open_corpus("m.csv").utterances}
    assert heard == {"call-0": 0.25, "call-1": 0.5}


def test_a_lone_channel_1_is_ambiguous_unless_the_audio_is_mono():
    soundfile.write("call.wav", np.zeros((160, 2)), 16000)
    Path("m.csv").write_text(f"path,channel\ncall.wav,1\n{CLIP},1\n")
    stereo, mono = open_corpus("m.csv").utterances
    assert len(read_audio(mono, 16000)) == soundfile.info(CLIP).frames
    with pytest.raises(InputError, match="first or its second"):
        read_audio(stereo, 16000)


@pytest.mark.parametrize(
    "row", ['a|"No. 1, he|"Number one, he', 'a|"Number one, he', 'a.wav|"Number one, he|7']
)
def test_ljspeech(data, row):
    for saved in saved_variously(row + "\n"):
        (data / "metadata.csv").write_bytes(saved)
        for name in (data, data / "metadata.csv"):
            assert is_corpus(str(name))
            assert described(name) == [("a", "data/wavs/a.wav", '"Number one, he', None)]


def test_speechbrains_json_has_a_row_under_each_id(data):
    part = {"file": "{data_root}/clips/b.wav", "start": 8000, "stop": 24000}
    rows = {
        "u1": {"wav": "{data_root}/clips/a.wav", "phn_ends": "194 426 884", "words": "YES"},
        "u2": {"wav": part, "words": "NO", "spk_id": "s"},
    }
    (data / "m.json").write_text(json.dumps(rows, indent=2))
    assert is_corpus("data/m.json") and spans(data / "m.json") == [(0, None), (0.5, 1.5)]
    assert described(data / "m.json") == [
        ("u1", "data/clips/a.wav", "YES", None),
        ("u2", "data/clips/b.wav", "NO", "s"),
    ]
