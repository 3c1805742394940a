"""The beam search against enumeration, brute force and `ctc_loss`."""

import math
import pickle
import re

import numpy as np
import pytest
import torch
from helpers import REPOSITORY, backed_off, enumerate_paths, one_hot, random_orders, write_arpa
from pytest import approx
from textbook import lm_score, sentence_score

from ctcdecode_cli import BeamDecoder, InputError, Vocabulary

WIDE = {"beam_size": 20_000, "prune": math.inf}


def occurrences(phrase, words):
    return sum(words[i : i + len(phrase)] == phrase for i in range(len(words)))


def assert_same_ranking(found, truth):
    """`truth` has the score of each reading, some with the same text."""
    best = {}
    for text, score in truth:
        best[text] = max(score, best.get(text, -math.inf))
    assert [h.score for h in found] == approx(sorted(best.values())[::-1][:5], abs=1e-4)
    assert [h.score for h in found] == approx([best[h.text] for h in found], abs=1e-4)


@pytest.mark.parametrize("seed", range(30))
def test_wide_beam_equals_enumeration(seed):
    random = np.random.default_rng(seed)
    size, frames = random.integers(2, 5), random.integers(1, 7)
    probs, blank = random.dirichlet([0.7] * size, frames), int(random.integers(size))
    found = BeamDecoder(Vocabulary("abcd"[:size], blank), nbest=10_000, **WIDE).decode(probs)
    truth = {tokens: math.log(p) for tokens, p in enumerate_paths(probs, blank).items()}
    assert {tuple(h.token_ids): h.score for h in found} == approx(truth, abs=1e-5)
    for hypothesis in found[:3]:
        target = torch.tensor(hypothesis.token_ids, dtype=torch.long)
        loss = torch.nn.functional.ctc_loss(
            torch.tensor(probs).log(), target, (frames,), (len(target),), blank, "sum"
        )
        assert hypothesis.score == approx(-loss.item(), abs=1e-5)


def textbook_search(probs, beam_size):
    beam = {(): (1.0, 0.0)}
    for row in probs:
        fresh = {}
        for prefix, (blank, voiced) in beam.items():
            moves = [(prefix, (blank + voiced) * row[0], 0)]
            moves += [(prefix, 0, voiced * row[prefix[-1]])] if prefix else []
            for token in range(1, len(row)):
                arriving = blank if prefix[-1:] == (token,) else blank + voiced
                moves.append(((*prefix, token), 0, arriving * row[token]))
            for key, *gain in moves:
                fresh[key] = np.add(fresh.get(key, 0), gain)
        beam = dict(sorted(fresh.items(), key=lambda item: -sum(item[1]))[:beam_size])
    return {prefix: math.log(sum(pair)) for prefix, pair in beam.items()}


@pytest.mark.parametrize("beam_size", [1, 2, 7, 30])
def test_narrow_beam_equals_the_textbook_search(beam_size):
    """Long enough that dead prefixes are collected, and dropped ones come back."""
    probs = np.random.default_rng(beam_size).dirichlet([0.5] * 4, 400)
    found = BeamDecoder(Vocabulary("_abc"), beam_size, nbest=30, prune=math.inf).decode(probs)
    truth = textbook_search(probs, beam_size)
    assert {tuple(h.token_ids): h.score for h in found} == approx(truth, abs=1e-3)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("tokens", [["_", "|", "a", "b"], ["▁a", "b", "▁ab", "a", "_"]])
def test_word_lm_and_hotwords_equal_brute_force(tokens, seed):
    random = np.random.default_rng(seed)
    vocabulary, orders = Vocabulary(tokens), random_orders(random, ["a", "b", "ab", "bab"], 3)
    orders[0]["<unk>"][0] = -2.5  # a likelier one would be capped at the rarest word's
    probs = random.dirichlet([1] * len(tokens), 5)
    hotwords = {"a b": random.uniform(0, 3), "b": random.uniform(-1, 1), "ab": 1.0}
    weight, bonus = random.uniform(0, 1), random.uniform(-1, 2)
    truth = []
    for ids, p in enumerate_paths(probs, vocabulary.blank).items():
        words = "".join(tokens[i] for i in ids).replace("|", " ").replace("▁", " ").split()
        lm = sentence_score(orders, words) - 0.7 * sum(len(w) for w in words if w not in orders[0])
        hot = sum(b * occurrences(phrase.split(), words) for phrase, b in hotwords.items())
        truth.append((" ".join(words), math.log(p) + weight * lm + bonus * len(words) + hot))
    options = {"lm": write_arpa("lm", *orders), "lm_weight": weight, "word_bonus": bonus}
    options |= {"hotwords": hotwords, "unknown_cost": 0.7, "nbest": 5}
    assert_same_ranking(BeamDecoder(vocabulary, **options, **WIDE).decode(probs), truth)
    # The bounds by which tokens are skipped must hold when there is a floor, too.
    [pruned, *_] = BeamDecoder(vocabulary, 20_000, **options, prune=12).decode(probs)
    assert pruned.score == approx(max(score for _, score in truth), abs=0.01)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("boundary", [["|"], []])
