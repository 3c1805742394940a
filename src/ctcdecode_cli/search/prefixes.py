"""Prefixes, as nodes of a tree in one array, and what the LM, lexicon and hotwords make of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..lm.ngrams import query
from ..runtime.jit import brief_kernel, index, inline_kernel, kernel
from ..tokens.symbols import BREAK
from .hotwords import follow
from .trie import NOWHERE, child

Record = Any  # one element of a record array, inside a kernel

NO_WORD, UNLISTED_WORD = -1, -2  # in place of a word's entry
NOT_SCORED = -1  # in place of an LM's word
_BREAK = ord(BREAK)
_LARGEST_EXPONENT = 350.0

PREFIX = np.dtype(
    [
        ("parent", np.int32),
        ("token", np.int32),
        ("word", np.int32),  # the entry of the word that this token closed
        ("first_child", np.int32),
        ("next_sibling", np.int32),
        ("slot", np.int32),  # its place in the beam, or NOWHERE
        # The rest is used only with rules.
        ("spelled", np.int32),  # the unfinished word's node in the word trie, or NOWHERE
        ("letters", np.int32),  # and its length
        ("lm_state", np.int32),
        ("hot_state", np.int32),
        ("lm_score", np.float64),
        ("settled", np.float64),  # the weighted LM score, and the bonuses earned
        ("foreseen", np.float64),  # and the look-ahead besides
        ("factor", np.float64),  # exp(its `expected` - the parent's)
        ("unlent", np.float64),  # exp(-loan)
        ("within", np.float64),  # a bound on the factor of a child that stays in the word
        ("across", np.float64),  # and of one that may leave it
    ]
)
TOKEN = np.dtype(
    [
        ("first", np.int32),  # its symbols
        ("stop", np.int32),
        ("lm_word", np.int32),
        ("starts_word", np.bool_),
        ("may_start_word", np.bool_),  # also true where only the lexicon tells words apart
    ],
    align=True,
)
WORD_NODE = np.dtype(
    [("look_ahead", np.float64), ("exits", np.int64), ("first", np.int32), ("stop", np.int32)]
)
WORD_ENTRY = np.dtype(
    [
        ("lm_word", np.int32),
        ("hot_symbol", np.int32),  # tells a hotword from its homophones; 0 if there is no need
        ("spelling_cost", np.float64),
    ]
)
SETTINGS = np.dtype(
    [
        ("lm_weight", np.float64),
        ("word_bonus", np.float64),
        ("letter_cost", np.float64),
        ("unknown_log_prob", np.float64),
        ("unknown_word", np.int32),  # NOT_SCORED unless the LM is over words
        ("has_words", np.bool_),  # whether there is a word trie
        ("closed", np.bool_),  # whether only its words are allowed
        ("has_token_lm", np.bool_),
        ("has_hotwords", np.bool_),
    ],
    align=True,
)


class Rules(NamedTuple):
    """Everything beside the acoustics. `tokens` has one more at its end: the end of the text."""

    settings: np.ndarray
    tokens: np.ndarray
    symbols: np.ndarray  # negative for punctuation, which counts only where a known word has it
    ngrams: np.ndarray
    word_edges: np.ndarray
    word_nodes: np.ndarray
    word_entries: np.ndarray
    hot_edges: np.ndarray
    hot_states: np.ndarray


def empty_prefix() -> np.ndarray:
    """The root, which is the whole beam before the first frame."""
    root = np.zeros(1, PREFIX)
    root["first_child"] = NOWHERE
    return root


@inline_kernel
def word_choices(rules: Rules, prefix: Record, token: int) -> tuple[int, int, int]:
    """The ways to add a token: closing the entries `first` to `stop`, or `other` unless it is 0."""
    settings, kind = rules.settings[0], rules.tokens[index(token)]
    if not (kind.may_start_word and settings.has_words and prefix.letters):
        return 0, 0, NO_WORD
    if prefix.spelled == NOWHERE:
        return 0, 0, UNLISTED_WORD
    node = rules.word_nodes[index(prefix.spelled)]
    if not kind.starts_word:
        return node.first, node.stop, NO_WORD
    return node.first, node.stop, 0 if settings.closed or node.stop > node.first else UNLISTED_WORD


@inline_kernel
def extend(rules: Rules, old: Record, token: int, word: int, new: Record) -> bool:
    """Score `new` as `old` plus a token that closes `word`. False if the lexicon forbids it."""
    settings, kind = rules.settings[0], rules.tokens[index(token)]
    spelled, letters, lm_word = old.spelled, old.letters, kind.lm_word
    closes = letters > 0 and (kind.starts_word or word != NO_WORD)
    if closes:
        spelled = letters = 0
    for at in range(kind.first, kind.stop):
        symbol, after = rules.symbols[index(at)], spelled
        if settings.has_words and spelled != NOWHERE:
            after = child(rules.word_edges, rules.word_nodes, spelled, abs(symbol))
        if symbol >= 0 or (after != NOWHERE and after != spelled):
            spelled, letters = after, letters + 1
    if spelled == NOWHERE and settings.closed:
        return False
    new.spelled, new.letters = spelled, letters

    log_prob, bonus, state, hot_symbol = 0.0, 0.0, old.lm_state, 0
    if word != NO_WORD:
        closed_word, cost = settings.unknown_word, settings.letter_cost * old.letters
        if word != UNLISTED_WORD:
            entry = rules.word_entries[index(word)]
            closed_word, cost, hot_symbol = entry.lm_word, entry.spelling_cost, entry.hot_symbol
        if closed_word != NOT_SCORED:
            log_prob, state = query(rules.ngrams, state, closed_word)
            log_prob, bonus = log_prob - cost, settings.word_bonus
    if lm_word != NOT_SCORED:
        more, state = query(rules.ngrams, state, lm_word)
        log_prob += more
        bonus += settings.word_bonus if token < len(rules.tokens) - 1 else 0.0
    new.lm_state, new.lm_score = state, old.lm_score + log_prob

    hot = old.hot_state
    if settings.has_hotwords:
        if hot_symbol:
            hot = follow(rules.hot_edges, rules.hot_states, hot, hot_symbol)
        for at in range(kind.first - closes, kind.stop):
            symbol = _BREAK if at < kind.first else rules.symbols[index(at)]
            if symbol >= 0 or child(rules.hot_edges, rules.hot_states, hot, -symbol) != NOWHERE:
                hot = follow(rules.hot_edges, rules.hot_states, hot, abs(symbol))
                bonus += rules.hot_states[index(hot)].earned
    new.hot_state = hot
    new.settled = old.settled + settings.lm_weight * log_prob + bonus
    anticipate(rules, new)
    new.factor = _exp(new.foreseen - old.foreseen) * (
        old.unlent * rules.hot_states[index(hot)].lent
    )
    return True


@inline_kernel
def anticipate(rules: Rules, prefix: Record) -> None:
    """Fill in what a prefix can expect. Look-ahead only falls as a word is spelled out."""
    settings, hot = rules.settings[0], rules.hot_states[index(prefix.hot_state)]
    ahead, may_end = 0.0, True
    if prefix.spelled == NOWHERE:
        ahead = settings.unknown_log_prob - settings.letter_cost * prefix.letters
    elif prefix.spelled:
        node = rules.word_nodes[index(prefix.spelled)]
        ahead, may_end = node.look_ahead, node.stop > node.first or not settings.closed
    ahead *= settings.lm_weight
    prefix.foreseen = prefix.settled + ahead
    prefix.unlent, prefix.within = hot.unlent, hot.exp_gain
    bonus = max(settings.word_bonus, 0.0)
    if settings.has_token_lm:
        prefix.within *= _exp(bonus)
    prefix.across = hot.exp_gain * _exp(bonus - ahead) if may_end else prefix.within


@inline_kernel
def expected(rules: Rules, prefix: Record) -> float:
    """All that a prefix's score holds beside the acoustics."""
    return prefix.foreseen + rules.hot_states[index(prefix.hot_state)].loan


