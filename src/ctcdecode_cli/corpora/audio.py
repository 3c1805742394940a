"""Audio files and pipes, as mono float32 at the rate that a model wants."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from .. import limits
from ..errors import InputError, about, first_line
from .utterance import Utterance

Samples = NDArray[np.float32]

_BLOCK_SAMPLES = 1 << 20  # over all channels
_LOUDEST = 100.0  # float files may clip a little; far past 1 they are on an integer scale
_CUT_SHORT = "the audio is cut short or corrupt; copy the file again"
_DECLARED = re.compile(r"^\s*(?:data|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_SIZE = 0x7F000000  # programs that write to a pipe declare this size or more


@dataclass(frozen=True)
class _Recording:
    rate: int
    seconds: float  # as the header says; infinite if it does not
    blocks: Iterator[Samples]  # each (samples, channels)


class _Forward(soundfile.SoundFile):
    """soundfile seeks after each read, which is slow, and fails in FLAC written to a pipe."""

    def seekable(self) -> bool:
        return False


def duration(utterance: Utterance) -> float:
    """In seconds, from the header alone."""
    with _open(utterance) as recording:
        return recording.seconds


def read_audio(utterance: Utterance, rate: int) -> Samples:
    return np.concatenate([np.zeros(0, np.float32), *stream_audio(utterance, rate)])


def stream_audio(utterance: Utterance, rate: int) -> Iterator[Samples]:
    """The audio in blocks of bounded size."""
    with _open(utterance) as recording:
        yield from _convert(recording.blocks, recording.rate, rate)


def stream_pcm(
    pipe: io.BufferedIOBase, pipe_rate: int, channels: int, rate: int
) -> Iterator[Samples]:
    """16-bit little-endian PCM as it arrives. A WAV header, if there is one, gives the format."""
    pending = pipe.read(4)
    if pending == b"RIFF":
        pipe_rate, channels = _read_wav_header(pipe)
        pending = b""
    elif pending in (b"fLaC", b"OggS") or pending.startswith(b"ID3"):
        raise InputError("--stream takes raw PCM or WAV; leave it out, or convert with ffmpeg")

    def blocks(data: bytes) -> Iterator[Samples]:
        while more := pipe.read1(1 << 16):
            data += more
            whole = len(data) - len(data) % (2 * channels)
            yield np.frombuffer(data[:whole], "<i2").reshape(-1, channels) / np.float32(32768)
            data = data[whole:]

    return _convert(blocks(pending), pipe_rate, rate)


def _read_wav_header(pipe: io.BufferedIOBase) -> tuple[int, int]:
    import wave

    class Rewound(io.RawIOBase):
        """The pipe with its first bytes put back, and no size: a live header's is made up."""

        head = b"RIFF\xff\xff\xff\xff"

        def read(self, size: int = -1) -> bytes:
            data, self.head = self.head[:size], self.head[size:]
            return data + pipe.read(size - len(data))

    pipe.read(4)
    try:
        header = wave.Wave_read(Rewound())  # type: ignore[arg-type]
        if header.getsampwidth() == 2:
            return header.getframerate(), header.getnchannels()
    except (wave.Error, EOFError, RuntimeError):
        pass
    raise InputError("--stream takes 16-bit PCM; ask the recorder for s16le")


def _convert(blocks: Iterable[Samples], source_rate: int, rate: int) -> Iterator[Samples]:
    limits.check_range("the sample rate", source_rate, *limits.SAMPLE_RATES)
    resampler = soxr.ResampleStream(source_rate, rate, 1) if source_rate != rate else None
    for block in blocks:
        if block.size and not -_LOUDEST <= block.min() <= block.max() <= _LOUDEST:
            raise InputError("the samples are NaN or far outside [-1, 1]; export the audio again")
        channels = block.shape[1]
        mono = block[:, 0] if channels == 1 else block @ np.full(channels, 1 / channels, "f4")
        yield resampler.resample_chunk(mono) if resampler else mono
    if resampler:
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


