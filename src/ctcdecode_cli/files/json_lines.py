"""JSON files: one value, or an object a line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from .reading import read_text

_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def parse_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line on which it starts."""
    decoder = json.JSONDecoder()
    end = start = 0
    line = 1
    while (gap := _SPACE.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            if _SURROGATE.search(text, start, end):  # only a file name's bytes may stand alone
                json.dumps(value, ensure_ascii=False).encode(errors="surrogateescape")
        except UnicodeEncodeError:
            raise InputError(
                f"{path}, line {line}: a \\u escape is half a character; fix it"
            ) from None
        except (ValueError, RecursionError) as error:
            where, cause = getattr(error, "lineno", line), getattr(error, "msg", "too large")
            raise InputError(f"{path}, line {where}: not valid JSON ({cause}); fix it") from None
        yield line, value


def read_objects(path: Path, text: str | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Objects one after another, or in a list."""
    for line, value in parse_values(path, read_text(path) if text is None else text):
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                raise InputError(f"{path}, line {line}: expected a JSON object")
            yield line, item
