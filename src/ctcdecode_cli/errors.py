"""The one error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice


class InputError(ValueError):
    """Bad input or usage. The message is one line: the cause, then the remedy.

    It names a parameter in backticks, as `beam_size` or `metric=per`, which the command line shows
    as --beam-size or --metric per.
    """


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Name a file or an utterance in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, for a message."""
    first = [str(item)[:40] for item in islice(items, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit into one of ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
