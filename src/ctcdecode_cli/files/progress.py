"""Progress bars, drawn on standard error when it is a terminal."""

import sys
from collections.abc import Iterable


def progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, leave=False, delay=0.5)
