"""The results file: a header that describes the run, then a line for each utterance as it ends."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from ..errors import InputError, some
from ..files.reading import read_text
from ..files.writing import write_text
from .edits import Transcribed
from .transcripts import RESULTS_FORMAT, RESULTS_KEY, differences, read_results


class Journal:
    """`done` holds the utterances that need not be decoded again."""

    def __init__(self, file: IO[str], done: dict[str, dict[str, Any]], stamps: dict[str, str]):
        self._file, self.done, self._stamps = file, done, stamps

    def add(self, row: Transcribed, seconds: float) -> None:
        fields = {key: value for key, value in asdict(row).items() if value is not None}
        self._file.write(_line({**fields, "seconds": seconds, "input": self._stamps[row.id]}))
        self._file.flush()


@contextmanager
def open_journal(path: Path, run: dict[str, Any], stamps: dict[str, str]) -> Iterator[Journal]:
    """Start or continue a run. An utterance that failed, or whose stamp has changed, is redone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(f"{path}.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another run is writing {path}; give each its own --results") from None
    with lock:
        rows = _earlier_rows(path, json.loads(json.dumps(run))) if path.exists() else []
        done = {
            row["id"]: row
            for row in rows
            if "error" not in row and row.get("input") == stamps.get(row["id"], "")
        }
        with write_text(path) as file:
            file.writelines(map(_line, [{RESULTS_KEY: RESULTS_FORMAT, "run": run}, *done.values()]))
        with path.open("a", encoding="utf-8") as file:
            yield Journal(file, done, stamps)


def _earlier_rows(path: Path, run: dict[str, Any]) -> list[dict[str, Any]]:
    if not (text := read_text(path)).strip():
        return []
    earlier, rows = read_results(path, text) if RESULTS_KEY in text[:100] else (None, [])
    if earlier is None:
        raise InputError(f"{path} exists and is not a results file; choose another name")
    if changed := differences(run, earlier):
        raise InputError(
            f"{path} was made with another {some(changed)}; "
            "repeat the first command, or choose another file"
        )
    return rows


def _line(value: object) -> str:
    return json.dumps(value) + "\n"
