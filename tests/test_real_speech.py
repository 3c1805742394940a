"""Figures on the LibriSpeech sample in ../shared, when it is there."""

import numpy as np
import pytest
from helpers import SHARED, counts, needs_shared, objects

pytestmark = needs_shared
JSON = ("--format", "json")
WAV2VEC2 = [SHARED / "wav2vec2/dev-clean.npz", "--vocab", SHARED / "wav2vec2/vocab.json"]
WAV2VEC2 += ["--references", "dev-clean", "--root", SHARED, *JSON]


def test_index_0(run):
    [result] = objects(run("decode", "--index", 0, "--root", SHARED, *JSON))
    assert result["id"] == "1272-128104-0000"
    assert result["reference"].startswith(
        "M IH1 S T ER0 | K W IH1 L T ER0 | IH1 Z | DH AH0 | AH0 P"
    )
    run("emit", "dev-clean", "--root", SHARED, "--limit", 1, "-o", "e.npz")
    assert np.load("e.npz")[result["id"]].shape == (147 + 7, 56)  # with 0.3 s of silence after it


def test_the_bundled_model(run):
    [figures] = objects(run("eval", "dev-clean", "--root", SHARED, *JSON))
    assert (figures["utterances"], figures["corpus_utterances"]) == (151, 2703)
    assert figures["reference_length"] == 10_995 and len(figures["speakers"]) == 40
    assert figures["error_rate"] < 18


def test_wav2vec2_emissions(run):
    *errors, words = counts(run("eval", *WAV2VEC2, "--decoder", "greedy"))
    assert (sum(errors), words) == (73, 3100)


def test_a_word_lm_helps_on_noisy_speech(run):
    def errors(*options):
        folder = SHARED / "wav2vec2"
        saved = folder / "dev-other.npz", "--vocab", folder / "vocab.json"
        result = run("eval", *saved, "--references", folder / "dev-other.txt", *JSON, *options)
        return sum(counts(result)[:3])

    run("lm", "build", SHARED / "train-clean-100.txt.gz", "-o", "lm.arpa")
    with_lm = errors("--lm", "lm.arpa")
    assert with_lm < 0.9 * errors()
    assert with_lm == pytest.approx(errors("--lm", "lm.arpa", "--prune", "inf"), abs=2)
