"""Choosing among a transcript's readings."""

import itertools
import pickle
import random

import pytest
from rapidfuzz.distance import Levenshtein

from ctcdecode_cli.scoring.alternatives import convert_alternatives, parse_alternatives, resolve
from ctcdecode_cli.scoring.metric import Metric


def made_up(rng, depth=2):
    """A text with nested alternatives, and all its readings."""
    texts, readings = [], []
    for _ in range(rng.randint(1, 3)):
        word, kind = rng.choice(["a", "b", "ab", "cab"]), rng.random()
        if depth and kind < 0.3:
            branches = [made_up(rng, depth - 1) for _ in range(2)]
            texts.append("{ " + " / ".join(text for text, _ in branches) + " }")
            readings.append(set().union(*(found for _, found in branches)))
        else:
            texts.append("@" if kind > 0.9 else f"({word})" if kind > 0.8 else word)
            readings.append({""} if kind > 0.9 else {word, ""} if kind > 0.8 else {word})
    return " ".join(texts), {" ".join(filter(None, p)) for p in itertools.product(*readings)}


@pytest.mark.parametrize("metric", ["wer", "cer"])
def test_no_pair_of_readings_has_fewer_errors(metric):
    rng, metric = random.Random(0), Metric(metric, verbatim=True)
    for _ in range(200):
        (reference, said), (hypothesis, heard) = made_up(rng), made_up(rng, 1)
        found = resolve(metric, *(parse_alternatives(f"{t} z") for t in (reference, hypothesis)))
        said, heard = ({f"{text} z".strip() for text in side} for side in (said, heard))
        assert found[0] in said and found[1] in heard
        assert Levenshtein.distance(*map(metric.split, found[:2])) == min(
            Levenshtein.distance(metric.split(a), metric.split(b)) for a in said for b in heard
        )


def test_to_other_code_it_is_the_first_reading():
    text = pickle.loads(pickle.dumps(parse_alternatives("and/or {a {b/c} / d} { @ / e } f")))
    assert text == "and/or a b f"
    assert resolve(Metric("wer"), text, "and or D, e f") == ("and/or d e f", "and or D, e f", 0)


def test_a_word_left_out_counts_towards_the_length():
    assert resolve(Metric("wer"), parse_alternatives("i (uh) go"), "i go") == ("i go", "i go", 1)


def test_alternatives_are_pronounced_for_per():
    metric, text = Metric("per"), parse_alternatives("the { cat / dog } (um)")
    converted = convert_alternatives(metric, text, metric.convert([text])[0])
    heard = "DH AH0 | D AO1 G"
    assert resolve(metric, converted, heard) == (heard, heard, 2)
