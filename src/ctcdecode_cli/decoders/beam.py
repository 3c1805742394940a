"""The beam decoder: its options, and the arrays that its kernel works on."""

import copy
import math
import os
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from .. import limits
from ..emissions.checking import MOST_JOINED, ScoreKind, as_matrix, joined_log_probs
from ..emissions.record import Matrix
from ..hypothesis import Hypothesis
from ..lm.model import LanguageModel
from ..search.guide import Guide
from ..search.lm_units import LmUnit
from ..search.loop import ENDING, ENTRY, MASK_BITS, STATE, advance, begin, conclude, search_each
from ..search.prefixes import PREFIX, empty_prefix, trace
from ..search.words import Hotwords, Lexicon
from ..tokens.vocabulary import Vocabulary
from .base import Decoder, Search

_ROOT = empty_prefix()
_MOST_SPARES, _MOST_SPARE_BYTES = 4, 1 << 22


class BeamDecoder(Decoder):
    """CTC prefix beam search, with an optional language model, lexicon and hotwords.

    It maximises `ln P_ctc + lm_weight * ln P_lm + word_bonus * (LM units) + hotword bonuses`.

    Args:
        nbest: The most hypotheses to return. Each has a different text.
        prune: Drop prefixes this many nats below the best; `math.inf` leaves only the beam size.
            Default: 7, plus twice the LM weight, 2 for a lexicon, and 8 for an n-best list.
        lm: An ARPA file, a KenLM binary, or a folder as pyctcdecode saves it, over words or tokens.
        lm_weight: Default: the folder's `alpha`, or else 0.5.
        word_bonus: Default: the folder's `beta`, or else 1.
        lm_unit: Overrides which of the two it is taken for.
        unknown_cost: Nats off ln P_lm for each letter of a word that the LM does not list.
        lexicon: `"cmudict"`, a file, or each word's pronunciations. Only its words are allowed.
        hotwords: Phrases, as `"PHRASE"` or `"PHRASE:BONUS"`, or mapped to their bonuses.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        beam_size: int = 32,
        *,
        nbest: int = 1,
        prune: float | None = None,
        lm: LanguageModel | str | os.PathLike[str] | None = None,
        lm_weight: float | None = None,
        word_bonus: float | None = None,
        lm_unit: LmUnit | None = None,
        unknown_cost: float = 1.5,
        lexicon: Lexicon | None = None,
        hotwords: Hotwords = (),
        frame_seconds: float = 1.0,
        scores: ScoreKind | None = None,
    ) -> None:
        super().__init__(vocabulary, frame_seconds=frame_seconds, scores=scores)
        limits.check_range("--beam-size", beam_size, 1, limits.BEAM_SIZE)
        limits.check_range("--nbest", nbest, 1, limits.NBEST)
        limits.check_range("--unknown-cost", unknown_cost, 0, limits.BONUS)
        model = lm if lm is None or isinstance(lm, LanguageModel) else LanguageModel(lm)
        if lm_weight is None:
            lm_weight = model.alpha if model and model.alpha is not None else 0.5
        if word_bonus is None:
            word_bonus = model.beta if model and model.beta is not None else 1.0
        self.lm_weight, self.word_bonus = lm_weight, word_bonus
        # A word's score can still change by several nats when the word ends, a lexicon can rule
        # out the best prefix, and the runners-up of an n-best list can lie far below the best.
        default = 7.0 + 2 * (lexicon is not None) + 8 * (nbest > 1)
        self._prune = default if prune is None else prune
        self._prune_per_weight = 2.0 if prune is None and lm is not None else 0.0
        limits.check_range("--prune", self._prune, 0, math.inf)
        self.beam_size, self.nbest = int(beam_size), int(nbest)
        self.prune = self._prune + self._prune_per_weight * lm_weight
        self._spare: list[_Space] = []  # making one takes a tenth as long as a whole search
        self.guide = None
        if lm is not None or lexicon is not None or hotwords:
            guide = Guide(vocabulary, model, lm_unit, unknown_cost, lexicon, hotwords, self._prune)
            self.guide = guide.weighted(lm_weight, word_bonus)
        if lexicon is not None:
            self.gives_phonemes, self.joint = False, " "

    def start(self) -> Search:
        try:
            space = self._spare.pop()
        except IndexError:
            space = _Space(self)
        return _BeamSearch(self, space if space.beam_size == self.beam_size else _Space(self))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_spare": []}

    def decode_group(self, items: Sequence[Any]) -> list[list[Hypothesis]]:
        # An utterance takes about as long as waking a thread that waits for the GIL, so threads
        # gain only if many are searched in one call.
        matrices = [as_matrix(item, len(self.vocabulary)) for item in items]
        if self.nbest > 1 or not 1 < len(items) <= MOST_JOINED:
            return super().decode_group(matrices)
        log_probs = joined_log_probs(matrices, self.scores)
        lengths = list(map(len, matrices))
        search = _BeamSearch(self, _Space(self, 4 * max(lengths)))
        found = search.best_of_each(log_probs, [*accumulate(lengths)])
        return [[best] if best else self.decode(m) for best, m in zip(found, matrices, strict=True)]

    def reweighted(self, lm_weight: float, word_bonus: float) -> "BeamDecoder":
        """A decoder with other weights that shares this one's tables, and so is made at once."""
        other = copy.copy(self)
        other.lm_weight, other.word_bonus = lm_weight, word_bonus
        other.guide = self.guide and self.guide.weighted(lm_weight, word_bonus)
        other.prune = self._prune + self._prune_per_weight * lm_weight
        return other


