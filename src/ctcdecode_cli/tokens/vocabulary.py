"""A model's tokens, and how they join into words."""

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, get_args

from .. import limits
from ..errors import InputError, some
from ..files.reading import mend
from ..text.phoneme_texts import has_ipa
from ..text.phonemes import ARPABET, INVENTORY, drop_stress, fold_stress
from .subwords import REST, START, continues_word, is_marked, spell_bytes

Kind = Literal["phonemes", "characters", "subwords"]

_BLANKS = {"", "_", "ε", "<blank>", "<blk>", "<b>", "<ctc_blank>", "<eps>", "<pad>", "[pad]"}
BOUNDARIES = {"|", " ", "▁", "<space>"}
_MARKER = re.compile(r"<.+>|\[.+\]")


class Vocabulary:
    """The tokens of a CTC model, in column order.

    Args:
        tokens: One string for each column, in order or mapped to their columns.
        blank: The blank's token or index; `len(tokens)` appends one. It can be left out when
            exactly one token has a usual name for it, such as `<blank>`, `<pad>` or `_`.
        kind: Overrides what the tokens are taken for.
        boundary: Overrides which token separates words; `""` means that none does.

    Attributes:
        pieces: What each token adds to a word; empty for the blank, the boundary and markers.
        starts_word: Whether each token ends the word before it.
    """

    def __init__(
        self,
        tokens: Iterable[str] | Mapping[str, int] | Mapping[int, str],
        blank: int | str | None = None,
        *,
        kind: Kind | None = None,
        boundary: str | None = None,
    ) -> None:
        if isinstance(tokens, set | frozenset):
            raise InputError("a set has no order; give the tokens as a list, in column order")
        self.tokens = tuple(
            in_column_order(tokens.items()) if isinstance(tokens, Mapping) else tokens
        )
        limits.check_range("the number of tokens", len(self.tokens), 1, limits.VOCABULARY)
        if not all(isinstance(token, str) for token in self.tokens):
            raise InputError("every token must be a string")
        if blank == len(self.tokens):
            self.tokens += ("<blank>",)
        self.blank = _find_blank(self.tokens, blank)
        others = self.tokens[: self.blank] + self.tokens[self.blank + 1 :]
        if repeated := [token for token, count in Counter(others).items() if count > 1]:
            raise InputError(f"the vocabulary repeats {some(map(repr, repeated))}; list each once")
        self._ids = {token: i for i, token in enumerate(self.tokens) if i != self.blank}

        self._bytes = spell_bytes(self._ids)
        forms = {i: self._bytes.get(token, token) for token, i in self._ids.items()}
        self.boundary = self._find_boundary(boundary, any(map(is_marked, forms.values())))
        spoken = {
            i: form
            for i, form in forms.items()
            if i != self.boundary and not _MARKER.fullmatch(form)
        }
        if kind not in (None, *get_args(Kind)):
            raise InputError(f"unknown token kind {kind!r}; choose from {some(get_args(Kind))}")
        self.kind: Kind = kind or _find_kind(list(spoken.values()), self.boundary is not None)

        pieces = [""] * len(self)
        starts = [i == self.boundary for i in range(len(self))]
        marks_starts = any(form.startswith(START) for form in forms.values())
        marks_rest = not marks_starts and any(map(continues_word, spoken.values()))
        for i, form in spoken.items():
            pieces[i] = form
            if self.kind == "subwords" and marks_starts:
                pieces[i], starts[i] = form.lstrip(START), form.startswith(START)
            elif self.kind == "subwords" and marks_rest:
                starts[i] = not continues_word(form)
                pieces[i] = form if starts[i] else form.removeprefix(REST)
        self.pieces, self.starts_word = tuple(pieces), tuple(starts)
        self.has_words = any(starts)
        gap, joint = (" ", " | ") if self.kind == "phonemes" else ("", " ")
        self.joint = joint if self.has_words else gap
        self._printed = [
            "\n" * start + (piece and piece + gap)
            for piece, start in zip(pieces, starts, strict=True)
        ]

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self)} {self.kind}, blank at {self.blank}>"

    def text(self, ids: Iterable[int]) -> str:
        """Tokens as text: `happy day`, or `HH AY1 | DH EH1 R`."""
        printed = self._printed
        text = "".join([printed[token] for token in ids])
        if self.kind != "phonemes":
            return " ".join((mend(text) if self._bytes else text).split())
        return self.joint.join(filter(None, map(str.strip, text.split("\n"))))

    def word_ends(self, ids: Sequence[int]) -> list[int]:
        """For each word of `text(ids)`, the position just after its last token."""
        ends: list[int] = []
        in_word = False
        for position, token in enumerate(ids, 1):
            in_word = in_word and not self.starts_word[token]
            if self.pieces[token]:
                ends[len(ends) - in_word :] = [position]
                in_word = True
        return ends

    def find(self, label: str) -> int | None:
        """The token for a label, allowing for case, and for stress marks that the tokens lack."""
        if label in self._ids:
            return self._ids[label]
        forms = [label]
        if self.kind == "phonemes" and label.upper() in ARPABET:
            forms += [drop_stress(label), fold_stress(label.upper())]
        for form in forms:
            for cased in (form, form.lower(), form.upper()):
                if cased in self._ids:
                    return self._ids[cased]
        return None

    @cached_property
    def has_stress(self) -> bool:
        return any(drop_stress(token) != token for token in self.tokens)

    @cached_property
    def is_arpabet(self) -> bool:
        return self.kind == "phonemes" and _mostly_arpabet([p for p in self.pieces if p])

    def _find_boundary(self, boundary: str | None, has_marks: bool) -> int | None:
        if boundary is None:
            found = sorted(BOUNDARIES & self._ids.keys())
            if has_marks:
                found = [START] * (START in found)  # among subwords, `|` is only punctuation
            if len(found) > 1:
                raise InputError(
                    f"the word boundary could be {' or '.join(map(repr, found))}; "
                    "name it with --boundary"
                )
            boundary = "".join(found)
        if boundary and boundary not in self._ids:
            raise InputError(f"the word boundary {boundary!r} is not in the vocabulary")
        return self._ids[boundary] if boundary else None