def test_lexicon_lm_and_hotwords_equal_brute_force(boundary, seed):
    random = np.random.default_rng(seed)
    tokens = ["_", "T", "UW", *boundary]
    lexicon = {"to": ["T UW", "T"], "two": ["T UW"], "oo": ["UW"], "toot": ["T UW T"]}
    orders = random_orders(random, list(lexicon), 2)
    probs, hotwords = random.dirichlet([1] * len(tokens), 6), {"two": 0.8, "to oo": 1.5}

    def readings(said):
        if not said:
            yield []
        elif said[0] == "|":
            yield from readings(said[1:])
        for word, variants in lexicon.items():
            for phones in map(str.split, variants):
                rest = said[len(phones) :]
                if said[: len(phones)] == phones and (not boundary or rest[:1] in ([], ["|"])):
                    yield from ([word, *more] for more in readings(rest))

    truth = []
    for ids, p in enumerate_paths(probs).items():
        for words in readings([tokens[i] for i in ids]):
            hot = sum(b * occurrences(phrase.split(), words) for phrase, b in hotwords.items())
            score = math.log(p) + 0.5 * sentence_score(orders, words) + len(words) + hot
            truth.append((" ".join(words), score))
    lm = write_arpa("lm", *orders)
    decoder = BeamDecoder(
        Vocabulary(tokens), lm=lm, lexicon=lexicon, hotwords=hotwords, nbest=5, **WIDE
    )
    found = decoder.decode(probs)
    assert_same_ranking(found, truth)
    assert [word.label for word in found[0].words] == found[0].text.split()
    assert found[0].lm_score == approx(sentence_score(orders, found[0].text.split()), abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_token_lm_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    vocabulary, orders = (
        Vocabulary(["_", " ", "AA", "B"]),
        random_orders(random, ["|", "AA", "B"], 3),
    )
    probs = random.dirichlet([1] * 4, 5)
    truth = []
    for ids, p in enumerate_paths(probs).items():
        lm = sentence_score(orders, [["", "|", "AA", "B"][i] for i in ids])
        truth.append((vocabulary.text(ids), math.log(p) + 0.5 * lm + len(ids)))
    decoder = BeamDecoder(vocabulary, lm=write_arpa("lm", *orders), nbest=5, **WIDE)
    assert_same_ranking(decoder.decode(probs), truth)


def test_hotwords_match_whole_words_and_join_the_lexicon():
    vocabulary = Vocabulary("_|ab")
    rows = one_hot(vocabulary, "a b a")
    assert BeamDecoder(vocabulary, hotwords=["ab"]).decode(rows)[0].score == approx(0)
    [best] = BeamDecoder(vocabulary, lexicon={"b": "b"}, hotwords=["Aba:2"]).decode(rows)
    assert (best.text, best.score) == ("Aba", approx(2))


def test_a_lexicon_that_leaves_no_way_through_still_gives_a_result():
    vocabulary = Vocabulary("_|ab")
    decoder = BeamDecoder(vocabulary, lexicon={"a": "a", "bab": "b a b"})
    for path in ("a | b b _ b", "a | b a"):
        [best] = decoder.decode(one_hot(vocabulary, path))
        assert best.text == "a" and math.isfinite(best.score)
        assert [word.label for word in best.words] == ["a"]


@pytest.mark.parametrize("options", [{}, {"lexicon": {"ab": "a b", "b": "b"}, "hotwords": ["ba"]}])
def test_a_batch_equals_its_items_alone(options):
    random = np.random.default_rng(0)
    batch = [np.log(random.dirichlet([0.3] * 4, n)) for n in random.integers(0, 60, 70)]
    decoder = BeamDecoder(Vocabulary("_|ab"), 3, **options)
    alone = [decoder.decode(matrix) for matrix in batch]
    for threads in (1, 3):
        together = decoder.decode_batch(batch, threads=threads)
        assert together == alone
        assert [best.words for [best] in together] == [best.words for [best] in alone]
    batch[41] = np.full((3, 4), np.nan)
    with pytest.raises(InputError, match="item 41 of the batch: frame 0"):
        decoder.decode_batch(batch)


def test_ties_and_a_large_vocabulary():
    vocabulary = Vocabulary([f"▁{i}" for i in range(49_999)], blank=49_999)
    logits = np.full((6, 50_000), -1, np.float16)
    assert len(BeamDecoder(vocabulary, 8, nbest=8).decode(logits)) == 8
    rising = np.tile(np.linspace(-2, -1, 50_000), (6, 1))
    assert BeamDecoder(vocabulary).decode(rising)[0].token_ids[0] > 49_900
    logits[[1, 4], [123, 45_678]] = logits[[0, 2, 3, 5], -1] = 30
    assert BeamDecoder(vocabulary).decode(logits)[0].text == "123 45678"


@pytest.mark.parametrize(
    "options", [{"beam_size": 0}, {"beam_size": 10**9}, {"nbest": 10**6}, {"prune": math.nan}]
)
def test_limits(options):
    with pytest.raises(InputError, match="must be from"):
        BeamDecoder(Vocabulary("_a"), **options)


def test_a_used_decoder_can_be_widened_and_pickled():
    rows, vocabulary = np.random.default_rng(0).dirichlet([1] * 4, 30), Vocabulary("_abc")
    decoder = BeamDecoder(vocabulary, 2, prune=math.inf)
    narrow = decoder.decode(rows)
    assert pickle.loads(pickle.dumps(decoder)).decode(rows) == narrow
    decoder.beam_size = 200
    assert (
        decoder.decode(rows) == BeamDecoder(vocabulary, 200, prune=math.inf).decode(rows) != narrow
    )


def test_default_pruning_keeps_a_way_past_a_word_that_the_lexicon_lacks():
    logits = np.float32([[-30, 0, -8, -30], [-30, -30, -30, 0]])  # `ac` is not a word, but `bc` is
    assert BeamDecoder(Vocabulary("_abc"), lexicon=["aa", "bc"]).decode(logits)[0].text == "bc"


def test_a_replaced_decoder_equals_a_new_one():
    random, vocabulary = np.random.default_rng(0), Vocabulary("_|ab")
    lm = write_arpa("lm", *random_orders(random, ["a", "b", "ab"], 3))
    rows = random.dirichlet([0.5] * 4, 20)
    changes = {"beam_size": 5, "nbest": 3, "prune": 4, "lm_weight": 0.2, "word_bonus": -1}
    changes |= {"unknown_cost": 0.1, "hotwords": {"bab": 9}}
    for options in ({}, {"lm": lm}, {"lm": lm, "lexicon": ["a", "b", "bb"], "hotwords": ["aa"]}):
        decoder = BeamDecoder(vocabulary, **options)
        before = decoder.decode(rows)
        for some in (*({name: changes[name]} for name in changes), changes):
            new = BeamDecoder(vocabulary, **options | some)
            assert decoder.replace(**some).decode(rows) == new.decode(rows)
        assert decoder.decode(rows) == before
    with pytest.raises(InputError, match="`lm` cannot be replaced"):
        decoder.replace(lm=lm)


def test_the_lm_can_go_on_from_earlier_words():
    orders = random_orders(np.random.default_rng(1), ["a", "b", "ab"], 3)
    vocabulary = Vocabulary("_|ab")
    decoder, rows = BeamDecoder(vocabulary, lm=write_arpa("lm", *orders)), one_hot(vocabulary, "b")
    [best] = decoder.replace(lm_context=["ab", "a"], sentence=False).decode(rows)
    assert best.lm_score == approx(math.log(10) * backed_off(orders, ["ab", "a"], "b"))
    [best] = decoder.replace(lm_context=["a"]).decode(rows)
    assert best.lm_score == approx(sentence_score(orders, ["a", "b"]) - lm_score(orders, ["a"]))


def test_a_tree_that_fills_in_the_middle_of_a_token_loses_nothing():
    vocabulary = Vocabulary(["_", "我", "们", "我们我", "们们"], 0)
    lm = write_arpa("lm", *random_orders(np.random.default_rng(0), ["我", "们", "我们", "们我"], 3))
    rows = np.random.default_rng(0).dirichlet([0.5] * 5, 2000)
    decoder = BeamDecoder(vocabulary, 8, lm=lm)
    search = decoder.start()
    search._space = search._space._replace(prefixes=search._space.prefixes[:4])
    search.feed(rows)
    assert search.finish() == decoder.decode(rows) == decoder.decode_batch([rows] * 2, threads=1)[1]


def test_the_worked_frame_of_the_manual():
    page = (REPOSITORY / "docs" / "search.md").read_text().partition("## One frame, worked")[2]
    rows = [[float(p) for p in row.split(", ")] for row in re.findall(r"`\[(.+?)\]`", page)]
    table = re.findall(r"^\| `(\w*)` \|.*?([\d.]+) \|.*?([\d.]+) \| ([\d.]+) \| (\w+)", page, re.M)
    exact, kept = enumerate_paths(np.array(rows)), {}
    assert len(table) == 5
    for text, blank, non_blank, total, fate in table:
        assert float(blank) + float(non_blank) == approx(float(total))
        assert float(total) <= exact[tuple(map("_ab".index, text))] + 1e-9
        kept |= {text: float(total)} if fate == "kept" else {}
    for beam_size, truth in ((2, kept), (9, {"ab": exact[1, 2]})):
        found = BeamDecoder(Vocabulary("_ab"), beam_size, nbest=9).decode(rows)
        assert {h.text: math.exp(h.score) for h in found if h.text in truth} == approx(truth, 1e-5)
    assert len(kept) == 2
