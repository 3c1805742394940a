"""A pattern for the text that a vocabulary's tokens print."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from ...errors import InputError, about, some
from ...tokens.symbols import BREAK, has_both_cases, phoneme_symbol
from ...tokens.vocabulary import Vocabulary
from .automaton import REJECTED, SymbolAutomaton, TokenAutomaton, check_size, spell
from .regex import FIRST_CLASS, ClassAutomaton, build
from .symbols import LOOSE_BYTE, has_loose_bytes, printed

Edge = tuple[int, int, int]  # source, symbol and target
_NOTHING = -1  # in place of a class or a node: these bytes begin no character

log = logging.getLogger(__name__)


def compile_pattern(pattern: str | re.Pattern[str], vocabulary: Vocabulary) -> TokenAutomaton:
    if not isinstance(getattr(pattern, "pattern", pattern), str):
        raise InputError("`pattern` must be a string")
    written, is_phonemes = "".join(vocabulary.pieces), vocabulary.kind == "phonemes"
    in_bytes = has_loose_bytes(vocabulary)
    characters = _unicode() if in_bytes else "".join(sorted({*written, *" |"[: 1 + is_phonemes]}))
    with about("`pattern`"):
        found = build(pattern, characters, _case_test(written))
        classes = np.full(ord(characters[-1]) + 1, _NOTHING)
        classes[np.frombuffer(characters.encode("utf-32-le"), np.int32)] = found.classes
        symbols, tokens = (_over_phonemes if is_phonemes else _over_characters)(
            found, classes, vocabulary
        )
        automaton = spell(symbols, tokens, vocabulary.blank)
        is_spoken = np.array(list(map(bool, vocabulary.pieces)))[automaton.positions["token"]]
        if not len(automaton.endings) or (found.unused and not is_spoken.any()):
            raise InputError(_unspellable(found.unused, vocabulary))
    if found.unused:
        log.warning("the model never writes this part of `pattern`: %s", some(found.unused))
    return automaton


def _unspellable(unused: list[str], vocabulary: Vocabulary) -> str:
    cause = "the model's tokens spell no text that matches it"
    if vocabulary.kind == "phonemes":
        return f"{cause}; write it in phonemes, as in 'HH AY1 | DH EH1 R', or list `choices`"
    if unused:
        return f"{cause}, since they lack {some(unused, 3)}; write it as the model would"
    return f"{cause}; a text has one space between words, and none at its ends"


def _case_test(written: str) -> Callable[[str], bool]:
    """A test for letters of the case that a model does not write."""
    if has_both_cases(written):
        return lambda letter: False
    return str.islower if written != written.lower() else str.isupper


def _unicode() -> str:
    """Every character but the surrogates."""
    codes = np.r_[:0xD800, 0xE000 : sys.maxunicode + 1]
    return codes.astype("<u4").tobytes().decode("utf-32-le")


def _automaton(edges: list[Edge], accepting: list[bool]) -> SymbolAutomaton:
    """Any states past those listed do not accept."""
    rows = np.array(edges, np.int64).reshape(-1, 3).T
    endings = np.full(max(len(accepting), rows[2].max(initial=0) + 1), REJECTED)
    endings[np.flatnonzero(accepting)] = 0
    return SymbolAutomaton(rows, endings)


def _over_characters(
    found: ClassAutomaton, classes: np.ndarray, vocabulary: Vocabulary
) -> tuple[SymbolAutomaton, list[str]]:
    """A character's symbol is its class."""
    edges, space = [], classes[ord(" ")]
    for state, moves in enumerate(found.moves):
        edges += [(state, FIRST_CLASS + one, target) for one, target in moves.items()]
        edges += [(state, ord(BREAK), moves[space])] if space in moves else []
    if has_loose_bytes(vocabulary):
        edges += _byte_edges(found.moves, classes)
    tokens = printed(vocabulary)
    symbols = {
        code: FIRST_CLASS + int(classes[code])
        for code in map(ord, set("".join(tokens)) - {BREAK})
        if classes[code] != _NOTHING
    }
    return _automaton(edges, found.accepting), [token.translate(symbols) for token in tokens]


