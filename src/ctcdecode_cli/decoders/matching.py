"""Finding the best texts that a pattern or a list of choices allows."""

import copy
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from .. import limits
from ..emissions.record import Matrix
from ..errors import InputError, about
from ..hypothesis import Hypothesis, Match
from ..search.constraints.automaton import REJECTED, TokenAutomaton, find_ending
from ..search.constraints.choices import Choices
from ..search.constraints.exclusion import without_texts
from ..search.constraints.guide import Guide, blocks, last_look_ahead, with_position
from ..tokens.vocabulary import Vocabulary
from .base import Search
from .beam_search import BeamSearch

if TYPE_CHECKING:
    from .beam import BeamDecoder

_IMPOSSIBLE = -1e4  # a log-probability; sums of lower ones would lose all precision in float32
_MANY_POSITIONS = 20_000  # for which the look-ahead costs more than a wide beam without it
_WIDE_BEAM, _WIDE_PRUNE = 128, 30.0


class Constraint:
    """A pattern or choices, compiled for one vocabulary."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        pattern: str | re.Pattern[str] | None,
        choices: Iterable[str] | None,
        language: str | None,
    ) -> None:
        self._vocabulary = vocabulary
        self.choices: Choices | None = None
        if choices is None:
            from ..search.constraints.pattern import compile_pattern  # its library is slow to load

            self.automaton = compile_pattern(pattern or "", vocabulary)
            return
        if pattern is not None:
            raise InputError("give `pattern` or `choices`, not both")
        texts = list(choices) if isinstance(choices, Iterable) else [choices]
        if isinstance(choices, str) or not all(isinstance(text, str) for text in texts):
            raise InputError("`choices` must be a list of strings")
        with about("`choices`"):
            self.choices = Choices(texts, vocabulary, language)
        self.automaton = self.choices.automaton

    def matches(self, hypotheses: Sequence[Hypothesis], free: Hypothesis) -> list[Match]:
        """Those before the first that does not match. Each text comes once."""
        found: dict[str, Match] = {}
        for one in hypotheses:
            ending = find_ending(self.automaton, np.array(one.token_ids, np.int32))
            if ending == REJECTED:
                break
            readings = [(one.text, one.find_spans)]
            if choices := self.choices:
                readings = [
                    (choices.texts[i], partial(choices.find_spans, i, one))
                    for i in choices.endings[ending]
                ]
            scores = one.score, one.acoustic_score, one.lm_score
            margin = max(free.score - one.score, 0.0)
            for text, spans in readings:
                found.setdefault(
                    text, Match(text, *scores, one.token_ids, spans, margin, free.text)
                )
        return list(found.values())

    def without(self, matches: Sequence[Match]) -> TokenAutomaton | None:
        """The automaton for the other texts, unless it would be too large."""
        automaton, spelled = self.automaton, [match.token_ids for match in matches]
        if not self.choices:
            return without_texts(automaton, spelled, self._vocabulary)
        texts = {match.text for match in matches}
        taken = [
            i
            for i, some in enumerate(self.choices.endings)
            if texts.issuperset(self.choices.texts[text] for text in some)
        ]
        endings = automaton.endings.copy()
        endings[np.isin(endings, taken)] = REJECTED
        return automaton._replace(endings=endings)


def best_matches(
    decoder: "BeamDecoder",
    free: list[Hypothesis],
    frames: Callable[[], Matrix],
    like: Search | None = None,
) -> list[Hypothesis]:
    """From the hypotheses of the search with no constraint, by the cheapest way that settles it.

    `frames` gives their log-probabilities, and `like` is the search whose times they should have.
    """
    constraint, nbest = decoder.constraint, decoder.nbest
    assert constraint
    found = constraint.matches(free, free[0])
    if len(found) >= nbest:  # nothing can be better
        return [*found[:nbest]]
    log_probs, automaton = frames(), constraint.automaton
    beam_size = max(decoder.beam_size, min(4 * nbest, limits.BEAM_SIZE))

    if len(automaton.positions) > _MANY_POSITIONS:
        last = last_look_ahead(automaton)
        search = _GuidedSearch(decoder, automaton, max(beam_size, _WIDE_BEAM), _WIDE_PRUNE, like)
        search.follow(log_probs, np.stack([last, np.zeros_like(last)]))
        found = constraint.matches(search.finish(), free[0])[:nbest]
        # No prefix of a text lies further below its frame's best than the text's own margin.
        if len(found) == nbest and search.has_kept(found[-1].margin):
            return [*found]

    log_probs = np.where(log_probs < _IMPOSSIBLE, np.float32(-np.inf), log_probs)
    found = []
    while True:
        search = _GuidedSearch(decoder, automaton, beam_size, decoder.match_prune, like)
        more = constraint.matches(search.look_ahead_through(log_probs), free[0])
        known = {match.text for match in found}  # which may come again beside a homophone
        more = [match for match in more if match.text not in known]
        # Other spellings of the best texts can crowd the runners-up out of the beam. So those that
        # are certain are taken out of the automaton, and the rest are sought again.
        certain = [one for one in more if search.has_kept(more[0].score - one.score)] or more[:1]
        if not more or len(found + certain) >= nbest or decoder.match_prune < math.inf:
            break
        if (smaller := constraint.without(found + certain)) is None:
            break
        found, automaton = found + certain, smaller
    return [*sorted(found + more, key=lambda match: -match.score)[:nbest]]


class MatchSearch(BeamSearch):
    """It searches with no constraint as the frames come, and finds the matches at the end."""

    def __init__(self, decoder: "BeamDecoder", constraint: Constraint) -> None:
        super().__init__(decoder)
        self._decoder, self._automaton = decoder, constraint.automaton
        self._begun: _GuidedSearch | None = None  # only for partial results
        self._followed = 0  # chunks

    def partial(self) -> list[Hypothesis]:
        """The best beginnings of a match, as the model's own tokens print."""
        decoder, nothing_known = self._decoder, np.zeros((1, len(self._automaton.positions)), "f4")
        self._begun = self._begun or _GuidedSearch(
            decoder, self._automaton, decoder.beam_size, decoder.prune, self
        )
        for chunk in self._chunks[self._followed :]:
            self._begun.follow(chunk, nothing_known)
        self._followed = len(self._chunks)
        return self._begun.partial()[: decoder.nbest]

    def finish(self) -> list[Hypothesis]:
        chunks = self._chunks or [np.empty((0, len(self.vocabulary)), np.float32)]
        return best_matches(self._decoder, super().finish(), lambda: np.concatenate(chunks), self)


