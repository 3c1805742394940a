"""pyctcdecode's interface, on `BeamDecoder`. docs/switching.md says how each argument maps."""

import json
import logging
import os
import shutil
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path
from typing import Any, Self

from ..decoders.beam import BeamDecoder
from ..errors import InputError
from ..files.writing import write_atomically, write_text
from ..hypothesis import Hypothesis
from ..lm.model import LanguageModel
from ..tokens.vocabulary import Vocabulary
from .beams import Beams
from .labels import alphabet_of, vocabulary_of

LmState = tuple[str, ...] | None  # the last words, which are all that an n-gram model remembers
FilePath = str | os.PathLike[str]

_ALPHA, _BETA, _UNKNOWN_OFFSET = 0.5, 1.5, -10.0
_COST_PER_OFFSET = 1.5 / _UNKNOWN_OFFSET  # so that its default stands for ours
_TOKEN_LOGP = -5.0
_PADDING = -100

log = logging.getLogger(__name__)


def build_ctcdecoder(
    labels: Iterable[str],
    kenlm_model_path: FilePath | None = None,
    unigrams: Collection[str] | None = None,
    alpha: float = _ALPHA,
    beta: float = _BETA,
    unk_score_offset: float = _UNKNOWN_OFFSET,
    lm_score_boundary: bool = True,
) -> BeamSearchDecoderCTC:
    """A decoder for these labels, with an LM from an ARPA file or a KenLM binary."""
    lm = None if kenlm_model_path is None else LanguageModel(kenlm_model_path, unigrams=unigrams)
    decoder = BeamSearchDecoderCTC(vocabulary_of(labels), lm)
    decoder.reset_params(alpha, beta, unk_score_offset, lm_score_boundary)
    return decoder


