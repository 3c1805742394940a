"""Keyword spotting."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import CLIP, SHARED, needs_shared, objects, one_hot

from ctcdecode_cli import Clock, Vocabulary
from ctcdecode_cli.spotting.spotter import Spotter


def found(tokens, path, *phrases, **options):
    vocabulary = Vocabulary(tokens.split(), 0, **options)
    log_probs = np.float32(one_hot(vocabulary, path) * 20 - 20)
    hits = Spotter(phrases, vocabulary, "und").find([log_probs], Clock())
    return [(hit.label, hit.start, hit.end) for hit in hits]


def least_cost(log_probs, vocabulary, phrase):
    """Over every stretch of frames, and every path through it that reads as the phrase alone."""
    costs = log_probs.max(1, keepdims=True) - log_probs
    best = math.inf
    for first, stop in itertools.combinations(range(len(costs) + 1), 2):
        for path in itertools.product(range(len(vocabulary)), repeat=stop - first):
            text = "".join(vocabulary.tokens[t] for t, _ in itertools.groupby(path) if t)
            starts = [f"|{phrase}", *[phrase] * (first == 0)]
            if text in [
                start + end for start in starts for end in ["|", *[""] * (stop == len(costs))]
            ]:
                best = min(best, costs[range(first, stop), path].sum())
    return best


@pytest.mark.parametrize("seed", range(8))
def test_the_best_hit_equals_enumeration(seed):
    vocabulary, phrases = Vocabulary("_|ab"), ["a", "ab", "aa", "abba", "a b"]
    log_probs = np.random.default_rng(seed).normal(0, 0.8, (6, 4)).astype(np.float32)
    hits = Spotter(phrases, vocabulary, "und", 0.01).find([log_probs], Clock())
    for phrase in phrases:
        cost = least_cost(log_probs, vocabulary, phrase.replace(" ", "|"))
        expected = math.exp(-cost / max(len(phrase) - 3, 0.5))
        best = max((hit.confidence for hit in hits if hit.label == phrase), default=0)
        assert best == pytest.approx(expected * (expected >= 0.01), rel=1e-4)


def test_only_whole_words_are_found_each_time_that_they_are_said():
    path = "c a a t | s c a t | _ c _ a t s | c a t"
    assert found("_ | a c s t", path, "Cat!") == [("Cat!", 0, 4), ("Cat!", 17, 20)]


def test_a_pause_parts_words_with_no_boundary():
    assert found("_ | a c t", "a" + " _" * 30 + " c a t", "cat") == [("cat", 31, 34)]


def test_every_cut_into_subwords_counts():
    tokens, path = "<blank> ▁cat ▁c ▁C at a t s ▁ c ,", "▁cat ▁c at , ▁C a t ▁cat s ▁ c at"
    assert [hit[1:] for hit in found(tokens, path, "cat")] == [(0, 1), (1, 3), (4, 7), (10, 12)]
    assert found(tokens, "▁c a", "cat") == []


def test_chinese_words_begin_anywhere():
    assert found("<blank> <space> 我 找 章 明", "我 找 章 <blank> 明 我", "章明") == [
        ("章明", 2, 5)
    ]


def test_every_pronunciation_counts_whatever_its_stress():
    path = "L IH1 V D | L AY0 V D | L AY1 V"
    hits = found("<blank> | AY0 AY1 D IH0 IH1 L V", path, "lived")
    assert hits == [("lived", 0, 4), ("lived", 5, 9)]


def test_chunks_change_nothing_and_hits_are_never_too_many():
    vocabulary = Vocabulary("_|ab")
    log_probs = np.random.default_rng(0).normal(0, 2, (25_000, 4)).astype(np.float32)
    spotter = Spotter(["ab", "baab"], vocabulary, "und")
    whole = spotter.find([log_probs], Clock())
    assert len(whole) > 100 and whole == spotter.find(np.array_split(log_probs, 777), Clock())


def test_the_command(run, refused):
    Path("phrases").write_text("\ufeffyoung man\r\n\r\nelephant\r\n", encoding="utf-8")
    [hit] = objects(run("find", "demo", "--phrases", "phrases", "--format", "json"))
    [aligned] = objects(run("align", CLIP, "--format", "json"))
    young, man = aligned["hypotheses"][0]["words"][-2:]
    assert (hit["id"], hit["phrase"]) == (CLIP.stem, "young man")
    assert (hit["start"], hit["end"]) == pytest.approx((young["start"], man["end"]), abs=0.1)
    run("find", CLIP, "--phrase", "=young man", "-o", "hits.tsv")
    assert Path("hits.tsv").read_text().split("\n")[1].startswith(f"{CLIP.stem}\t'=young man\t")
    assert "--phrase" in refused("find", CLIP)
    assert "no words" in refused("find", CLIP, "--phrase", "?")
    assert "--threshold" in refused("find", CLIP, "--phrase", "man", "--threshold", 0)


@needs_shared
def test_long_words_in_noisy_speech(run):
    folder = SHARED / "wav2vec2"
    lines = map(str.split, (folder / "dev-other.txt").read_text().splitlines())
    said = {(name, word) for name, *words in lines for word in words if len(word) >= 7}
    Path("phrases").write_text("\n".join({word for _, word in said}))
    saved = folder / "dev-other.npz", "--vocab", folder / "vocab.json"
    hits = objects(run("find", *saved, "--phrases", "phrases", "--format", "json"))
    heard = {(hit["id"], hit["phrase"]) for hit in hits}
    assert len(heard & said) > 0.94 * len(said) and len(heard & said) > 0.95 * len(heard)
