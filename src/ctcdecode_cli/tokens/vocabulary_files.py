"""Vocabulary files: a token a line, JSON, or Kaldi's, SentencePiece's or SpeechBrain's."""

import os
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

from ..errors import InputError, about, some
from ..files.json_lines import parse_values
from ..files.reading import read_text
from .vocabulary import Kind, Vocabulary, in_column_order

_NUMBERED = re.compile(r'(\S+?|"[^"]*"|(?= ))(?:\s+|\s*[,;]\s*)"?(\d{1,9})"?')
_SCORED = re.compile(r'\s*(\S+?)(?:\s+|[,;])"?(-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)"?')
_ARROWED = re.compile(r"""(['"])(.*)\1 => (\d{1,9})""")
_DISAMBIGUATION = re.compile(r"#\d+")  # Kaldi's extra symbols, which no model emits


def read_vocabulary(
    path: str | os.PathLike[str],
    blank: int | str | None = None,
    *,
    columns: int | None = None,
    kind: Kind | None = None,
    boundary: str | None = None,
) -> Vocabulary:
    """If the scores have one more of `columns` than the file has tokens, `blank` says where."""
    tokens = read_tokens(Path(path))
    with about(path):
        if columns == len(tokens) + 1:
            if not isinstance(blank, int) or not -columns <= blank < columns:
                raise InputError(
                    f"it has {len(tokens)} tokens for {columns} columns, so the blank's column is "
                    f"ambiguous; give its number with --blank, such as 0 or {len(tokens)}"
                )
            tokens.insert(blank % columns, "<blank>")
        return Vocabulary(tokens, blank, kind=kind, boundary=boundary)


def read_tokens(path: Path) -> list[str]:
    text = read_text(path)
    if path.suffix.lower() == ".json" or re.match(r'\s*[\[{]\s*"[^\n]*"', text):
        return _from_json(path, [value for _, value in parse_values(path, text)])
    lines = text.split("\n")
    filled = [line.rstrip() for line in lines if line.strip()]
    if tokens := _from_sentencepiece(filled) or _from_speechbrain(path, filled):
        return tokens
    numbered = [
        _NUMBERED.fullmatch(line.lstrip() if len(line.split()) > 1 else line) for line in filled
    ]
    if filled and 2 * sum(map(bool, numbered)) > len(filled):
        first = next(i for i, match in enumerate(numbered) if match)  # below any title or header
        if not all(numbered[first:]):
            line = filled[numbered.index(None, first)]
            raise InputError(f"{path}: {line[:40]!r} is not `TOKEN ID`, as the other lines are")
        pairs = [(_unquote(m[1]) or " ", int(m[2])) for m in numbered if m]
        return _in_order(path, [pair for pair in pairs if not _DISAMBIGUATION.fullmatch(pair[0])])
    if spaced := [line for line in filled if len(line.split()) > 1]:
        raise InputError(f"{path}: {spaced[0][:40]!r} is not one token; give a token on each line")
    # One space on a line is the space token. Any other empty line is only an empty line.
    has_space = lines.count(" ") == 1 and "|" not in filled
    return [line.strip() or " " for line in lines if line.strip() or (has_space and line == " ")]


def _from_sentencepiece(lines: list[str]) -> list[str]:
    """Each token has its log-probability, below any title. Empty if the lines are not such."""
    matches = list(map(_SCORED.fullmatch, lines))
    rows = [match for match in matches if match]
    is_table = 2 * len(rows) > len(lines) and all(matches[-len(rows) :])
    has_scores = any(row[2].startswith("-") for row in rows)
    return [_unquote(row[1]) for row in rows] if is_table and has_scores else []


def _from_speechbrain(path: Path, lines: list[str]) -> list[str]:
    """`'a' => 1`, above a rule of = signs. Empty if the lines are not such."""
    rows = [_ARROWED.fullmatch(line) for line in takewhile(lambda s: s[:3] != "===", lines)]
    return _in_order(path, [(row[2], int(row[3])) for row in rows if row]) if all(rows) else []


def _unquote(token: str) -> str:
    return token[1:-1] if len(token) > 2 and token[0] == token[-1] == '"' else token


def _from_json(path: Path, values: list[Any]) -> list[str]:
    value = values[0] if len(values) == 1 else None
    if isinstance(value, dict) and isinstance(value.get("model"), dict):
        value = _from_tokenizer(value)
    elif isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
        if len(value) > 1:
            raise InputError(
                f"{path} has a vocabulary for each of {some(value, 3)}; save one alone"
            )
        [value] = value.values()
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return value
    if isinstance(value, dict) and all(type(index) is int for index in value.values()):
        return _in_order(path, value.items())
    raise InputError(f"{path}: expected a JSON list of tokens, or an object from token to column")


def _from_tokenizer(saved: dict[str, Any]) -> dict[str, Any] | None:
    """Hugging Face's `tokenizer.json`. A unigram model lists each token with its score."""
    try:
        own = saved["model"]["vocab"]
        ids = own if isinstance(own, dict) else {str(entry[0]): i for i, entry in enumerate(own)}
        return ids | {str(added["content"]): added["id"] for added in saved.get("added_tokens", ())}
    except (LookupError, TypeError):
        return None


def _in_order(path: Path, pairs: Iterable[tuple[str, int]]) -> list[str]:
    with about(path):
        return in_column_order(pairs)