class BeamSearchDecoderCTC:
    """Made by `build_ctcdecoder`, `load_from_dir` or `load_from_hf_hub`.

    `pool` and `prune_history` are accepted and not used: batches run on threads, and prefixes are
    never merged by their last words.
    """

    def __init__(self, vocabulary: Vocabulary, lm: LanguageModel | None = None) -> None:
        self._lm = lm
        self._decoder = BeamDecoder(vocabulary, lm=lm)
        self._attributes: dict[str, Any] = {}
        self._last: tuple[Any, BeamDecoder] | None = (
            None  # most calls repeat the last one's options
        )
        self.reset_params(_ALPHA, _BETA, _UNKNOWN_OFFSET, True)
        if lm:
            self.reset_params(lm.alpha, lm.beta, lm.unk_score_offset, lm.score_boundary)

    @classmethod
    def load_from_dir(cls, filepath: FilePath, unigram_encoding: str | None = None) -> Self:
        """From a folder with `alphabet.json`, and any `language_model/`, in UTF-8."""
        from ..tokens.vocabulary_files import read_vocabulary

        lm = Path(filepath, "language_model")
        vocabulary = read_vocabulary(Path(filepath, "alphabet.json"))
        return cls(vocabulary, LanguageModel(lm) if lm.exists() else None)

    @classmethod
    def load_from_hf_hub(
        cls, model_id: str, cache_dir: FilePath | None = None, **options: Any
    ) -> Self:
        from ..models.hub import fetch_decoder

        return cls.load_from_dir(fetch_decoder(model_id, cache_dir=cache_dir, **options))

    def save_to_dir(self, filepath: FilePath) -> None:
        with write_text(Path(filepath, "alphabet.json")) as file:
            json.dump(alphabet_of(self._decoder.vocabulary), file)
        if lm := self._lm:
            folder = Path(filepath, "language_model")
            with lm.path.open("rb") as source, write_atomically(folder / lm.path.name) as copy:
                shutil.copyfileobj(source, copy)
            with write_text(folder / "attrs.json") as file:
                json.dump(self._attributes, file)
            with write_text(folder / "unigrams.txt") as file:
                file.writelines(f"{lm.words[i]}\n" for i in lm.known.nonzero()[0])

    def reset_params(
        self,
        alpha: float | None = None,
        beta: float | None = None,
        unk_score_offset: float | None = None,
        lm_score_boundary: bool | None = None,
    ) -> None:
        names = ("alpha", "beta", "unk_score_offset", "score_boundary")
        given = zip(names, (alpha, beta, unk_score_offset, lm_score_boundary), strict=True)
        attributes = self._attributes | {name: value for name, value in given if value is not None}
        self._decoder = self._decoder.replace(
            lm_weight=attributes["alpha"],
            word_bonus=attributes["beta"],
            unknown_cost=attributes["unk_score_offset"] * _COST_PER_OFFSET,
            sentence=attributes["score_boundary"],
        )
        self._attributes, self._last = attributes, None

    def cleanup(self) -> None:
        """There is nothing to do: the LM is let go together with the decoder."""

    def decode(
        self,
        logits: Any,
        beam_width: int = 100,
        beam_prune_logp: float = -10.0,
        token_min_logp: float = _TOKEN_LOGP,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = 10.0,
        lm_start_state: LmState = None,
    ) -> str:
        prune_logp = self._for_the_best(beam_prune_logp, token_min_logp)
        decoder = self._with(beam_width, 1, prune_logp, hotwords, hotword_weight, lm_start_state)
        return decoder.decode(_unpadded(logits))[0].text

    def decode_beams(
        self,
        logits: Any,
        beam_width: int = 100,
        beam_prune_logp: float = -10.0,
        token_min_logp: float = _TOKEN_LOGP,
        prune_history: bool = False,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = 10.0,
        lm_start_state: LmState = None,
    ) -> Beams:
        """Each beam's text, LM state, words with their frames, acoustic score and whole score."""
        decoder = self._with(
            beam_width, beam_width, beam_prune_logp, hotwords, hotword_weight, lm_start_state
        )
        found = _within(decoder.decode(_unpadded(logits)), beam_prune_logp)
        return Beams.of(found, partial(self._state, lm_start_state))

    def decode_batch(
        self,
        pool: object,
        logits_list: Iterable[Any],
        beam_width: int = 100,
        beam_prune_logp: float = -10.0,
        token_min_logp: float = _TOKEN_LOGP,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = 10.0,
    ) -> list[str]:
        prune_logp = self._for_the_best(beam_prune_logp, token_min_logp)
        decoder = self._with(beam_width, 1, prune_logp, hotwords, hotword_weight)
        return [found[0].text for found in decoder.decode_batch(map(_unpadded, logits_list))]

    def decode_beams_batch(
        self,
        pool: object,
        logits_list: Iterable[Any],
        beam_width: int = 100,
        beam_prune_logp: float = -10.0,
        token_min_logp: float = _TOKEN_LOGP,
        prune_history: bool = False,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = 10.0,
    ) -> list[Beams]:
        """As `decode_beams` for each matrix, without the LM state."""
        decoder = self._with(beam_width, beam_width, beam_prune_logp, hotwords, hotword_weight)
        results = decoder.decode_batch(map(_unpadded, logits_list))
        return [Beams.of(_within(found, beam_prune_logp)) for found in results]

    def _for_the_best(self, beam_prune_logp: float, token_min_logp: float) -> float:
        """One threshold for its two, which makes its default for tokens our default."""
        return max(beam_prune_logp, token_min_logp - _TOKEN_LOGP - self._decoder.prune)

    def _with(
        self,
        beam_size: int,
        nbest: int,
        prune_logp: float,
        hotwords: Iterable[str] | None,
        bonus: float,
        state: LmState = None,
    ) -> BeamDecoder:
        phrases = [hotwords] if isinstance(hotwords, str) else hotwords or ()
        bonuses = dict.fromkeys(" ".join(phrases).split(), bonus)  # each word earns on its own
        key, last = (beam_size, nbest, prune_logp, bonuses, state), self._last
        if last and last[0] == key:
            return last[1]
        changes = {"beam_size": beam_size, "nbest": nbest, "prune": -prune_logp}
        try:
            decoder = self._decoder.replace(**changes, hotwords=bonuses, lm_context=state or ())
        except InputError:
            bonuses = {word: bonus for word in bonuses if self._can_spell(word)}
            decoder = self._decoder.replace(**changes, hotwords=bonuses, lm_context=state or ())
        self._last = key, decoder
        return decoder

    def _can_spell(self, word: str) -> bool:
        try:
            return bool(self._decoder.replace(hotwords={word: 1}))
        except InputError as error:
            log.warning("%s; it is left out", error)
            return False

    def _state(self, before: LmState, text: str) -> LmState:
        return (*(before or ()), *text.split())[-self._lm.order :] if self._lm else None


def _unpadded(logits: Any) -> Any:
    """transformers' `Trainer` pads logits with rows of -100."""
    if getattr(logits, "ndim", 0) == 2 and logits.shape[0] and logits[-1, 0] == _PADDING:
        return logits[(logits != _PADDING).any(1)]
    return logits


def _within(hypotheses: list[Hypothesis], prune_logp: float) -> list[Hypothesis]:
    return [one for one in hypotheses if one.score >= hypotheses[0].score + prune_logp]
