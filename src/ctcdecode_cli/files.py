"""Reading text, writing atomically, and the cache folder."""

import gzip
import hashlib
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from platformdirs import user_cache_path

from . import limits
from .errors import InputError

PACKAGE = Path(__file__).parent
NLTK_DATA = PACKAGE / "data" / "nltk"


def cache_folder() -> Path:
    return Path(os.environ.get("CTCDECODE_CACHE") or user_cache_path("ctcdecode"))


def cache_path(kind: str, name: str) -> Path:
    """A place in the cache that only this user can read, since it holds their data."""
    folder = cache_folder() / kind
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder / name


def mend(text: str) -> str:
    """Text with its surrogates read as the UTF-8 bytes that they stand for, as in a file's name."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> tuple[int, int, int]:
    """Changes whenever the file does, even if its modification time is put back."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open a file that may be gzipped."""
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (EOFError, zlib.error, gzip.BadGzipFile):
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


@contextmanager
def write_atomically(path: Path) -> Iterator[IO[bytes]]:
    """The file at `path` is replaced only once the new one is whole."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
        partial.replace(target)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def write_text(path: Path | None) -> Iterator[IO[str]]:
    """A UTF-8 file written atomically (gzipped if it is named so), or standard output."""
    if path is None or str(path) == "-":
        yield sys.stdout
        return
    with write_atomically(path) as file:
        raw = gzip.GzipFile("", "wb", 4, file, mtime=0) if path.suffix == ".gz" else file
        with io.TextIOWrapper(raw, encoding="utf-8", errors="replace", newline="\n") as text:
            yield text
