"""Reading an utterance's audio: PCM and FLAC with libsndfile, and all else with FFmpeg."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from ...errors import InputError, about
from ...files.paths import file_stamp
from ..utterance import Utterance
from .headers import CUT_SHORT, LOSSLESS, check_size, joined_parts
from .samples import BLOCK_SAMPLES, Block, Samples, convert
from .spool import Spool

_PLAIN_SAMPLES = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_UNKNOWN_LENGTH = 1 << 60  # libsndfile gives more samples than this if the header has no count
_SPOOLS_KEPT = 32
_spools_lock = threading.Lock()


class _Forward(soundfile.SoundFile):
    """soundfile seeks after each read, which is slow, and fails in FLAC written to a pipe."""

    def seekable(self) -> bool:
        return False


def duration(utterance: Utterance) -> float:
    """A quick estimate in seconds, which may be far out. It is infinite if there is none."""
    if utterance.end is not None:
        return utterance.end - utterance.start
    with _open(utterance) as (file, sound, _):
        if sound is None:
            from .ffmpeg import estimate_seconds

            return estimate_seconds(file) - utterance.start
        known = sound.frames < _UNKNOWN_LENGTH
        return sound.frames / sound.samplerate - utterance.start if known else math.inf


def read_audio(utterance: Utterance, rate: int) -> Samples:
    return np.concatenate([np.zeros(0, np.float32), *stream_audio(utterance, rate)])


def stream_audio(utterance: Utterance, rate: int) -> Iterator[Samples]:
    """The audio in blocks of bounded size."""
    with _open(utterance) as (_, sound, ignore_length):
        path, channel = utterance.path, utterance.channel
        if sound is not None and not (
            sound.format == "FLAC" and _is_joined(path, file_stamp(path))
        ):
            yield from convert(_read_plain(utterance, sound), rate, channel)
        elif not utterance.start and utterance.end is None:
            yield from _decode(path, ignore_length, rate, channel)
        else:
            with _spools_lock:
                spool = _spool(path.resolve(), file_stamp(path), ignore_length, rate, channel)
            yield from _read_spooled(utterance, spool, rate)


@contextmanager
def _open(utterance: Utterance) -> Iterator[tuple[BinaryIO, _Forward | None, bool]]:
    """The file, libsndfile's reader if it suits, and whether to ignore the header's length."""
    if utterance.audio_error:
        raise InputError(utterance.audio_error)
    path = utterance.path
    with about(path):
        try:
            file = path.open("rb")
        except OSError as error:
            raise InputError(f"{error.strerror}; check the path") from None
        with file:
            if not (head := file.read(1024)):
                raise InputError("the file is empty; record or copy it again")
            ignore_length = check_size(file, head)
            sound = _open_plain(path) if head.startswith(LOSSLESS) and not ignore_length else None
            try:
                yield file, sound, ignore_length
            finally:
                if sound is not None:
                    sound.close()


def _open_plain(path: Path) -> _Forward | None:
    try:
        sound = _Forward(os.fsencode(path) if os.name == "posix" else path)
    except soundfile.SoundFileError, TypeError:
        return None
    if sound.subtype.startswith(_PLAIN_SAMPLES):
        return sound
    sound.close()
    return None


@lru_cache(1024)
def _is_joined(path: Path, stamp: object) -> bool:
    """libsndfile would stop at the end of the first part."""
    with path.open("rb") as file:
        return len(joined_parts(file)) > 1


def _read_plain(utterance: Utterance, sound: _Forward) -> Iterator[Block]:
    rate = sound.samplerate
    _check_times(utterance, rate, sound.frames)
    first, last = _span(utterance, rate)
    left = min(last, sound.frames) - first
    try:
        if first:
            sound.seek(first)
        size = BLOCK_SAMPLES // sound.channels
        while len(block := sound.read(min(left, size), "float32", always_2d=True)):
            left -= len(block)
            yield rate, block
    except soundfile.SoundFileError:
        raise InputError(CUT_SHORT) from None
    if sound.frames < _UNKNOWN_LENGTH and left > rate // 10:
        raise InputError(CUT_SHORT)


def _decode(path: Path, ignore_length: bool, rate: int, channel: int | None) -> Iterator[Samples]:
    from .ffmpeg import decode

    with path.open("rb") as file:
        yield from convert(decode(file, ignore_length), rate, channel)


@lru_cache(_SPOOLS_KEPT)
def _spool(path: Path, stamp: object, ignore_length: bool, rate: int, channel: int | None) -> Spool:
    return Spool(_decode(path, ignore_length, rate, channel))


def _read_spooled(utterance: Utterance, spool: Spool, rate: int) -> Iterator[Samples]:
    at, last = _span(utterance, rate)
    while len(block := spool.read(at, min(at + BLOCK_SAMPLES, last))):
        at += len(block)
        yield block
    _check_times(utterance, rate, spool.length)


def _span(utterance: Utterance, rate: int) -> tuple[int, int]:
    last = 1 << 62 if utterance.end is None else round(utterance.end * rate)
    return round(utterance.start * rate), last


def _check_times(utterance: Utterance, rate: int, length: int) -> None:
    if round(utterance.start * rate) > length or (utterance.end or 0) > length / rate + 0.5:
        raise InputError(
            f"{utterance.id} runs past the recording's end at {length / rate:.2f} s; fix its times"
        )