class _Space:
    """The arrays that the kernel works in."""

    def __init__(self, decoder: BeamDecoder, more_prefixes: int = 0) -> None:
        room, columns = 2 * decoder.beam_size + 8, len(decoder.vocabulary)
        self.beam_size = decoder.beam_size
        homophones = decoder.guide.most_homophones if decoder.guide else 1
        self.state, self.entries = np.empty(1, STATE), np.empty((2, room), ENTRY)
        self.prefixes = np.empty(1024 + 4 * room + more_prefixes, PREFIX)
        self.endings = np.empty(decoder.beam_size * homophones + 1, ENDING)
        self.scratch, self.shortlist = np.empty((2, room)), np.empty(columns, np.uint32)
        self.ahead = np.empty(max(columns, 2048) + MASK_BITS, np.float32)

    def grow(self) -> None:
        grown = np.empty(2 * len(self.prefixes), PREFIX)
        grown.view(np.uint8)[: self.prefixes.nbytes] = self.prefixes.view(np.uint8)
        self.prefixes = grown


class _BeamSearch(Search):
    def __init__(self, decoder: BeamDecoder, space: _Space) -> None:
        self._decoder, self._guide, self._space = decoder, decoder.guide, space
        super().__init__(decoder)
        self._rules = decoder.guide.rules if decoder.guide else None
        self._root = decoder.guide.root if decoder.guide else _ROOT
        begin(self._root, self.vocabulary.blank, space.state, space.prefixes, space.entries)

    def __del__(self) -> None:
        spare = self._decoder._spare
        if len(spare) < _MOST_SPARES and self._space.prefixes.nbytes < _MOST_SPARE_BYTES:
            spare.append(self._space)

    def advance(self, log_probs: Matrix) -> None:
        while (done := advance(log_probs.ravel(), *self._settings())) < len(log_probs):
            log_probs = log_probs[done:]
            self._space.grow()

    def partial(self) -> list[Hypothesis]:
        return self._hypotheses(final=False)

    def finish(self) -> list[Hypothesis]:
        # If the lexicon lets no prefix end here, the unfinished word is left out.
        return self._hypotheses(final=True) or self._hypotheses(final=False)

    def best_of_each(self, log_probs: Matrix, stops: list[int]) -> Iterator[Hypothesis | None]:
        """For whole utterances laid end to end. None stands for one that needs its own search."""
        best, firsts = np.empty(len(stops), ENDING), np.empty(len(stops), np.int64)
        paths = np.empty((2, len(log_probs)), np.int32)
        given = log_probs.ravel(), np.array(stops), self._root, self._space.endings
        search_each(*given, best, firsts, paths, self._settings())
        for start, stop, first, ending in zip([0, *stops], stops, firsts.tolist(), best.tolist()):  # noqa: B905
            self._chunks, self.frames = [log_probs[start:stop]], stop - start
            yield None if first < 0 else self._read(ending, paths[:, first:stop])

    def _settings(self) -> tuple[Any, ...]:
        space = self._space
        return (
            self.vocabulary.blank, space.beam_size, math.exp(-self._decoder.prune),
            self._rules, space.state, space.prefixes, space.entries, space.scratch, space.ahead,
            space.shortlist,
        )  # fmt: skip

    def _hypotheses(self, final: bool) -> list[Hypothesis]:
        nbest, space, endings = self._decoder.nbest, self._space, self._space.endings
        count = conclude(self._rules, final, space.state, space.prefixes, space.entries, endings)
        order = range(count) if nbest == 1 else np.argsort(-endings["score"][:count], kind="stable")
        path = np.empty((2, self.frames), np.int32)
        found: dict[str, Hypothesis] = {}
        for i in order:
            ending = endings.item(i)
            first = trace(space.prefixes, ending[3], path, self.frames)
            hypothesis = self._read(ending, path[:, first:])
            found.setdefault(hypothesis.text, hypothesis)
            if len(found) == nbest:
                break
        return list(found.values())

    def _read(self, ending: Sequence[Any], path: np.ndarray) -> Hypothesis:
        score, acoustic_score, lm_score, _, last_word = ending
        spelling = self._guide.spelling(path, last_word) if self._guide else None
        return self.hypothesis(path[0].tolist(), score, acoustic_score, lm_score, spelling)
