"""Live audio from a pipe."""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any

import soundfile

from ...errors import InputError
from .headers import LOSSLESS, WAV, read_chunk_header
from .samples import Block, Samples, convert

_READ_BYTES = 1 << 16
_EXTENSIBLE = 0xFFFE
_SUBTYPES = {
    (1, 8): "PCM_U8", (1, 16): "PCM_16", (1, 24): "PCM_24", (1, 32): "PCM_32",
    (3, 32): "FLOAT", (3, 64): "DOUBLE", (6, 8): "ALAW", (7, 8): "ULAW",
}  # fmt: skip
_CONTAINERS = re.compile(
    rb"(?s)OggS|ID3[\2-\4]\0|\x1aE\xdf\xa3|....ftyp|#!AMR|0&\xb2u|FLV\x01|wvpk|MAC |G@\x11\x10"
    rb"|nut/"
)
# PCM may start with these few bits by chance, so the frames that they announce are tried.
_FRAME_SYNCS = {
    "mp3": rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    "mp2": rb"\xff[\xf4\xf5\xfc\xfd]",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "ac3": rb"\x0b\x77",
}
_FRAMES_BYTES = 4096
_NOT_PCM = "`stream` takes raw PCM or WAV; leave it out, or convert the audio with ffmpeg"


def stream_pcm(
    pipe: io.BufferedIOBase, pipe_rate: int, channels: int, rate: int
) -> Iterator[Samples]:
    """16-bit little-endian PCM as it arrives. A WAV header, if there is one, gives the format."""
    head, subtype, width = pipe.read(WAV.first), "PCM_16", 2
    if head.startswith((b"RIFF", b"RF64")):
        pipe_rate, channels, subtype, width = _read_wav_header(pipe)
        head = b""
    elif head.startswith(LOSSLESS) or _CONTAINERS.match(head):
        raise InputError(_NOT_PCM)
    for codec, sync in _FRAME_SYNCS.items():
        if re.match(sync, head):
            from .ffmpeg import starts_with_frames

            head += pipe.read(_FRAMES_BYTES)
            if starts_with_frames(head, codec):
                raise InputError(_NOT_PCM)

    def blocks(data: bytes) -> Iterator[Block]:
        raw = {"format": "RAW", "subtype": subtype, "endian": "LITTLE", "channels": channels}
        while True:
            if whole := len(data) - len(data) % (width * channels):
                with soundfile.SoundFile(io.BytesIO(data[:whole]), "r", rate, **raw) as sound:
                    yield pipe_rate, sound.read(dtype="float32", always_2d=True)
            if not (more := pipe.read1(_READ_BYTES)):
                return
            data = data[whole:] + more

    return convert(blocks(head), rate)


def _read_wav_header(pipe: Any) -> tuple[int, int, str, int]:
    """The rate, channels, subtype and bytes in a sample. A live header's sizes are made up."""
    description = b""
    while (chunk := read_chunk_header(pipe, WAV)) and chunk[0] != b"data":
        name, size = chunk
        for left in range(size + size % 2, 0, -_READ_BYTES):
            if not (body := pipe.read(min(left, _READ_BYTES))):
                break
            description = body if name == b"fmt " else description
    tag, channels, rate, bits, inner = struct.unpack_from("<HHI6xH8xH", description.ljust(26))
    subtype = _SUBTYPES.get((inner if tag == _EXTENSIBLE else tag, bits))
    if not chunk or not subtype or not 1 <= channels <= 1024:
        raise InputError(
            "the WAV header is cut short, or is not of PCM; ask the recorder for s16le"
        )
    return rate, channels, subtype, bits // 8
