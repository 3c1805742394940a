"""The phrases to look for, as a trie whose arcs are the tokens that can spell them.

The trie is over symbols, so that every way to cut a word into subwords is a path. Tokens that
stand for the same symbols, such as `A` and `a`, share a label.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice, product

import numpy as np

from .. import limits
from ..errors import InputError, about
from ..text.phonemes import drop_stress
from ..text.scripts import has_unspaced, is_unspaced
from ..tokens.pronunciations import in_cmudict
from ..tokens.symbols import BREAK, PUNCTUATION, fold, phoneme_symbol, token_symbols
from ..tokens.tokenising import is_token_text, prepare_texts, spell_words
from ..tokens.vocabulary import Vocabulary

BLANK, BOUNDARY, WORD_END = range(3)  # the first labels
ARC = np.dtype(
    [
        ("label", np.int32),
        ("target", np.int32),
        ("longest", np.int32),  # the length of the longest phrase that it leads to
        ("spoken", np.bool_),  # false of a boundary
    ],
    align=True,
)
NODE = np.dtype(
    [
        ("first_arc", np.int32),
        ("stop_arc", np.int32),
        ("longest", np.int32),
        ("length", np.int32),  # of the phrase so far
        ("ending", np.int32),  # its place in `Graph.endings`, or -1 if no phrase ends here
    ]
)
_END = "\n"  # the symbol after a phrase: any token that starts a word
_MARKER = "\0"  # the label of tokens such as <unk>, which no phrase has
_LONGEST_PHRASE = 1000  # characters
_MOST_FORMS = 64  # pronunciations of one phrase


@dataclass(frozen=True)
class Graph:
    nodes: np.ndarray
    arcs: np.ndarray
    columns: np.ndarray  # those of each label in turn
    label_stops: np.ndarray
    endings: list[list[int]]  # the phrases that end at a node; homophones share one


def build_graph(phrases: Sequence[str], vocabulary: Vocabulary, language: str) -> Graph:
    symbols = _symbols(vocabulary, language)
    columns: dict[str, list[int]] = defaultdict(list, {"": [], BREAK: [], _END: []})
    for token, (own, starts) in enumerate(zip(symbols, vocabulary.starts_word, strict=True)):
        columns[BREAK * starts + own or ("" if token == vocabulary.blank else _MARKER)].append(
            token
        )
        if starts:
            columns[_END].append(token)
        if own and not starts and PUNCTUATION.issuperset(own):  # it is not said
            columns[""].append(token)
    labels = {text: label for label, text in enumerate(columns)}

    ends: dict[str, list[int]] = defaultdict(list)
    for i, forms in enumerate(_forms(phrases, vocabulary, symbols, language)):
        for form in forms:
            ends[form].append(i)
    longest = {"": 0}  # for each node, which is a prefix of a form
    for form in sorted(ends, key=_length):
        longest |= dict.fromkeys(accumulate(form), _length(form))
    numbers = {prefix: node for node, prefix in enumerate(longest)}
    sizes = sorted({len(text) for text in labels} - {0})
    arcs = sorted(
        (numbers[prefix[:-size]], labels[text], node, longest[prefix], not text.isspace())
        for prefix, node in numbers.items()
        for size in sizes
        if size <= len(prefix) and (text := prefix[-size:]) in labels
    )

    nodes = np.zeros(len(numbers), NODE)
    counts = np.bincount([arc[0] for arc in arcs], minlength=len(nodes))
    nodes["stop_arc"] = np.cumsum(counts)
    nodes["first_arc"] = nodes["stop_arc"] - counts
    nodes["longest"], nodes["ending"] = list(longest.values()), -1
    nodes["length"] = list(map(_length, numbers))
    nodes["ending"][[numbers[form] for form in ends]] = range(len(ends))
    return Graph(
        nodes,
        np.array([arc[1:] for arc in arcs], ARC),
        np.array([token for some in columns.values() for token in some], np.int32),
        np.cumsum([len(some) for some in columns.values()]),
        list(ends.values()),
    )


def _length(symbols: str) -> int:
    """In letters or phonemes. A character such as a Chinese one says as much as three letters."""
    unspaced = sum(map(is_unspaced, symbols)) if has_unspaced(symbols) else 0
    return len(symbols.strip()) + 2 * unspaced


def _symbols(vocabulary: Vocabulary, language: str) -> list[str]:
    """Each token's. Stress does not count, since a word loses it in running speech."""
    if vocabulary.kind != "phonemes":
        return token_symbols(vocabulary, partial(fold, language=language))
    firsts: dict[str, int] = {}
    return [
        piece and phoneme_symbol(firsts.setdefault(drop_stress(piece), token))
        for token, piece in enumerate(vocabulary.pieces)
    ]


def _forms(
    phrases: Sequence[str], vocabulary: Vocabulary, symbols: list[str], language: str
) -> Iterator[set[str]]:
    """For each phrase, the strings of symbols that stand for it."""
    prepare_texts(phrases, vocabulary)
    for phrase in phrases:
        with about(f"the phrase {phrase[:40]!r}"):
            limits.check_range("its length", len(phrase), 1, _LONGEST_PHRASE)
            words = spell_words(phrase, vocabulary, language)
            if not any(spoken for _, spoken in words):
                raise InputError("it has no words; remove it")
        choices: list[Sequence[str]] = []
        after_unspaced, has_words = False, not is_token_text(phrase, vocabulary)
        for written, spoken in words:
            unspaced = has_unspaced(written)
            others = in_cmudict(written, vocabulary) if has_words else []
            for tokens in spoken:
                variants = [tokens, *others]
                choices.append(_edges(vocabulary, BREAK, optional=unspaced or after_unspaced))
                choices.append(["".join(symbols[t] for t in variant) for variant in variants])
                after_unspaced = unspaced
        choices.append([""] if after_unspaced else _edges(vocabulary, _END, optional=False))
        yield set(map("".join, islice(product(*map(dict.fromkeys, choices)), _MOST_FORMS)))


def _edges(vocabulary: Vocabulary, symbol: str, optional: bool) -> list[str]:
    return [""] * optional + [symbol] if vocabulary.has_words else [""]
