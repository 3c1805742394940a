"""Where the package and the cache are, and how to tell that a file has changed.

Libraries are imported where they are used, since `score` needs none and would wait for them.
"""

import os
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
NLTK_DATA = PACKAGE / "data" / "nltk"


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("CTCDECODE_CACHE") or user_cache_path("ctcdecode"))


def cache_path(kind: str, name: str) -> Path:
    """A place in the cache that only this user can read, since it holds their data."""
    folder = cache_folder() / kind
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder / name


def digest(*parts: object) -> str:
    import hashlib

    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def content_digest(path: Path) -> str:
    """Of a file, or of all the files below a folder."""
    import hashlib

    if path.is_dir():
        return digest(*(content_digest(file) for file in sorted(path.rglob("*")) if file.is_file()))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> tuple[int, int, int]:
    """Changes whenever the file does.

    The last part notices a change after which the modification time was put back. Windows has no
    such time, since its `st_ctime` is that of creation, so there it notices only a replaced file.
    """
    status = path.stat()
    change = status.st_ino if os.name == "nt" else status.st_ctime_ns
    return status.st_size, status.st_mtime_ns, change