def _over_phonemes(
    found: ClassAutomaton, classes: np.ndarray, vocabulary: Vocabulary
) -> tuple[SymbolAutomaton, list[str]]:
    """A token is a symbol. It is printed after a space, unless it comes first, from state 0."""
    spoken = {phoneme_symbol(i): piece for i, piece in enumerate(vocabulary.pieces) if piece}
    later = {symbol: f" {piece}" for symbol, piece in spoken.items()} | {BREAK: " |"}
    class_of = classes.tolist()

    def edges_from(source: int, first: int, texts: dict[str, str]) -> Iterator[Edge]:
        for symbol, text in texts.items():
            state = first
            for character in text:
                if (state := found.moves[state].get(class_of[ord(character)], _NOTHING)) < 0:
                    break
            else:
                yield source, ord(symbol), state + 1

    edges = list(edges_from(0, 0, spoken))
    for state in range(len(found.moves)):
        edges += edges_from(state + 1, state, later)
        check_size(len(edges))
    return _automaton(edges, found.accepting[:1] + found.accepting), printed(vocabulary)


def _byte_edges(moves: list[dict[int, int]], classes: np.ndarray) -> list[Edge]:
    """Edges that read a character byte by byte, through states of their own."""
    nodes, leads = _utf8_tree(classes)
    edges: list[Edge] = []
    made: dict[tuple[int, frozenset[tuple[int, int]]], int] = {}

    @cache
    def classes_below(node: int) -> frozenset[int]:
        depth, children = nodes[node]
        found = set(children) - {_NOTHING}
        return frozenset().union(*map(classes_below, found)) if depth else frozenset(found)

    def state_for(node: int, targets: dict[int, int]) -> int | None:
        """The state from which a node's bytes lead to these classes' targets."""
        if node == _NOTHING or classes_below(node).isdisjoint(targets):
            return None
        targets = {one: targets[one] for one in classes_below(node).intersection(targets)}
        if (key := (node, frozenset(targets.items()))) not in made:
            made[key] = state = len(moves) + len(made)
            depth, children = nodes[node]
            after = {c: state_for(c, targets) for c in set(children)} if depth else targets
            for byte, child in enumerate(children, 0x80):
                if (target := after.get(child)) is not None:
                    edges.append((state, LOOSE_BYTE + byte, target))
            check_size(len(edges))
        return made[key]

    for source, targets in enumerate(moves):
        for byte, node in leads.items():
            if (target := state_for(node, targets)) is not None:
                edges.append((source, LOOSE_BYTE + byte, target))
    return edges


def _utf8_tree(classes: np.ndarray) -> tuple[list[tuple[int, tuple[int, ...]]], dict[int, int]]:
    """The nodes of a tree over UTF-8's later bytes, and the node that each first byte leads to.

    A node has its height and 64 children: nodes, or at height 0 classes. Equal nodes are one.
    """
    numbers: dict[tuple[int, tuple[int, ...]], int] = {}
    leads: dict[int, int] = {}
    level = np.append(classes, np.full(-len(classes) % 64**3, _NOTHING))
    level[[found.start() for found in re.finditer(r"\s", _unicode()[:0xD800])]] = _NOTHING
    for height, (lead, least) in enumerate([(0xC0, 0x80), (0xE0, 0x800), (0xF0, 0x10000)]):
        level[: least >> 6 * height] = _NOTHING  # these have a shorter form
        rows = map(tuple, level.reshape(-1, 64).tolist())
        level = np.array([numbers.setdefault((height, row), len(numbers)) for row in rows])
        leads |= dict(enumerate(level[: 32 >> height].tolist(), lead))
    return list(numbers), leads
