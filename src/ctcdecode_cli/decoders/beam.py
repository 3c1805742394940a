"""The beam decoder: its options, and the search that they call for."""

import copy
import math
import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from .. import limits
from ..emissions.checking import ScoreKind, as_matrix, to_log_probs, to_logits
from ..emissions.record import Matrix
from ..errors import InputError
from ..hypothesis import Hypothesis
from ..lm.model import LanguageModel
from ..search.fusion import FusionOptions, ShallowFusion
from ..search.lm_units import LmUnit
from ..search.words import Hotwords, Lexicon, hotword_bonuses
from ..text.language import check_language
from ..tokens.vocabulary import Vocabulary
from .base import MOST_JOINED, Decoder, Search
from .beam_search import BeamSearch
from .matching import Constraint, MatchSearch, best_matches

_RANGES = {
    "beam_size": (1, limits.BEAM_SIZE),
    "nbest": (1, limits.NBEST),
    "prune": (0, math.inf),
    "lm_weight": (0, limits.LM_WEIGHT),
    "word_bonus": (-limits.BONUS, limits.BONUS),
    "unknown_cost": (0, limits.BONUS),
}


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
        pattern: A regular expression that the whole text must match, as `re.fullmatch` would say.
            The hypotheses are then of the class `Match`, and there are none if nothing fits.
        choices: Texts, of which the result must be one. They are treated as a pattern is.
        language: Whose rules fold case, and say the numbers in hotwords. Default: the one that the
            tokens show, or else the hotwords'.

    Attributes:
        lm_unit: What the LM was taken to be over, if there is one.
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
        pattern: str | re.Pattern[str] | None = None,
        choices: Iterable[str] | None = None,
        language: str | None = None,
        frame_seconds: float = 1.0,
        scores: ScoreKind | None = None,
    ) -> None:
        super().__init__(vocabulary, frame_seconds=frame_seconds, scores=scores)
        model = lm if lm is None or isinstance(lm, LanguageModel) else LanguageModel(lm)
        if lm_weight is None:
            lm_weight = model.alpha if model and model.alpha is not None else 0.5
        if word_bonus is None:
            word_bonus = model.beta if model and model.beta is not None else 1.0
        self._language = None if language is None else check_language(language)
        self._has_lm, self._has_lexicon = model is not None, lexicon is not None
        self._options: dict[str, Any] = {}
        options = self._set_options(
            beam_size=beam_size,
            nbest=nbest,
            prune=prune,
            lm_weight=lm_weight,
            word_bonus=word_bonus,
            unknown_cost=unknown_cost,
            hotwords=hotwords,
            lm_context=(),
            sentence=not model or model.score_boundary,
        )
        self.constraint = None
        if pattern is not None or choices is not None:
            if self._has_lexicon:
                raise InputError(
                    "`lexicon` does not work with `pattern` or `choices`; leave it out"
                )
            self.constraint = Constraint(vocabulary, pattern, choices, self._language)
            self.may_be_cut = False
            if self.constraint.choices and not self.constraint.choices.in_phonemes:
                self.gives_phonemes = False
        self.fusion = None
        if self._has_lm or self._has_lexicon or options.hotwords:
            self.fusion = ShallowFusion(
                vocabulary,
                options,
                lm=model,
                lm_unit=lm_unit,
                lexicon=lexicon,
                language=self._language,
            )
        self.lm_unit = self.fusion.lm_unit if self.fusion else None
        if self._has_lexicon:
            self.gives_phonemes, self.joint = False, " "

    def replace(self, **changes: Any) -> BeamDecoder:
        """A decoder with other options that shares this one's tables, and so is made at once.

        It takes `beam_size`, `nbest`, `prune`, `lm_weight`, `word_bonus`, `unknown_cost` and
        `hotwords`, and two more. With a lexicon, other hotwords, `prune` or `unknown_cost` take as
        long as a new decoder does.

        Args:
            lm_context: The LM's words before the utterance.
            sentence: Whether the LM scores it from `<s>` to `</s>`.
        """
        if unknown := changes.keys() - self._options.keys():
            raise InputError(f"`{min(unknown)}` cannot be replaced; make a new decoder")
        other = copy.copy(self)
        options = other._set_options(**changes)
        if self.fusion:
            other.fusion = self.fusion.replace(options)
        elif options.hotwords:
            other.fusion = ShallowFusion(self.vocabulary, options, language=self._language)
        return other

    def reweighted(self, lm_weight: float, word_bonus: float) -> BeamDecoder:
        return self.replace(lm_weight=lm_weight, word_bonus=word_bonus)

    def _set_options(self, **changes: Any) -> FusionOptions:
        self._options = given = self._options | changes
        if "hotwords" in changes:
            given["hotwords"] = hotword_bonuses(given["hotwords"] or ())
        for name, (lowest, highest) in _RANGES.items():
            if name in changes and (name, given[name]) != ("prune", None):
                limits.check_range(f"`{name}`", given[name], lowest, highest)
        self.beam_size, self.nbest = int(given["beam_size"]), int(given["nbest"])
        self.lm_weight, self.word_bonus = given["lm_weight"], given["word_bonus"]
        self.prune = self.match_prune = unweighted = token_prune = given["prune"]
        if self.prune is None:
            # A word's score can still change by several nats when the word ends, a lexicon can rule
            # out the best prefix, and the runners-up of an n-best list can lie far below the best.
            for_lm, for_nbest = 2 * self._has_lm * self.lm_weight, 8 * (self.nbest > 1)
            unweighted = 7.0 + 2 * self._has_lexicon + for_nbest
            self.prune, token_prune = unweighted + for_lm, unweighted + for_lm - for_nbest
            # A constraint's runners-up may lie any distance below the best.
            self.match_prune = math.inf if self.nbest > 1 else self.prune + 3
        return FusionOptions(
            lm_weight=self.lm_weight,
            word_bonus=self.word_bonus,
            unknown_cost=given["unknown_cost"],
            hotwords=given["hotwords"],
            prune=unweighted,
            token_prune=token_prune,
            lm_context=tuple(given["lm_context"]),
            sentence=given["sentence"],
        )

    def start(self) -> Search:
        return MatchSearch(self, self.constraint) if self.constraint else BeamSearch(self)

    def decode(self, log_probs: Any) -> list[Hypothesis]:
        logits = to_logits(as_matrix(log_probs, len(self.vocabulary)), self.scores)
        return self._constrained(BeamSearch(self).decode(logits), logits)

    def decode_group(self, items: Sequence[Any]) -> list[list[Hypothesis]]:
        # An utterance takes about as long as waking a thread that waits for the GIL, so threads
        # gain only if many are searched in one call.
        matrices = [as_matrix(item, len(self.vocabulary)) for item in items]
        if self.nbest > 1 or not 1 < len(items) <= MOST_JOINED:
            return super().decode_group(matrices)
        logits = [to_logits(matrix, self.scores) for matrix in matrices]
        found = BeamSearch(self, more_prefixes=4 * max(map(len, logits))).best_of_each(logits)
        return [
            self._constrained([best], own) if best else self.decode(matrix)
            for best, own, matrix in zip(found, logits, matrices, strict=True)
        ]

    def _constrained(self, free: list[Hypothesis], logits: Matrix) -> list[Hypothesis]:
        if not self.constraint:
            return free
        return best_matches(self, free, partial(to_log_probs, logits, "logits"))
