"""What a job takes from a Hugging Face model's folder, and what the options override."""

import json
from pathlib import Path

import pytest
from helpers import CLIP, objects, write_arpa
from tiny_models import save_tiny_model

pytest.importorskip("transformers")
DECODE = ("decode", CLIP, "--model", "model", "--format", "json")


@pytest.fixture
def model():
    save_tiny_model("model")
    (folder := Path("model/language_model")).mkdir()
    write_arpa(folder / "1gram.arpa", {"<unk>": -5, "a": -1, "ab": -1, "bab": -2})
    attributes = {"alpha": 0.7, "beta": 2.0, "unk_score_offset": -10.0, "score_boundary": True}
    (folder / "attrs.json").write_text(json.dumps(attributes))
    (folder / "unigrams.txt").write_text("a\nab\nbab\n")


def test_a_models_own_lm_is_used_and_named_unless_it_is_switched_off(run, refused, model):
    result = run(*DECODE)
    [own], [without] = objects(result), objects(run(*DECODE, "--no-lm"))
    [given] = objects(
        run(
            *DECODE,
            "--lm",
            "model/language_model/1gram.arpa",
            "--lm-weight",
            0.7,
            "--word-bonus",
            2,
        )
    )
    assert "--no-lm" in result.stderr and own["decisions"]["lm"].endswith("language_model")
    assert (own["decisions"]["lm_weight"], own["decisions"]["word_bonus"]) == (0.7, 2)
    assert own["hypotheses"] == given["hypotheses"] and own["hypotheses"][0]["lm_score"] < 0
    assert "lm" not in without["decisions"] and without["hypotheses"][0]["lm_score"] == 0
    assert "lm" not in objects(run(*DECODE, "--decoder", "greedy"))[0]["decisions"]
    assert "not both" in refused(*DECODE, "--no-lm", "--lm", "model")


def test_eval_and_tune_take_the_models_lm(run, model):
    options = "demo", "--limit", 1, "--model", "model", "--format", "json"
    assert objects(run("eval", *options))[0]["options"]["lm_weight"] == 0.7
    assert "language_model" in objects(run("tune", *options))[0]["options"]


def test_a_models_files_are_never_replaced(run, model):
    for name in ("model/config.json", "model/language_model/attrs.json"):
        assert "both an input" in run(*DECODE, "-o", name, status=2).stderr


def test_what_is_inferred_about_a_models_tokens_is_shown_and_can_be_overridden(run, model):
    def decided(*options):
        [result] = objects(run(*DECODE, "--no-lm", *options))
        return [result["decisions"][key] for key in ("blank", "boundary", "token_kind")]

    assert decided() == ["<pad>", "|", "characters"]
    overrides = "--blank", "<unk>", "--boundary", "a", "--token-kind", "phonemes"
    assert decided(*overrides) == ["<unk>", "a", "phonemes"]
