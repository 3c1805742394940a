"""Asking g2p-en for phonemes. It runs in other processes, which last as long as this one."""

import atexit
import json
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from subprocess import PIPE, STDOUT, Popen
from threading import Lock

from ..errors import InputError
from ..files.progress import progress
from ..runtime.parallel import map_ahead, start_python, usable_cores

Pronunciation = list[list[str]]  # each word's phonemes

_SENTENCES_AT_ONCE = 200
_SENTENCES_FOR_A_PROCESS = 1000  # about as many as one can pronounce while another starts
_MOST_PROCESSES = 8


class _Process:
    def __init__(self) -> None:
        self._child: Popen[str] = start_python(
            "text.g2p_process", stdin=PIPE, stdout=PIPE, stderr=STDOUT, errors="replace"
        )

    def ask(self, sentences: Sequence[Sequence[str]]) -> list[Pronunciation]:
        assert self._child.stdin and self._child.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(sentences), file=self._child.stdin, flush=True)
        cause = "it was killed"
        for line in self._child.stdout:
            if line.startswith("[[") and line.endswith("\n"):
                return json.loads(line)
            cause = line.strip()[:200] or cause  # a warning, or the end of a traceback
        raise InputError(f"g2p-en stopped ({cause}); check the memory, or reinstall it")

    def close(self) -> None:
        self._child.kill()
        self._child.communicate()


_idle: dict[int, list[_Process]] = defaultdict(list)  # by owner, so that a fork shares no pipe
_locks: dict[int, Lock] = {}


def start() -> None:
    """Let g2p-en start now, for a later `run`."""
    if not (idle := _idle[os.getpid()]):
        idle.append(_Process())


def run(sentences: Sequence[Sequence[str]]) -> list[Pronunciation]:
    """The words must be lower-case ASCII letters and apostrophes."""
    firsts = range(0, len(sentences), _SENTENCES_AT_ONCE)
    batches = (sentences[first : first + _SENTENCES_AT_ONCE] for first in firsts)
    wanted = min(len(sentences) // _SENTENCES_FOR_A_PROCESS + 1, usable_cores(), _MOST_PROCESSES)
    with _locks.setdefault(os.getpid(), Lock()):  # or each thread would start its own
        said = chain.from_iterable(map_ahead(_ask, batches, wanted))
        found = list(progress(said, "pronouncing", len(sentences)))
        _close_idle(keep=1)
    return found


def _ask(sentences: Sequence[Sequence[str]]) -> list[Pronunciation]:
    process = _take_idle() or _Process()
    try:
        said = process.ask(sentences)
    except BaseException:  # its answer would go to the next question
        process.close()
        raise
    _idle[os.getpid()].append(process)
    return said


def _take_idle() -> _Process | None:
    with suppress(IndexError):  # one step, since other threads take them too
        return _idle[os.getpid()].pop()
    return None


@atexit.register
def _close_idle(keep: int = 0) -> None:
    while len(_idle[os.getpid()]) > keep and (process := _take_idle()):
        process.close()