@inline_kernel
def _exp(x: float) -> float:
    return math.exp(min(x, _LARGEST_EXPONENT)) if x else 1.0


@inline_kernel
def link(prefixes: np.ndarray, node: int, parent: int, token: int, word: int) -> None:
    prefix = prefixes[index(node)]
    prefix.parent, prefix.token, prefix.word = parent, token, word
    prefix.first_child = prefix.slot = NOWHERE
    prefix.next_sibling = prefixes[index(parent)].first_child
    prefixes[index(parent)].first_child = node


@inline_kernel
def find_child(prefixes: np.ndarray, parent: int, token: int, word: int) -> int:
    node = prefixes[index(parent)].first_child
    while node != NOWHERE and (
        prefixes[index(node)].token != token or prefixes[index(node)].word != word
    ):
        node = prefixes[index(node)].next_sibling
    return node


@kernel
def collect(prefixes: np.ndarray, count: int, beam: np.ndarray) -> int:
    """Drop the prefixes that lead to none in the beam, and return how many are left."""
    for node in range(count - 1, 0, -1):  # a child follows its parent, so this marks all ancestors
        if prefixes[node].slot != NOWHERE:
            parent = prefixes[prefixes[node].parent]
            parent.slot = max(parent.slot, 0)
    kept = 1
    prefixes[0].slot = 0  # for now, `slot` is where a prefix moves to
    for node in range(1, count):
        if prefixes[node].slot != NOWHERE:
            prefixes[node].slot = kept
            prefixes[node].parent = prefixes[prefixes[node].parent].slot
            kept += 1
    for entry in beam:
        entry.node = prefixes[entry.node].slot
    prefixes[0].first_child = prefixes[0].slot = NOWHERE
    for node in range(1, count):
        to = prefixes[node].slot
        if to != NOWHERE:
            prefixes[to] = prefixes[node]
            link(prefixes, to, prefixes[to].parent, prefixes[to].token, prefixes[to].word)
    for slot in range(len(beam)):
        prefixes[beam[slot].node].slot = slot
    return kept


@brief_kernel
def trace(prefixes: np.ndarray, node: int, path: np.ndarray, at: int) -> int:
    """Write a prefix's tokens and closed words in `path`'s rows up to `at`; return their start."""
    while node:
        at -= 1
        path[0, at], path[1, at] = prefixes[node].token, prefixes[node].word
        node = prefixes[node].parent
    return at
