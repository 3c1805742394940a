"""Language models in folders, as pyctcdecode saves them and Hugging Face models carry them."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, some
from ..files.reading import read_text

SUBFOLDER = "language_model"
_SUFFIXES = (".arpa", ".arpa.gz", ".bin", ".binary")
_NUMBERS = ("alpha", "beta", "unk_score_offset")


@dataclass(frozen=True)
class LmFiles:
    model: Path
    unigrams: Path | None = None
    attributes: Path | None = None


def find_files(path: Path) -> LmFiles:
    """The files that are read for `path`: a model, its folder, or the folder above that."""
    if not path.is_dir():
        return LmFiles(path)
    folder = path / SUBFOLDER if (path / SUBFOLDER).is_dir() else path
    names = sorted(file.name for file in folder.iterdir() if not file.name.startswith("."))
    others = [folder / name if name in names else None for name in ("unigrams.txt", "attrs.json")]
    models = [name for name in names if name.lower().endswith(_SUFFIXES)]
    if not models or (folder == path and not any(others)):
        raise InputError(
            f"{folder} is not a language model's folder, which has an .arpa, .bin or .binary file "
            "beside attrs.json and unigrams.txt; give the language model's file"
        )
    if len(models) > 1:
        raise InputError(f"{folder} has several language models ({some(models)}); give one of them")
    return LmFiles(folder / models[0], *others)


def read_unigrams(path: Path) -> list[str]:
    """One word on each line. As in ARPA, a space that is not ASCII may be part of a word."""
    return [word for line in read_text(path).split("\n") if (word := line.strip(" \t"))]


def read_attributes(path: Path) -> dict[str, Any]:
    try:
        attributes = json.loads(read_text(path), parse_int=float)
    except json.JSONDecodeError, RecursionError:
        attributes = None
    if not (
        isinstance(attributes, dict)
        and all(_is_number(attributes.get(name, 0.0)) for name in _NUMBERS)
        and isinstance(attributes.get("score_boundary", True), bool)
    ):
        raise InputError(
            f"{path}: expected a JSON object with numbers for {', '.join(_NUMBERS)}, and true or "
            "false for score_boundary"
        )
    return attributes


def _is_number(value: object) -> bool:
    return isinstance(value, float) and math.isfinite(value)
