import pickle

import numpy as np
import pytest
import torch
from helpers import CLIP, CLIP_TEXT, objects, one_hot
from pytest import approx

from ctcdecode_cli import InputError, Vocabulary, align
from ctcdecode_cli.alignment.viterbi import best_path


def viterbi_score(log_probs, tokens):
    labels = np.insert(np.zeros(len(tokens) + 1, int), range(1, len(tokens) + 1), tokens)
    can_skip = np.append([False, False], labels[2:] != labels[:-2])
    scores = np.full(len(labels), -np.inf)
    scores[:2] = log_probs[0, labels[:2]]
    for row in log_probs[1:]:
        padded = np.append([-np.inf] * 2, scores)
        scores = np.max([scores, padded[1:-1], np.where(can_skip, padded[:-2], -np.inf)], 0)
        scores += row[labels]
    return scores[-2:].max()


@pytest.mark.parametrize(
    "frames, count",
    [(1, 1), (5, 2), (60, 25), (384, 9), (385, 200), (768, 500), (2000, 900), (6200, 40)],
)
def test_the_path_is_the_best_one(frames, count):
    random = np.random.default_rng(frames)
    log_probs = np.log(random.dirichlet([0.5] * 5, frames)).astype("f4")
    tokens = random.integers(1, 5, count).tolist()
    states, score = best_path(log_probs, tokens, 0)
    path = [tokens[state // 2] if state % 2 else 0 for state in states]
    assert [t for i, t in enumerate(path) if t and (i == 0 or t != path[i - 1])] == tokens
    assert score == approx(log_probs[range(frames), path].sum(dtype="f8"))
    assert score == approx(viterbi_score(log_probs, tokens))


def test_the_score_equals_torchaudios():
    from torchaudio.functional import forced_align

    generator = torch.Generator().manual_seed(0)
    log_probs = torch.randn(1, 150, 20, generator=generator).mul(3).log_softmax(2)
    tokens = torch.randint(1, 20, (1, 60), generator=generator)
    _, scores = forced_align(log_probs, tokens)
    assert best_path(log_probs[0].numpy(), tokens[0].tolist(), 0)[1] == approx(
        scores.sum().item(), 1e-5
    )


@pytest.mark.parametrize("spoken", [1.0, 0.5])
def test_a_band_finds_a_planted_path(spoken):
    """And if the audio stops halfway through the text, there is still a path."""
    random = np.random.default_rng(0)
    tokens = random.integers(1, 9, 4000)
    path = np.stack([tokens, 0 * tokens, 0 * tokens], 1).ravel()
    path[int(spoken * len(path)) :] = 0
    logits = random.normal(size=(len(path), 9)) + 9 * np.eye(9)[path]
    log_probs = torch.tensor(logits).float().log_softmax(1).numpy()
    states, score = best_path(log_probs, tokens.tolist(), 0, band=1024)
    assert np.array_equal(np.unique(states[states % 2 == 1]) // 2, range(4000))
    assert np.array_equal(np.flatnonzero(states % 2)[:1500], np.flatnonzero(path)[:1500])
    assert score > -1e6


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
