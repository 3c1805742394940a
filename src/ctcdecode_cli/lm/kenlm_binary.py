"""Opening a KenLM binary: mapping it, and finding its words."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, about
from .kenlm_kernel import ABSENT, find_words
from .kenlm_layout import DAMAGED, MAGIC, Layout
from .marks import END, START, UNKNOWN


class Binary(NamedTuple):
    """What `kenlm_kernel.query` reads."""

    data: np.ndarray  # the whole file
    levels: np.ndarray
    ids: np.ndarray  # the file's id for each of our words, and ABSENT for the unknown's stand-in
    rarest: float  # ln P of that stand-in

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process maps the file too, and so shares its memory."""
        path = self.data.base.filename  # type: ignore[union-attr]
        return _map_again, (path, len(self.data), *self[1:])


def is_binary(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):  # a pipe cannot be read twice
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def open_binary(path: Path, unigrams: Sequence[str]) -> tuple[Binary, list[str]]:
    """The table, with `rarest` yet to be set, and its words. `unigrams` serve if it lists none."""
    data = _map(path)
    with about(path):
        layout = Layout(data)
        if layout.has_words:
            ids, words = _listed_words(data, layout)
        elif not unigrams:
            raise InputError(
                "this KenLM binary was built with -v, so it has no word list; "
                "give the words as `unigrams`, or build it again without -v"
            )
        else:
            words = [UNKNOWN, START, END, *(word for word in unigrams if "\0" not in word)]
            text = "\0".join([*words, ""]).encode(errors="replace")
            ids = _find(data, layout, np.frombuffer(text, np.uint8), len(words))
    # A word may be listed twice, and one that the file lacks has the id of `<unk>`.
    ids, firsts = np.unique(ids, return_index=True)
    words = [words[i] for i in firsts.tolist()]
    return Binary(data, layout.levels, np.append(ids, np.int32(ABSENT)), 0.0), words


def _listed_words(data: np.ndarray, layout: Layout) -> tuple[np.ndarray, list[str]]:
    text = data[layout.end :]
    words = str(text.data, "utf-8", "replace").split("\0", layout.word_count)[:-1]
    if len(words) < layout.word_count:
        raise InputError("this KenLM binary is cut short, in its word list; copy it again")
    ids = _find(data, layout, text, len(words))
    moved = np.flatnonzero(ids != np.arange(len(ids)))  # only a word's second listing may be
    if words[0] != UNKNOWN or any(words[ids[i]] != words[i] for i in moved):
        raise InputError(DAMAGED)
    # Text from the web may leave a few words that are not UTF-8, and those do no harm.
    if 100 * sum("\N{REPLACEMENT CHARACTER}" in word for word in words) > len(words):
        raise InputError("this KenLM binary's words are not UTF-8; build it from UTF-8 text")
    return ids, words


def _find(data: np.ndarray, layout: Layout, text: np.ndarray, count: int) -> np.ndarray:
    ids = np.empty(count, np.int32)
    find_words(data, layout.vocabulary, text, ids)
    return ids


def _map(path: Path) -> np.ndarray:
    return np.memmap(path.resolve(), np.uint8, "r").view(np.ndarray)


def _map_again(path: Path, size: int, *rest: Any) -> Binary:
    data = _map(path)
    if len(data) != size:
        raise InputError(f"{path} has changed since it was opened; make the decoder again")
    return Binary(data, *rest)
