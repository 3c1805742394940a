"""Saved emissions: our own `.npz`, and bare arrays from any model."""

import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError, about
from ..files.writing import write_atomically
from ..hypothesis import Clock
from ..tokens.vocabulary import Vocabulary
from .arrays import PICKLED, Arrays, open_arrays
from .checking import check_batch_first

FORMAT = 1
_OURS = ("_format", "_vocabulary", "_blank", "_frame_seconds", "_details")
_UNNAMED = (
    "", "arr_0", "logits", "log_probs", "logprobs", "probs", "emissions", "emission", "scores",
)  # fmt: skip
_IDS = ("utt_ids", "ids")
_LENGTHS = ("lengths", "length", "lens", "len")
_MASKS = ("attention_mask", "mask", "frame_mask", "padding_mask")


class EmissionFile:
    """A file's (T, V) matrices by id. Only our own files describe themselves."""

    def __init__(self, path: Path, lengths: Path | None = None) -> None:
        self.path = path
        self.vocabulary: Vocabulary | None = None
        self.clock: Clock | None = None
        self.model: str | None = None
        self.failed: dict[str, str] = {}  # why `emit` has no matrix for these
        arrays = open_arrays(path)
        if "_format" in arrays:
            self._describe({key: arrays.pop(key)() for key in _OURS if key in arrays})
            self.matrices = arrays
        else:
            self.matrices = self._unbatch(arrays, lengths)
        if not self.matrices and not self.failed:
            raise InputError(f"{path} holds no matrices; check how it was saved")

    def _describe(self, stored: dict[str, np.ndarray]) -> None:
        with about(self.path):
            try:
                if int(stored["_format"]) != FORMAT:
                    raise InputError("it was written by a later ctcdecode; upgrade to read it")
                details = json.loads(str(stored["_details"]))
                self.vocabulary = Vocabulary(
                    stored["_vocabulary"].tolist(),
                    int(stored["_blank"]),
                    kind=details["kind"],
                    boundary=details["boundary"],
                )
                self.clock = Clock(
                    float(stored["_frame_seconds"]),
                    details["delay"],
                    details["hold"],
                    details.get("padding", 0.0),
                )
                self.model, self.failed = str(details["model"]), dict(details["failed"])
            except InputError:
                raise
            except KeyError, TypeError, ValueError:
                raise InputError("its description is damaged; run `ctcdecode emit` again") from None

    def _mask_lengths(self, mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        real = np.atleast_2d(mask != 0)
        if mask.shape != shape[:-1] or (real[:, 1:] > real[:, :-1]).any():
            raise InputError(
                f"{self.path}: the mask is not of frames padded on the right; give `lengths`"
            )
        return real.sum(1)

    def _take_lengths(self, arrays: Arrays, lengths_file: Path | None) -> np.ndarray | None:
        """A batch's lengths, if it has any. Lengths and masks are removed from `arrays`."""
        lengths = next(iter(open_arrays(lengths_file).values()))() if lengths_file else None
        for key in [key for key in arrays if key.lower().rpartition("_")[2] in _LENGTHS]:
            if (stored := arrays[key]()).ndim < 2:
                lengths = stored if lengths is None else lengths
                del arrays[key]
        mask = None
        if lengths is not None and lengths.dtype == bool:
            mask, lengths = lengths, None
        for key in [key for key in _MASKS if key in arrays]:
            if key == "attention_mask" or not _is_scores(arrays[key]):
                stored = arrays.pop(key)()
                mask = stored == 0 if key == "padding_mask" else stored  # fairseq marks the padding
        if mask is not None and lengths is None and len(arrays) == 1:
            return self._mask_lengths(mask, next(iter(arrays.values()))().shape)
        return lengths

    def _unbatch(self, arrays: Arrays, lengths_file: Path | None) -> Arrays:
        arrays = {key: read for key, read in arrays.items() if key[:1] != "_" or _is_scores(read)}
        ids = None
        for key in [key for key in _IDS if key in arrays and not _is_scores(arrays[key])]:
            ids = list(map(_id, arrays.pop(key)().ravel().tolist()))
        lengths = self._take_lengths(arrays, lengths_file)
        if len(arrays) != 1:
            if lengths is not None:
                raise InputError(
                    f"{self.path} has lengths and {len(arrays)} arrays; keep one batch"
                )
            return arrays

        [(key, read)] = arrays.items()
        name, batch = self.path.stem if key.lower() in _UNNAMED else key, read()
        if self.path.suffix.lower() != ".npy":  # a mapped array would keep its file open
            read = batch.view
        if batch.ndim != 3 and lengths is None:
            return {name: read}
        batch = batch[None] if batch.ndim < 3 else batch
        if batch.ndim != 3 or not batch.shape[2]:
            raise InputError(f"{self.path}: the scores have shape {batch.shape}; give (B, T, V)")
        if lengths is None:
            with about(self.path):
                check_batch_first(batch)
        counts = np.full(len(batch), batch.shape[1]) if lengths is None else lengths.ravel()
        ids = ids or ([name] if len(batch) == 1 else [f"{name}-{i}" for i in range(len(batch))])
        if not len(counts) == len(set(ids)) == len(batch):
            raise InputError(
                f"{self.path}: the batch has shape {batch.shape}, with {len(counts)} lengths and "
                f"{len(set(ids))} ids; if it is (T, B, V), transpose it to (B, T, V)"
            )
        if counts.dtype.kind not in "iu" or ((counts < 0) | (counts > batch.shape[1])).any():
            raise InputError(
                f"{self.path}: lengths must be whole numbers of frames, at most {batch.shape[1]}"
            )
        shape = batch.shape

        def cut(i: int, count: int) -> np.ndarray:
            return read().reshape(shape)[i, :count]

        return {
            its_id: partial(cut, i, count)
            for i, (its_id, count) in enumerate(zip(ids, counts.tolist(), strict=True))
        }


def _id(stored: object) -> str:
    return stored.decode(errors="surrogateescape") if isinstance(stored, bytes) else str(stored)


def _is_scores(read: Callable[[], np.ndarray]) -> bool:
    """Tells an utterance from a mask, or from a note that was saved beside the scores."""
    try:
        array = read()
    except InputError as error:
        return PICKLED not in str(error)  # a damaged matrix fails later, and is not passed over
    return array.ndim >= 2 and array.dtype.kind == "f"


@contextmanager
def write_emissions(
    path: Path, vocabulary: Vocabulary, clock: Clock, model: str
) -> Iterator[Callable[[str, np.ndarray | InputError], None]]:
    """Gives a function that stores an utterance's matrix, or why it has none."""
    failed = {}
    with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:

        def store(key: str, value: object) -> None:
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(value), allow_pickle=False)

        def add(name: str, matrix: np.ndarray | InputError) -> None:
            if name in _OURS:
                raise InputError(f"the id {name} is reserved in this format; rename the utterance")
            if isinstance(matrix, InputError):
                failed[name] = str(matrix)
            else:
                store(name, matrix)

        yield add
        details = {
            "model": model,
            "kind": vocabulary.kind,
            "boundary": vocabulary.describe()["boundary"],
            "delay": clock.delay,
            "hold": clock.hold,
            "padding": clock.padding,
            "failed": failed,
        }
        values = (
            FORMAT,
            vocabulary.tokens,
            vocabulary.blank,
            clock.frame_seconds,
            json.dumps(details),
        )
        for key, value in zip(_OURS, values, strict=True):
            store(key, value)
