import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from helpers import CLIP, COMMAND, objects

from ctcdecode_cli.corpora.audio import read_audio, stream_pcm
from ctcdecode_cli.corpora.utterance import Utterance

SAMPLES = soundfile.read(CLIP, dtype="float32")[0]


PCM = soundfile.read(CLIP, dtype="int16")[0].tobytes()


FORMATS = {
    "a.wav": {},
    "a.flac": {},
    "a.mp3": {},
    "a.ogg": {},
    "a.aiff": {},
    "a.rf64": {},
    "a.w64": {},
    "a.caf": {},
    "a.au": {},
    "adpcm.wav": {"subtype": "IMA_ADPCM"},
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


@pytest.mark.parametrize("size", [0, 4000, 0x7FFFF000, 0xFFFFFFFF])
def test_wav_whose_sizes_were_never_filled_in(size):
    soundfile.write("a.wav", SAMPLES, 16000)
    data = bytearray(Path("a.wav").read_bytes())
    data[4:8] = min(size + 36, 0xFFFFFFFF).to_bytes(4, "little")
    data[40:44] = size.to_bytes(4, "little")
    Path("a.wav").write_bytes(data)
    assert np.array_equal(read_audio(Utterance("", Path("a.wav")), 16000), SAMPLES)


def test_chunks_after_the_audio_are_not_audio_and_wav_needs_no_ffmpeg(monkeypatch):
    monkeypatch.setitem(sys.modules, "ctcdecode_cli.corpora.audio.ffmpeg", None)
    soundfile.write("a.wav", SAMPLES, 16000)
    Path("a.wav").write_bytes(Path("a.wav").read_bytes() + b"LIST\4\0\0\0INFO")
    for path in (Path("a.wav"), CLIP):
        assert np.array_equal(read_audio(Utterance("", path), 16000), SAMPLES)


@pytest.mark.parametrize("gain", [1, 0, -0.2, -0.8, -1])
def test_channels_are_averaged_unless_they_would_cancel(gain):
    soundfile.write("a.wav", np.stack([SAMPLES, gain * SAMPLES], 1), 16000, "FLOAT")
    mixed = read_audio(Utterance("", Path("a.wav")), 16000)
    assert np.allclose(mixed, SAMPLES * (1 + (gain if gain > -0.5 else -gain)) / 2, atol=1e-7)
    live = stream_pcm(io.BytesIO(Path("a.wav").read_bytes()), 0, 0, 16000)
    assert np.array_equal(np.concatenate(list(live)), mixed)
    second = read_audio(Utterance("", Path("a.wav"), channel=1), 16000)
    assert np.allclose(second, gain * SAMPLES)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_streaming_extensible_wav(subtype):
    soundfile.write("a.wav", np.tile(SAMPLES[:, None], 4), 16000, subtype, format="WAVEX")
    live = stream_pcm(io.BytesIO(Path("a.wav").read_bytes()), 8000, 1, 16000)
    assert np.array_equal(np.concatenate(list(live)), SAMPLES)


@pytest.mark.parametrize("start", [b"\xff\xfb\x90\0", b"\xff\xf1P\x80", b"\x0bw\0\0", b"ID3\0"])
def test_streaming_pcm_that_starts_like_compressed_audio(start):
    live = stream_pcm(io.BytesIO(start + PCM), 16000, 1, 16000)
    assert np.array_equal(np.concatenate(list(live))[2:], SAMPLES)


@pytest.mark.parametrize("signs, level", [([1, -1, 1, -1], 1), ([1, -1, 0], 2 / 3), ([1, 1, 1], 1)])
def test_more_than_two_channels_do_not_cancel(signs, level):
    samples = soundfile.read(CLIP, dtype="float32")[0]
    soundfile.write("a.wav", np.outer(samples, signs), 16000, "FLOAT")
    assert np.allclose(
        abs(read_audio(Utterance("a", Path("a.wav")), 16000)), level * abs(samples), atol=1e-6
    )