class _GuidedSearch(BeamSearch):
    """The beam search, with the automaton as one of its rules."""

    def __init__(
        self,
        decoder: "BeamDecoder",
        automaton: TokenAutomaton,
        beam_size: int,
        prune: float,
        like: Search | None,
    ) -> None:
        decoder = copy.copy(decoder)
        decoder.beam_size, decoder.prune, decoder.scores = beam_size, prune, "logits"
        if decoder.nbest > 1:  # several texts may be the same choice
            decoder.nbest = beam_size
        super().__init__(decoder)
        if like:
            self.first_frame, self.clock = like.first_frame, like.clock
        tightest = np.zeros(1)
        if self._tables:  # this drops candidates too
            tightest[0] = self._tables.settings["min_token_ratio"][0]
        root, nothing = with_position(self._space.root), np.empty((0, 0), np.float32)
        self._guide = Guide(automaton, nothing, nothing, tightest)
        prefixes = np.empty(len(self._space.prefixes), root.dtype)
        self._space = self._space._replace(root=root, prefixes=prefixes, guide=self._guide)

    def follow(self, log_probs: Matrix, look_ahead: Matrix) -> None:
        guide = self._guide._replace(log_probs=log_probs, look_ahead=look_ahead)
        self._space = self._space._replace(guide=guide)
        self.feed(log_probs)

    def look_ahead_through(self, log_probs: Matrix) -> list[Hypothesis]:
        """Search a whole utterance. Each hypothesis is a match."""
        automaton, start = self._guide.automaton, 0.0
        last = last_look_ahead(automaton)
        for block, table in blocks(automaton, log_probs, self.vocabulary.blank, last):
            if not self.frames:  # the beam's look-ahead is relative to the empty prefix's
                start = float(table[-1, 0])
            if start == -math.inf:
                return []
            self.follow(block, table)
        return [
            replace(one, score=one.score + start, acoustic_score=one.acoustic_score + start)
            for one in self.finish()
        ]

    def has_kept(self, nats: float) -> bool:
        """Whether no prefix was pruned that lay only so far below its frame's best."""
        return bool(math.exp(-nats) > self._guide.tightest[0])
