"""Folders as pyctcdecode saves them, and lists of unigrams."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import saved_variously, write_arpa
from pytest import approx

from ctcdecode_cli import BeamDecoder, InputError, LanguageModel, Vocabulary

VOCABULARY = Vocabulary("_|ab")
ATTRIBUTES = {"alpha": 0.75, "beta": 2, "unk_score_offset": -8.0, "score_boundary": True}


@pytest.fixture
def folder():
    folder = Path("model/language_model")
    folder.mkdir(parents=True)
    unigrams = {"<unk>": -5, "<s>": (-99, -0.5), "</s>": -1, "a": -1, "b": -2, "ab": -3}
    write_arpa(folder / "2gram.arpa", unigrams, {"<s> a": -0.25})
    (folder / "unigrams.txt").write_text("")
    (folder / "attrs.json").write_text(json.dumps(ATTRIBUTES))
    return folder


def best(lm, *tokens, **options):
    return BeamDecoder(VOCABULARY, lm=lm, unknown_cost=0, **options).decode(np.eye(4)[[*tokens]])[0]


def test_a_folder_that_pyctcdecode_saved(folder):
    pyctcdecode = pytest.importorskip("pyctcdecode")
    theirs = pyctcdecode.build_ctcdecoder(
        ["", " ", "a", "b"], str(folder / "2gram.arpa"), ["a", "b"], alpha=0.3, beta=0.7
    )
    Path("saved").mkdir()
    theirs.save_to_dir("saved")
    truth = theirs.decode_beams(np.eye(4)[[2, 1, 3]])[0][-1]
    for path in ("saved", "saved/language_model"):
        lm = LanguageModel(path)
        assert (lm.alpha, lm.beta, lm.unk_score_offset, lm.score_boundary) == (0.3, 0.7, -10, True)
        assert best(path, 2, 1, 3).score == approx(truth)


def test_a_folders_weights_are_only_defaults(folder):
    log_prob = -1.25 * math.log(10)
    assert best(folder, 2).score == approx(0.75 * log_prob + 2)
    assert best(folder, 2, lm_weight=0.5, word_bonus=0).score == approx(0.5 * log_prob)
    assert LanguageModel(folder / "2gram.arpa").alpha is None


def test_a_folder_may_turn_off_the_sentence_marks(folder):
    (folder / "attrs.json").write_text(json.dumps(ATTRIBUTES | {"score_boundary": False}))
    assert best(folder, 2).lm_score == approx(-math.log(10))
    assert LanguageModel(folder).log10_probs("a") == approx([-0.25, -1])


def test_words_outside_the_unigrams_are_unknown_to_the_search(folder):
    assert best(folder, 3).lm_score == approx(-3.5 * math.log(10))
    assert best(LanguageModel(folder, unigrams={"a"}), 3).lm_score == approx(-6.5 * math.log(10))
    for data in saved_variously("a\nab\n"):
        (folder / "unigrams.txt").write_bytes(data)
        lm = LanguageModel(folder)
        assert np.array(lm.words)[lm.known].tolist() == ["a", "ab"]
        assert lm.log10_probs("b") == approx([-2.5, -1])


@pytest.mark.parametrize(
    "name, text, cause",
    [
        ("attrs.json", "{", "attrs.json: expected"),
        ("attrs.json", '{"alpha": "high"}', "attrs.json: expected"),
        ("attrs.json", '{"beta": NaN}', "attrs.json: expected"),
        ("attrs.json", '{"score_boundary": "no"}', "attrs.json: expected"),
        ("unigrams.txt", "A\nB\n", "none of the unigrams"),
        ("2gram.bin", "", "several.*2gram.arpa"),
        ("2gram.arpa", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_bad_folders(folder, name, text, cause):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        LanguageModel("model")


def test_an_acoustic_models_weights_are_not_taken_for_a_language_model():
    Path("pytorch_model.bin").touch()
    with pytest.raises(InputError, match="not a language model's folder"):
        LanguageModel(".")
