"""What the LM, the lexicon and hotwords make of a prefix when it is extended by one step.

A step is a token, or the part of one between two places where a word may begin. Each knowledge
source has its fields in the prefix, and one function that `extend` calls. docs/search.md states
what the upper bounds in `estimate` rest on.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..lm.query import score_word
from ..runtime.jit import Record, brief_kernel, index, inline_kernel, record_dtype
from ..tokens.symbols import BREAK
from .hotwords import follow
from .lm_units import NOT_SCORED
from .prefixes import NO_WORD, TREE_FIELDS
from .steps import NO_BREAK, OPTIONAL_BREAK, SAME_SCRIPT, WORD_BREAK
from .trie import NO_NODE, child

UNKNOWN_WORD = -2  # in place of a word's entry: the token closed a word that is not listed
_BREAK = ord(BREAK)
LARGEST_EXPONENT = 350.0
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_FUSION_FIELDS = [
    ("word_node", np.int32),  # the open word's node in the word trie; NO_NODE once it is unknown
    ("letters", np.int32),  # the open word's length
    ("hotword_node", np.int32),  # its node among the hotwords' own words, or NO_NODE
    ("hotword_state", np.int32),  # in the automaton over whole phrases
    ("script", np.int32),  # of its last letter: SPACED or UNSPACED
    ("lm_score", np.float64),
    ("earned", np.float64),  # the weighted LM score, and the bonuses of what is complete
    ("with_look_ahead", np.float64),  # that, and the open word's weighted look-ahead
    ("factor", np.float64),  # exp(its fusion score - that of the prefix one token shorter)
    ("without_partial", np.float64),  # exp(-its partial hotword bonus)
    ("bound_in_word", np.float64),  # on the factor of a child that stays in the open word
    ("bound_across_words", np.float64),  # and of one that may close it
    ("tokens_hash", np.uint64),  # these two are kept only for recombination
    ("history_hash", np.uint64),  # of the words that the LM can still see
]
SETTINGS = record_dtype(
    [
        ("lm_weight", np.float64),
        ("word_bonus", np.float64),
        ("letter_cost", np.float64),
        ("unknown_log_prob", np.float64),
        ("min_token_ratio", np.float64),  # to a frame's likeliest, for a token to be tried
        ("unknown_lm_word", np.int32),  # NOT_SCORED unless the LM is over words
        ("hotword_root", np.int32),  # of the words that are spared `letter_cost`, or NO_NODE
        ("end_step", np.int32),  # the steps before it are tokens, and those after it are parts
        ("most_parts", np.int32),  # before the last step of any token
        ("history_bits", np.int32),  # that each word takes in `history_hash`; 0 if none is seen
        ("has_word_trie", np.bool_),
        ("has_lexicon", np.bool_),
        ("has_token_lm", np.bool_),
        ("has_hotwords", np.bool_),
        ("recombines", np.bool_),
    ],
    align=True,
)


class FusionTables(NamedTuple):
    """Everything beside the acoustics, as kernels read it."""

    settings: np.ndarray
    steps: np.ndarray
    symbols: np.ndarray  # negative for punctuation, which counts only where a known word has it
    ngrams: Any
    word_edges: np.ndarray
    word_nodes: np.ndarray
    word_entries: np.ndarray
    hotword_edges: np.ndarray
    hotword_states: np.ndarray


class Closings(NamedTuple):
    """The ways in which a step can treat the open word, in the order of `nth_closing`."""

    first_entry: int
    listed: int  # that close it as a listed word
    closed: int  # those, and any that closes it as an unknown word
    ways: int  # those, and any that leaves it open


@cache
def prefix_dtype(lm_state: np.dtype) -> np.dtype:
    return record_dtype([*TREE_FIELDS, *_FUSION_FIELDS, ("lm_state", lm_state)], align=True)


@inline_kernel
def find_closings(fusion: FusionTables, prefix: Record, step: int) -> Closings:
    settings, gap = fusion.settings[0], _gap(fusion.steps[index(step)], prefix)
    if gap == NO_BREAK or not settings.has_word_trie:
        return Closings(0, 0, 0, 1)
    first = listed = 0
    if prefix.word_node != NO_NODE:
        node = fusion.word_nodes[index(prefix.word_node)]
        first, listed = node.first, node.stop - node.first
    closed = listed if settings.has_lexicon else max(listed, 1)
    return Closings(first, listed, closed, closed + (gap == OPTIONAL_BREAK))


@inline_kernel
def nth_closing(closings: Closings, n: int) -> int:
    """A word's entry, UNKNOWN_WORD or NO_WORD."""
    if n < closings.listed:
        return closings.first_entry + n
    return UNKNOWN_WORD if n < closings.closed else NO_WORD


