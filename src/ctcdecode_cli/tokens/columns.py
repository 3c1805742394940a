"""Matching the tokens that a file lists with the columns of a model's scores."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from .. import limits
from ..errors import InputError, some
from .blank import MARKER, PADS, Wins, dominant, named_blanks, says_blank
from .subwords import continues_word

_UNUSED = "<unused {}>"


def in_column_order(pairs: Iterable[tuple[Any, Any]]) -> list[str]:
    """From pairs of a token and its column, either way round.

    A column with no token gets a marker. If that is column 0 and no blank is listed, it is the
    blank, as in Eesen and ESPnet 1.
    """
    numbered = [(b, a) if isinstance(a, str) else (a, b) for a, b in pairs]
    if shared := [i for i, count in Counter(i for i, _ in numbered).items() if count > 1]:
        raise InputError(f"several tokens have the id {some(shared)}; give each its own column")
    by_column = dict(numbered)
    for column in by_column:
        limits.check_range("a token's id", column, 0, limits.VOCABULARY - 1)
    if by_column and not named_blanks([str(token) for token in by_column.values()]):
        by_column.setdefault(0, "<blank>")
    return [by_column.get(i, unused(i)) for i in range(max(by_column, default=-1) + 1)]


def unused(column: int) -> str:
    return _UNUSED.format(column)


def check_unused(tokens: Sequence[str], blank: int, wins: Wins) -> None:
    if missing := sorted(i for i in wins if i != blank and tokens[i] == unused(i)):
        raise InputError(
            f"no token has the id {some(missing)}, which the scores use; list every token"
        )


def fit(listed: Sequence[str], columns: int, blank: int | str | None, wins: Wins) -> list[str]:
    """A token for each column, adding or dropping those that toolkits are known to."""
    tokens, extra, named = list(listed), columns - len(listed), named_blanks(listed)
    if not extra:
        return tokens
    if extra == -1 and tokens[0] == "<eps>" and len(named) > 1:  # the symbols of a WFST
        return tokens[1:]
    if extra < 0 and all(map(MARKER.fullmatch, tokens[columns:])) and columns > min(named or [0]):
        return tokens[:columns]
    has_pad = not PADS.isdisjoint(map(str.lower, tokens))
    if extra == 2 and has_pad and "<s>" not in tokens:  # Hugging Face adds `<s>` and `</s>`
        return [*tokens, unused(columns - 2), unused(columns - 1)]
    is_nemo = extra == 2 and not named and any(map(continues_word, tokens))
    if is_nemo and blank in (None, -1, columns - 1):  # its vocab.txt leaves out both of these
        return ["<unk>", *tokens, "<blank>"]
    if extra in (1, 2) and not any(map(says_blank, tokens)):  # the file leaves out the blank
        at = dominant(wins) if blank is None else blank
        if blank is None and at not in (0, columns - 1):
            at = None
        if isinstance(at, int) and -columns <= at < columns:
            if extra == 1 and (blank is not None or at not in named):
                tokens.insert(at % columns, "<blank>")
                return tokens
            if extra == 2 and at == 0 and not is_nemo and "<space>" not in tokens:
                return ["<blank>", *tokens, " "]  # PaddleOCR ends with a space
        elif not isinstance(blank, str):
            places = f"0 or {len(tokens)}" if extra == 1 else "0 for PaddleOCR"
            raise InputError(
                f"it has {len(tokens)} tokens for {columns} columns, so the blank's column is "
                f"ambiguous; give its number with `blank`, such as {places}"
            )
    raise InputError(
        f"the vocabulary has {len(tokens)} tokens for {columns} columns; give this model's own, "
        "or transpose the scores if they are (tokens, frames)"
    )
