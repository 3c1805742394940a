"""Compressed audio, against what the ffmpeg command makes of it."""

import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import CLIP

from ctcdecode_cli import InputError
from ctcdecode_cli.corpora.audio import ffmpeg, read_audio, stream_pcm
from ctcdecode_cli.corpora.utterance import Utterance
from ctcdecode_cli.jobs import sources
from ctcdecode_cli.models import load_model

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")

SAMPLES = soundfile.read(CLIP, dtype="float32")[0]
PICTURE = "-f lavfi -i nullsrc=s=64x64:d=0.04,geq=random(1)*255 -c:v png -map 0 -map 1"


def encode(name, options="", source=CLIP):
    """Options that name a format write to a pipe, where no header can be filled in later."""
    piped = options.startswith("-f ") and options != PICTURE
    command = ["ffmpeg", "-v", "error", "-i", source, *options.split(), "-" if piped else name]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    if piped:
        Path(name).write_bytes(output)
    return Path(name)


def read(path, **times):
    return read_audio(Utterance("u", path, **times), 16000)


def assert_holds_the_clip(samples):
    assert -160 < len(samples) - len(SAMPLES) < 2400
    size = len(SAMPLES) - 160
    products = np.correlate(samples, SAMPLES[:size])
    assert products.max() > 0.9 * np.linalg.norm(samples) * np.linalg.norm(SAMPLES[:size])


@pytest.mark.parametrize(
    "name, options",
    [
        ("a.mp3", "-f mp3 -q:a 4"),
        ("a.webm", "-f webm"),
        ("a.wav", "-f wav"),
        ("a.rf64", "-f wav -rf64 always"),
        ("a.w64", "-f w64"),
        ("a.au", "-f au"),
        ("a.oga", "-c:a flac"),
        ("a.g722", ""),
        ("g722.wav", "-c:a g722"),
        ("a.aac", ""),
    ],
)
def test_whole_files_give_all_their_audio(name, options):
    assert_holds_the_clip(read(encode(name, options)))


@pytest.mark.parametrize(
    "name, options",
    [
        ("a.mp3", PICTURE),
        ("a.webm", "-ac 2"),
        ("a.flv", "-ar 22050"),
        ("a.m4a", "-ar 44100"),
        ("a.m4a", "-movflags faststart"),
        ("a.mp4", "-movflags frag_keyframe+empty_moov"),
    ],
)
def test_cut_files_are_refused(name, options):
    path = encode(name, options)
    assert_holds_the_clip(read(path))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="cut short"):
        read(path)


def test_a_cut_wma_file_is_refused():
    path = encode("a.wma")
    assert abs(len(read(path)) - len(SAMPLES)) < 512  # its encoder drops the first frame
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize("suffix", [".mp3", ".ogg", ".opus"])
@pytest.mark.parametrize("options", ["", "-ac 2 -ar 48000"])
def test_joined_files_give_every_part(suffix, options):
    joined = Path("joined" + suffix)
    joined.write_bytes(
        encode("a" + suffix).read_bytes() + encode("b" + suffix, options).read_bytes()
    )
    samples = read(joined)
    assert_holds_the_clip(samples[: len(SAMPLES)])
    assert_holds_the_clip(samples[len(SAMPLES) :])


def test_ogg_with_no_end_of_stream():
    path = encode("a.opus", "-page_duration 20000")
    whole, data = read(path), path.read_bytes()
    path.write_bytes(data[: data.rindex(b"OggS")])
    samples = read(path)
    assert len(whole) - len(samples) <= 640 and np.allclose(
        samples[:-999], whole[: len(samples) - 999]
    )


def test_tags_that_are_not_utf_8():
    path = encode("a.m4a", "-metadata title=cafe")
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert_holds_the_clip(read(path))


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.ffconcat", "ffconcat version 1.0\nfile a.mp3\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\na.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_links_are_not_followed(name, text):
    encode("a.mp3")
    Path(name).write_text(text)
    with pytest.raises(InputError, match="not audio"):
        read(Path(name))


@pytest.mark.parametrize("name", ["a.mp3", "a.m4a", "a.opus"])
def test_segments_are_slices_of_one_decode(monkeypatch, name):
    path = encode(name, "-ar 48000")
    whole, decodes, decode = read(path), [], ffmpeg.decode
    monkeypatch.setattr(ffmpeg, "decode", lambda *given: decodes.append(1) or decode(*given))
    for start in (1.5, 0, 2.25, 0.5):
        first = round(start * 16000)
        assert np.array_equal(read(path, start=start, end=start + 0.5), whole[first:][:8000])
    assert np.array_equal(read(path, start=1), whole[16000:]) and len(decodes) == 1
    with pytest.raises(InputError, match="runs past"):
        read(path, start=1, end=60)


@pytest.mark.parametrize(
    "format", ["webm", "aiff", "adts", "mpegts", "ac3", "nut", "mp2", "mp3 -id3v2_version 0"]
)
def test_streaming_refuses_what_is_not_pcm(format):
    with pytest.raises(InputError, match="raw PCM or WAV"):
        stream_pcm(io.BytesIO(encode("a", f"-f {format}").read_bytes()), 16000, 1, 16000)


def test_a_file_longer_than_estimated_is_heard_in_pieces(monkeypatch):
    soundfile.write("long.wav", np.tile(SAMPLES, 15), 16000)
    batch = [Utterance("a", encode("a.mp3", "-f mp3 -q:a 4", "long.wav")), Utterance("b", CLIP)]
    monkeypatch.setattr(sources, "duration", lambda _: 1.0)
    source = sources.AudioSource(load_model("lstm"))
    assert source.plan(batch) == [[0, 1]]
    long, short = source.hear(batch)
    for _ in range(2):
        assert len(list(long.chunks)) > 1
        assert long.seconds == pytest.approx(15 * short.seconds, abs=0.2)


@pytest.mark.parametrize("options", ["", "-f flac", "-ac 2 -ar 48000"])
def test_joined_flac_gives_every_part(options):
    Path("joined.flac").write_bytes(CLIP.read_bytes() + encode("b.flac", options).read_bytes())
    samples = read(Path("joined.flac"))
    assert np.array_equal(samples[: len(SAMPLES)], SAMPLES)
    assert_holds_the_clip(samples[len(SAMPLES) :])
    assert np.array_equal(read(Path("joined.flac"), start=4, end=5), samples[64000:80000])


@pytest.mark.parametrize("name", ["a.m4a", "a.aiff", "a.caf", "a.au", "a.wav"])
def test_joined_files_that_would_give_one_part_are_refused(name):
    Path(name).write_bytes(2 * encode(name).read_bytes())
    with pytest.raises(InputError, match="end to end"):
        read(Path(name))
