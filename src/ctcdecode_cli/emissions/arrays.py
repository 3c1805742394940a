"""Named arrays in `.npy`, `.npz`, `.safetensors` and `.pt` files. None can run code."""

import mmap
import threading
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .. import limits
from ..errors import InputError, first_line

Arrays = dict[str, Callable[[], np.ndarray]]  # each is read when it is called for

PICKLED = "it is not plain arrays"

_SAFETENSORS_TYPES = {"BOOL": "?"} | {
    f"{letter}{8 * size}": f"<{letter.lower()}{size}" for letter in "FIU" for size in (1, 2, 4, 8)
}


def open_arrays(path: Path) -> Arrays:
    with _reading(path):
        return READERS[path.suffix.lower()](path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except Exception as error:  # each library has its own, and NumPy's advise allowing pickles
        cause = first_line(error)
        cause = PICKLED if "pickle" in cause or "Python objects" in cause else cause
        raise InputError(f"{path} cannot be read ({cause[:100]}); save the arrays again") from None


def _npy(path: Path) -> Arrays:
    """Like `_npz`, it holds no file open between reads, since a run may have thousands."""
    mapped = np.lib.format.open_memmap(path, "r")
    order: Literal["C", "F"] = "C" if mapped.flags.c_contiguous else "F"
    dtype, offset, shape = mapped.dtype, mapped.offset, mapped.shape

    def read() -> np.ndarray:
        with _reading(path), path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return np.ndarray(shape, dtype, data, offset, order=order)

    return {"": read}


def _npz(path: Path) -> Arrays:
    with path.open("rb") as listed:
        archive = zipfile.ZipFile(listed)
    lock = threading.Lock()  # each read gives the archive a file of its own

    def read(member: zipfile.ZipInfo) -> np.ndarray:
        with lock, _reading(path), path.open("rb") as archive.fp, archive.open(member) as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    for member in archive.infolist():
        limits.check_range(f"{path}: an array's bytes", member.file_size, 0, limits.MATRIX_BYTES)
    return {m.filename.removesuffix(".npy"): partial(read, m) for m in archive.infolist()}


def _safetensors(path: Path) -> Arrays:
    import safetensors

    def read(stored: dict[str, Any]) -> np.ndarray:
        with _reading(path):
            if stored["dtype"] == "BF16":  # NumPy has none; it is the upper half of a float32
                flat = (np.frombuffer(stored["data"], "<u2").astype("u4") << 16).view("f4")
            else:
                flat = np.frombuffer(stored["data"], _SAFETENSORS_TYPES[stored["dtype"]])
            return flat.reshape(stored["shape"])

    tensors = dict(safetensors.deserialize(path.read_bytes()))
    return {name: partial(read, tensors[name]) for name in sorted(tensors)}


def _torch(path: Path) -> Arrays:
    from ..files.torch_files import load_torch_file
    from .checking import as_array

    stored = load_torch_file(path)
    if isinstance(stored, list | tuple):
        if [as_array(part).ndim for part in stored[:2]] == [3, 1]:  # NeMo adds its predictions
            stored = {"": stored[0], "lengths": stored[1]}
        elif len(stored) == 2 and as_array(stored[1]).dtype == bool:
            stored = {"": stored[0], "mask": stored[1]}
        else:
            stored = {f"{path.stem}-{i}": tensor for i, tensor in enumerate(stored)}
    named = stored if isinstance(stored, Mapping) else {"": stored}
    return {str(name): as_array(tensor).view for name, tensor in named.items()}


READERS = {".npy": _npy, ".npz": _npz, ".safetensors": _safetensors, ".pt": _torch, ".pth": _torch}
