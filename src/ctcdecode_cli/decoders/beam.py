"""The beam decoder: its options, and the arrays that its kernel works on."""

import copy
import math
import os

import numpy as np

from .. import limits
from ..emissions import Matrix
from ..hypothesis import Hypothesis
from ..lm.model import LanguageModel
from ..scores import ScoreKind
from ..vocabulary import Vocabulary
from .base import Decoder, Search
from .beam_kernel import ENDING, ENTRY, MASK_BITS, STATE, advance, begin, conclude
from .guide import Guide, Hotwords, Lexicon, LmUnit
from .prefixes import PREFIX, empty_prefix, trace

_ROOT = empty_prefix()


class BeamDecoder(Decoder):
    """CTC prefix beam search, with an optional language model, lexicon and hotwords.

    It maximises `ln P_ctc + lm_weight * ln P_lm + word_bonus * (LM units) + hotword bonuses`.

    Args:
        nbest: The most hypotheses to return. Each has a different text.
        prune: Drop prefixes this many nats below the best; `math.inf` leaves only the beam size.
            Default: 7, plus twice the LM weight, 4 with a lexicon, and 8 for an n-best list.
        lm: An ARPA file over words or over tokens.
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
        lm_weight: float = 0.5,
        word_bonus: float = 1.0,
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
        # A word's score can still change by several nats when the word ends, and the runners-up
        # that an n-best list is for can lie far below the best.
        self._prune = 7.0 + 4 * (lexicon is not None) + 8 * (nbest > 1) if prune is None else prune
        self._prune_per_weight = 2.0 if prune is None and lm is not None else 0.0
        limits.check_range("--prune", self._prune, 0, math.inf)
        self.beam_size, self.nbest = int(beam_size), int(nbest)
        self.prune = self._prune + self._prune_per_weight * lm_weight
        self.guide = None
        if lm is not None or lexicon is not None or hotwords:
            model = lm if lm is None or isinstance(lm, LanguageModel) else LanguageModel(lm)
            guide = Guide(vocabulary, model, lm_unit, unknown_cost, lexicon, hotwords, self._prune)
            self.guide = guide.weighted(lm_weight, word_bonus)
        if lexicon is not None:
            self.gives_phonemes, self.joint = False, " "

    def start(self) -> Search:
        return _BeamSearch(self)

    def reweighted(self, lm_weight: float, word_bonus: float) -> "BeamDecoder":
        """A decoder with other weights that shares this one's tables, and so is made at once."""
        other = copy.copy(self)
        other.guide = self.guide and self.guide.weighted(lm_weight, word_bonus)
        other.prune = self._prune + self._prune_per_weight * lm_weight
        return other


class _BeamSearch(Search):
    def __init__(self, decoder: BeamDecoder) -> None:
        super().__init__(decoder)
        self._decoder, self._guide = decoder, decoder.guide
        self._rules = decoder.guide.rules if decoder.guide else None
        room, columns = 2 * decoder.beam_size + 8, len(self.vocabulary.tokens)
        self._state, self._entries = np.empty(1, STATE), np.empty((2, room), ENTRY)
        self._prefixes = np.empty(1024 + 4 * room, PREFIX)
        self._scratch, self._shortlist = np.empty((2, room)), np.empty(columns, np.uint32)
        self._ahead = np.empty(max(columns, 2048) + MASK_BITS, np.float32)
        root = decoder.guide.root if decoder.guide else _ROOT
        begin(root, self.vocabulary.blank, self._state, self._prefixes, self._entries)

    def advance(self, log_probs: Matrix) -> None:
        keep = math.exp(-self._decoder.prune)
        while True:
            done = advance(
                log_probs.ravel(), self.vocabulary.blank, self._decoder.beam_size, keep,
                self._rules, self._state, self._prefixes, self._entries, self._scratch,
                self._ahead, self._shortlist,
            )  # fmt: skip
            if done == len(log_probs):
                return
            log_probs = log_probs[done:]
            grown = np.empty(2 * len(self._prefixes), PREFIX)
            grown.view(np.uint8)[: self._prefixes.nbytes] = self._prefixes.view(np.uint8)
            self._prefixes = grown

    def partial(self) -> list[Hypothesis]:
        return self._hypotheses(final=False)

    def finish(self) -> list[Hypothesis]:
        # If the lexicon lets no prefix end here, the unfinished word is left out.
        return self._hypotheses(final=True) or self._hypotheses(final=False)

    def _hypotheses(self, final: bool) -> list[Hypothesis]:
        guide, nbest = self._guide, self._decoder.nbest
        room = self._decoder.beam_size * (guide.most_homophones if guide else 1) + 1
        endings = np.empty(room, ENDING)
        count = conclude(self._rules, final, self._state, self._prefixes, self._entries, endings)
        order = range(count) if nbest == 1 else np.argsort(-endings["score"][:count], kind="stable")
        path = np.empty((2, self.frames), np.int32)
        found: dict[str, Hypothesis] = {}
        for i in order:
            score, acoustic_score, lm_score, node, last_word = endings.item(i)
            first = trace(self._prefixes, node, path)
            spelling = guide.spelling(path[1, first:], last_word) if guide else None
            ids = path[0, first:].tolist()
            hypothesis = self.hypothesis(ids, score, acoustic_score, lm_score, spelling)
            found.setdefault(hypothesis.text, hypothesis)
            if len(found) == nbest:
                break
        return list(found.values())