@inline_kernel
def _gap(step: Record, prefix: Record) -> int:
    """What lies between the open word, if there is one, and a step."""
    return step.gap_after[index(prefix.script)] if prefix.letters else NO_BREAK


@brief_kernel
def fill_root(fusion: FusionTables, root: np.ndarray) -> None:
    """The empty prefix, which has its LM state already, comes after a break between words."""
    root[0].hotword_node = fusion.settings[0].hotword_root
    root[0].hotword_state = follow(fusion.hotword_edges, fusion.hotword_states, 0, _BREAK)
    estimate(fusion, root[0])


@inline_kernel
def extend(fusion: FusionTables, old: Record, step: int, word: int, new: Record) -> bool:
    """Fill in `new` as `old` plus a step that closes `word`. False if the lexicon forbids it."""
    settings, row = fusion.settings[0], fusion.steps[index(step)]
    gap = _gap(row, old)
    closes = word != NO_WORD or gap == WORD_BREAK
    if not _spell(fusion, old, row, closes, new):
        return False
    new.hotword_node = settings.hotword_root if closes else old.hotword_node
    if new.hotword_node != NO_NODE:
        _spell_hotword(fusion, row, new)
    log_prob, units = _query_lm(fusion, old, step, word, new)
    bonus, new.hotword_state = settings.word_bonus * units, old.hotword_state
    if settings.has_hotwords:
        # A lexicon decides where words end. Without one, a hotword may end wherever a word may.
        breaks = closes if settings.has_lexicon else gap != NO_BREAK
        bonus += _match_hotwords(fusion, row, word, breaks, new)
    if settings.recombines:
        _hash_step(fusion, old, step, word, new)
    new.lm_score = old.lm_score + log_prob
    new.earned = old.earned + settings.lm_weight * log_prob + bonus
    estimate(fusion, new)
    partial = old.without_partial * fusion.hotword_states[index(new.hotword_state)].exp_partial
    new.factor = _exp(new.with_look_ahead - old.with_look_ahead) * partial
    if old.token > settings.end_step:
        new.factor *= old.factor
    return True


@inline_kernel
def _spell(fusion: FusionTables, old: Record, step: Record, closes: bool, new: Record) -> bool:
    """Add the step's symbols to the open word. False if no word of the lexicon begins so."""
    settings = fusion.settings[0]
    node, letters = old.word_node, old.letters
    if closes:
        node = letters = 0
    for at in range(step.first, step.stop):
        symbol, after = fusion.symbols[index(at)], node
        if settings.has_word_trie and node != NO_NODE:
            after = child(fusion.word_edges, fusion.word_nodes, node, abs(symbol))
        if symbol >= 0 or (after != NO_NODE and after != node):
            node, letters = after, letters + step.letters_per_symbol
    new.word_node, new.letters = node, letters
    new.script = old.script if step.script == SAME_SCRIPT else step.script
    return node != NO_NODE or not settings.has_lexicon


@inline_kernel
def _spell_hotword(fusion: FusionTables, step: Record, new: Record) -> None:
    for at in range(step.first, step.stop):
        symbol = fusion.symbols[index(at)]
        after = child(fusion.hotword_edges, fusion.hotword_states, new.hotword_node, abs(symbol))
        if symbol >= 0 or after != NO_NODE:
            new.hotword_node = after
        if new.hotword_node == NO_NODE:
            return


@inline_kernel
def _query_lm(
    fusion: FusionTables, old: Record, step: int, word: int, new: Record
) -> tuple[float, int]:
    """ln P of the closed word and of the step itself, and how many word bonuses they earn."""
    settings, log_prob, units = fusion.settings[0], 0.0, 0
    new.lm_state = old.lm_state
    if word != NO_WORD:
        lm_word, cost = settings.unknown_lm_word, settings.letter_cost * old.letters
        if word != UNKNOWN_WORD:
            entry = fusion.word_entries[index(word)]
            lm_word, cost = entry.lm_word, entry.spelling_cost
        elif old.hotword_node != NO_NODE and fusion.hotword_states[old.hotword_node].ends_word:
            cost = 0.0
        if lm_word != NOT_SCORED:
            log_prob, units = score_word(fusion.ngrams, new, lm_word) - cost, 1
    lm_word = fusion.steps[index(step)].lm_word
    if lm_word != NOT_SCORED:
        log_prob += np.float64(score_word(fusion.ngrams, new, lm_word))
        units += step != settings.end_step
    return log_prob, units


