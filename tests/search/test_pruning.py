"""Beams that fill, against the textbook search. A wrong upper bound loses a prefix here."""

import math

import numpy as np
import pytest
from helpers import random_orders, write_arpa
from pytest import approx
from textbook import Textbook

from ctcdecode_cli import BeamDecoder, Vocabulary
from ctcdecode_cli.search.extension import fill_root

LETTERS, NO_BOUNDARY = ["_", "|", "a", "b", "c"], ["_", "a", "b", "c"]
SUBWORDS = ["_", "▁a", "b", "▁ab", "ab", "▁c", "ca"]
UNSPACED, UNSPACED_SUBWORDS = ["_", "|", "我", "们", "a"], ["_", "▁我", "们", "们我们", "我a", "▁a"]
WORDS, UNSPACED_WORDS = (
    ["a", "b", "ab", "cab", "abb", "cc"],
    ["我", "们", "我们", "们我们", "a", "a我"],
)
LEXICON = {word: word for word in WORDS} | {"ah": "a", "bee": "b"}
UNSPACED_LEXICON = {word: word for word in UNSPACED_WORDS}
HOTWORDS = {"a b": 3.0, "cab": 6.0, "b": -1.0, "ab": 1.0}
UNSPACED_HOTWORDS = {"们我们": 4.0, "a": 1.0}
MANY = [chr(code) for code in range(0x4E00, 0x4E2D)]

CASES = {
    "plain": (LETTERS, {}),
    "hotwords": (LETTERS, {"hotwords": HOTWORDS}),
    "hotwords, subwords": (SUBWORDS, {"hotwords": HOTWORDS}),
    "token LM": (LETTERS, {"token_lm": LETTERS[1:]}),
    "token LM, hotwords": (SUBWORDS, {"token_lm": SUBWORDS[1:], "hotwords": HOTWORDS}),
    "token LM, lexicon": (LETTERS, {"token_lm": LETTERS[1:], "lexicon": {w: w for w in WORDS}}),
    "word LM": (LETTERS, {"word_lm": WORDS}),
    "word LM, hotwords": (SUBWORDS, {"word_lm": WORDS, "hotwords": HOTWORDS | {"abca": 2.0}}),
    "lexicon": (LETTERS, {"word_lm": LEXICON, "lexicon": LEXICON}),
    "lexicon, hotwords": (LETTERS, {"word_lm": LEXICON, "lexicon": LEXICON, "hotwords": HOTWORDS}),
    "lexicon, no boundary": (
        NO_BOUNDARY,
        {"word_lm": LEXICON, "lexicon": LEXICON, "hotwords": HOTWORDS},
    ),
    "unspaced hotwords": (UNSPACED_SUBWORDS, {"hotwords": UNSPACED_HOTWORDS}),
    "unspaced word LM": (UNSPACED, {"word_lm": UNSPACED_WORDS, "hotwords": {"们们": 2.0}}),
    "unspaced subwords": (UNSPACED_SUBWORDS, {"word_lm": UNSPACED_WORDS}),
    "unspaced lexicon": (
        UNSPACED_SUBWORDS,
        {"word_lm": UNSPACED_WORDS, "lexicon": UNSPACED_LEXICON},
    ),
    "words that end inside tokens": (
        ["_", "我", "们", "们我", "我们"],
        {"word_lm": ["我们", "们我"], "lexicon": {"我们": "我们", "们我": "们我"}},
    ),
    "many tokens": (["_", *MANY, "一丁", "丁一"], {"word_lm": [*MANY[:3], "一丁"]}),
}


def both_searches(tokens, sources, beam_size, random, pattern=None):
    vocabulary = Vocabulary(tokens, 0)
    options = {"prune": [math.inf, 2.5, 5.0][beam_size % 3]}
    ours = {"hotwords": sources.get("hotwords", ()), "pattern": pattern}
    for name, unit in (("word_lm", "words"), ("token_lm", "tokens")):
        if name in sources:
            orders = random_orders(random, sources[name], 3)
            orders[0]["<unk>"][0] = -2.5
            sources = sources | {name: orders}
            ours |= {"lm": write_arpa("lm", *orders), "lm_unit": unit}
            options["lm_weight"], options["unknown_cost"] = random.uniform(0.1, 0.8, 2)
            options["word_bonus"] = random.choice([-2, 1, 3]) + random.random()
    if lexicon := sources.get("lexicon"):
        ours["lexicon"] = {w: "" if w == said else " ".join(said) for w, said in lexicon.items()}
    decoder = BeamDecoder(vocabulary, beam_size, nbest=1000, **options, **ours)
    return decoder, Textbook(vocabulary, **options, **sources)


