"""Scripts written without spaces, against brute force over every way to cut a text into words."""

import itertools
import math
import re

import numpy as np
import pytest
from helpers import enumerate_paths, one_hot, random_orders, write_arpa
from pytest import approx
from textbook import sentence_score

from ctcdecode_cli import BeamDecoder, Vocabulary

WIDE = {"beam_size": 5000, "prune": math.inf}
VOCABULARIES = {
    "characters": Vocabulary("_我们a", 0),
    "characters and a boundary": Vocabulary("_|我们a", 0),
    "subwords": Vocabulary(["_", "▁我", "们我们", "a我", "▁a", "a"], 0),
    "Thai, with a vowel mark": Vocabulary(["_", " ", "ก", "\u0e34", "น"], 0),
}
WORDS = {
    "我": ["我", "我们", "们我", "我们我", "a", "aa", "a我"],
    "ก": ["กิน", "กิ", "นก", "น", "กก"],
}
HOTWORDS = {"我": {"们我": 1.5, "a": 0.6, "我 a": -0.4}, "ก": {"นก": 1.5, "กิ": 0.6}}
each_vocabulary = pytest.mark.parametrize("vocabulary", VOCABULARIES.values(), ids=VOCABULARIES)


def written(vocabulary, ids):
    """The text, less the spaces after unspaced characters, which settle nothing."""
    text = ""
    for token in ids:
        last = text.rstrip("\u0e34")[-1:]
        text += " " * (vocabulary.starts_word[token] and last.isascii()) + vocabulary.pieces[token]
    return text


def smallest_words(text):
    return re.findall("(?:a\u0e34*)+|[^ \u0e34]\u0e34*|\u0e34+", text)


def segmentations(text, split=smallest_words):
    def of_run(pieces):
        for gaps in itertools.product(["", " "], repeat=len(pieces) - 1):
            yield "".join(itertools.chain(*zip(pieces, [*gaps, ""], strict=True))).split()

    for runs in itertools.product(*(of_run(split(run)) for run in text.split())):
        yield list(itertools.chain(*runs))


def count(phrase, words):
    return sum(words[i : i + len(phrase)] == phrase for i in range(len(words)))


def case(vocabulary, seed):
    random = np.random.default_rng(seed)
    script = "ก" if "ก" in vocabulary.tokens else "我"
    probs = random.dirichlet([1] * len(vocabulary), 3 if vocabulary.kind == "subwords" else 5)
    orders = random_orders(random, WORDS[script], 1 + seed % 3)
    orders[0]["<unk>"][0] = -2.5
    return probs, orders, WORDS[script], HOTWORDS[script]