@inline_kernel
def _match_hotwords(
    fusion: FusionTables, step: Record, word: int, breaks: bool, new: Record
) -> float:
    """Move the hotword automaton on, and return the bonuses of the hotwords that it completes."""
    edges, states, state = fusion.hotword_edges, fusion.hotword_states, new.hotword_state
    mark = fusion.word_entries[index(word)].hotword_mark if word >= 0 else 0
    if mark:
        state = follow(edges, states, state, mark)
    bonus = 0.0
    for at in range(step.first - breaks, step.stop):
        symbol = _BREAK if at < step.first else fusion.symbols[index(at)]
        if symbol >= 0 or child(edges, states, state, -symbol) != NO_NODE:
            state = follow(edges, states, state, abs(symbol))
            bonus += states[index(state)].bonus
    new.hotword_state = state
    return bonus


@inline_kernel
def _hash_step(fusion: FusionTables, old: Record, step: int, word: int, new: Record) -> None:
    settings = fusion.settings[0]
    new.tokens_hash, new.history_hash = _mix(old.tokens_hash, step), old.history_hash
    if word != NO_WORD and settings.history_bits:
        lm_word = settings.unknown_lm_word
        if word != UNKNOWN_WORD:
            lm_word = fusion.word_entries[index(word)].lm_word
        bits = np.uint64(settings.history_bits)  # the oldest word is shifted out, in two moves
        kept = old.history_hash << (bits - np.uint64(1)) << np.uint64(1)
        new.history_hash = kept | _mix(np.uint64(0), lm_word) >> (np.uint64(64) - bits)


@inline_kernel
def recombination_key(prefix: Record) -> np.uint64:
    """Equal for segmentations of the same tokens that nothing later can tell apart. Never 0."""
    key = _mix(_mix(prefix.tokens_hash, prefix.word_node), prefix.hotword_state)
    return _mix(key ^ prefix.history_hash, prefix.hotword_node) | np.uint64(1)


@inline_kernel
def _mix(value: np.uint64, number: int) -> np.uint64:
    value = (value + np.uint64(number + 2)) * _MULTIPLIER
    return value ^ (value >> np.uint64(32))


@inline_kernel
def estimate(fusion: FusionTables, prefix: Record) -> None:
    """Fill in a prefix's look-ahead, and the upper bounds on its children's factors."""
    settings, hotword = fusion.settings[0], fusion.hotword_states[index(prefix.hotword_state)]
    look_ahead, may_close = 0.0, True
    if prefix.word_node:  # a word is open, and there is a trie to follow it in
        look_ahead = -math.inf
        if not settings.has_lexicon:
            cost = settings.letter_cost * prefix.letters if prefix.hotword_node == NO_NODE else 0.0
            look_ahead = settings.unknown_log_prob - cost
        if prefix.word_node != NO_NODE:
            node = fusion.word_nodes[index(prefix.word_node)]
            look_ahead = max(look_ahead, node.look_ahead)
            may_close = (
                node.stop > node.first or not settings.has_lexicon or settings.most_parts > 0
            )
    look_ahead *= settings.lm_weight
    prefix.with_look_ahead = prefix.earned + look_ahead
    prefix.without_partial = hotword.without_partial

    bonus = max(settings.word_bonus, 0.0)
    in_word = hotword.exp_max_gain * (_exp(bonus) if settings.has_token_lm else 1.0)
    across_words = hotword.exp_max_gain * _exp(bonus - look_ahead) if may_close else in_word
    prefix.bound_in_word, prefix.bound_across_words = in_word, across_words


@inline_kernel
def fusion_score(fusion: FusionTables, prefix: Record) -> float:
    """All that a prefix is ranked by beside the acoustics."""
    return prefix.with_look_ahead + fusion.hotword_states[index(prefix.hotword_state)].partial


@inline_kernel
def _exp(x: float) -> float:
    return math.exp(min(x, LARGEST_EXPONENT)) if x else 1.0
