"""Decoders for a model that has an attention decoder."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .. import limits
from ..alignment.spans import make_spans
from ..emissions.record import AttentionModel, Emissions, Matrix
from ..errors import InputError
from ..hypothesis import Hypothesis, Spans
from ..tokens.vocabulary import Vocabulary
from .base import Decoder, Search, unpad
from .beam import BeamDecoder

_MOST_BEAM = 256
_MOST_FRAMES = 100_000  # of a batch, times the beam size: the cap on memory


class _EncodedSearch(Search):
    """Keeps the encoder's output beside the emissions."""

    def __init__(self, decoder: Decoder) -> None:
        super().__init__(decoder)
        self._encoded: list[Matrix] = []

    def feed(self, chunk: Any) -> None:
        if not isinstance(chunk, Emissions) or chunk.encoded is None:
            raise InputError("this decoder needs the model's own output, not a saved matrix")
        super().feed(chunk)
        self._encoded.append(chunk.encoded)

    @property
    def encoded(self) -> Matrix:
        return np.concatenate(self._encoded)


class AttentionDecoder(Decoder):
    """Decodes with the attention decoder alone. A beam of 1 is greedy."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        attention_model: AttentionModel,
        beam_size: int = 1,
        nbest: int = 1,
    ) -> None:
        super().__init__(vocabulary)
        limits.check_range("`beam_size`", beam_size, 1, _MOST_BEAM)
        limits.check_range("`nbest`", nbest, 1, beam_size)
        self.attention_model, self.beam_size, self.nbest = attention_model, beam_size, nbest

    def start(self) -> _AttentionSearch:
        return _AttentionSearch(self)

    def decode_batch(
        self, batch: Iterable[Any], lengths: Any = None, *, threads: int | None = None
    ) -> list[list[Hypothesis]]:
        searches = []
        for item in unpad(batch, lengths):
            searches.append(self.start())
            searches[-1].feed(item)
        return self.finish_together(searches)

    def finish_together(self, searches: list[_AttentionSearch]) -> list[list[Hypothesis]]:
        heard = [search for search in searches if search.frames]
        longest = max((search.frames for search in heard), default=1)
        size = max(_MOST_FRAMES // (longest * self.beam_size), 1)
        decoded = (
            texts
            for at in range(0, len(heard), size)
            for texts in self.attention_model.beam_search(
                [s.encoded for s in heard[at : at + size]], self.beam_size
            )
        )
        return [
            [search.timed_hypothesis(*text) for text in next(decoded)[: self.nbest]]
            if search.frames
            else [search.hypothesis([], 0.0)]
            for search in searches
        ]


class _AttentionSearch(_EncodedSearch):
    def __init__(self, decoder: AttentionDecoder) -> None:
        super().__init__(decoder)
        self._decoder = decoder
        self._has_ctc = False

    def advance(self, log_probs: Matrix) -> None:
        self._has_ctc = self._has_ctc or bool(np.ptp(log_probs))

    def finish(self) -> list[Hypothesis]:
        return self._decoder.finish_together([self])[0]

    def timed_hypothesis(self, ids: list[int], score: float) -> Hypothesis:
        by_ctc, encoded = self.hypothesis(ids, score), self.encoded

        def spans() -> Spans:
            """From the CTC head; with none, or with a text too long for it, from the attention."""
            if self._has_ctc:
                with suppress(InputError):
                    return by_ctc.find_spans()
            peaks = self._decoder.attention_model.attention_weights(encoded, ids)[:-1].argmax(1)
            room = len(encoded) / max(len(ids), len(encoded))
            # In order, and each with a duration, however the attention may have wandered.
            steps = room * np.arange(len(ids))
            slack = np.minimum(np.sort(peaks) - steps, len(encoded) - room * len(ids)).clip(0)
            firsts = np.maximum.accumulate(slack) + steps
            confidence = np.full(len(ids), math.exp(score / (len(ids) + 1)))
            frames = range(self.first_frame, self.first_frame + len(encoded))
            measures = np.stack([firsts, firsts + room, confidence])
            return make_spans(ids, measures, frames, self.vocabulary, self.clock)

        return replace(by_ctc, find_spans=spans)


class RescoreDecoder(Decoder):
    """The attention decoder reranks the whole beam of a CTC search, which takes the `options`.

    The acoustic score is `(1 - attention_weight) * ln P_ctc + attention_weight * ln P_attention`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        attention_model: AttentionModel,
        beam_size: int = 8,
        nbest: int = 1,
        attention_weight: float = 0.3,
        **options: Any,
    ) -> None:
        super().__init__(vocabulary)
        limits.check_range("`beam_size`", beam_size, 1, _MOST_BEAM)
        limits.check_range("`nbest`", nbest, 1, beam_size)
        limits.check_range("`attention_weight`", attention_weight, 0, 1)
        self.attention_model, self.nbest, self.weight = attention_model, nbest, attention_weight
        self.first_pass = BeamDecoder(vocabulary, beam_size, nbest=beam_size, **options)
        self.may_be_cut = self.first_pass.may_be_cut

    def start(self) -> Search:
        return _RescoreSearch(self)


class _RescoreSearch(_EncodedSearch):
    def __init__(self, decoder: RescoreDecoder) -> None:
        super().__init__(decoder)
        self._decoder, self._beam = decoder, decoder.first_pass.start()

    def advance(self, log_probs: Matrix) -> None:
        self._beam.first_frame, self._beam.clock = self.first_frame, self.clock
        self._beam.feed(log_probs)

    def partial(self) -> list[Hypothesis]:
        return self._beam.partial()[: self._decoder.nbest]

    def is_inside_phrase(self) -> bool:
        return self._beam.is_inside_phrase()

    def finish(self) -> list[Hypothesis]:
        candidates = self._beam.finish()
        if not (self.frames and candidates):
            return candidates
        scores = self._decoder.attention_model.score(
            self.encoded, [list(c.token_ids) for c in candidates]
        )
        rescored = []
        for old, score in zip(candidates, scores, strict=True):
            change = self._decoder.weight * (score - old.acoustic_score)
            rescored.append(
                replace(old, score=old.score + change, acoustic_score=old.acoustic_score + change)
            )
        return sorted(rescored, key=lambda new: -new.score)[: self._decoder.nbest]
