"""A model's tokens, and how they join into words."""

import operator
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, get_args

from .. import limits
from ..errors import InputError, some
from ..files.reading import mend
from ..text.phonemes import ARPABET, INVENTORY, drop_stress, fold_stress
from .blank import (
    MARKER,
    PADS,
    SAMPLE_FRAMES,
    Wins,
    contradiction,
    count_wins,
    find_blank,
    rival_blank,
)
from .columns import in_column_order
from .kinds import Kind as Kind
from .kinds import find_kind, mostly_arpabet
from .subwords import REST, START, continues_word, is_marked, spell_bytes, uses_underscores

BOUNDARIES = {"|", " ", "▁", "<space>"}
_KEYBOARD_SIGNS = set("#$%&*+=@\\^{}~")


class Vocabulary:
    """The tokens of a CTC model, in column order.

    Args:
        tokens: One string for each column, in order or mapped to their columns.
        blank: The blank's token or index; `len(tokens)` appends one. It can be left out when
            exactly one token has a usual name for it, such as `<blank>`, `<pad>` or `_`.
            Decoding then fails if the scores show another column to be the blank.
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
        self.blank_needs_check = blank is None
        self._wins: Wins = Counter()
        if blank == len(self.tokens):
            self.tokens += ("<blank>",)
        self.blank = _find_blank(self.tokens, blank)
        others = {i: token for i, token in enumerate(self.tokens) if i != self.blank}
        self._ids = {token: i for i, token in reversed(others.items())}  # the first of any repeats

        self._bytes = spell_bytes(self._ids)
        forms = {i: self._bytes.get(token, token) for i, token in others.items()}
        if kind in (None, "subwords") and uses_underscores(self._ids):
            forms = {i: START + f[1:] if f[:1] == "_" else f for i, f in forms.items()}
        self.boundary = self._find_boundary(boundary, forms)
        breaks = {
            i
            for i, token in others.items()
            if self.boundary is not None and (self._ids[token] == self.boundary or token.isspace())
        }
        spoken = {
            i: form
            for i, form in forms.items()
            if form and i not in breaks and not MARKER.fullmatch(form)
        }
        if kind not in (None, *get_args(Kind)):
            raise InputError(f"unknown token kind {kind!r}; choose from {some(get_args(Kind))}")
        self.kind: Kind = kind or find_kind(list(spoken.values()), self.boundary is not None)

        pieces = [""] * len(self)
        starts = [i in breaks for i in range(len(self))]
        marks_rest = any(map(continues_word, spoken.values())) and not any(
            form.startswith(START) for form in spoken.values()
        )
        marks_starts = not marks_rest and any(form.startswith(START) for form in forms.values())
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

    def describe(self) -> dict[str, Any]:
        """What was settled about the tokens, for a result to show."""
        return {
            "blank": self.tokens[self.blank],
            "blank_column": self.blank,
            "boundary": "" if self.boundary is None else self.tokens[self.boundary],
            "token_kind": self.kind,
        }

    def check_blank(self, log_probs: Any) -> None:
        """Refuse (T, V) scores that contradict an inferred blank.

        Only the first frames that this vocabulary meets are looked at, so later calls cost nothing.
        """
        if not self.blank_needs_check:
            return
        wins = self._wins + count_wins(log_probs)
        if (rival := rival_blank(self.tokens, wins, self.blank)) is not None:
            raise contradiction(self.tokens, rival)
        self._wins = wins
        if wins[self.blank] >= 20 or wins.total() >= SAMPLE_FRAMES:
            self.blank_needs_check = False

    def text(self, ids: Iterable[int]) -> str:
        """Tokens as text: `happy day`, or `HH AY1 | DH EH1 R`."""
        text = "".join(operator.itemgetter(self.blank, *ids)(self._printed))  # the blank is ""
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
        return self.kind == "phonemes" and mostly_arpabet([p for p in self.pieces if p])

    def _find_boundary(self, boundary: str | None, forms: dict[int, str]) -> int | None:
        if boundary is None:
            if any(map(is_marked, forms.values())):  # among subwords, `|` is only punctuation
                marks = (self.tokens[i] for i, form in forms.items() if form == START)
                found = [token for token in marks if token in (START, "_")][:1]
            else:
                found = possible_boundaries(self.tokens, self.blank)
            if len(found) > 1:
                raise InputError(
                    f"the word boundary could be {' or '.join(map(repr, found))}; "
                    "name it with `boundary`"
                )
            boundary = "".join(found)
        if boundary and boundary not in self._ids:
            raise InputError(f"the word boundary {boundary!r} is not in the vocabulary")
        return self._ids[boundary] if boundary else None


def possible_boundaries(tokens: Sequence[str], blank: int) -> list[str]:
    """The tokens with a usual name for the word boundary."""
    others = {token for column, token in enumerate(tokens) if column != blank}
    # OCR dictionaries list `|` with the rest of the keyboard. Tokenizers, which pad, do not.
    if len(others & _KEYBOARD_SIGNS) >= 5 and PADS.isdisjoint(map(str.lower, tokens)):
        others.discard("|")
    return sorted(BOUNDARIES & others) or sorted(filter(str.isspace, others))[:1]


def _find_blank(tokens: tuple[str, ...], blank: int | str | None) -> int:
    if blank is None:
        return find_blank(tokens, Counter())
    if isinstance(blank, str):
        if blank not in tokens:
            raise InputError(f"the blank {blank!r} is not in the vocabulary; check `blank`")
        return tokens.index(blank)
    limits.check_range("the blank's column", blank, -len(tokens), len(tokens))
    return operator.index(blank) % len(tokens)


PHONEMES = Vocabulary(("ε", " ", *INVENTORY), blank=0)
CHARACTERS = Vocabulary(("<pad>", "</s>", *" abcdefghijklmnopqrstuvwxyz'"), blank=0)
