"""Aligned times beside pocketsphinx's HMM aligner, and the delay and hold that fit them best."""

import itertools
from dataclasses import asdict

import numpy as np
import soundfile
from common import row, sample
from pocketsphinx import Decoder

from ctcdecode_cli import align
from ctcdecode_cli.models import load_model


def run(settings, models=("lstm", "tacotron", "wav2vec2-phones")):
    tuning, test = (
        list(_truth(sample(settings, split, 36))) for split in ("dev-other", "dev-clean")
    )
    row(
        "model",
        "stored delay, hold",
        "best on dev-other",
        "dev-clean median ms: words",
        "phonemes",
        "uncorrected words",
    )
    for name in models:
        model = load_model(name)
        tuned, tested = (
            [(model.emit([audio])[0], *rest) for audio, *rest in s] for s in (tuning, test)
        )
        step = {"frame_seconds": model.clock.frame_seconds}
        grid = itertools.product(np.arange(0, 20) * 0.02, np.arange(0, 5) * 0.04)
        clocks = [
            {**step, "delay": round(delay, 2), "hold": round(hold, 2)} for delay, hold in grid
        ]
        best = min(
            clocks, key=lambda c, m=model, t=tuned: np.minimum(_gaps(m, t, c)[0], 200).mean()
        )
        words, phonemes = _gaps(model, tested, asdict(model.clock))
        medians = [
            f"{np.median(gaps):.0f}" if gaps else "-"
            for gaps in (words, phonemes, _gaps(model, tested, step)[0])
        ]
        row(
            name,
            (model.clock.delay, model.clock.hold),
            (float(best["delay"]), float(best["hold"])),
            *medians,
        )


def _truth(utterances):
    """The audio, the text, and each word's phonemes' (start, end), where every word is known."""
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    for utterance in utterances:
        samples, text = soundfile.read(utterance.path, dtype="int16")[0], utterance.text.lower()
        if not all(map(decoder.lookup_word, text.split())):
            continue
        try:
            for prepare in (lambda text=text: decoder.set_align_text(text), decoder.set_alignment):
                prepare()
                decoder.start_utt()
                decoder.process_raw(samples.tobytes(), full_utt=True)
                decoder.end_utt()
        except RuntimeError:
            continue
        words = [
            [(phone.start / 100, (phone.start + phone.duration) / 100) for phone in word]
            for word in decoder.get_alignment()
            if word.name[0] not in "<[("
        ]
        if len(words) == len(text.split()):
            yield samples / np.float32(32768), text, words


def _gaps(model, utterances, clock):
    """Milliseconds from our edges to theirs: of words, and of phonemes if the counts agree."""
    words, phonemes = [], []
    for emissions, text, truth in utterances:
        found = align(emissions, text, model.vocabulary, **clock)
        for word, theirs in zip(found.words, truth, strict=True):
            words += [1000 * abs(word.start - theirs[0][0]), 1000 * abs(word.end - theirs[-1][1])]
            ours = [token for token in found.tokens if word.start <= token.start < word.end]
            if model.vocabulary.kind == "phonemes" and len(ours) == len(theirs):
                phonemes += [
                    1000 * abs(t.start - start) for t, (start, _) in zip(ours, theirs, strict=True)
                ]
    return words, phonemes
