"""Taking texts out of an automaton, so that a search must find others."""

from collections.abc import Iterable, Sequence

import numpy as np

from ... import limits
from ...tokens.symbols import BREAK
from ...tokens.vocabulary import Vocabulary
from .automaton import POSITION, REJECTED, TokenAutomaton, spell
from .choices import merge
from .symbols import as_bytes, printed


def without_texts(
    automaton: TokenAutomaton, spelled: Iterable[Sequence[int]], vocabulary: Vocabulary
) -> TokenAutomaton | None:
    """Less every spelling of the texts that these tokens print. None if that is too large.

    While the tokens may still spell such a text, a state is a pair: one of the automaton's, and one
    of the texts'. The pairs come first, and after them the automaton as it was.
    """
    tokens = list(map(as_bytes, printed(vocabulary)))
    words = ("".join([tokens[token] for token in ids]).split(BREAK) for ids in spelled)
    symbols, _ = merge([[[BREAK.join(filter(None, text))]] for text in words])
    texts = spell(symbols, tokens, vocabulary.blank)

    pairs, numbers = [(0, 0)], {(0, 0): 0}
    copies, size = [], len(automaton.positions)
    for own, other in pairs:  # which grow meanwhile
        copies.append(arcs := _arcs_from(automaton, own).copy())
        if (size := size + len(arcs)) > limits.TRANSITIONS:
            return None
        followed = _arcs_from(texts, other)
        _, ours, theirs = np.intersect1d(arcs["token"], followed["token"], True, True)
        for at, after in zip(ours.tolist(), followed["state"][theirs].tolist(), strict=True):
            pair = int(arcs["state"][at]), after
            if numbers.setdefault(pair, len(pairs)) == len(pairs):
                pairs.append(pair)
            arcs["state"][at] = ~numbers[pair]  # negative until the pairs have been counted

    states = len(pairs) + len(automaton.endings)
    arcs = np.concatenate([*copies, automaton.positions[len(automaton.endings) :]])
    positions = np.empty(states + len(arcs), POSITION)
    positions["token"] = np.append(np.full(states, vocabulary.blank), arcs["token"])
    targets = np.where(arcs["state"] < 0, ~arcs["state"], arcs["state"] + len(pairs))
    positions["state"] = np.append(np.arange(states), targets)
    first_arcs = np.cumsum([states, *map(len, copies), *np.diff(automaton.first_arcs)], dtype="i4")
    owns, others = np.array(pairs).T
    endings = np.where(texts.endings[others] == REJECTED, automaton.endings[owns], REJECTED)
    endings = np.append(endings, automaton.endings).astype(np.int32)
    return TokenAutomaton(positions, first_arcs, endings, automaton.silent)


def _arcs_from(automaton: TokenAutomaton, state: int) -> np.ndarray:
    return automaton.positions[automaton.first_arcs[state] : automaton.first_arcs[state + 1]]
