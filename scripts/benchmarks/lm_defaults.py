"""Word errors and speed with irstlm's 3-gram beside ctc-beam-decoder, with nothing tuned."""

import ctc_beam_decoder
import peers
from common import in_turn, row
from guided import best_text, words_of
from lm_inputs import irstlm_lm, large_set

from ctcdecode_cli import BeamDecoder, LanguageModel

COLUMNS = "words", "our errors", "ctc-beam-decoder's", "our us a frame", "its", "times as fast"


def run(settings):
    lm = LanguageModel(irstlm_lm(settings))
    row("split", "settings", *COLUMNS)
    for split in ("dev-other", "dev-clean"):
        data = large_set(settings, split)
        make = peers.with_word_lm(ctc_beam_decoder, data.vocabulary, lm.path, words_of(lm))
        ours = BeamDecoder(data.vocabulary, lm=lm)
        row(split, "each one's defaults", *beside(data, ours, make()))
        ours = BeamDecoder(data.vocabulary, 100, lm=lm)
        row(split, "ours, at beam 100 for both", *beside(data, ours, make(0.5, 1.0)))


def beside(data, decoder, peer):
    """The figures of COLUMNS."""
    passes = [lambda d=d: list(map(d, data.matrices)) for d in (best_text(decoder), peer)]
    words = sum(len(reference.split()) for reference in data.references)
    errors = [round(data.error_rate(texts()) * words / 100) for texts in passes]
    ours, theirs = (1e6 * seconds / data.frames for seconds in in_turn(*passes, rounds=3))
    return words, *errors, ours, theirs, theirs / ours
