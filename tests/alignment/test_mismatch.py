"""Text that is not just what is said."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import CLIP, CLIP_TEXT, objects, one_hot

from ctcdecode_cli import InputError, Vocabulary, align

LETTERS = Vocabulary("_|abcdefghijklmnopqrstuvwxyz")
FIRST, SECOND, THIRD = "The quick brown fox jumps.", "A lazy dog wakes up!", "Nobody saw it happen."
ASIDE = "excuse me while i drink my water"
UNREAD = "Zebras graze quietly by the river."


def speech(*texts):
    """Two frames for each letter and each space."""
    letters = "".join(c for c in " ".join(texts).lower() if c.isalpha() or c == " ")
    return one_hot(LETTERS, " _ ".join(letters.replace(" ", "|")) + " _")


def starts(found):
    return {word.label: word.start for word in found.words}


def test_other_speech_is_passed_over_at_either_end_and_between_sentences():
    found = align(speech(ASIDE, FIRST, ASIDE, SECOND, ASIDE), f"{FIRST} {SECOND}", LETTERS)
    assert [(s.label, s.start, s.end) for s in found.passed_over] == [
        (ASIDE, 0, 63), (ASIDE, 118, 181), (ASIDE, 224, 287),
    ]  # fmt: skip
    assert starts(found)["The"] == 66 and starts(found)["A"] == 184 and not found.unspoken
    assert min(word.confidence for word in found.words) > 0.9
    assert LETTERS.text(found.token_ids) == "the quick brown fox jumps a lazy dog wakes up"


@pytest.mark.parametrize("place, time", [(0, 0), (1, 49), (2, 89)])
def test_a_sentence_that_is_never_said_is_left_out(place, time):
    sentences = [FIRST, SECOND]
    sentences.insert(place, UNREAD)
    found = align(speech(FIRST, SECOND), " ".join(sentences), LETTERS)
    assert [(span.label, span.start) for span in found.unspoken] == [(UNREAD, time)]
    assert found.words == align(speech(FIRST, SECOND), f"{FIRST} {SECOND}", LETTERS).words
    assert found.text == f"{FIRST} {SECOND}" and not found.passed_over
    assert pickle.loads(pickle.dumps(found)).unspoken == found.unspoken


def test_text_with_no_punctuation_finds_its_way_back():
    before, after = [" ".join([text[:-1]] * 8) for text in (FIRST, THIRD)]
    found = align(speech(before, *[ASIDE] * 20, after), f"{before} {after[:-7]}", LETTERS)
    assert found.words[-1].start == len(speech(before, *[ASIDE] * 20, after[:-9]))


def test_a_star_stands_for_any_speech():
    found = align(speech("the quick", ASIDE, "fox"), "The quick * fox", LETTERS)
    assert starts(found) == {"The": 0, "quick": 8, "fox": 86}
    assert [span.label for span in found.passed_over] == [ASIDE]
    assert min(word.confidence for word in found.words) > 0.9


def test_a_word_that_the_text_lacks_shows_in_both_neighbours():
    found = align(speech("the quick red fox jumps"), "the quick fox jumps", LETTERS)
    assert [word.confidence > 0.5 for word in found.words] == [True, False, False, True]


def test_a_sentence_with_a_wrong_word_is_still_placed():
    found = align(speech(FIRST, SECOND), f"{FIRST} A lazy cat wakes up!", LETTERS)
    assert not found.unspoken and starts(found)["wakes"] == 74


def test_another_recordings_text_is_refused_unless_it_is_forced():
    rows = speech(ASIDE, ASIDE)
    with pytest.raises(InputError, match="belongs to this recording"):
        align(rows, f"{FIRST} {SECOND}", LETTERS)
    assert len(align(rows, f"{FIRST} {SECOND}", LETTERS, strict=True).words) == 10
    alone = align(rows, FIRST, LETTERS)
    assert not alone.fits and len(alone.words) == 5


def test_each_format_that_can_says_what_does_not_match(run):
    def output(format):
        result = run(
            "align",
            "a.npy",
            "--vocab",
            "v.txt",
            "--frame-seconds",
            "0.1",
            "--text",
            f"{FIRST} {UNREAD}",
            "--format",
            format,
        )
        assert "does not match its text" in result.stderr
        return result

    np.save("a.npy", speech(ASIDE, FIRST))
    Path("v.txt").write_text("\n".join(LETTERS.tokens))
    [result] = objects(output("json"))
    assert result["passed_over"] == [{"start": 0, "end": 6.3, "heard": ASIDE}]
    assert result["unspoken"] == [{"text": UNREAD, "at": 11.5}]
    for format in ("text", "ctm", "textgrid", "vtt", "tsv"):
        assert ASIDE in (printed := output(format).stdout) and UNREAD in printed
    for format in ("srt", "trn"):
        assert "Zebras" not in output(format).stdout


def test_real_speech_before_the_text_leaves_its_times_alone(run):
    def starts(text):
        [result] = objects(run("align", CLIP, "--text", text, "--format", "json"))
        return [word["start"] for word in result["hypotheses"][0]["words"]]

    assert starts("disposed young man") == pytest.approx(starts(CLIP_TEXT)[-3:], abs=0.1)
