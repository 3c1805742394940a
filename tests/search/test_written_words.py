"""Case and punctuation, between the tokens and the known words."""

import math

import numpy as np
import pytest
from helpers import one_hot, write_arpa
from pytest import approx

from ctcdecode_cli import BeamDecoder, InputError, LanguageModel, Vocabulary, align


def clear(vocabulary, path):
    return np.log(0.99 * one_hot(vocabulary, path) + 0.01 / len(vocabulary))


def decoded(tokens, path, **options):
    vocabulary = Vocabulary(tokens.split(), 0)
    return BeamDecoder(vocabulary, **options).decode(clear(vocabulary, path))[0]


def test_an_lm_tells_sharp_s_from_double_s():
    lm = write_arpa("lm", {"maß": -1, "mass": -3, "<unk>": -9})
    assert decoded("_ | m a s ß", "m a s _ s", lm=lm).lm_score == approx(-3 * math.log(10))
    assert decoded("_ | m a s", "m a s _ s", lm=lm).lm_score == approx(-1 * math.log(10))


@pytest.mark.parametrize(
    "tokens, path", [("_ | a A t . ,", "A , | a t ."), ("_ ▁A ▁at . ,", "▁A , ▁at .")]
)
def test_punctuation_counts_only_for_an_lm_that_has_it(tokens, path):
    plain = write_arpa("plain", {"a": -1, "at": -2, "<unk>": -9})
    punctuated = write_arpa("punctuated", {"a": -1, "a,": -2, "at": -1, "at.": -2, "<unk>": -9})
    for lm, log10 in ((plain, -3), (punctuated, -4)):
        best = decoded(tokens, path, lm=lm)
        assert (best.text, best.lm_score) == ("A, at.", approx(log10 * math.log(10)))
    best = decoded(tokens, path, hotwords=[("a at", 3)])
    assert (best.text, best.score - best.acoustic_score) == ("A, at.", approx(3))
    assert decoded(tokens, path, lexicon=["a", "at"]).text == "a at"


def test_a_word_keeps_its_own_punctuation():
    tokens, words = "_ | a m 3 5 . ?", ["a.m.", "a", "am", "3.5", "35", "?"]
    lm = write_arpa("lm", {"am": -1, "a.m": -2, "a": -4, "<unk>": -9})
    for path, text in {
        "3 5": "35",
        "3 . 5": "3.5",
        "a . m .": "a.m.",
        "a m .": "am",
        "a .": "a",
        "a | ?": "a ?",
    }.items():
        assert decoded(tokens, path, lexicon=words).text == text
    for path, log10 in {"a m .": -1, "a . m": -2, "a . | ?": -4}.items():
        assert decoded(tokens, path, lm=lm, lm_weight=0.1).lm_score == approx(log10 * math.log(10))
    for path, bonus in {"3 . 5 .": 1, "3 5": 0}.items():
        best = decoded(tokens, path, hotwords={"3.5": 1})
        assert best.score - best.acoustic_score == approx(bonus, abs=1e-9)


def test_python_arguments_as_people_pass_them():
    lexicon = {"at": ["a", "t"], "ta": ["t", "a"]}
    assert decoded("_ | a t", "t a | a t", lexicon=lexicon).text == "ta at"
    assert decoded("_ ▁yes ▁yeah", "▁yeah", lexicon={"yes": ["▁yes", "▁yeah"]}).text == "yes"
    for path, text in {"EY1": "a", "AE1 T": "at"}.items():
        said = {"a": ["AH0", "EY1"], "at": ["AE1", "T"]}
        assert decoded("_ AH0 EY1 AE1 T", path, lexicon=said).text == text
    lm = LanguageModel(write_arpa("lm", {"a": -1, "at": -2}))
    assert lm.log10_probs("a at") == approx([-1, -2])
    vocabulary = Vocabulary("_|at")
    assert align(clear(vocabulary, "a | t"), ["a", "t"], vocabulary).text == "a t"


@pytest.mark.parametrize(
    "tokens, said",
    [("_ k ae t", ["k", "ae", "t"]), ("_ K AE T", ["k", "ae", "t"]), ("_ k æ t", ["k", "æ", "t"])],
)
def test_a_list_of_tokens_is_one_pronunciation(tokens, said):
    assert decoded(tokens, tokens[2:], lexicon={"cat": said}).text == "cat"


def test_a_list_that_could_be_either_follows_the_others_or_is_refused():
    tokens, unclear = "_ ni3 hao3 ma5", {"nihao": ["ni3", "hao3"]}
    with pytest.raises(InputError, match="could be one pronunciation or 2"):
        decoded(tokens, "ni3 hao3", lexicon=unclear | {"ma": "ma5"})
    assert decoded(tokens, "ni3 hao3", lexicon={"nihao": [["ni3", "hao3"]]}).text == "nihao"
    assert decoded(tokens, "hao3", lexicon=unclear | {"nima": ["ni3 ma5"]}).text == "nihao"


def test_the_language_decides_how_hotwords_are_folded_and_said():
    for language, bonus in (("tr", 2), ("de", 0)):
        best = decoded("_ | ı i ş k ж", "ı ş ı k", hotwords={"IŞIK": 2}, language=language)
        assert best.score - best.acoustic_score == approx(bonus)
    best = decoded("_ | t w o", "t w o", hotwords={"2": 3}, language="en")
    assert best.score - best.acoustic_score == approx(3)
    with pytest.raises(InputError, match="hotword '2'"):
        decoded("_ | t w o", "t w o", hotwords=["2"], language="de")


def test_a_list_of_pairs_is_no_lexicon():
    with pytest.raises(InputError, match="give pronunciations in a dict"):
        decoded("_ k ae t", "k ae t", lexicon=[("cat", ["k", "ae", "t"])])
