"""Segments of a compressed recording, read from one decode of it.

Seeking would give other samples than the whole decode does: AAC and Opus decoders carry state
from the first frame on, and the positions in MP3 and WebM are only approximate.
"""

import tempfile
import threading
from collections.abc import Iterator

import numpy as np

from ...errors import InputError
from .samples import Samples

_SAMPLE_BYTES = 4


class Spool:
    """Keeps samples in a temporary file, and takes no more of them than have been asked for."""

    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks, self._lock = blocks, threading.Lock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._error: str | None = None
        self.length = 0  # in samples, so far

    def __del__(self) -> None:
        self._file.close()

    def read(self, first: int, last: int) -> Samples:
        """Fewer samples come back if the recording ends before `last`."""
        with self._lock:
            self._fill(last)
            samples = np.empty(max(min(last, self.length) - first, 0), np.float32)
            self._file.seek(min(first, self.length) * _SAMPLE_BYTES)
            self._file.readinto(samples.data)
            return samples

    def _fill(self, length: int) -> None:
        self._file.seek(self.length * _SAMPLE_BYTES)
        try:
            while self.length < length and (block := next(self._blocks, None)) is not None:
                self._file.write(block.tobytes())
                self.length += len(block)
        except InputError as error:
            self._error = str(error)
        except OSError as error:
            self._error = f"its decoded audio cannot be kept ({error.strerror}); set TMPDIR"
        if self._error and self.length < length:
            raise InputError(self._error)