def assert_best_for_each_text(decoder, probs, truth):
    best = {}
    for text, score in truth:
        best[text] = max(score, best.get(text, -math.inf))
    found = decoder.decode(probs)
    assert [h.score for h in found] == approx(sorted(best.values())[::-1][: len(found)], abs=1e-4)
    assert [h.score for h in found] == approx([best[h.text] for h in found], abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
@each_vocabulary
def test_hotwords_begin_at_any_character_and_latin_ones_are_whole(vocabulary, seed):
    probs, _, _, hotwords = case(vocabulary, seed)
    truth = []
    for ids, p in enumerate_paths(probs).items():
        words = smallest_words(written(vocabulary, ids))
        bonus = sum(b * count(smallest_words(phrase), words) for phrase, b in hotwords.items())
        truth.append((vocabulary.text(ids), math.log(p) + bonus))
    decoder = BeamDecoder(vocabulary, hotwords=hotwords, nbest=30, **WIDE)
    assert_best_for_each_text(decoder, probs, truth)


@pytest.mark.parametrize("seed", range(6))
@each_vocabulary
def test_a_word_lm_scores_the_best_segmentation(vocabulary, seed):
    probs, orders, known, _ = case(vocabulary, seed)

    def score(words):
        unknown = "".join(word for word in words if word not in known)
        letters = sum(1 if letter.isascii() else 3 for letter in unknown)
        return 0.5 * (sentence_score(orders, words) - 0.2 * letters) + 1.5 * len(words)

    truth = [
        (
            vocabulary.text(ids),
            math.log(p) + max(map(score, segmentations(written(vocabulary, ids)))),
        )
        for ids, p in enumerate_paths(probs).items()
        if not re.search("(^|[ a])\u0e34", vocabulary.text(ids))  # a mark on nothing is no text
    ]
    options = {"lm": write_arpa("lm", *orders), "word_bonus": 1.5, "unknown_cost": 0.2}
    found = BeamDecoder(vocabulary, **options, nbest=1000, **WIDE).decode(probs)
    scores, best = {h.text: h.score for h in found}, {}
    for text, value in truth:
        best[text] = max(value, best.get(text, -math.inf))
    assert {text: scores[text] for text in best} == approx(best, abs=1e-4)
    [pruned] = BeamDecoder(vocabulary, 5000, **options, prune=12).decode(probs)
    assert pruned.score == approx(found[0].score, abs=0.01)


@pytest.mark.parametrize("seed", range(6))
@each_vocabulary
def test_a_lexicon_allows_any_segmentation_into_its_words(vocabulary, seed):
    probs, orders, known, _ = case(vocabulary, seed)
    split, best = smallest_words if vocabulary.has_words else list, {}
    for ids, p in enumerate_paths(probs).items():
        for words in segmentations(written(vocabulary, ids), split):
            if set(words) <= set(known):
                score = math.log(p) + 0.5 * sentence_score(orders, words) + len(words)
                score += 0.7 * words.count(known[2])
                best["".join(words)] = max(score, best.get("".join(words), -math.inf))
    options = {"lm": write_arpa("lm", *orders), "lexicon": known, "hotwords": {known[2]: 0.7}}
    scores = {}
    for found in BeamDecoder(vocabulary, **options, nbest=1000, **WIDE).decode(probs):
        scores.setdefault(letters := found.text.replace(" ", ""), found.score)
        assert "".join(word.label for word in found.words).replace(" ", "") == letters
    assert scores == approx(best, abs=1e-4)


@pytest.mark.parametrize("boundary", [[], ["<space>"]])
def test_a_word_lm_deletes_no_character_of_a_sentence_that_it_knows(boundary):
    vocabulary = Vocabulary(["_", *"我们喜欢音乐", *boundary], 0)
    lm = write_arpa("lm", {"<unk>": -6, "</s>": -1, "我们": -0.7, "喜欢": -0.7, "音乐": -0.7})
    rows = one_hot(vocabulary, "我 们 喜 欢 音 乐") + 1e-7
    rows[1, [0, 2]] = 0.35, 0.65
    [best] = BeamDecoder(vocabulary, lm=lm).decode(rows)
    assert (best.text, best.lm_score) == ("我们喜欢音乐", approx(-3.1 * math.log(10)))


def test_a_lexicon_gives_words_with_spaces_only_where_the_model_wrote_them():
    vocabulary = Vocabulary("_|我们喜欢ok", 0)
    decoder = BeamDecoder(vocabulary, lexicon=["我们", "喜欢", "ok"])
    [best] = decoder.decode(one_hot(vocabulary, "我 们 喜 欢 o k | 我 们 | 喜 欢"))
    assert best.text == "我们喜欢ok 我们 喜欢"
    assert [(word.label, word.start) for word in best.words] == [
        ("我们", 0), ("喜欢", 2), ("ok", 4), ("我们", 7), ("喜欢", 10),
    ]  # fmt: skip


def test_segmentations_that_tie_do_not_fill_the_beam():
    vocabulary = Vocabulary("_我们喜欢", 0)
    rows = one_hot(vocabulary, "我 们 " * 40 + "喜 欢") + 1e-6
    rows[-2, [1, 3]] = 0.9, 0.1  # only the next frame shows that the less likely one is right
    [best] = BeamDecoder(vocabulary, 4, lexicon=["我", "们", "我们", "喜欢"]).decode(rows)
    assert best.text == "我们" * 40 + "喜欢"


def test_punctuation_and_kana_with_voicing_marks():
    vocabulary = Vocabulary("_かがき。", 0)
    for path, bonus in {"き か 。": 2, "き が": 0, "が き か き": 2}.items():
        [best] = BeamDecoder(vocabulary, hotwords={"きか": 2}).decode(one_hot(vocabulary, path))
        assert best.score == approx(bonus)
