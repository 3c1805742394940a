"""No slip, full disk or closed pipe loses data."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import CLIP, COMMAND

TEXT = ("--format", "text")


def test_no_output_replaces_a_recording(refused):
    Path("other.flac").write_bytes(b"kept")
    assert "would be lost" in refused("decode", CLIP, "-o", "other.flac", *TEXT)
    assert Path("other.flac").read_bytes() == b"kept"


def test_nothing_is_lost(refused, corpus):
    clip = corpus / CLIP.name
    assert "both an input and an output" in refused("decode", corpus, "-o", clip, *TEXT)
    assert "both an input and an output" in refused("decode", clip, "-o", clip.with_suffix(".txt"))
    assert clip.read_bytes() == CLIP.read_bytes()
    Path("out.json").write_text("earlier")
    refused("decode", "missing.wav", "-o", "out.json")
    assert Path("out.json").read_text() == "earlier" and not list(Path().glob(".*"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_full_disk(refused):
    import resource

    assert "No space left" in refused("lm", "build", "demo", "-o", "/dev/full")
    Path("lm.arpa").write_text("earlier")
    done = subprocess.run(
        [*COMMAND, "lm", "build", "demo", "-o", "lm.arpa"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (2, b"Error: lm.arpa: File too large\n")
    assert os.listdir() == ["lm.arpa"] and Path("lm.arpa").read_text() == "earlier"


def test_a_disk_that_fills_while_a_checkpoint_is_saved():
    import resource

    done = subprocess.run(
        [
            *COMMAND,
            "train",
            "demo",
            "--limit",
            "1",
            "--epochs",
            "1",
            "--width",
            "128",
            "-o",
            "m.pt",
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        capture_output=True,
    )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, b"Error: m.pt: File too large")
    assert os.listdir() == []


def test_a_cache_that_cannot_be_written(run, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("CTCDECODE_CACHE", "file/cache")
    run("lm", "build", "demo", "--unit", "phonemes", "-o", "lm.arpa")
    assert "PER" in run("decode", CLIP, "--lm", "lm.arpa").stdout


def test_output_is_utf_8_in_any_locale():
    Path("t").write_text("u café\n", encoding="utf-8")
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert "café".encode() in subprocess.check_output(
        [*COMMAND, "lm", "build", "t"], env=ascii_only
    )


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "lm", "build", "demo"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (
        done.returncode == 141 and b"Traceback" not in done.stderr and b"Error" not in done.stderr
    )


def test_files_that_an_output_folder_stands_for_are_guarded(refused):
    shutil.copy(CLIP, "talk.flac")
    Path("talk.ctm").write_text(kept := "talk 1 0.0 0.3 he\n")
    line = refused("decode", "talk.flac", "--references", "talk.ctm", "--format", "ctm", "-o", "./")
    assert "both an input and an output" in line and Path("talk.ctm").read_text() == kept


def test_live_decoding_replaces_no_recording(refused):
    Path("talk.wav").write_bytes(b"kept")
    assert "would be lost" in refused(
        "decode", "--stream", "-", "-o", "talk.wav", *TEXT, stdin=bytes(9999)
    )
    assert Path("talk.wav").read_bytes() == b"kept"


@pytest.mark.parametrize(
    "option", ["--lm", "--lexicon", "--hotwords", "--baseline", "--model", "--vocab", "--lengths"]
)
@pytest.mark.parametrize("output", ["-o", "--report", "--samples", "--results"])
def test_no_output_replaces_any_input_under_any_name(refused, option, output):
    Path("given").write_text("kept")
    os.link("given", "other.json")
    assert "both an input" in refused("eval", "demo", option, "given", output, "other.json")


def test_the_files_of_a_corpus_of_references_are_inputs(refused, corpus):
    transcript = corpus / CLIP.with_suffix(".txt").name
    assert "both an input" in refused("decode", CLIP, "--references", corpus, "-o", transcript)


@pytest.mark.parametrize(
    "command", [("decode", "demo"), ("eval", "demo"), ("find", "demo", "--phrase", "man")]
)
def test_a_suffix_that_names_no_format_is_refused(refused, command):
    assert "--format" in refused(*command, "-o", "out.docx") and not os.listdir()
