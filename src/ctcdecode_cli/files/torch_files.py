"""Files written by `torch.save`. They are read without running any code that they hold."""

import io
import warnings
import zipfile
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import InputError
from .writing import write_atomically


def save_torch_file(value: Any, path: Path) -> None:
    import torch

    torch.save(value, data := io.BytesIO())  # given a file, torch hides a full disk's error
    with write_atomically(path) as file:
        file.write(data.getbuffer())


def load_torch_file(path: Path) -> Any:
    import torch

    with path.open("rb") as file:
        head = file.read(512).lstrip().lower()
    if head.startswith(b"<") or b"<html" in head:
        raise InputError(f"{path} is an HTML page, not a PyTorch file; download the file again")
    if head.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not a PyTorch file; run `git lfs pull`")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            limits.check_range(f"{path}: the size in bytes", size, 0, limits.CHECKPOINT_BYTES)
        with warnings.catch_warnings(action="ignore"):
            return torch.load(path, map_location="cpu", weights_only=True)
    except InputError:
        raise
    except Exception:  # a damaged pickle can raise nearly anything, some of it with unsafe advice
        raise InputError(
            f"{path} is corrupt, cut short, or holds more than tensors and plain values; "
            "copy it again, or save it as a dict of tensors"
        ) from None
