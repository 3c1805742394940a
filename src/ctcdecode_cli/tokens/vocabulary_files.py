"""A vocabulary from a file or a model's folder, checked against the model's scores."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from ..errors import InputError, about
from ..files.reading import read_text
from .blank import Wins, count_wins, find_blank
from .columns import check_unused, fit
from .kinds import Kind
from .listings import Listing, read_listing
from .subwords import is_marked
from .tokenizer_files import TOKENIZER_FILES, read_json_listing
from .vocabulary import Vocabulary, possible_boundaries

_IN_FOLDERS = (*TOKENIZER_FILES, "alphabet.json")


def read_vocabulary(
    path: str | os.PathLike[str],
    blank: int | str | None = None,
    *,
    columns: int | None = None,
    sample: Any = None,
    kind: Kind | None = None,
    boundary: str | None = None,
    language: str | None = None,
) -> Vocabulary:
    """Read a vocabulary file, or the folder of a Hugging Face model or a pyctcdecode decoder.

    Args:
        blank, kind, boundary: As for `Vocabulary`. If the file does not list the blank, `blank`
            is the column at which it goes.
        columns: How many the scores have. Many toolkits leave some out of their files.
        sample: A (T, V) array of the model's scores. It gives `columns`, and shows which is the
            blank.
        language: Chooses among the vocabularies of a multilingual model, such as MMS.
    """
    file = _vocabulary_file(Path(path))
    wins: Wins = Counter()
    if sample is not None:
        columns, wins = sample.shape[1], count_wins(sample)
    text = read_text(file)
    if file.suffix.lower() == ".json" or re.match(r'\s*[\[{]\s*"[^\n]*"', text):
        listing = read_json_listing(file, text, columns, language)
    else:
        listing = read_listing(file, text, columns, blank, wins)
    with about(file):
        if not listing.tokens:
            raise InputError("it lists no tokens; check the file")
        tokens = fit(listing.tokens, columns, blank, wins) if columns else listing.tokens
        if tokens[: len(listing.tokens)] != listing.tokens[: len(tokens)]:
            listing = Listing(tokens, None, listing.boundary, listing.kind)  # the columns moved
        vocabulary = settle(tokens, listing, wins, blank, boundary, kind)
        check_unused(tokens, vocabulary.blank, wins)
        return vocabulary


def settle(
    tokens: list[str],
    listing: Listing,
    wins: Wins,
    blank: int | str | None,
    boundary: str | None,
    kind: Kind | None,
) -> Vocabulary:
    """Choose the blank, boundary and kind: by the user's word, else the scores, else the file."""
    inferred = blank is None
    if blank is None:
        blank = find_blank(tokens, wins, listing.blank)
    boundary = listing.boundary if boundary is None else boundary
    if boundary is None and isinstance(blank, int) and not any(map(is_marked, tokens)):
        possible = possible_boundaries(tokens, blank % len(tokens))
        used = {tokens[column] for column in wins}.intersection(possible)
        if len(possible) > 1 and len(used) == 1:
            [boundary] = used
    vocabulary = Vocabulary(tokens, blank, kind=kind or listing.kind, boundary=boundary)
    vocabulary.blank_needs_check = inferred
    return vocabulary


def _vocabulary_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    for name in _IN_FOLDERS:
        if (path / name).is_file():
            return path / name
    raise InputError(f"{path} has none of {', '.join(_IN_FOLDERS)}; give the vocabulary's file")