def in_column_order(pairs: Iterable[tuple[Any, Any]]) -> list[str]:
    """From pairs of a token and its column, either way round."""
    numbered = [(b, a) if isinstance(a, str) else (a, b) for a, b in pairs]
    if missing := sorted(set(range(len(numbered))) - {column for column, _ in numbered}):
        raise InputError(
            f"no token has the id {some(missing)}; number the columns from 0, each once"
        )
    return [token for _, token in sorted(numbered)]


def _find_blank(tokens: tuple[str, ...], blank: int | str | None) -> int:
    if blank is None:
        usual = _BLANKS - {"ε"} if {"α", "Α"} & set(tokens) else _BLANKS  # in Greek it is a letter
        found = [i for i, token in enumerate(tokens) if token.lower() in usual]
        if len(found) == 1:
            return found[0]
        names = " or ".join(repr(tokens[i]) for i in found[:4])
        cause = f"the blank could be {names}" if found else "no token looks like the blank"
        raise InputError(f"{cause}; name its token or column with --blank")
    if isinstance(blank, str):
        if blank not in tokens:
            raise InputError(f"the blank {blank!r} is not in the vocabulary; check --blank")
        return tokens.index(blank)
    limits.check_range("the blank's column", blank, -len(tokens), len(tokens))
    return operator.index(blank) % len(tokens)


def _mostly_arpabet(tokens: list[str]) -> bool:
    known = [token for token in tokens if token.upper() in ARPABET]
    return 2 * len(known) > len(tokens) and any(len(token) > 1 for token in known)


def _find_kind(tokens: list[str], has_boundary: bool) -> Kind:
    if any(map(is_marked, tokens)):
        return "subwords"
    if any(token.endswith("@@") and len(token) > 2 for token in tokens):
        raise InputError(
            "subwords that end in @@ cannot be joined; --token-kind phonemes keeps them apart"
        )
    if _mostly_arpabet(tokens) or has_ipa("".join(tokens), 3):
        return "phonemes"
    if all(unicodedata.category(rest)[0] == "M" for token in tokens for rest in token[1:]):
        return "characters"
    if not has_boundary:
        return "phonemes"  # nothing says how they would join, so they stay separate symbols
    raise InputError(
        f"tokens such as {some((t for t in tokens if len(t) > 1), 3)} could be phonemes or parts "
        "of words; say which with --token-kind"
    )


PHONEMES = Vocabulary(("ε", " ", *INVENTORY), blank=0)
CHARACTERS = Vocabulary(("<pad>", "</s>", *" abcdefghijklmnopqrstuvwxyz'"), blank=0)
