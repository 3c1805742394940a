"""Prefix beam search as docs/search.md defines it: every candidate is scored, with no bounds."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from helpers import backed_off

from ctcdecode_cli import Vocabulary


def lm_score(orders, words):
    words = ["<s>", *(word if word in orders[0] else "<unk>" for word in words)]
    return math.log(10) * sum(backed_off(orders, words[:i], words[i]) for i in range(1, len(words)))


def sentence_score(orders, words):
    return lm_score(orders, [*words, "</s>"])


class Prefix(NamedTuple):
    tokens: tuple = ()
    words: tuple = ()  # each closed word, and its letters
    open: str = ""


@dataclass(eq=False)
class Textbook:
    """The blank is column 0, and any letter outside ASCII is of an unspaced script."""

    vocabulary: Vocabulary
    prune: float
    word_lm: list | None = None
    token_lm: list | None = None
    lexicon: dict | None = None  # from each word to its letters
    hotwords: dict = field(default_factory=dict)
    lm_weight: float = 0.0
    word_bonus: float = 0.0
    unknown_cost: float = 0.0

    def __post_init__(self):
        self.unspaced = not "".join(self.vocabulary.pieces).isascii()
        self.hotword_words = {word for phrase in self.hotwords for word in phrase.split()}
        self.known = self.lexicon or {w: w for w in (self.word_lm or [[]])[0] if w[0] != "<"}
        for_hotwords = max(self.hotwords.values(), default=0) + self.prune / 2
        self.token_prune = (
            max(self.prune, for_hotwords) if self.unspaced and self.known else math.inf
        )
        self.patterns = {}
        for phrase, bonus in self.hotwords.items():
            words = tuple((word, self.known.get(word, word)) for word in phrase.split())
            self.patterns[self.symbols(Prefix(words=words))] = bonus
        self.scores, self.children = cache(self.scores), cache(self.children)

    def search(self, probs, beam_size):
        """The beam after each frame: each prefix's ln P_ctc."""
        beam = {Prefix(): (1.0, 0.0)}
        for row in probs.tolist():
            found = defaultdict(lambda: [0.0, 0.0])
            for prefix, (blank, non_blank) in beam.items():
                found[prefix][0] += (blank + non_blank) * row[0]
                for token in range(1, len(row)):
                    repeats = prefix.tokens[-1:] == (token,)
                    found[prefix][1] += non_blank * row[token] * repeats
                    for child in self.children(prefix, token):
                        arriving = blank if repeats else blank + non_blank
                        if child in beam or row[token] >= max(row) * math.exp(-self.token_prune):
                            found[child][1] += arriving * row[token]
            acoustic = {p: math.log(sum(pair)) for p, pair in found.items() if sum(pair)}
            rank = {p: acoustic[p] + sum(self.scores(p)) for p in acoustic}
            cutoff = max(rank[p] - self.scores(p)[2] for p in rank) - self.prune
            best = {}
            for prefix in sorted(rank, key=rank.get, reverse=True):
                if rank[prefix] >= cutoff and len(best) < beam_size:
                    best.setdefault(self.state(prefix), prefix)
            beam = {prefix: found[prefix] for prefix in best.values()}
            yield {prefix: acoustic[prefix] for prefix in beam}

    def children(self, prefix, token):
        found = [prefix._replace(tokens=(*prefix.tokens, token))]
        if self.vocabulary.starts_word[token]:
            found = [q for p in found for q in (self.closed(p) if p.open[-1:].isascii() else [p])]
        for letter in self.vocabulary.pieces[token]:
            anywhere = self.lexicon and not self.vocabulary.has_words
            may_close = [p for p in found if anywhere or not (p.open[-1:] + letter).isascii()]
            if self.known:
                found += [q for p in may_close if p.open for q in self.closed(p)]
            found = [p._replace(open=p.open + letter) for p in found]
        return [p for p in found if not self.lexicon or self.completions(p.open)]

    def closed(self, prefix):
        if not prefix.open:
            return [prefix]
        words = [word for word, letters in self.known.items() if letters == prefix.open]
        words = words if self.lexicon else [prefix.open]
        return [Prefix(prefix.tokens, (*prefix.words, (word, prefix.open))) for word in words]

    def completions(self, start):
        return [word for word, letters in self.known.items() if letters.startswith(start)]

    def scores(self, prefix, final=False):
        """What it has earned, its look-ahead, and its partial hotword bonus."""
        units = [word for word, _ in prefix.words] if self.word_lm else []
        unknown = [w for w in units if w not in self.known and w not in self.hotword_words]
        if self.token_lm:
            units = [self.vocabulary.tokens[token] for token in prefix.tokens]
        log_prob = -sum(map(self.letter_cost, unknown))
        if orders := self.word_lm or self.token_lm:
            log_prob += (sentence_score if final else lm_score)(orders, units)
        symbols = self.symbols(prefix)
        earned = self.lm_weight * log_prob + self.word_bonus * len(units)
        for pattern, bonus in self.patterns.items():
            earned += bonus * sum(symbols.startswith(pattern, i) for i in range(len(symbols)))
        partial = max(map(self.partial_bonus, self.matches(symbols)), default=0)
        return earned, self.lm_weight * self.look_ahead(prefix.open), partial

    def letter_cost(self, word):
        return self.unknown_cost * sum(1 if letter.isascii() else 3 for letter in word)

    def look_ahead(self, start):
        if not (self.word_lm and start):
            return 0
        options = [math.log(10) * self.word_lm[0][word][0] for word in self.completions(start)]
        if not self.lexicon:
            cost = 0 if self.begins_hotword(start) else self.letter_cost(start)
            options.append(math.log(10) * self.word_lm[0]["<unk>"][0] - cost)
        return max(options)

    def begins_hotword(self, start):
        return any(word.startswith(start) for word in self.hotword_words)

    def symbols(self, prefix):
        """What hotwords are matched against. A lexicon's hotwords each end in a mark."""
        marks = {word: chr(48 + i) for i, word in enumerate(sorted(self.hotword_words))}
        if self.lexicon:
            closed = "".join(f"{letters}{marks.get(word, '')} " for word, letters in prefix.words)
            return f" {closed}{prefix.open}"
        text = " ".join(["", *(letters for _, letters in prefix.words), prefix.open])
        return "".join(
            " " * (" " not in before + letter and not (before + letter).isascii()) + letter
            for before, letter in zip(" " + text, text, strict=False)
        )

    def matches(self, symbols):
        """The suffixes that begin a pattern, longest first."""
        suffixes = (symbols[i:] for i in range(max(len(symbols) - 30, 0), len(symbols)))
        return [s for s in suffixes if any(pattern.startswith(s) for pattern in self.patterns)]

    def partial_bonus(self, begun):
        onward = {p: b for p, b in self.patterns.items() if p.startswith(begun) and p != begun}
        most = max([0, *onward.values()]) if begun != " " else 0
        rate = max([0, *(bonus / (len(pattern) - 1) for pattern, bonus in onward.items())])
        return min(max(0.3 * rate * (len(begun) - 1), most - self.prune), most)

    def state(self, prefix):
        """Of prefixes with the same state, only the best is kept."""
        if not (self.unspaced and self.known):
            return prefix
        words = ["<s>"] * 5 + [w if w in self.known else "<unk>" for w, _ in prefix.words]
        history = words[len(words) + 1 - len(self.word_lm or [0]) :]
        listed = self.completions(prefix.open) or self.begins_hotword(prefix.open)
        match = self.matches(self.symbols(prefix))[:1]
        return prefix.tokens, *history, prefix.open if listed else None, *match
