"""Emissions that were saved earlier, by us or by any other model."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..corpora.utterance import Utterance
from ..emissions.checking import as_matrix
from ..emissions.record import Emissions
from ..emissions.saved import EmissionFile
from ..errors import InputError
from ..files.paths import content_digest, digest
from ..hypothesis import Clock
from ..tokens.blank import SAMPLE_FRAMES
from ..tokens.vocabulary import Vocabulary
from ..tokens.vocabulary_files import read_vocabulary
from .sources import Heard, Source

_GROUP_COLUMNS = 1024
_SAMPLE_MATRICES = 16


class SavedSource(Source):
    """`labels` are `read_vocabulary`'s options, for files that have no vocabulary of their own."""

    def __init__(
        self,
        paths: Sequence[Path],
        vocab: Path | None = None,
        frame_seconds: float | None = None,
        lengths: Path | None = None,
        language: str | None = None,
        **labels: Any,
    ) -> None:
        self._files = {path: EmissionFile(path, lengths) for path in paths}
        first = self._files[paths[0]]
        self.name = first.model or "saved emissions"
        self._given = {
            "vocab": vocab and str(vocab),
            "frame_seconds": frame_seconds,
            "lengths": lengths and str(lengths),
            "lengths_digest": lengths and content_digest(lengths),
        }
        if vocab:
            self.vocabulary = read_vocabulary(
                vocab, sample=self._sample(), language=language, **labels
            )
            self._given["vocab_digest"] = digest(self.vocabulary.tokens)
        else:
            self.vocabulary = self._own_vocabulary(first, labels)
        self.has_times = bool(frame_seconds or first.clock)
        self.clock = Clock(frame_seconds) if frame_seconds else first.clock or Clock()
        if not frame_seconds and any(file.clock != first.clock for file in self._files.values()):
            raise InputError("these files come from different models; decode them separately")
        self.utterances = [
            Utterance(name, path)
            for path in paths
            for name in [*self._files[path].matrices, *self._files[path].failed]
        ]

    def describe(self) -> dict[str, Any]:
        given = {key: value for key, value in self._given.items() if value is not None}
        return {"model": self.name, **given, **self.vocabulary.describe()}

    def plan(self, utterances: Sequence[Utterance]) -> list[list[int]]:
        """Many small matrices go in groups, for which a thread gives up the GIL only once."""
        size = max(min(len(utterances) // 32, _GROUP_COLUMNS // len(self.vocabulary)), 1)
        places = range(len(utterances))
        return [list(places[first : first + size]) for first in places[::size]]

    def hear(self, batch: Sequence[Utterance]) -> list[Heard | InputError]:
        return list(map(self._hear, batch))

    def _hear(self, utterance: Utterance) -> Heard | InputError:
        file = self._files[utterance.path]
        if utterance.id in file.failed:
            return InputError(file.failed[utterance.id])
        try:
            matrix = as_matrix(file.matrices[utterance.id](), len(self.vocabulary))
        except InputError as error:
            return error
        return Heard([Emissions(matrix)], self.clock.seconds(len(matrix)))

    def _sample(self) -> np.ndarray | None:
        """The first frames of the first matrices, of the width that most of them have."""
        reads = (read for file in self._files.values() for read in file.matrices.values())
        widths: dict[int, list[np.ndarray]] = {}
        frames = 0
        for read in islice(reads, _SAMPLE_MATRICES):
            with suppress(InputError):  # which is reported when the utterance is decoded
                matrix = read()
                matrix = matrix[0] if matrix.ndim == 3 and len(matrix) == 1 else matrix
                if matrix.ndim == 2 and matrix.shape[1] and matrix.dtype.kind in "fiu":
                    widths.setdefault(matrix.shape[1], []).append(matrix[:SAMPLE_FRAMES])
                    frames += len(matrix)
            if frames >= SAMPLE_FRAMES:
                break
        return np.concatenate(max(widths.values(), key=len)) if widths else None

    def _own_vocabulary(self, first: EmissionFile, labels: dict[str, Any]) -> Vocabulary:
        for file in self._files.values():
            if not file.vocabulary or not first.vocabulary:
                raise InputError(f"{file.path} does not name its columns; give `vocab`")
            if file.vocabulary.tokens != first.vocabulary.tokens:
                raise InputError(f"{file.path} has another vocabulary; decode it separately")
        if any(value is not None for value in labels.values()):
            raise InputError(
                f"{first.path} has its own vocabulary; to replace it, give `vocab` too"
            )
        assert first.vocabulary
        return first.vocabulary
