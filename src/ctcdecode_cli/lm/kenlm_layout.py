"""Where everything lies in a KenLM binary of format version 5.

The file stores no offsets. After the header come the words' hashes, the n-grams order by order,
and the words themselves, and each part's size follows from the header's counts.
"""

import math
import re
import struct
from typing import Any

import numpy as np

from .. import limits
from ..errors import InputError
from .kenlm_kernel import LEVEL

MAGIC = b"mmap lm "
REBUILD = "give its ARPA file, or build it again with a current `build_binary`"
DAMAGED = "this KenLM binary is damaged; copy or build it again"

_TITLE = re.compile(MAGIC + rb"\S+ (?:incomplete|format version (\d+))")
_TEST_VALUES = struct.pack("<3f3IQ", 0, 1, -0.5, 1, 2**32 - 1, 0, 1)
_TITLE_BYTES = 56
_PROBING, _PROBING_WITH_REST_COSTS, _TRIE, _QUANTISED, _COMPRESSED, _BOTH = range(6)


class Layout:
    """A file's parts, each checked against its size.

    Attributes:
        vocabulary: The table of the words' hashes, as one LEVEL.
        levels: A LEVEL for each order.
        word_count: With `<unk>`, whose id is 0 and which has no hash.
        end: The byte after the n-grams, where the words start if the file `has_words`.
    """

    def __init__(self, data: np.ndarray) -> None:
        self._data, self.end = data, 0
        self._check_title()
        order, self._multiplier, kind, self.has_words, version = self._unpack("<B3xfI?3xI")
        if kind > _BOTH or version != (kind >= _TRIE):
            raise InputError(
                f"this KenLM binary is of an unknown kind (type {kind}, version {version}); "
                f"{REBUILD}"
            )
        self._counts = self._unpack(f"<{order}Q")
        self._take(-self.end % 8)
        if not (2 <= order <= limits.LM_ORDER and 0 < self._counts[0] < 2**31 - 1):
            raise InputError(DAMAGED)
        self.vocabulary, self.levels = np.zeros(1, LEVEL), np.zeros(order, LEVEL)
        if kind < _TRIE:
            self._lay_out_probing(96 if kind == _PROBING_WITH_REST_COSTS else 64)
        else:
            self._lay_out_trie(kind in (_QUANTISED, _BOTH), kind in (_COMPRESSED, _BOTH))

    def _check_title(self) -> None:
        title = _TITLE.match(self._unpack(f"{_TITLE_BYTES}s")[0])
        if not title:
            raise InputError(DAMAGED)
        if not title[1]:
            raise InputError("`build_binary` did not finish this KenLM binary; build it again")
        if title[1] != b"5":
            raise InputError(
                f"this KenLM binary has format version {int(title[1])}, not 5; {REBUILD}"
            )
        if self._unpack(f"{len(_TEST_VALUES)}s")[0] != _TEST_VALUES:
            raise InputError(
                f"this KenLM binary is damaged, or from a big-endian or 32-bit machine; {REBUILD}"
            )

    def _lay_out_probing(self, weight_bits: int) -> None:
        version, self.word_count = self._unpack("<2I")
        if version or not (1 <= self._multiplier < 1e9 and self.word_count <= self._counts[0] + 1):
            raise InputError(DAMAGED)
        vocabulary, unigrams = self.vocabulary[0], self.levels[0]
        self._take_hash_table(vocabulary, self._counts[0], 32)
        vocabulary["words"] = self.word_count
        keys = np.ndarray(vocabulary["entries"], "<u8", self._data, vocabulary["start"] // 8, 12)
        if np.count_nonzero(keys) != self.word_count - 1:
            raise InputError(DAMAGED)

        self._take_entries(unigrams, self._counts[0] + 1, weight_bits)
        unigrams["most_probes"] = 1
        for n, level in enumerate(self.levels):
            key_bits, is_highest = 64 * (n > 0), n == len(self.levels) - 1
            level["log_prob"], level["backoff"] = (key_bits, 31, 0), (key_bits + 32, 32, 0)
            if n:
                self._take_hash_table(level, self._counts[n], 32 if is_highest else weight_bits)

    def _take_hash_table(self, level: Any, count: int, value_bits: int) -> None:
        slots = max(count + 1, int(np.float32(self._multiplier) * np.float32(count)))
        self._take_entries(level, slots, 64 + value_bits)
        # At load a, a run of k full slots has a chance of about exp(-k (a - 1 - ln a)). A sound
        # table has none near this bound, even with the missing suffixes that KenLM adds.
        load = max(count, 1) / (slots + 1)
        level["most_probes"] = min(slots, 10_000 + 50 / (load - 1 - math.log(load) + 1e-12))

    def _lay_out_trie(self, is_quantised: bool, is_compressed: bool) -> None:
        words, vocabulary, unigrams = self._counts[0], self.vocabulary[0], self.levels[0]
        self.word_count = self._unpack("<Q")[0] + 1
        self._take_entries(vocabulary, words, 64)
        keys = np.frombuffer(self._data, "<u8", words, vocabulary["start"] // 8)
        keys = keys[: self.word_count - 1]
        if self.word_count > words or (keys[1:] < keys[:-1]).any() or not keys.all():
            raise InputError(DAMAGED)
        vocabulary["word_bits"], vocabulary["entries"] = 64, len(keys)

        word_bits = words.bit_length()
        self.levels["words"], self.levels["word_bits"] = words, word_bits
        self.levels["log_prob"], self.levels["backoff"] = (
            (word_bits, 31, 0),
            (word_bits + 31, 32, 0),
        )
        self.levels[-1]["backoff"] = 0
        if is_quantised:
            self._take_bins(word_bits)
        self._take_entries(unigrams, words + 2, 128)
        unigrams["log_prob"], unigrams["backoff"] = (0, 31, 0), (32, 32, 0)
        unigrams["pointer_at"], unigrams["pointer_bits"] = 64, 57

        for n, level in enumerate(self.levels[1:], 1):
            level["pointer_at"] = word_bits + level["log_prob"]["bits"] + level["backoff"]["bits"]
            if n + 1 < len(self.levels):
                level["pointer_bits"] = self._counts[n + 1].bit_length()
                if is_compressed:
                    self._take_highs(level, self._counts[n] + 1, self._counts[n + 1])
            stride = int(level["pointer_at"] + level["pointer_bits"])
            self._take_entries(level, self._counts[n] + 1, stride)  # the last holds only a pointer
            self._take(8)

    def _take_bins(self, word_bits: int) -> None:
        version, prob_bits, backoff_bits = self._unpack("3B5x")
        if version != 2:
            raise InputError(f"this KenLM binary has quantisation version {version}; {REBUILD}")
        if not (0 < prob_bits <= 25 and 0 < backoff_bits <= 25):
            raise InputError(DAMAGED)
        for level in self.levels[1:-1]:
            level["log_prob"] = word_bits + backoff_bits, prob_bits, self._take(4 << prob_bits)
            level["backoff"] = word_bits, backoff_bits, self._take(4 << backoff_bits)
        self.levels[-1]["log_prob"] = word_bits, prob_bits, self._take(4 << prob_bits)

    def _take_highs(self, level: Any, pointers: int, largest: int) -> None:
        """As many high bits leave the pointers as makes the file smallest, up to `-a`'s number."""
        start, bits = self.end, largest.bit_length()
        version, most = self._unpack("2B")
        if version:
            raise InputError(f"this KenLM binary has compression version {version}; {REBUILD}")
        moved = min(
            range(min(bits, most) + 1), key=lambda n: 64 * (largest >> bits - n) - n * pointers
        )
        count = (largest >> bits - moved) + 1
        self._take(8 * count + 13)  # the 2 bytes above are in a header of 8, with 7 for alignment
        level["highs"], level["high_count"] = 8 * (start + -start % 8 + 8), count
        level["pointer_bits"] = bits - moved

    def _take_entries(self, level: Any, entries: int, stride: int) -> None:
        level["start"] = self._take((entries * stride + 7) // 8)
        level["entries"], level["stride"] = entries, stride

    def _unpack(self, form: str) -> tuple[Any, ...]:
        return struct.unpack_from(form, self._data.data, self._take(struct.calcsize(form)) // 8)

    def _take(self, size: int) -> int:
        """Pass over this many bytes, and return the bit at which they start."""
        start, self.end = self.end, self.end + size
        if self.end > len(self._data):
            raise InputError(
                f"this KenLM binary is cut short: it has {len(self._data):,} bytes and needs at "
                f"least {self.end:,}; copy it again"
            )
        return 8 * start
