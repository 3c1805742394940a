"""Compiled kernels on disk.

numba's own cache will not do. It misses an edit to a kernel's callees, so an updated clone would
run stale code; processes that start together can mix up its files; and a full disk or a damaged
file is an exception. Here each kernel and signature has one file, which is written atomically and
checked against every source file of the package.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from platformdirs import user_cache_path

from ..files.paths import PACKAGE, digest
from ..files.writing import write_atomically

_CHECK_BYTES = 32


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any], before_compiling: Callable[[], None]) -> None:
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._before_compiling = before_compiling

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not (stored := _first_sound(self._paths(signature, context))):
            self._before_compiling()
        return stored and CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        stored = numba.core.serialize.dumps(compiled._reduce())
        for path in self._paths(signature, compiled.target_context):
            with suppress(OSError):
                with write_atomically(path) as file:
                    file.write(_check(stored) + stored)
                return

    def _paths(self, signature: Any, context: Any) -> list[Path]:
        target = context.codegen().magic_tuple(), sys.implementation.cache_tag
        key = digest(str(signature), target, numba.config.BOUNDSCHECK, str(PACKAGE))
        return [folder / f"{self._name}.{key}.nbc" for folder in _folders()]


def can_store() -> bool:
    nearest = (next(p for p in (f, *f.absolute().parents) if os.path.exists(p)) for f in _folders())
    return any(folder.is_dir() and os.access(folder, os.W_OK | os.X_OK) for folder in nearest)


def _first_sound(paths: Iterable[Path]) -> bytes | None:
    for path in paths:
        with suppress(OSError):
            data = path.read_bytes()
            if data[:_CHECK_BYTES] == _check(data[_CHECK_BYTES:]):
                return data[_CHECK_BYTES:]
    return None


def _folders() -> list[Path]:
    """Never CTCDECODE_CACHE, which a team may share: these files are code."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "ctcdecode")]
    return [PACKAGE / "__pycache__", user_cache_path("ctcdecode") / "kernels"]


def _check(stored: bytes) -> bytes:
    return hashlib.sha256(_SOURCES + stored).digest()


def _digest_sources() -> bytes:
    texts = map(Path.read_bytes, sorted(PACKAGE.rglob("*.py")))
    return hashlib.sha256(b"".join([numba.__version__.encode(), *texts])).digest()


_SOURCES = _digest_sources()  # on import: they may be updated while this process runs
