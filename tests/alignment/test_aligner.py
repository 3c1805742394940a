import pickle

import numpy as np
import pytest
from helpers import CLIP, CLIP_TEXT, objects, one_hot

from ctcdecode_cli import InputError, Vocabulary, align


def test_text_as_people_type_it():
    vocabulary = Vocabulary("_|acefinost'w")
    rows = one_hot(vocabulary, "i t ' s | t w o | _ _ c a f e | n o w")
    words = align(rows, "“It’s 2 — Café-now!”", vocabulary, frame_seconds=0.5).words
    spans = [(word.label, word.start, word.end) for word in words]
    assert spans == [("“It’s", 0, 2), ("2 —", 2.5, 4), ("Café-now!”", 5.5, 9.5)]
    with pytest.raises(InputError, match="cannot spell 'dog'"):
        align(rows, "dog", vocabulary)
    with pytest.raises(InputError, match="no words"):
        align(rows, " ... ", vocabulary)


def test_subwords():
    vocabulary = Vocabulary(["▁hap", "py", "▁day", "p", "_"])
    words = align(one_hot(vocabulary, "▁hap py _ ▁day"), "Happy day", vocabulary).words
    assert [(w.label, w.start, w.end) for w in words] == [("Happy", 0, 2), ("day", 3, 4)]


def test_a_wrong_word_stands_out(run):
    text = CLIP_TEXT.replace("young", "purple")
    [result] = objects(run("align", CLIP, "--text", text, "--format", "json"))
    [best] = result["hypotheses"]
    assert [word["label"] for word in best["words"]] == text.split()
    assert min(best["words"], key=lambda word: word["confidence"])["label"] == "purple"
    edges = [token[edge] for token in best["tokens"] for edge in ("start", "end")]
    assert edges == sorted(edges) and edges[0] >= 0 and edges[-1] <= 3.05
    assert all(token["end"] > token["start"] for token in best["tokens"])
    [line] = [
        line for line in run("align", CLIP, "--text", text).stdout.splitlines() if "<-" in line
    ]
    assert "purple" in line


def test_a_corpus_and_its_saved_emissions_align_alike(run):
    run("emit", "demo", "-o", "demo.npz")
    saved = run("align", "demo.npz", "--references", "demo", "--format", "ctm").stdout
    assert saved == run("align", "demo", "--format", "ctm").stdout
    assert len(saved.splitlines()) == 71


@pytest.mark.parametrize("frames", ["h i | h o _ | _", "h i | h o", "h i | h o |"])
def test_a_final_boundary_leaves_the_last_word_its_confidence(frames):
    vocabulary = Vocabulary("_|hio")
    found = align(one_hot(vocabulary, frames), "hi ho", vocabulary)
    assert [(w.start, w.end) for w in found.words] == [(0, 2), (3, 5)]
    assert found.words[-1].confidence > 0.9


def test_a_final_boundary_takes_no_frame_that_the_text_needs():
    vocabulary = Vocabulary("_|hio")
    assert align(one_hot(vocabulary, "h i |"), "hio", vocabulary).words[0].end == 3


def test_a_result_pickles_without_its_matrix():
    vocabulary = Vocabulary("_|hio")
    rows = one_hot(vocabulary, "h i" + " _" * 5000)
    found = align(rows, "Hi!", vocabulary)
    stored = pickle.dumps(found)
    assert len(stored) < 5000 and pickle.loads(stored).words == found.words


def test_scores_that_contradict_the_blank_are_refused():
    with pytest.raises(InputError, match="column 0"):
        align(np.eye(3)[[0, 2, 0]], "a", Vocabulary(["<s>", "<pad>", "a"]))


def test_punctuation_before_the_first_word_is_kept():
    vocabulary = Vocabulary("_|hio")
    words = align(one_hot(vocabulary, "h i | h o"), "— Hi, ho", vocabulary).words
    assert [word.label for word in words] == ["— Hi,", "ho"]