def best_for_each_text(readings):
    """Less the spaces, which the same words can have in different places."""
    return {text.replace(" ", ""): score for score, text in sorted(readings)}


@pytest.mark.parametrize(
    "case, beam_size",
    [
        (case, beam_size)
        for case, (tokens, _) in CASES.items()
        for beam_size in (1, 2, 3, 4, 5, 9, 14, 22, 30)
        if beam_size * len(tokens) < 250  # the textbook search is slow
    ],
)
def test_every_beam_equals_the_textbook_search(case, beam_size):
    random = np.random.default_rng([list(CASES).index(case), beam_size])
    decoder, textbook = both_searches(*CASES[case], beam_size, random)
    probs = random.dirichlet([0.4] * len(decoder.vocabulary), 10 + 40 // (beam_size + 1)) + 1e-4
    probs[::3, 0] += 4  # frames that are nearly all blank
    probs /= probs.sum(1, keepdims=True)

    def text(prefix):
        if textbook.lexicon:
            return " ".join(word for word, _ in prefix.words)
        return decoder.vocabulary.text(prefix.tokens)

    search = decoder.start()
    for row, beam in zip(probs, textbook.search(probs, beam_size), strict=True):
        search.feed(row[None])
        truth = [(acoustic + sum(textbook.scores(p)), text(p)) for p, acoustic in beam.items()]
        found = [(h.score, h.text) for h in search.partial()]
        assert best_for_each_text(found) == approx(best_for_each_text(truth), abs=1e-3)
    endings = [
        (acoustic + textbook.scores(ended, final=True)[0], text(ended))
        for prefix, acoustic in beam.items()
        for ended in textbook.closed(prefix)
    ]
    found = [(h.score, h.text) for h in search.finish()]
    assert best_for_each_text(found) == approx(best_for_each_text(endings or truth), abs=1e-3)


@pytest.mark.parametrize("word_bonus", [3, -3])
@pytest.mark.parametrize(
    "case, pattern",
    [(case, None) for case in CASES if case not in ("plain", "many tokens")]
    + [("word LM, hotwords", ".*b"), ("unspaced subwords", ".*a")],
)
def test_looser_bounds_change_no_beam(case, pattern, word_bonus):
    """Many more frames than the textbook has time for. A light LM makes the bounds tight."""
    random = np.random.default_rng([list(CASES).index(case), word_bonus > 0])
    decoder, _ = both_searches(*CASES[case], 1, random, pattern)
    tight = decoder.replace(lm_weight=0.02, word_bonus=word_bonus, prune=4.0, beam_size=2)
    loose = tight.replace()
    states = tight.fusion.tables.hotword_states.copy()
    states["exp_max_gain"] *= 1e30  # which is a factor of every bound
    loose.fusion.tables = tight.fusion.tables._replace(hotword_states=states)
    fill_root(loose.fusion.tables, loose.fusion.root)
    for probs in random.dirichlet([0.3] * len(decoder.vocabulary), (25, 8)):
        probs[:, 0] += np.exp(random.uniform(-4, 4, len(probs)))
        searches = tight.start(), loose.start()
        for row in probs:
            for search in searches:
                search.feed(row[None] / row.sum())
            found, truth = ([h.score for h in search.partial()] for search in searches)
            assert found == approx(truth)


def test_a_pattern_that_allows_anything_changes_no_beam():
    case = CASES["word LM, hotwords"]
    decoders = [both_searches(*case, 2, np.random.default_rng(0), p)[0] for p in (None, ".*")]
    searches = [decoder.replace(word_bonus=3).start() for decoder in decoders]
    for row in np.random.default_rng(0).dirichlet([0.3] * len(case[0]), 60):
        for search in searches:
            search.feed(row[None])
        truth, found = ({h.text: h.score for h in search.partial()} for search in searches)
        assert found == approx(truth, abs=1e-3)


def test_a_token_counts_though_the_blank_rounds_to_certainty():
    decoder = BeamDecoder(Vocabulary("_ab", 0), 2, nbest=2, prune=math.inf)
    assert [h.text for h in decoder.decode([[0, -30, -40]])] == ["", "a"]


def test_a_word_that_is_finished_inside_a_token_gets_its_look_ahead_back():
    lm = write_arpa("lm", {"<s>": (-99, 0), "我们": -5, "你": -0.1}, {"<s> 我们": -0.01})
    options = {"lm": lm, "lexicon": ["我们", "你"], "lm_weight": 1, "word_bonus": 0}
    decoder = BeamDecoder(Vocabulary(["_", "我", "们你"], 0), 1, **options)
    assert decoder.decode([[0, 1, 0], [0.99, 0, 0.01]])[0].text == "我们你"
