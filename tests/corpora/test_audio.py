import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from helpers import CLIP, COMMAND, objects

from ctcdecode_cli.corpora.audio import read_audio
from ctcdecode_cli.corpora.utterance import Utterance

SAMPLES = soundfile.read(CLIP, dtype="float32")[0]


PCM = soundfile.read(CLIP, dtype="int16")[0].tobytes()


FORMATS = {
    "a.wav": {},
    "a.flac": {},
    "a.mp3": {},
    "a.ogg": {},
    "a.aiff": {},
    "a.opus": {"format": "OGG", "subtype": "OPUS"},
    "a.sph": {"format": "NIST"},
}


def likeness(path):
    samples = read_audio(Utterance("", Path(path)), 16000)
    size = min(len(samples), len(SAMPLES))
    assert abs(len(samples) - len(SAMPLES)) < 1600
    return np.corrcoef(samples[:size], SAMPLES[:size])[0, 1]


@pytest.mark.parametrize("name", FORMATS)
def test_formats_are_mixed_down_and_resampled_and_must_be_whole(refused, name):
    loud = soxr.resample(SAMPLES, 16000, 48000)
    soundfile.write(name, np.stack([0 * loud, loud], 1), 48000, **FORMATS[name])
    assert likeness(name) > 0.97
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: len(data) * 2 // 3])
    assert "cut short" in refused("decode", name)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("name", ["a.m4a", "a.webm"])
def test_containers(refused, monkeypatch, name):
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", CLIP, "-ar", "48000", "-ac", "2", name], check=True
    )
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "av", None)
        assert "pip install av" in refused("decode", name)
    pytest.importorskip("av")
    assert likeness(name) > 0.95


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda path: None, "No such file"),
        (Path.touch, "empty"),
        (lambda path: path.write_text("not sound at all"), "not audio"),
        (lambda path: soundfile.write(path, SAMPLES[:399], 16000), "less than one 25 ms window"),
        (lambda path: soundfile.write(path, SAMPLES[:0], 16000), "less than one 25 ms window"),
        (lambda path: soundfile.write(path, SAMPLES * np.nan, 16000, "FLOAT"), "NaN"),
    ],
)
def test_bad_files(run, refused, make, cause):
    make(Path("bad.wav"))
    assert cause in refused("decode", "bad.wav")
    result = run(
        "decode", CLIP, "bad.wav", CLIP.with_stem("austen-0870"), "--format", "json", status=3
    )
    assert [one["id"] for one in objects(result)] == ["austen-0880", "austen-0870"]
    assert cause in result.stderr


@pytest.mark.parametrize("level", [0, 1e-4, 3e-3])
def test_silence_gives_an_empty_result(run, level):
    soundfile.write("quiet.wav", level * np.random.default_rng(0).normal(size=80000), 16000)
    assert run("decode", "quiet.wav", "--format", "trn").stdout == "(quiet)\n"


def test_standard_input(run):
    text = run("decode", CLIP, "--format", "trn").stdout.replace("austen-0880", "stdin")
    assert run("decode", "-", "--format", "trn", stdin=CLIP.read_bytes()).stdout == text
    soundfile.write("a.wav", SAMPLES, 16000)
    for data in (PCM, Path("a.wav").read_bytes()):
        assert run("decode", "--stream", "-", "--format", "trn", stdin=data).stdout == text


def test_partial_results_come_while_the_pipe_is_open(run):
    command = [*COMMAND, "decode", "--stream", "-", "--format", "json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(PCM[:40_001])  # in the middle of a sample
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["partial"]
        last = process.communicate(PCM[40_001:])[0].splitlines()[-1]
    [offline] = objects(run("decode", CLIP, "--format", "json"))
    assert json.loads(last)["hypotheses"][0]["text"] == offline["hypotheses"][0]["text"]


def test_flac_that_does_not_know_its_length():
    data = bytearray(CLIP.read_bytes())
    data[21:26] = bytes([data[21] & 0xF0, 0, 0, 0, 0])  # as an encoder leaves it in a pipe
    Path("piped.flac").write_bytes(data)
    piped, whole = (read_audio(Utterance("", path), 16000) for path in (Path("piped.flac"), CLIP))
    assert np.array_equal(piped, whole)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes")
def test_a_name_that_is_not_utf_8(run):
    Path("clips").mkdir()
    Path(os.fsdecode(b"clips/caf\xe9.flac")).write_bytes(CLIP.read_bytes())
    run("emit", "clips", "-o", "saved.npz")
    assert run("decode", "saved.npz", "--format", "trn").stdout.endswith("(caf\ufffd)\n")
