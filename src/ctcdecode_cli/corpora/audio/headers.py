"""Checking a container's sizes against the file. Decoders read half a file without complaint."""

import mmap
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO, Literal, NamedTuple

from ...errors import InputError

CUT_SHORT = "the audio is cut short or corrupt; copy the file again"
_JOINED = "it is several files end to end; join them with ffmpeg or sox"
_UNKNOWN_SIZE = 0x7F000000  # programs that write to a pipe declare a little over this, or all ones
_OGG_HEADER = 27  # bytes, of which the last counts the segment sizes that follow
_FLAC_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")  # the mark, then the first block's header


class Layout(NamedTuple):
    """How a format lays out its chunks, each of which is a name, a size and a body."""

    first: int  # where the first chunk starts
    order: Literal["little", "big"]
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    counted: int = 0  # bytes that a size includes besides the body


WAV = Layout(12, "little")
_LAYOUTS = {
    b"RIFF": WAV,
    b"RF64": WAV,
    b"RIFX": Layout(12, "big"),
    b"FORM": Layout(12, "big"),
    b"riff": Layout(40, "little", name_bytes=16, size_bytes=8, alignment=8, counted=24),  # W64
    b"caff": Layout(8, "big", size_bytes=8, alignment=1),
}
LOSSLESS = (*_LAYOUTS, b"fLaC", b"NIST", b".snd")  # the first bytes of files that may hold PCM


def read_chunk_header(file: BinaryIO, layout: Layout) -> tuple[bytes, int] | None:
    """A chunk's name and the size of its body, or None at the end of the file."""
    header = file.read(layout.name_bytes + layout.size_bytes)
    if len(header) < layout.name_bytes + layout.size_bytes:
        return None
    size = int.from_bytes(header[layout.name_bytes :], layout.order)
    return header[:4], max(size - layout.counted, 0)


def check_size(file: BinaryIO, head: bytes) -> bool:
    """Refuse a file shorter than its header says. Return whether audio goes on past that size."""
    length = file.seek(0, os.SEEK_END)
    start, size = _declared_audio(file, head, length)
    unknown = _UNKNOWN_SIZE <= size <= 0x80001000 or 0xFFFF0000 <= size < 1 << 32 or size >> 62
    if start + size > length + 1 and not unknown:
        raise InputError(CUT_SHORT)
    if head[4:8] == b"ftyp" and _has_two_movies(file, length):
        raise InputError(_JOINED)
    if not start or start + size + 8 >= length:
        return False
    file.seek(start + size)
    after = file.read(9)
    if after.startswith(head[:4]):
        raise InputError(_JOINED)
    if head[:4] not in (b"RIFF", b"RF64"):
        return False
    # A recorder that is stopped early leaves a size of zero, or the last one that it wrote.
    is_chunk_or_tag = re.match(rb"(?s).?(ID3|TAG|APET|[ -~]{4}...\0)", after)
    return not is_chunk_or_tag and (not size or int.from_bytes(head[4:8], "little") + 8 != length)


def _has_two_movies(file: BinaryIO, length: int) -> bool:
    """An MP4 is a row of boxes, each starting with its size and name. FFmpeg plays one `moov`."""
    at, names = 0, list[bytes]()
    while at + 8 <= length and len(names) < 20 and b"moof" not in names:  # fragments do go on
        file.seek(at)
        header = file.read(16)
        size = int.from_bytes(header[:4])
        names.append(header[4:8])
        at += (int.from_bytes(header[8:]) if size == 1 else size) or length
    return names.count(b"moov") > 1


def _declared_audio(file: BinaryIO, head: bytes, length: int) -> tuple[int, int]:
    """Where the header says that the audio starts, and its size in bytes; else zeros."""
    if head.startswith(b".snd"):
        return int.from_bytes(head[4:8]), int.from_bytes(head[8:12])
    if head.startswith(b"NIST") and b"embedded" not in head:  # which means compressed
        size = 1
        for field in (b"sample_count", b"channel_count", b"sample_n_bytes"):
            found = re.search(field + rb" -\w+ (\d+)", head)
            size *= int(found[1]) if found else 0
        return len(head), size
    if layout := _LAYOUTS.get(head[:4]):
        file.seek(layout.first)
        while chunk := read_chunk_header(file, layout):
            name, size = chunk
            if name in (b"data", b"SSND"):
                in_ds64 = head.startswith(b"RF64")
                return file.tell(), int.from_bytes(head[28:36], "little") if in_ds64 else size
            file.seek(min(file.tell() + size + -size % layout.alignment, length))
    return 0, 0


def joined_parts(file: BinaryIO) -> list[range]:
    """The bytes of each Ogg or FLAC file in one that was joined end to end; else all the bytes."""
    file.seek(0)
    mark, length = file.read(4), file.seek(0, os.SEEK_END)
    if mark == b"OggS":
        return list(_ogg_links(file))
    if mark != b"fLaC":
        return [range(length)]
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        later = [found.start() for found in _FLAC_START.finditer(data, 1)]
    return [range(*ends) for ends in pairwise([0, *later, length])]


def _ogg_links(file: BinaryIO) -> Iterator[range]:
    """The bytes of each stream in a chain. The last page must be whole, but need not end one."""
    length = file.seek(0, os.SEEK_END)
    start = at = file.seek(0)
    was_first = True
    while (header := file.read(_OGG_HEADER)).startswith(b"OggS"):
        end = at + _OGG_HEADER + header[-1] + sum(file.read(header[-1]))
        if end > length:
            raise InputError(CUT_SHORT)
        is_first = bool(header[5] & 2)
        if is_first and not was_first:
            yield range(start, at)
            start = at
        at, was_first = file.seek(end), is_first
    yield range(start, length)
