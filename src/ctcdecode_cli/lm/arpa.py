"""Reading ARPA files, plain or gzipped."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from .. import limits
from ..errors import InputError
from ..files.reading import open_bytes
from ..runtime.hashtable import slots_for
from ..runtime.parallel import one_ahead
from . import arpa_kernel
from .marks import UNKNOWN, rarest
from .ngrams import AT_ONCE, NGRAM, add_ngrams

_BLOCK_BYTES = 1 << 19
_ROWS = 1 << 15
_TITLE_LINES = 1000
_LINE = re.compile(rb"\s*([^\r\n]*)")
_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_FAULTS = {
    arpa_kernel.MALFORMED: "expected a log10 probability, {order} word(s), and perhaps a back-off",
    arpa_kernel.POSITIVE: "the log10 probability is above 0",
    arpa_kernel.UNKNOWN_WORD: "a word here is not among the 1-grams",
}
_TO_ARPA = "convert it with irstlm's `compile-lm --text=yes`"
_OTHER_FORMATS = {  # by how their first lines start
    b"iarpa": f"irstlm's iARPA, whose numbers are not ARPA's; {_TO_ARPA}",
    b"qarpa": "irstlm's quantised qARPA; give the ARPA file that it was made from",
    b"blmt": f"an irstlm binary; {_TO_ARPA}",
    b"trie language model": "a Sphinx binary; convert it to ARPA with `sphinx_lm_convert`",
    b"mmap lm ": "a KenLM binary that is gzipped or piped; give it as a plain file",
    b"version https://git-lfs": "only a Git LFS pointer; fetch the file with `git lfs pull`",
}


def read_arpa(path: Path) -> tuple[np.ndarray, bytes, int]:
    """The n-gram table, the words in order of their ids with a newline after each, the order.

    The id after the last word's is a stand-in for unknown words, as likely as the rarest word.
    """
    with open_bytes(path) as file:
        return _Reader(path, file).read()


def _add(ngrams: np.ndarray, ids: np.ndarray, numbers: np.ndarray) -> int:
    return add_ngrams(ngrams, ids, numbers, np.empty((3, AT_ONCE), np.int64))


class _Block(NamedTuple):
    text: bytes  # whole lines
    first_line: int

    def line_at(self, at: int) -> int:
        return self.first_line + (self.text.count(b"\n", 0, at) or self.text.count(b"\r", 0, at))


class _Rows(NamedTuple):
    """What `parse_lines` found in a block."""

    block: _Block
    ids: np.ndarray
    numbers: np.ndarray
    places: np.ndarray


class _Reader:
    def __init__(self, path: Path, file: io.BufferedIOBase) -> None:
        self._path, self._file = path, file
        self._block, self._at = _Block(b"", 1), 0
        self._partial = b""  # the start of the line after the block

    def read(self) -> tuple[np.ndarray, bytes, int]:
        sizes, line = self._read_header()
        try:
            ngrams = np.zeros(slots_for(sum(sizes) + 1), NGRAM)
            words = np.zeros(2 * slots_for(sizes[0]), arpa_kernel.WORD)
        except MemoryError:
            raise InputError(
                f"{self._path}: its {sum(sizes):,} n-grams do not fit in memory; prune it"
            ) from None
        for order, size in enumerate(sizes, 1):
            if line != b"\\%d-grams:" % order:
                self._fail(f"expected \\{order}-grams:")
            section = self._read_section(order, size, words, order == len(sizes))
            if order == 1:
                names = self._add_unigrams(ngrams, list(section))
            else:
                for rows in one_ahead(section):
                    if (row := _add(ngrams, rows.ids, rows.numbers)) < len(rows.ids):
                        fault = "this n-gram's context is not listed in the order below"
                        self._fail(fault, rows.block.line_at(rows.places[row, 0]))
            line = self._read_line()
        if line != b"\\end\\":
            self._fail("expected \\end\\")
        return ngrams, "\n".join([*names, ""]).encode(), len(sizes)

    def _add_unigrams(self, ngrams: np.ndarray, section: list[_Rows]) -> list[str]:
        ids = np.concatenate([rows.ids[:, 0] for rows in section])
        listed = np.concatenate([rows.numbers for rows in section])
        firsts = np.unique(ids, return_index=True)[1]
        raw = [
            r.block.text[i:j] for r in section for i, j in zip(*r.places.T.tolist(), strict=True)
        ]
        try:
            names = b"\n".join(map(raw.__getitem__, firsts.tolist())).decode().split("\n")
        except UnicodeDecodeError:
            raise InputError(f"{self._path}: not UTF-8 text; save it as UTF-8") from None
        numbers = listed[firsts]
        if UNKNOWN in names:  # in KenLM, the last listing of this one word counts
            numbers[names.index(UNKNOWN)] = listed[ids == names.index(UNKNOWN)][-1]
        numbers = np.vstack([numbers, [rarest(names, numbers[:, 0]), np.nan]], dtype=np.float32)
        _add(ngrams, np.arange(len(numbers), dtype=np.int32)[:, None], numbers)
        return names

    def _read_section(
        self, order: int, size: int, words: np.ndarray, is_highest: bool
    ) -> Iterator[_Rows]:
        done = next_id = 0
        while True:
            room = min(size - done, _ROWS)
            ids, numbers = np.empty((room, order), np.int32), np.empty((room, 2), np.float32)
            data, places = np.frombuffer(self._block.text, np.uint8), np.empty((room, 2), np.int64)
            stop, self._at, count = arpa_kernel.parse_lines(
                data, self._at, words, next_id, ids, numbers, places
            )
            done += count
            if order == 1:
                next_id = int(ids[:count].max(initial=next_id - 1)) + 1
            if is_highest:
                numbers[:, 1] = np.nan
            yield _Rows(self._block, ids[:count], numbers[:count], places[:count])
            if stop in _FAULTS:
                self._fail(_FAULTS[stop].format(order=order))
            if stop == arpa_kernel.FULL:
                if done == size:
                    self._fail(f"there are more {order}-grams than the header says")
            elif stop == arpa_kernel.SECTION or not self._read_block():
                break
        if done < size:
            self._fail(f"the {order}-grams end after {done:,} of {size:,}")

    def _read_header(self) -> tuple[list[int], bytes]:
        first = self._read_line().removeprefix(codecs.BOM_UTF8) or self._read_line()
        for start, name in _OTHER_FORMATS.items():
            if first.startswith(start):
                raise InputError(f"{self._path} is {name}")
        if b"\\data\\" not in chain([first], (self._read_line() for _ in range(_TITLE_LINES))):
            raise InputError(
                f"{self._path} is not an ARPA file in UTF-8: it has no \\data\\ line; "
                "make one from text with `ctcdecode lm build`"
            )
        sizes: list[int] = []
        while (count := _COUNT.fullmatch(line := self._read_line())) and (
            int(count[1]) == len(sizes) + 1 <= limits.LM_ORDER + 1
        ):
            sizes.append(int(count[2]))
        if not sizes or not sizes[0]:
            self._fail("expected `ngram 1=COUNT`")
        limits.check_range(f"{self._path}: the order", len(sizes), 1, limits.LM_ORDER)
        limits.check_range(f"{self._path}: the number of n-grams", sum(sizes), 1, limits.NGRAMS)
        return sizes, line

    def _read_line(self) -> bytes:
        """The next line that is not blank, in lower case; empty at the end of the file."""
        while (line := _LINE.match(self._block.text, self._at)) and not line[1]:
            if not self._read_block():
                return b""
        assert line
        self._at = line.end()
        return line[1].strip().lower()

    def _read_block(self) -> bool:
        more = self._file.read(_BLOCK_BYTES)
        if not more and not self._partial:
            self._at = max(len(self._block.text) - 1, 0)
            return False
        data = self._partial + (more or b"\n")
        end = data.rfind(b"\n") + 1 or data.rfind(b"\r") + 1
        self._block = _Block(data[:end], self._block.line_at(len(self._block.text)))
        self._partial, self._at = data[end:], 0
        if len(self._partial) > limits.LINE_BYTES:
            self._fail("this line is far too long for an ARPA file")
        return True

    def _fail(self, fault: str, line: int | None = None) -> NoReturn:
        line = line or self._block.line_at(self._at)
        raise InputError(f"{self._path}, line {line}: {fault}; the file is cut short or damaged")