@contextmanager
def _open(utterance: Utterance) -> Iterator[_Recording]:
    path = utterance.path
    with about(path):
        try:
            with path.open("rb") as file:
                head = file.read(1024)
        except OSError as error:
            raise InputError(f"{error.strerror}; check the path") from None
        if not head:
            raise InputError("the file is empty; record or copy it again")
        container = head[4:8] == b"ftyp" or head[:4] == b"\x1aE\xdf\xa3" or path.suffix == ".aac"
        opened = _open_container(utterance) if container else _open_sound(utterance, head)
        with opened as recording:
            yield recording


@contextmanager
def _open_sound(utterance: Utterance, head: bytes) -> Iterator[_Recording]:
    try:
        sound = _Forward(os.fsencode(utterance.path) if os.name == "posix" else utterance.path)
    except (soundfile.SoundFileError, TypeError) as error:
        if head[:4] in (b"fLaC", b"RIFF", b"OggS"):
            raise InputError(_CUT_SHORT) from None
        cause = first_line(error).rpartition(": ")[2]
        raise InputError(
            f"not audio that can be read ({cause}); give WAV, FLAC, MP3, Ogg, Opus or SPHERE"
        ) from None
    with sound:
        if _is_cut_short(sound, head):
            raise InputError(_CUT_SHORT)
        first, last = _part(utterance, sound.samplerate, sound.frames)
        known = last < 1 << 60
        seconds = (last - first) / sound.samplerate if known else np.inf

        def blocks() -> Iterator[Samples]:
            left = last - first
            try:
                if first:
                    sound.seek(first)
                size = _BLOCK_SAMPLES // sound.channels
                while len(block := sound.read(min(left, size), "float32", always_2d=True)):
                    left -= len(block)
                    yield block
            except soundfile.SoundFileError:
                raise InputError(_CUT_SHORT) from None
            estimated = sound.format == "MP3" and b"Xing" not in head and b"Info" not in head
            if known and not estimated and left > sound.samplerate // 10:
                raise InputError(_CUT_SHORT)

        yield _Recording(sound.samplerate, seconds, blocks())


def _is_cut_short(sound: soundfile.SoundFile, head: bytes) -> bool:
    """libsndfile reads what there is of these formats without complaint."""
    if sound.format == "NIST" and (count := re.search(rb"sample_count -i (\d+)", head)):
        return int(count[1]) > sound.frames
    if sound.format == "OGG":
        return "lacks an end-of-stream" in sound.extra_info
    sizes = _DECLARED.search(sound.extra_info)
    return sizes is not None and int(sizes[2]) + 1 < int(sizes[1]) < _UNKNOWN_SIZE


def _part(utterance: Utterance, rate: int, frames: int) -> tuple[int, int]:
    first = round(utterance.start * rate)
    last = frames if utterance.end is None else round(utterance.end * rate)
    if first > frames or last > frames + rate // 2:
        raise InputError(
            f"{utterance.id} runs past the recording's end at {frames / rate:.2f} s; fix its times"
        )
    return first, min(last, frames)


@contextmanager
def _open_container(utterance: Utterance) -> Iterator[_Recording]:
    try:
        import av
    except ImportError:
        raise InputError(
            "M4A and WebM need PyAV; run `pip install av` (the extra `av`), or convert to WAV"
        ) from None
    try:
        # Given a file object and no protocols, FFmpeg follows no link that the file may hold.
        with (
            utterance.path.open("rb") as file,
            av.open(file, options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.audio:
                raise InputError("the file has no audio track; give one that does")
            rate = container.streams.audio[0].rate
            first, last = _part(utterance, rate, 1 << 62)
            to_float = av.AudioResampler("fltp", rate=rate)

            def blocks() -> Iterator[Samples]:
                at = 0
                for frame in container.decode(audio=0):
                    for converted in to_float.resample(frame):
                        yield converted.to_ndarray().T[max(first - at, 0) : max(last - at, 0)]
                        at += converted.samples
                    if at >= last:
                        return

            seconds = min((container.duration or np.inf) / av.time_base, last / rate)
            yield _Recording(rate, seconds - utterance.start, blocks())
    except av.FFmpegError:
        raise InputError(_CUT_SHORT) from None
