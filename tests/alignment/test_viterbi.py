"""The path search, against plain dynamic programming, enumeration and torchaudio."""

from itertools import chain, groupby, product

import numpy as np
import pytest
import torch
from pytest import approx

from ctcdecode_cli import InputError
from ctcdecode_cli.alignment import viterbi
from ctcdecode_cli.alignment.graph import CLOSE, GAP, OPEN, OR, Graph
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


def labels_of(path, codes, frames):
    labels = np.zeros(frames, int)
    for place, first, last in path.steps.T:
        labels[first:last] = codes[place]
    return labels


def collapse(labels):
    return [label for label, _ in groupby(labels.tolist()) if label]


def planted(random, tokens, columns=9):
    path = np.stack([tokens, 0 * tokens, 0 * tokens], 1).ravel()
    logits = random.normal(size=(len(path), columns)) + 9 * np.eye(columns)[path]
    return torch.tensor(logits).float().log_softmax(1).numpy()


@pytest.mark.parametrize(
    "frames, count", [(1, 1), (5, 2), (60, 25), (384, 9), (385, 200), (768, 500), (6200, 40)]
)
def test_the_path_is_the_best_one(frames, count, monkeypatch):
    monkeypatch.setattr(viterbi, "_CELLS", 5000)  # so that there are many blocks
    random = np.random.default_rng(frames)
    log_probs = np.log(random.dirichlet([0.5] * 5, frames)).astype("f4")
    tokens = random.integers(1, 5, count).tolist()
    path = best_path(log_probs, Graph(tokens), 0)
    labels = labels_of(path, tokens, frames)
    assert collapse(labels) == tokens
    assert path.score == approx(log_probs[range(frames), labels].sum(dtype="f8"))
    assert path.score == approx(viterbi_score(log_probs, tokens))


def test_the_score_equals_torchaudios():
    from torchaudio.functional import forced_align

    generator = torch.Generator().manual_seed(0)
    log_probs = torch.randn(1, 150, 20, generator=generator).mul(3).log_softmax(2)
    tokens = torch.randint(1, 20, (1, 60), generator=generator)
    _, scores = forced_align(log_probs, tokens)
    path = best_path(log_probs[0].numpy(), Graph(tokens[0].tolist()), 0)
    assert path.score == approx(scores.sum().item(), 1e-5)


@pytest.mark.parametrize("seed", range(40))
def test_the_best_of_all_the_alternatives_wins(seed):
    random = np.random.default_rng(seed)
    words = [
        [
            random.integers(1, 4, random.integers(1, 4)).tolist()
            for _ in range(random.integers(1, 4))
        ]
        for _ in range(3)
    ]
    codes = []
    for first, *others in words:
        codes += [OPEN, *first, *(code for other in others for code in (OR, *other)), CLOSE]
    frames = random.integers(4, 16)
    log_probs = np.log(random.dirichlet([0.3] * 4, frames)).astype("f4")
    texts = [list(chain(*ways)) for ways in product(*words)]
    best = max(viterbi_score(log_probs, text) for text in texts)
    if best == -np.inf:
        with pytest.raises(InputError, match="needs at least"):
            best_path(log_probs, Graph(codes), 0)
    else:
        path = best_path(log_probs, Graph(codes), 0)
        assert path.score == approx(best) and collapse(labels_of(path, codes, frames)) in texts


def test_there_is_a_path_even_if_the_audio_stops_halfway_through_the_text():
    random = np.random.default_rng(0)
    tokens = random.integers(1, 9, 1000)
    log_probs = planted(random, tokens * (np.arange(1000) < 500))
    steps = best_path(log_probs, Graph(tokens.tolist()), 0).steps
    assert steps[0].tolist() == list(range(1000))
    assert steps[1, :400].tolist() == list(range(0, 1200, 3))


@pytest.mark.parametrize("seed, unread", [(0, 0), (1, 3), (2, 30), (3, 300), (4, 1500)])
def test_a_planted_path_is_found_past_other_speech_and_unread_text(seed, unread, monkeypatch):
    monkeypatch.setattr(viterbi, "_CELLS", 20_000)
    random = np.random.default_rng(seed)
    kinds = ["aside", *["said"] * 5, *["unread"] * unread, "said", "aside", "said", "unread"]
    kinds += ["aside", "unread", "said", "aside", "unread"]
    codes, speech, expected = [], [], []
    for kind in kinds:
        tokens = random.integers(1, 30, random.integers(15, 40)).tolist()
        if kind == "said":
            expected += [(len(codes) + 1 + i, 3 * (len(speech) + i)) for i in range(len(tokens))]
        codes += [GAP, *tokens] * (kind != "aside")
        speech += tokens * (kind != "unread")
    steps = best_path(planted(random, np.array(speech), 30), Graph([*codes, GAP]), 0).steps
    found = [(place, first) for place, first, _ in steps.T.tolist() if [*codes, GAP][place] != GAP]
    assert found == expected


def test_a_long_search_returns_to_python_often_enough_to_hear_ctrl_c(monkeypatch):
    monkeypatch.setattr(viterbi, "_CELLS", 5000)
    forward, stops = viterbi._forward, [0]
    monkeypatch.setattr(viterbi, "_forward", lambda *a: stops.append(forward(*a)) or stops[-1])
    random = np.random.default_rng(0)
    tokens = random.integers(1, 9, 4000)
    best_path(planted(random, tokens), Graph(tokens.tolist()), 0)
    assert max(stops) > 12_000 and np.diff(stops).max() < 5000
