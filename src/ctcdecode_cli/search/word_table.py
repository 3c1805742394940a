"""The words that a search knows, as a trie with the LM's look-ahead at each node."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..lm.model import LanguageModel
from ..runtime.jit import record_dtype
from .alphabet import Alphabet
from .lm_units import MARKS, NOT_SCORED, mismatch
from .trie import NODE_FIELDS, build_trie
from .words import AllowedWords

WORD_NODE = record_dtype(
    [
        ("look_ahead", np.float64),  # the best unigram ln P of any word that begins so
        *NODE_FIELDS,
        ("first", np.int32),  # the entries of the words that end here
        ("stop", np.int32),
    ],
    align=True,
)
WORD_ENTRY = record_dtype(
    [
        ("lm_word", np.int32),
        ("hotword_mark", np.int32),  # tells a hotword from its homophones; 0 if there is no need
        ("spelling_cost", np.float64),
    ]
)


@dataclass(frozen=True)
class WordTable:
    edges: np.ndarray
    nodes: np.ndarray
    entries: np.ndarray  # of the words that end at each node
    names: np.ndarray | None  # each entry as it is printed, if the words are a lexicon's

    @cached_property
    def most_homophones(self) -> int:
        return max(int((self.nodes["stop"] - self.nodes["first"]).max()), 1)


def lexicon_table(
    allowed: AllowedWords, lm: LanguageModel | None, alphabet: Alphabet, letter_cost: float
) -> WordTable:
    """`lm` is over words."""
    words, hotword_marks, fold = allowed.words, allowed.hotword_marks, alphabet.fold
    names = [name for name, _ in words]
    entries = np.zeros(len(names), WORD_ENTRY)
    entries["lm_word"] = NOT_SCORED
    if hotword_marks:
        entries["hotword_mark"] = [hotword_marks.get(name.lower(), 0) for name in names]
    if lm:
        folded = {fold(lm.words[i]): i for i in np.argsort(lm.unigrams[: len(lm.words)]).tolist()}
        ids = np.array([lm.ids.get(name, folded.get(fold(name), -1)) for name in names])
        shared = len(np.unique(ids[ids >= 0]))
        if 10 * shared < min(len(set(names)), len(lm.words)) - len(MARKS) or not shared:
            raise mismatch(lm, shared, "are in the lexicon", "give an LM over its words")
        entries["lm_word"] = np.where(ids < 0, lm.unknown, ids)
        pays = (ids < 0) & (entries["hotword_mark"] == 0)
        entries["spelling_cost"] = letter_cost * pays * np.array(list(map(len, names)))
    strings = [symbols for _, symbols in words]
    return _table(strings, entries, lm, alphabet.optional_marks, names=np.array(names, object))


def lm_table(lm: LanguageModel, alphabet: Alphabet) -> WordTable:
    """With no lexicon, the LM's own words."""
    strings = alphabet.spell("\n".join(lm.words)).split("\n")
    usable = np.fromiter(map(alphabet.symbols.issuperset, strings), bool, len(strings))
    usable &= lm.known
    usable[[lm.ids[mark] for mark in MARKS if mark in lm.ids]] = False
    ids = np.flatnonzero(usable).tolist()
    if 10 * len(ids) < lm.known.sum() - len(MARKS) or not ids:
        raise mismatch(lm, len(ids), "can be spelled in this model's tokens", "give an LM for it")
    entries = np.zeros(len(ids), WORD_ENTRY)
    entries["lm_word"] = ids
    return _table([strings[i] for i in ids], entries, lm, alphabet.optional_marks)


def empty_table() -> WordTable:
    return _table([], np.zeros(0, WORD_ENTRY), None, "")


def _table(
    strings: Sequence[str],
    entries: np.ndarray,
    lm: LanguageModel | None,
    marks: str,
    *,
    names: np.ndarray | None = None,
) -> WordTable:
    if aliases := _punctuated_prefixes(strings, marks):
        rows = [*range(len(strings)), *(row for _, row in aliases)]
        strings, entries = [*strings, *(alias for alias, _ in aliases)], entries[rows]
        names = None if names is None else names[rows]
    trie = build_trie(strings)
    nodes = trie.nodes(WORD_NODE)
    worth = (lm.unigrams[entries["lm_word"]] if lm else 0) - entries["spelling_cost"]
    nodes["look_ahead"] = trie.best_below(worth)

    # Homophones that nothing tells apart would fill the beam with ties: the first one stays.
    keys = np.stack([entries["hotword_mark"], entries["lm_word"], trie.ends])
    order = np.lexsort([entries["spelling_cost"], *keys])
    order = order[np.diff(keys[:, order], prepend=-2).any(0)]
    counts = np.bincount(trie.ends[order], minlength=len(trie))
    nodes["stop"] = np.cumsum(counts)
    nodes["first"] = nodes["stop"] - counts
    return WordTable(trie.edges, nodes, entries[order], None if names is None else names[order])


def _punctuated_prefixes(strings: Sequence[str], marks: str) -> list[tuple[str, int]]:
    """`a.` leads towards `a.m.`, yet may end there as the word `a`. Each has that word's row."""
    marked = [s for s in strings if not frozenset(marks).isdisjoint(s)] if marks else []
    prefixes = {s[: i + 1] for s in marked for i, symbol in enumerate(s) if symbol in marks}
    aliases = defaultdict(list)
    for prefix in sorted(prefixes.difference(marked)):
        aliases[prefix.rstrip(marks)].append(prefix)
    return [
        (a, row) for row, s in enumerate(strings if aliases else ()) for a in aliases.get(s, ())
    ]
