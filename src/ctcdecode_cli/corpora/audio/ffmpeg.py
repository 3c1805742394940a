"""Decoding with FFmpeg: lossy audio, and whatever else libsndfile cannot read rightly."""

import io
import math
import os
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import av

from ...errors import InputError
from .headers import CUT_SHORT, joined_parts
from .samples import Block

_FRAME_SAMPLES = 1 << 15
_STATE_THEIR_LENGTH = {"mp3", "mov", "matroska", "flac", "wv", "flv", "asf"}
_SLACK_SECONDS = 0.25  # by which a whole file may fall short of the length that it states


class _Part(io.RawIOBase):
    """Some of a file's bytes, as a file of their own."""

    def __init__(self, file: BinaryIO, span: range) -> None:
        self._file, self._span, self._at = file, span, 0
        # Formats with no header, such as G.722, are known by their suffix.
        self.name = "audio" + Path(file.name).suffix.encode("ascii", "ignore").decode()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        at = offset + (0, self._at, len(self._span))[whence]
        if at < 0:
            return -1
        self._at = at
        return at

    def read(self, size: int = -1) -> bytes:
        wanted = self._span[self._at : self._at + size]
        self._file.seek(wanted.start)
        self._at += len(wanted)
        return self._file.read(len(wanted))


def estimate_seconds(file: BinaryIO) -> float:
    with _open(_Part(file, range(file.seek(0, os.SEEK_END)))) as container:
        return (container.duration or math.inf) / av.time_base


def decode(file: BinaryIO, ignore_length: bool) -> Iterator[Block]:
    """The first audio track. With `ignore_length`, a WAV file is read to its end."""
    for span in joined_parts(file):  # FFmpeg cannot go on to a part whose format differs
        try:
            with _open(_Part(file, span), ignore_length=str(int(ignore_length))) as container:
                yield from _blocks(_frames(container, _stated_seconds(container, file, span)))
        except av.FFmpegError:
            raise InputError(CUT_SHORT) from None


def starts_with_frames(data: bytes, codec: str) -> bool:
    """Whether `data` starts with two frames of this codec, which decode."""
    decoder = av.CodecContext.create(codec, "r")
    try:
        packets = decoder.parse(data)[:2]
        whole = [bytes(packet)[:2] == data[:2] and decoder.decode(packet) for packet in packets]
    except av.FFmpegError:
        return False
    return len(whole) == 2 and all(whole)


def _open(part: _Part, **options: str) -> Any:
    try:
        # Given a file object and no protocols, FFmpeg follows no link that the file may hold.
        container = av.open(part, "r", options={"protocol_whitelist": "none", **options})
    except av.FFmpegError, OSError:
        raise InputError(
            "it is not audio that can be read, or is cut short; give a whole recording, such as "
            "WAV, FLAC, MP3, M4A or Ogg"
        ) from None
    if not container.streams.audio:
        container.close()
        raise InputError("it is not audio, and has no audio track; give a file that does")
    return container


def _stated_seconds(container: Any, file: BinaryIO, span: range) -> float:
    """The length in the header, or 0 if there is none."""
    if not _STATE_THEIR_LENGTH.intersection(container.format.name.split(",")):
        return 0.0
    # FFmpeg does not say when it has guessed a length from the size, but a guess changes with it.
    with _open(_Part(file, range(span.start, span.stop + 1))) as larger:
        is_stated = container.duration and container.duration == larger.duration
    return container.duration / av.time_base if is_stated else 0.0


def _frames(container: Any, stated_seconds: float) -> Iterator[Any]:
    track = container.streams.audio[0]
    last = {}  # each track's latest packet: the stated length is that of the longest track
    for packet in container.demux():
        if packet.pts is not None:
            last[packet.stream_index] = packet
        if packet.stream is track:
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                if container.format.name != "mp3":  # where tags may lie between the frames
                    raise
    ends = [(packet.pts + (packet.duration or 0)) * packet.time_base for packet in last.values()]
    if max(ends, default=0) < stated_seconds - _SLACK_SECONDS:
        raise InputError(CUT_SHORT)


def _blocks(frames: Iterator[Any]) -> Iterator[Block]:
    for (rate, *_), run in groupby(frames, lambda f: (f.rate, f.layout.name, f.format.name)):
        # A codec's frames are short, and converting each alone would take as long as decoding it.
        waiting, to_float = av.AudioFifo(), av.AudioResampler("flt")
        for frame in chain(run, [None]):
            if frame is not None:
                frame.pts = None
                waiting.write(frame)
            if waiting.samples >= (1 if frame is None else _FRAME_SAMPLES):
                for block in to_float.resample(waiting.read()):
                    yield rate, block.to_ndarray().reshape(block.samples, -1)
