import json
import math
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import CLIP, objects

from ctcdecode_cli import LanguageModel
from ctcdecode_cli.jobs.words import BUNDLED_LM
from ctcdecode_cli.text.phonemes import INVENTORY
from ctcdecode_cli.text.pronunciation import cmudict

JSON = ("--format", "json")
PHONEMES = ["<blank>", "|", *INVENTORY]


def saved(said, tokens=PHONEMES):
    """The arguments that decode emissions in which `said` is clear."""
    path = [i for token in said.split() for i in (tokens.index(token), 0)]
    np.save("said.npy", np.eye(len(tokens))[path] * 30)
    Path("vocab.json").write_text(json.dumps(tokens))
    return "said.npy", "--vocab", "vocab.json", "--frame-seconds", 0.04


@pytest.fixture
def homophones():
    return saved("AY1 | N OW1 | DH EH1 R | N EY1 M Z")


def test_the_bundled_lm_chooses_among_homophones_and_is_shown(run, homophones):
    [result] = objects(run("decode", *homophones, "--words", *JSON))
    assert result["hypotheses"][0]["text"] == "i know their names"
    shown = {"lexicon": "cmudict", "lm": "bundled", "lm_weight": 0.8, "word_bonus": 0}
    assert shown.items() <= result["decisions"].items()


def test_hotwords_are_words(run, homophones):
    assert (
        "i know their naimz"
        in run("decode", *homophones, "--words", "--hotword", "naimz:20").stdout
    )


def test_what_is_given_takes_the_place_of_what_is_bundled(run, homophones):
    Path("own.txt").write_text("eye AY1\ni AY1\nno N OW1\nthere DH EH1 R\nnames N EY1 M Z\n")
    Path("text").write_text("eye no there names\n")
    run("lm", "build", "text", "-o", "own.arpa")

    def decoded(*options):
        [result] = objects(
            run("decode", *homophones, "--words", "--lexicon", "own.txt", *options, *JSON)
        )
        return result["hypotheses"][0]["text"], result["decisions"].get("lm_weight")

    assert decoded("--lm-weight", 2) == ("i no there names", 2)
    assert decoded("--lm", "own.arpa") == ("eye no there names", 0.5)
    assert decoded("--no-lm") == ("eye no there names", None)


@pytest.mark.parametrize(
    ("options", "expected"),
    [((), "i know their names"), (("--ipa",), "noʊ"), (("--decoder", "greedy"), "N OW1")],
)
def test_subtitles_are_in_words_unless_phonemes_were_chosen(run, homophones, options, expected):
    run("decode", *homophones, *options, "-o", "out.vtt")
    assert expected in Path("out.vtt").read_text().replace("ˈ", "").replace("n o", "no")


def test_it_changes_nothing_for_a_model_that_spells(run):
    spelled = saved("z q | a", ["<blank>", "|", *"abqz"])
    for options in (JSON, ("--decoder", "greedy")):
        assert (
            run("decode", *spelled, "--words", *options).stdout
            == run("decode", *spelled, *options).stdout
        )


def test_it_is_refused_where_it_cannot_work(run, refused, homophones):
    assert "--decoder" in refused("decode", *homophones, "--words", "--decoder", "greedy")
    ipa = (*saved("ʃ ə", ["<blank>", *"ʃəŋθ"]), "--token-kind", "phonemes")
    assert "not ARPAbet" in refused("decode", *ipa, "--words")
    assert "ʃ" in run("decode", *ipa, "--format", "srt").stdout


def test_eval_and_tune_count_words(run, refused):
    run("emit", "demo", "-o", "demo.npz")
    corpus = ("demo.npz", "--references", "demo")
    [figures] = objects(run("eval", *corpus, "--words", "--results", "r.jsonl", *JSON))
    assert figures["metric"] == "wer" and figures["error_rate"] < 35
    assert figures["options"]["words"] and figures["options"]["lm"] == "bundled"
    assert "lm_digest" in figures
    refused("eval", *corpus, "--lexicon", "cmudict", "--results", "r.jsonl")
    [best] = objects(run("tune", *corpus, "--limit", 1, "--words", "--beam-size", 8, *JSON))
    assert best["metric"] == "wer" and "--words" in best["options"].split()
    assert "nothing to tune" in refused("tune", *corpus, "--words", "--no-lm")


def test_live_audio_gives_words(run):
    pcm = soundfile.read(CLIP, dtype="int16")[0].tobytes()
    assert "young man" in run("decode", "-", "--stream", "--words", stdin=pcm).stdout


def test_the_bundled_lm_is_a_distribution_over_cmudicts_words():
    lm = LanguageModel(BUNDLED_LM)
    assert set(lm.words) - {word for word, _ in cmudict()} == {"<s>", "</s>", "<unk>"}
    assert math.isclose(np.exp(lm.unigrams[: len(lm.words)]).sum(), 1, abs_tol=0.01)
