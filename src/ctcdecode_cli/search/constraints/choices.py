"""A list of texts, as an automaton over all the ways in which tokens can spell them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from math import prod

import numpy as np

from ... import limits
from ...errors import InputError, some
from ...hypothesis import Hypothesis, Span, Spans
from ...tokens.symbols import BREAK
from ...tokens.vocabulary import Vocabulary
from ..trie import encode
from .automaton import REJECTED, SymbolAutomaton, check_size, spell
from .spelling import Word, spell_texts

_Item = tuple[str, int, int]  # the symbols left of a segment, the text, and its next segment


class Choices:
    """See `spell_texts` for `exact`.

    Attributes:
        endings: For each ending of the automaton, the texts that end there. Homophones share one.
    """

    def __init__(
        self,
        texts: Iterable[str],
        vocabulary: Vocabulary,
        language: str | None,
        *,
        exact: bool = False,
    ) -> None:
        self.texts, self._vocabulary = list(dict.fromkeys(texts)), vocabulary
        limits.check_range("their number", len(self.texts), 1, limits.CHOICES)
        check_size(sum(map(len, self.texts)))
        self._words, self._tokens, self.in_phonemes = spell_texts(
            self.texts, vocabulary, language, exact=exact
        )
        gap = BREAK if any(BREAK in token for token in self._tokens) else ""
        symbols, self.endings = merge([_segments(words, gap) for words in self._words])
        self.automaton = spell(symbols, self._tokens, vocabulary.blank)

        reached = set(self.automaton.endings.tolist()) - {REJECTED}
        spelled = set(chain.from_iterable(self.endings[ending] for ending in reached))
        if lost := [repr(text) for i, text in enumerate(self.texts) if i not in spelled]:
            raise InputError(
                f"the model's tokens cannot spell {some(lost, 3)}; write it another way"
            )

    def find_spans(self, choice: int, hypothesis: Hypothesis) -> Spans:
        """The spans of a hypothesis that spells a choice, with the choice's own words."""
        tokens, pieces = list(hypothesis.find_spans()[0]), self._vocabulary.pieces
        heard = [self._tokens[i].replace(BREAK, "") for i in hypothesis.token_ids if pieces[i]]
        token_ends, words = list(accumulate(map(len, heard))), self._words[choice]
        groups: list[tuple[str, int, int]] = []  # a label, with its first token and its last
        start = 0
        for (label, _), end in zip(words, _word_ends(words, "".join(heard)), strict=True):
            first, last = bisect_right(token_ends, start), bisect_left(token_ends, end)
            if groups and (not label or first == groups[-1][2]):  # a token is in one word only
                before, first, _ = groups.pop()
                label = f"{before} {label}".strip()
            groups.append((label, first, last))
            start = end
        return tokens, [
            Span(
                label, tokens[a].start, tokens[b].end, prod(t.confidence for t in tokens[a : b + 1])
            )
            for label, a, b in groups
        ]


def _word_ends(words: Sequence[Word], symbols: str) -> tuple[int, ...]:
    """Where each word ends, in symbols that are one of its forms after another."""
    ways: dict[int, tuple[int, ...]] = {0: ()}
    for _, forms in words:
        ways = {
            at + len(form): (*ends, at + len(form))
            for at, ends in ways.items()
            for form in forms
            if symbols.startswith(form, at)
        }
    return ways[len(symbols)]


def _segments(words: Sequence[Word], gap: str) -> list[Sequence[str]]:
    """A text is one form of each segment in turn. A word with one form joins the one before."""
    segments: list[Sequence[str]] = [[""]]
    for i, (_, forms) in enumerate(words):
        before = gap if i else ""
        if len(forms) == 1 == len(segments[-1]):
            segments[-1] = [segments[-1][0] + before + forms[0]]
        else:
            segments.append([before + form for form in forms])
    return segments


def _shared_start(first: str, last: str) -> str:
    """Of two strings, and so of all those that sort between them."""
    if not last.startswith(first):
        for at, symbol in enumerate(first):
            if symbol != last[at]:
                return first[:at]
    return first


def merge(texts: Sequence[Sequence[Sequence[str]]]) -> tuple[SymbolAutomaton, list[list[int]]]:
    """An automaton for texts in segments, and the texts at each of its endings.

    It is the subset construction, with each run of symbols that has no branch taken in one go.
    """

    def closed(items: list[_Item]) -> frozenset[_Item]:
        kept = []
        for item in items:  # which grow meanwhile
            left, text, segment = item
            if left or segment == len(texts[text]):
                kept.append(item)
            else:
                items += [(form, text, segment + 1) for form in texts[text][segment]]
        return frozenset(kept)

    states = [closed([("", text, 0) for text in range(len(texts))])]
    numbers, runs, ends, ended = {states[0]: 0}, [], [], {}
    for state, items in enumerate(states):  # and so do these
        groups = defaultdict(list)
        for item in items:
            groups[item[0][:1]].append(item)
        if "" in groups:
            ended[state] = sorted(text for _, text, _ in groups.pop(""))
        for group in groups.values():
            run = _shared_start(min(group)[0], max(group)[0])
            after = closed([(left[len(run) :], text, segment) for left, text, segment in group])
            if numbers.setdefault(after, len(states)) == len(states):
                states.append(after)
            runs.append(run)
            ends.append((state, numbers[after]))
        check_size(len(runs))

    symbols, stops = encode(runs)
    sources = len(states) + np.arange(len(symbols))  # a run's inner states, and an unused one
    targets, lengths = sources + 1, np.diff(stops, prepend=0)
    sources[stops - lengths], targets[stops - 1] = np.array(ends, np.int64).reshape(-1, 2).T
    endings = np.full(len(states) + len(symbols), REJECTED)
    endings[list(ended)] = range(len(ended))
    return SymbolAutomaton(np.stack([sources, symbols, targets]), endings), list(ended.values())
