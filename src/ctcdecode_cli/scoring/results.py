"""The results file: a header that describes the run, then a line for each utterance as it ends."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from ..errors import InputError, some
from ..files.json_lines import read_objects
from ..files.reading import read_text
from ..files.writing import write_text
from .edits import Transcribed

RESULTS_KEY, RESULTS_FORMAT = "ctcdecode_results", 1

Row = dict[str, Any]


def read_results(path: Path, text: str) -> tuple[dict[str, Any] | None, list[Row]]:
    """JSON rows with ids, and the run's description if they are a results file.

    Under one header, a later row replaces an earlier one with its id. Files that were joined
    have a header each, so an id that is in two of them is still listed twice.
    """
    if RESULTS_KEY in text[:100] and not text.rstrip().endswith("}"):
        text = text[: text.rfind("\n") + 1]  # the run was killed in the middle of a line
    run, part = None, 0
    rows: dict[object, Row] = {}
    for line, row in read_objects(path, text):
        if RESULTS_KEY in row:
            if row[RESULTS_KEY] != RESULTS_FORMAT or not isinstance(row.get("run"), dict):
                raise InputError(f"{path} was written by a later ctcdecode; upgrade to read it")
            if run and not same_run(run, row["run"]):
                raise InputError(f"{path} joins runs with different options; keep them apart")
            run, part = row["run"], part + 1
        elif isinstance(row.get("id"), str | int):
            name = str(row["id"])
            rows[(part, name) if part else len(rows)] = {**row, "id": name}
        else:
            raise InputError(f'{path}, line {line}: no "id"; give a file written with `results`')
    return run, list(rows.values())


def differences(one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    """What two runs' descriptions disagree on."""
    return sorted(key for key in {*one, *other} if one.get(key) != other.get(key))


def same_run(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether two results files are parts of one evaluation."""
    return differences(one, other) in ([], ["shard"])


class Journal:
    """An open results file. A stamp stands for an utterance's input; None, if it is unreachable."""

    def __init__(self, file: IO[str], rows: dict[str, Row], stamps: Mapping[str, str | None]):
        self._file, self._rows, self._stamps = file, rows, stamps

    def done(self) -> dict[str, str]:
        """The hypotheses of the utterances that need not be decoded again."""
        return {
            name: str(row.get("hypothesis"))
            for name, row in self._rows.items()
            if "error" not in row and row.get("input") == (self._stamps.get(name) or "")
        }

    def add(self, row: Transcribed, seconds: float) -> None:
        stamp = self._stamps[row.id]
        if stamp is None and row.id in self._rows:
            return  # the earlier result will hold again when its audio is back
        fields = {key: value for key, value in asdict(row).items() if value not in (None, 0)}
        self._rows[row.id] = {**fields, "seconds": seconds, "input": stamp}
        self._file.write(json.dumps(self._rows[row.id]) + "\n")
        self._file.flush()


@contextmanager
def open_journal(
    path: Path, run: dict[str, Any], stamps: Mapping[str, str | None]
) -> Iterator[Journal]:
    """Start or continue a run. Each row stays in the file until a new one replaces it."""
    if path.suffix.lower() == ".gz" or str(path) == "-" or (path.exists() and not path.is_file()):
        raise InputError(
            f"{path}: `results` is added to line by line, and read again to resume; "
            "name a plain file, such as results.jsonl"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locked(path):
        earlier = _earlier_rows(path, json.loads(json.dumps(run))) if path.exists() else []
        rows = {row["id"]: row for row in earlier}
        _rewrite(path, run, rows.values())  # without a line that was cut short
        with path.open("a", encoding="utf-8", newline="\n") as file:
            yield Journal(file, rows, stamps)
        if earlier:
            _rewrite(path, run, rows.values())  # without the rows that were replaced


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(f"{path}.lock", timeout=0)
    try:
        lock.acquire()
        yield
    except Timeout:
        raise InputError(f"another run is writing {path}; give each its own `results`") from None
    finally:
        if lock.is_locked:
            with suppress(OSError):  # Windows refuses, and there the release removes it
                Path(lock.lock_file).unlink()
            lock.release()


def _earlier_rows(path: Path, run: dict[str, Any]) -> list[Row]:
    if not (text := read_text(path)).strip():
        return []
    earlier, rows = read_results(path, text) if RESULTS_KEY in text[:100] else (None, [])
    if earlier is None:
        raise InputError(f"{path} exists and is not a results file; choose another name")
    if earlier.get("version") != run.get("version"):
        raise InputError(
            f"{path} was made by another version, whose results may differ; choose another file"
        )
    if changed := differences(run, earlier):
        raise InputError(
            f"{path} was made with another {some(changed)}; "
            "repeat the first command, or choose another file"
        )
    return rows


def _rewrite(path: Path, run: dict[str, Any], rows: Iterable[Row]) -> None:
    with write_text(path) as file:
        for row in ({RESULTS_KEY: RESULTS_FORMAT, "run": run}, *rows):
            file.write(json.dumps(row) + "\n")
