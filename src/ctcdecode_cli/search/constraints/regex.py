"""A regular expression as a deterministic automaton, over classes of the characters given.

Python's own parser reads the expression, and its own engine says which characters each atom takes
and where each anchor holds, so the meaning is that of `re.fullmatch`. The regex parsers of the
automaton libraries all differ from it. automata-lib determinises and minimises.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from re import _compiler, _constants, _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

import numpy as np
from automata.fa.dfa import DFA
from automata.fa.nfa import NFA

from ... import limits
from ...errors import InputError, first_line

FIRST_CLASS = 0x10000  # the symbol of class 0
_ATOMS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_UNSUPPORTED = {
    "GROUPREF": "a backreference, which no automaton can express",
    "GROUPREF_EXISTS": "a conditional group, which is not supported",
    "ATOMIC_GROUP": "an atomic group, which is not supported",
    "POSSESSIVE_REPEAT": "a possessive repeat, which is not supported",
}
_NEIGHBOURS = ("a", "é", " ")  # one of each kind of character that `\b` can tell apart
_MOST_WORK = 2_000_000  # steps of construction, which take about a second
_MOST_MINIMISED = 100_000  # states times classes; a larger automaton is used as it is


class ClassAutomaton(NamedTuple):
    """It starts in state 0."""

    moves: list[dict[int, int]]  # for each state, from a class to the next state
    accepting: list[bool]
    classes: np.ndarray  # of each of the characters given
    unused: list[str]  # the atoms that take none of them


def build(
    pattern: str | re.Pattern[str], characters: str, lacks_case: Callable[[str], bool]
) -> ClassAutomaton:
    """An atom ignores case if it names a letter for which `lacks_case` holds."""
    text, flags = (pattern, 0) if isinstance(pattern, str) else (pattern.pattern, pattern.flags)
    limits.check_range("its length", len(text), 0, limits.PATTERN_LENGTH)
    graph = _Graph(lacks_case)
    try:
        with warnings.catch_warnings(action="ignore"):  # about sets that a later Python may nest
            tree = _parser.parse(text, flags)
        end = graph.add(tree, graph.node(), tree.state.flags)
    except (re.error, OverflowError, ValueError) as error:
        raise InputError(
            str(error)
            if isinstance(error, InputError)
            else f"it is not a regular expression ({first_line(error)}); use Python's syntax"
        ) from None
    except RecursionError:
        raise InputError("its groups are nested too deeply; simplify it") from None

    tests = [_compile(_repeated(atom), flags) for atom, flags in graph.atoms.values()]
    kinds = [re.compile(r"\w+", re.ASCII), re.compile(r"[^\W\0-\x7f]+"), re.compile(r"\W+")]
    classes, takes = _partition(characters, tests + kinds * graph.has_anchors)
    neighbours = [""] * takes.shape[1]
    if graph.has_anchors:
        neighbours = [_NEIGHBOURS[kind] for kind in takes[-len(kinds) :].argmax(0)]
    taken = {
        key: np.flatnonzero(row).tolist() for key, row in zip(graph.atoms, takes, strict=False)
    }
    unused = [_describe(graph.atoms[key][0]) for key, some in taken.items() if not some]
    moves, accepting = _determinise(graph.without_empty_moves(end, taken, neighbours), graph.spend)
    return ClassAutomaton(moves, accepting, classes, list(dict.fromkeys(unused)))


class _Graph:
    """Thompson's construction. A move takes an atom, or nothing, perhaps only at an anchor."""

    def __init__(self, lacks_case: Callable[[str], bool]) -> None:
        self._lacks_case, self._work = lacks_case, 0
        self._moves: list[list[tuple[str, int]]] = []
        self._empty_moves: list[list[tuple[re.Pattern[str] | None, int]]] = []
        self.atoms: dict[str, tuple[Any, int]] = {}  # each with its flags
        self.has_anchors = False

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise _too_large("takes too long to build")

    def node(self) -> int:
        if len(self._moves) == 5 * limits.PATTERN_STATES:
            raise _too_large()
        self._moves.append([])
        self._empty_moves.append([])
        return len(self._moves) - 1

    def add(self, items: Any, at: int, flags: int) -> int:
        """Add a parsed sequence after a node, and return the node at which it ends."""
        self.spend(5)
        for operator, value in items:
            if (name := str(operator)) in _ATOMS:
                self._moves[at].append((self._atom((operator, value), flags), at := self.node()))
            elif name == "AT":
                self.has_anchors = True
                anchor = _compile((operator, value), flags)
                self._empty_moves[at].append((anchor, at := self.node()))
            elif name == "SUBPATTERN":
                _, added, removed, inner = value
                at = self.add(inner, at, _compiler._combine_flags(flags, added, removed))
            elif name == "BRANCH":
                at = self._join([self.add(branch, at, flags) for branch in value[1]])
            elif name in ("MAX_REPEAT", "MIN_REPEAT"):
                least, most, inner = value
                at = self._repeat(least, most, inner, at, flags)
            else:
                what = _UNSUPPORTED.get(name, "a look-around, which is not supported")
                raise InputError(f"it has {what}; write it without")
        return at

    def _atom(self, atom: Any, flags: int) -> str:
        if (key := repr((atom, flags))) not in self.atoms:
            folds = any(map(self._lacks_case, _named(atom)))
            self.atoms[key] = atom, flags | re.IGNORECASE if folds else flags
        return key

    def _repeat(self, least: int, most: int, items: Any, at: int, flags: int) -> int:
        for _ in range(least):
            at = self.add(items, at, flags)
        if most == _constants.MAXREPEAT:
            at = self._join([at])
            self._empty_moves[self.add(items, at, flags)].append((None, at))
            return at
        ends = [at]
        for _ in range(most - least):
            ends.append(self.add(items, ends[-1], flags))
        return self._join(ends)

    def _join(self, nodes: list[int]) -> int:
        joint = self.node()
        for node in nodes:
            self._empty_moves[node].append((None, joint))
        return joint

    def _closure(self, node: int, before: str, after: str) -> set[int]:
        """The nodes that empty moves reach, between these characters or the text's ends."""
        found, waiting = {node}, [node]
        while waiting:
            for anchor, other in self._empty_moves[waiting.pop()]:
                if other not in found and (not anchor or anchor.match(before + after, len(before))):
                    found.add(other)
                    waiting.append(other)
        self.spend(2 * len(found))
        return found

    def without_empty_moves(
        self, end: int, taken: dict[str, list[int]], neighbours: list[str]
    ) -> dict[str, Any]:
        """The arguments of an NFA. Its states are what can follow a node, after some character."""
        kinds = sorted({"", *neighbours})
        numbers: dict[tuple[frozenset[int], ...], int] = {}
        states: list[tuple[frozenset[int], ...]] = []

        @cache
        def state_at(node: int, before: str) -> int:
            closures = (self._closure(node, before, after) for after in kinds)
            key = tuple(frozenset(n for n in c if self._moves[n] or n == end) for c in closures)
            if numbers.setdefault(key, len(states)) == len(states):
                states.append(key)
            return numbers[key]

        state_at(0, "")
        transitions: dict[int, dict[str, set[int]]] = {}
        for state, closures in enumerate(states):  # which grow meanwhile
            moves = defaultdict(set)
            for kind, nodes in zip(kinds, closures, strict=True):
                for atom, target in (move for node in nodes for move in self._moves[node]):
                    self.spend(4 * len(taken[atom]) + 1)
                    for one in taken[atom]:
                        if neighbours[one] == kind:
                            moves[chr(FIRST_CLASS + one)].add(state_at(target, kind))
            transitions[state] = dict(moves)
        return {
            "states": set(transitions),
            "input_symbols": {chr(FIRST_CLASS + one) for one in range(len(neighbours))},
            "transitions": transitions,
            "initial_state": 0,
            "final_states": {state for state, closures in enumerate(states) if end in closures[0]},
        }


