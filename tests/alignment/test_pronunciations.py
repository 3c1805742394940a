from pathlib import Path

import numpy as np
import pytest
from helpers import CLIP, CLIP_TEXT, objects, one_hot
from pytest import approx

from ctcdecode_cli import InputError, Vocabulary, align
from ctcdecode_cli.text.phonemes import INVENTORY

PHONEMES = Vocabulary(["_", "|", *INVENTORY])


def labels(frames, text, vocabulary=PHONEMES, **options):
    found = align(one_hot(vocabulary, frames), text, vocabulary, **options)
    assert all(word.confidence > 0.9 for word in found.words)
    return " ".join(token.label for token in found.tokens)


@pytest.mark.parametrize("lived", ["L IH1 V D", "L AY1 V D"])
@pytest.mark.parametrize("the", ["DH AH0", "DH IY0"])
def test_each_pronunciation_in_cmudict_competes(lived, the):
    frames = f"HH IY1 | {lived} | {the} | L AY1 F"
    assert labels(frames, "He lived the life.") == frames.replace("| ", "")


def test_a_lexicon_adds_to_them():
    lexicon = {"Tomato": ["T AH M AE T AH"], "21": "T UW1 | W AH1 N", "unused": "X Y"}
    for frames in ("T AH0 M AE1 T AH0", "T AH0 M EY1 T OW0"):
        assert labels(frames, "tomato!", lexicon=lexicon) == frames
    assert labels("T UW1 | W AH1 N", "21", lexicon=lexicon) == "T UW1 W AH1 N"
    with pytest.raises(InputError, match="lexicon gives 'unused'"):
        labels("T", "unused", lexicon=lexicon)


def test_a_lexicon_serves_letters_and_other_phonemes_too():
    letters = Vocabulary("_|sqlequ")
    assert labels("s e q u e l", "SQL", letters, lexicon={"sql": "s e q u e l |"}) == "s e q u e l"
    ipa = Vocabulary(["_", "ʃ", "ɑ", "ɹ", "l"])
    assert labels("l ɑ ʃ ɑ", "la chat", ipa, lexicon={"la": "l ɑ", "chat": "ʃ ɑ"}) == "l ɑ ʃ ɑ"


def test_a_vowel_with_no_stress_matches_any():
    assert labels("K AE1 T | AH0 N", "K AE T AH N") == "K AE1 T AH0 N"
    rows = 0.6 * one_hot(PHONEMES, "K AE1 T") + 0.4 * one_hot(PHONEMES, "K AE0 T")
    assert align(rows, "K AE T", PHONEMES).tokens[1].confidence == approx(1)
    assert align(rows, "K AE0 T", PHONEMES).tokens[1].confidence == approx(0.4)


@pytest.mark.parametrize(
    "frames, heard",
    [("S _ IH1 _ NG _ K", {0: "S"}), ("TH _ IH1 _ _ K", {2: ""}), ("TH _ IH1 _ NG _ K", {})],
)
def test_what_was_heard_in_place_of_a_doubtful_token(frames, heard):
    rows = np.log(0.99 * one_hot(PHONEMES, f"AY1 | {frames}") + 0.01 / len(PHONEMES))
    found = align(rows, "AY1 | TH IH1 NG K", PHONEMES)
    assert {i - 1: tokens for i, tokens in found.heard.items()} == heard


def test_the_command_reads_a_lexicon_and_says_what_was_heard(run):
    def purple(*options):
        text = CLIP_TEXT.replace("young", "purple")
        [result] = objects(run("align", CLIP, "--text", text, "--format", "json", *options))
        [best] = result["hypotheses"]
        word = best["words"][-2]
        return [t for t in best["tokens"] if word["start"] <= t["start"] < word["end"]]

    assert all("heard" in token for token in purple() if token["label"] == "P")
    Path("names.dict").write_text("PURPLE  Y AH1 NG\n")
    assert [token["label"] for token in purple("--lexicon", "names.dict")] == ["Y", "AH1", "NG"]


def test_a_doubtful_token_counts_for_more_among_doubtful_ones():
    said, other = one_hot(PHONEMES, "K AE1 T S"), one_hot(PHONEMES, "G EH1 D Z")

    def confidences(*shares):
        share = np.array(shares)[:, None]
        found = align(share * said + (1 - share) * other, "K AE1 T S", PHONEMES, strict=True)
        return [token.confidence for token in found.tokens]

    assert confidences(1, 0.6, 1, 1) == approx([1, 0.6, 1, 1], abs=1e-3)
    assert confidences(0.6, 0.6, 0.6, 1)[3] == approx(1)
    assert confidences(0.6, 0.6, 0.6, 0.6)[1] < 0.4
