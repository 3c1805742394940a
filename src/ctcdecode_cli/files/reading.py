"""Reading text, plain or gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import limits
from ..errors import InputError


def mend(text: str) -> str:
    """Text with its surrogates read as the UTF-8 bytes that they stand for, as in a file's name."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open a file that may be gzipped."""
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise InputError(f"{path}: the gzip data is cut short or corrupt; copy it again") from None
    except OSError as error:
        if error.filename != str(path):
            raise
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with every kind of line end made a newline."""
    data = bytearray()
    with open_bytes(path) as file:
        while block := file.read(1 << 24):
            data += block
            if len(data) > limits.TEXT_BYTES or b"\0" in block:
                break
    if len(data) > limits.TEXT_BYTES:
        raise InputError(f"{path}: over {limits.TEXT_BYTES >> 20} MiB of text; split it")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number."""
    lines = map(str.strip, read_text(path).split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]
