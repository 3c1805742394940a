"""Threads for work that releases the GIL, and processes for work that does not."""

import math
import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from threading import Thread
from typing import Any

from ..files.paths import PACKAGE


def usable_cores() -> int:
    """The cores that this process may use, shared out among torchrun's local processes."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allowed = math.ceil(min(cores or 1, cpu_quota()))
    return max(1, allowed // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """How many cores' worth of time Linux's control groups allow, as in `docker run --cpus`."""
    quota = math.inf
    mount = root / "sys/fs/cgroup"
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            # Version 2 has one tree, whose line names no controller. Version 1 has one for each.
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):  # any of them may set a limit
                with suppress(OSError, ValueError):  # "max" and -1 stand for no limit
                    texts = [(mount / controllers / folder / name).read_text() for name in files]
                    time, period = map(int, " ".join(texts).split())
                    quota = min(quota, time / period) if time > 0 else quota
    return quota


def map_ahead[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map` on threads: in order, and only a few items ahead, so that memory stays bounded."""
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def one_ahead[T](items: Iterator[T]) -> Iterator[T]:
    """The same items, each made on another thread while the one before it is being used."""

    def make(future: Future[list[T]]) -> None:
        try:
            future.set_result(list(islice(items, 1)))
        except BaseException as error:
            future.set_exception(error)

    def begin() -> Future[list[T]]:  # a pool would refuse work once the main thread has ended
        Thread(target=make, args=[future := Future[list[T]]()]).start()
        return future

    coming = begin()
    while made := coming.result():
        coming = begin()
        yield from made


def start_python(module: str, *arguments: str, **options: Any) -> subprocess.Popen[str]:
    """Run one of this package's modules, with the packages that this process can find.

    Ctrl-C does not reach it, since the caller may catch that and go on. It must end by itself.
    """
    command = [sys.executable, "-P", "-m", f"{PACKAGE.name}.{module}", *arguments]
    paths = os.pathsep.join(path for path in sys.path if path and isinstance(path, str))
    environment = {**os.environ, "PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(command, env=environment, text=True, start_new_session=True, **options)