def _determinise(
    nfa: dict[str, Any], spend: Callable[[int], None]
) -> tuple[list[dict[int, int]], list[bool]]:
    made = 0

    class Limited(NFA):
        """The library sets no limit. It calls this once for each deterministic state."""

        def _iterate_through_symbol_path_pairs(self, current_states: Any) -> Any:
            nonlocal made
            if (made := made + 1) > limits.PATTERN_STATES:
                raise _too_large()
            for symbol, states in super()._iterate_through_symbol_path_pairs(current_states):
                spend(len(current_states) // 4 + len(states) + 1)
                yield symbol, states

    dfa = DFA.from_nfa(Limited(**nfa), minify=False)
    if len(dfa.states) * len(dfa.input_symbols) <= _MOST_MINIMISED:
        dfa = dfa.minify()
    states = sorted(dfa.states, key=lambda state: (state != dfa.initial_state, state))
    numbers = {state: number for number, state in enumerate(states)}
    moves = [
        {ord(symbol) - FIRST_CLASS: numbers[to] for symbol, to in dfa.transitions[state].items()}
        for state in states
    ]
    return moves, [state in dfa.final_states for state in states]


def _too_large(fault: str = f"needs over {limits.PATTERN_STATES:,} states") -> InputError:
    return InputError(f"its automaton {fault}; shorten its repeats, or list `choices`")


def _partition(characters: str, tests: list[re.Pattern[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Each character's class, and for each test the classes that it takes."""
    if len(tests) * len(characters) > 1000 * _MOST_WORK // 4:
        raise _too_large("takes too long to build")
    spans = [[found.span() for found in test.finditer(characters)] for test in tests]
    cuts = np.unique([0, len(characters), *(at for some in spans for span in some for at in span)])
    takes = np.zeros((len(tests) + 1, len(cuts) - 1), bool)
    for row, some in zip(takes, spans, strict=False):
        for first, stop in cuts.searchsorted(some).tolist():
            row[first:stop] = True
    _, firsts, classes = np.unique(np.packbits(takes, 0), True, True, axis=1)
    return np.repeat(classes.ravel(), np.diff(cuts)), takes[:-1, firsts]


def _compile(item: Any, flags: int) -> re.Pattern[str]:
    return _compiler.compile(_parser.SubPattern(_parser.State(), [item]), flags)


def _repeated(atom: Any) -> Any:
    """A class is matched in runs. A lone character is found far sooner as it is."""
    if atom[0] is _constants.LITERAL:
        return atom
    once = _parser.SubPattern(_parser.State(), [atom])
    return _constants.MAX_REPEAT, (1, _constants.MAXREPEAT, once)


def _named(atom: Any) -> Iterator[str]:
    """The characters that an atom spells out, of which a range has two."""
    for operator, value in atom[1] if atom[0] is _constants.IN else [atom]:
        if str(operator) in ("LITERAL", "NOT_LITERAL", "RANGE"):
            yield from map(chr, np.atleast_1d(value))


def _describe(atom: Any) -> str:
    if named := "".join(_named(atom)):
        return repr(named) if atom[0] is _constants.LITERAL else f"a set with {named[0]!r}"
    return "a digit" if "CATEGORY_DIGIT" in repr(atom) else "one of its sets"
