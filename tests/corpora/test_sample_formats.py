"""Sample formats, and clips that are very short."""

import gc
import tracemalloc

import numpy as np
import pytest
import soundfile
from helpers import CLIP, objects, write_arpa

from ctcdecode_cli import BeamDecoder, InputError, Vocabulary, align

A, AB, ABC = Vocabulary("_a"), Vocabulary("_ab"), Vocabulary("_abc")


def test_too_little_audio():
    with pytest.raises(InputError, match="at least 3 frames"):
        align([[0.5, 0.5]] * 2, "aa", A)
    assert [(t.start, t.end) for t in align([[0.5, 0.5]] * 3, "aa", A).tokens] == [(0, 1), (2, 3)]


def test_leaks():
    lm = write_arpa("lm", {f"{n:b}".translate({48: "a", 49: "b"}): -3 for n in range(2000)})
    vocabulary = Vocabulary("_|ab")
    rows = np.random.default_rng(0).dirichlet([1] * 4, 30)

    def held_after_a_round():
        for _ in range(50):
            decoder = BeamDecoder(vocabulary, lm=lm)
            for _ in range(20):
                assert decoder.decode(rows)[0].tokens
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after_a_round()
    tracemalloc.start()
    try:
        first, second = held_after_a_round(), held_after_a_round()
    finally:
        tracemalloc.stop()
    assert second - first < 20_000


def test_sample_formats(run):
    samples, rate = soundfile.read(CLIP)
    names = [f"{subtype}.wav" for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")]
    for name in names:
        soundfile.write(name, samples, rate, name[:-4])
    texts = [o["hypotheses"][0]["text"] for o in objects(run("decode", *names, "--format", "json"))]
    assert texts[0] and texts == [texts[0]] * 5
