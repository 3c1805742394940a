"""Writing files atomically."""

import gzip
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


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
