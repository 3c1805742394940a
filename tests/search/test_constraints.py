"""Patterns, choices and `score_text`, against enumeration, `re.fullmatch` and `ctc_loss`."""

import itertools
import math
import pickle
import re
from collections import defaultdict

import numpy as np
import pytest
import torch
from helpers import enumerate_paths, one_hot, random_orders, write_arpa
from pytest import approx
from textbook import Prefix, Textbook

from ctcdecode_cli import BeamDecoder, InputError, LongSearch, Vocabulary, limits, score_text
from ctcdecode_cli.decoders import matching
from ctcdecode_cli.search.constraints import guide
from ctcdecode_cli.search.constraints.automaton import REJECTED, find_ending
from ctcdecode_cli.tokens.vocabulary import PHONEMES

LETTERS = Vocabulary(["_", "|", "a", "b", "<unk>"], 0)
SUBWORDS = Vocabulary(["_", "▁a", "b", "▁ab", "ab", "▁", "a"], 0)
BYTES = Vocabulary(["_", "▁é", "<0xC3>", "<0xA9>", "<0xA8>", "a"], 0)
UNSPACED = Vocabulary(["_", "▁我", "们", "们我", "我a", "▁a"], 0)
SOUNDS = Vocabulary(["_", "|", "AH0", "AH1", "B"], 0, kind="phonemes")
UPPER = Vocabulary(["<pad>", "<s>", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"], 0)
CASES = {
    "letters": (LETTERS, ["a+b?", "(ab|b)( a)*", "aa|bb", "[^b]{2,3}", r".*\bb", "", "a.*a"]),
    "subwords": (SUBWORDS, ["(ab)+", "a b|ab a|bab", r"\w{3} ?\w", "(?:b|a ){2,}a"]),
    "bytes": (BYTES, ["é+", "[è-é]a?", r"\w \w", "[^é\ufffd]{2}"]),
    "unspaced": (UNSPACED, ["我们+", "(我|们){3}a?", ".+ a"]),
    "phonemes": (SOUNDS, [r"B AH\d", r"(AH[01] )*\| B", r"AH0( \| AH1)?"]),
}
DIGITS = "(zero|one|two|three|four|five|six|seven|eight|nine)"


def noise(vocabulary, frames, seed, sharpness=0.5):
    probs = np.random.default_rng(seed).dirichlet([sharpness] * len(vocabulary), frames) + 1e-12
    return probs / probs.sum(1, keepdims=True)


def spoken(vocabulary, path, doubt=1e-6):
    probs = one_hot(vocabulary, path) + doubt
    return probs / probs.sum(1, keepdims=True)


def letters(text):
    return " <pad> ".join(text.upper().replace(" ", "|"))


def best_by_text(vocabulary, probs, allowed, extra=lambda tokens: 0):
    """Each allowed text's best sequence of tokens, by its score."""
    scores = defaultdict(lambda: -math.inf)
    for tokens, probability in enumerate_paths(probs).items():
        if allowed(text := vocabulary.text(tokens)):
            scores[text] = max(scores[text], math.log(probability) + extra(tokens))
    return dict(scores)


def assert_best(found, truth, nbest):
    best = sorted(truth.values(), reverse=True)[:nbest]
    assert [match.score for match in found] == approx(best, abs=1e-3)
    assert [truth[match.text] for match in found] == approx(best, abs=1e-3)


@pytest.mark.parametrize("case", CASES)
def test_a_wide_beam_equals_enumeration(case):
    vocabulary, patterns = CASES[case]
    for seed, pattern in enumerate(patterns):
        probs = noise(vocabulary, 5, seed)
        every = best_by_text(vocabulary, probs, lambda text: True)
        truth = {text: score for text, score in every.items() if re.fullmatch(pattern, text)}
        found = BeamDecoder(vocabulary, 20_000, nbest=8, prune=math.inf, pattern=pattern)
        assert_best(matches := found.decode(probs), truth, 8)
        assert [m.score + m.margin for m in matches] == approx(
            [max(every.values())] * len(matches), abs=1e-3
        )


@pytest.mark.parametrize("vocabulary", [LETTERS, SUBWORDS, BYTES, SOUNDS])
@pytest.mark.parametrize("many", [0, 1000])
def test_choices_equal_enumeration(vocabulary, many, monkeypatch):
    monkeypatch.setattr(matching, "_MANY_POSITIONS", many)
    every = best_by_text(vocabulary, probs := noise(vocabulary, 5, 1), lambda t: "\ufffd" not in t)
    texts = [text for text in sorted(every) if text.strip("B |") or not text]  # B is also a word
    for seed in range(4):
        choices = np.random.default_rng(seed).choice(texts, 12, replace=False).tolist()
        decoder = BeamDecoder(vocabulary, 2000, nbest=5, prune=math.inf, choices=choices)
        assert_best(decoder.decode(probs), {text: every[text] for text in choices}, 5)


@pytest.mark.parametrize("vocabulary", [LETTERS, SUBWORDS])
def test_with_a_language_model_and_hotwords(vocabulary):
    vocabulary = Vocabulary([token for token in vocabulary.tokens if token != "<unk>"], 0)
    orders = random_orders(np.random.default_rng(3), ["a", "b", "ab"], 2)
    orders[0]["<unk>"][0] = -2.5
    options = {"lm_weight": 0.7, "word_bonus": 1.5, "unknown_cost": 0.4, "hotwords": {"a b": 3.0}}
    textbook = Textbook(vocabulary, math.inf, word_lm=orders, **options)

    def fused(tokens):
        words = tuple((word, word) for word in vocabulary.text(tokens).split())
        return textbook.scores(Prefix(tokens, words), final=True)[0]

    options |= {"lm": write_arpa("lm", *orders), "lm_unit": "words", "prune": math.inf}
    for seed, pattern in enumerate(["a.*", "[ab]+ b+", "b{2}a?"]):
        probs = noise(vocabulary, 5, seed)
        truth = best_by_text(vocabulary, probs, re.compile(pattern).fullmatch, fused)
        decoder = BeamDecoder(vocabulary, 20_000, nbest=4, pattern=pattern, **options)
        assert_best(decoder.decode(probs), truth, 4)


def test_with_a_language_model_over_an_unspaced_script():
    orders = random_orders(np.random.default_rng(0), ["我", "们", "我们", "a"], 2)
    options = {"lm": write_arpa("lm", *orders), "beam_size": 20_000, "prune": math.inf}
    probs, pattern = noise(UNSPACED, 4, 0), "我们+.*a"
    every = BeamDecoder(UNSPACED, nbest=10_000, **options).decode(probs)
    truth = {one.text: one.score for one in every if re.fullmatch(pattern, one.text)}
    assert_best(BeamDecoder(UNSPACED, nbest=5, pattern=pattern, **options).decode(probs), truth, 5)


@pytest.mark.parametrize("many", [0, 1000])
def test_default_pruning_keeps_the_match_of_speech_that_fits_badly(many, monkeypatch):
    monkeypatch.setattr(matching, "_MANY_POSITIONS", many)
    words = DIGITS.strip("()").split("|")
    texts = [f"{a} {b}" for a in words for b in words]
    decoders = [
        BeamDecoder(UPPER, pattern=f"{DIGITS} {DIGITS}"),
        BeamDecoder(UPPER, choices=texts),
    ]
    for seed in range(10):
        logits = np.random.default_rng(seed).normal(0, 9, (10 + 4 * seed, len(UPPER)))
        logits[:, 1] = -1e30
        best = max(texts, key=lambda text: score_text(logits, text, UPPER))
        assert [decoder.decode(logits)[0].text.lower() for decoder in decoders] == [best] * 2


@pytest.mark.parametrize("vocabulary", [UPPER, SUBWORDS, BYTES, SOUNDS])
def test_spellings_of_the_best_text_do_not_crowd_out_the_others(vocabulary):
    random = np.random.default_rng(0)
    columns = [i for i, token in enumerate(vocabulary.tokens) if i and "0x" not in token]
    spelled = [random.choice(columns, 7) for _ in range(4)]
    texts = [vocabulary.text(ids) for ids in spelled]
    probs = spoken(
        vocabulary,
        " ".join(f"{vocabulary.tokens[i]} {vocabulary.tokens[0]}" for i in spelled[0]),
        1e-9,
    )
    probs = np.repeat(probs * random.uniform(0.01, 1, probs.shape), 2, axis=0)
    truth = sorted(texts, key=lambda text: -score_text(np.log(probs), text, vocabulary))
    for options in ({"choices": texts}, {"pattern": "|".join(map(re.escape, texts))}):
        found = BeamDecoder(vocabulary, nbest=5, **options).decode(np.log(probs))
        assert [match.text for match in found] == truth


def test_the_only_match_that_fits_the_frames_is_found_with_a_beam_of_one():
    decoder = BeamDecoder(UPPER, 1, pattern="[a-y]{5}z{3}|qq")
    [match] = decoder.decode(spoken(UPPER, "A B C D E Z <pad> Z Z"))
    assert (match.text, match.unconstrained) == ("QQ", "ABCDEZZ")
    assert decoder.decode(spoken(UPPER, "Q Q")) == []  # a blank must come between them
    assert decoder.decode(one_hot(UPPER, "Q <pad> A")) == []
    assert decoder.decode(np.zeros((0, len(UPPER)))) == []
    assert BeamDecoder(UPPER, pattern="a*").decode(np.zeros((0, len(UPPER))))[0].text == ""


def random_pattern(random, depth=0):
    pick = lambda items: items[random.integers(len(items))]  # noqa: E731
    if depth == 3 or random.random() < 0.25:
        atoms = (
            r"a é A 1 . \w \W \d \s \S [^a] [a-é] [^\W\d] \b \B ^ $ \A \Z (?a:\w) (?i:a) (?a:\b)"
        )
        return pick([" ", *atoms.split()])
    a, b = random_pattern(random, depth + 1), random_pattern(random, depth + 1)
    repeat = pick(["*", "+", "?", "*?", "{2}", "{,2}", "{1,3}?", "{2,}", "{0}"])
    return pick([a + b, a + b, f"(?:{a}|{b})", f"({a}|)", f"({a}){repeat}", f"({a}{b}){repeat}"])


def test_random_patterns_mean_what_they_do_to_re():
    vocabulary, random = (
        Vocabulary(["_", "|", "a", "A", "é", "1", "-"], 0),
        np.random.default_rng(0),
    )
    paths = [p for n in range(4) for p in itertools.product(range(1, 7), repeat=n)]
    for _ in range(150):
        pattern = random_pattern(random)
        truth = [bool(re.fullmatch(pattern, vocabulary.text(path))) for path in paths]
        try:
            automaton = BeamDecoder(vocabulary, pattern=pattern).constraint.automaton
        except InputError:
            assert not any(truth), pattern
            continue
        found = [find_ending(automaton, np.array(path, np.int32)) != REJECTED for path in paths]
        assert found == truth, pattern


def test_characters_of_any_length_in_bytes():
    vocabulary = Vocabulary(["_", "▁a", *(f"<0x{byte:02X}>" for byte in range(256))], 0)
    automaton = BeamDecoder(vocabulary, pattern=r"\d[^語]|😀").constraint.automaton
    for text in ["٣日", "1語", "😀", "😁", "𝟗é", "é1", "１😁", "11"]:
        ending = find_ending(automaton, np.array(list(text.encode()), np.int32) + 2)
        assert (ending != REJECTED) == bool(re.fullmatch(r"\d[^語]|😀", text))
    path = " ".join(f"<0x{byte:02X}>" for byte in "Éé한".encode())
    [match] = BeamDecoder(vocabulary, choices=["a", "Éé한"]).decode(spoken(vocabulary, path))
    assert (match.text, match.margin, match.words[0].end) == ("Éé한", 0, 7)


def test_case_counts_only_where_the_model_has_both():
    said = spoken(UPPER, letters(" go  on "))
    for pattern in ["go on", "GO ON", "[^a-f]o [n-o]+", re.compile("g o \\ on", re.VERBOSE)]:
        [match] = BeamDecoder(UPPER, pattern=pattern).decode(said)
        assert (match.text, match.margin) == ("GO ON", 0)
    cased, turkish = Vocabulary("_aA", 0), Vocabulary("_iı", 0)
    assert BeamDecoder(cased, pattern="a").decode(spoken(cased, "A"))[0].text == "a"
    assert BeamDecoder(turkish, pattern="ı").decode(spoken(turkish, "i"))[0].text == "ı"


def test_a_choice_comes_back_as_written_with_its_own_words():
    decoder = BeamDecoder(UPPER, choices=["Room 21, please!", "Room 20"])
    [match] = decoder.decode(spoken(UPPER, letters("room twenty one please ")))
    assert (match.text, match.margin) == ("Room 21, please!", 0)
    words = [(word.label, word.start, word.end) for word in match.words]
    assert words == [("Room", 0, 7), ("21,", 10, 29), ("please!", 32, 43)]
    assert pickle.loads(pickle.dumps(match)).words == match.words


def test_a_models_capitals_punctuation_and_spaces_do_not_count_in_choices():
    vocabulary = Vocabulary(["_", "▁Go", "▁on", ",", ".", "▁", "我", "们"], 0)
    for choice, path in [("go on", "▁Go , ▁on ▁ ."), ("我们", "我 ▁ 们 ▁")]:
        [match] = BeamDecoder(vocabulary, choices=[choice, "go"]).decode(spoken(vocabulary, path))
        assert (match.text, match.margin) == (choice, 0)


def test_turkish_choices_fold_by_their_own_rules_with_a_model_of_many_languages():
    vocabulary = Vocabulary("_ıirakbsß", 0)
    [match] = BeamDecoder(vocabulary, choices=["Irak", "Kıbrıs"]).decode(
        spoken(vocabulary, "ı r a k")
    )
    assert (match.text, match.margin) == ("Irak", 0)


def test_choices_of_words_with_a_phoneme_model():
    vocabulary = Vocabulary(["_", "|", *PHONEMES.tokens[2:]], 0)
    decoder = BeamDecoder(vocabulary, nbest=3, choices=["the red", "the read", "the reed", "no"])
    found = decoder.decode(spoken(vocabulary, "DH IY1 | R EH1 D"))
    assert [(m.text, m.margin < 0.01) for m in found] == [
        *[("the red", True), ("the read", True), ("the reed", False)]
    ]
    assert [(word.label, word.end) for word in found[0].words] == [("the", 2), ("red", 6)]
    assert not decoder.gives_phonemes
    [match] = BeamDecoder(vocabulary, choices=["N OW", "G OW"]).decode(spoken(vocabulary, "N OW1"))
    assert (match.text, match.margin) == ("N OW", 0)


def test_chunks_batches_and_checkpoints_change_nothing(monkeypatch):
    decoder, probs = BeamDecoder(UPPER, pattern=f"{DIGITS}( {DIGITS})*"), noise(UPPER, 90, 0, 0.05)
    whole = decoder.decode(probs)
    assert decoder.decode_batch([probs, probs[:2]] * 2, threads=1) == [whole, []] * 2
    search = decoder.start()
    for chunk in np.array_split(probs, 9):
        search.feed(chunk)
        *words, last = search.partial()[0].text.lower().split() or [""]
        assert all(re.fullmatch(DIGITS, word) for word in words)
        assert re.search(rf"\b{last}", DIGITS)
    monkeypatch.setattr(guide, "_TABLE_CELLS", 1)
    [match] = search.finish()
    assert (match.text, match.words) == (whole[0].text, whole[0].words)
    assert match.score == approx(whole[0].score, abs=1e-3)


def test_a_long_recording_matches_as_a_whole():
    search = LongSearch(BeamDecoder(UPPER, pattern="start( one| two)+ stop"))
    for word in ["start", *["one", "too"] * 40, "stop"]:
        search.feed(spoken(UPPER, letters(word + " ") + " <pad>" * 100))
    [match] = search.finish()
    assert match.text == f"START {'ONE TWO ' * 40}STOP"
    assert match.words[-1].start > 8000


@pytest.mark.parametrize(
    "options, message",
    [
        ({"pattern": r"(a)\1"}, "backreference"),
        ({"pattern": "(?!a).b"}, "look-around"),
        ({"pattern": "a++"}, "possessive"),
        ({"pattern": "(a"}, "not a regular expression"),
        ({"pattern": "a{99999999999999999999}"}, "not a regular expression"),
        ({"pattern": "(" * 5000 + ")" * 5000}, "nested"),
        ({"pattern": r"a \d{4}"}, "lack a digit"),
        ({"pattern": "é*"}, "lack 'é'"),
        ({"pattern": "a  b"}, "one space"),
        ({"pattern": ".*a.{30}"}, "20,000 states"),
        ({"pattern": "(a{1000}){1000}"}, "20,000 states"),
        ({"pattern": "(a?){9000}"}, "too long"),
        ({"pattern": "(){999999999}"}, "too long"),
        ({"pattern": b"a"}, "a string"),
        ({"pattern": "a", "choices": ["a"]}, "not both"),
        ({"pattern": "a", "lexicon": ["a"]}, "does not work"),
        ({"choices": "yes"}, "list of strings"),
        ({"choices": []}, "their number is 0"),
        ({"choices": ["a", "?!"]}, "no words"),
        ({"choices": ["a", "12"], "language": "de"}, "cannot spell '12'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        BeamDecoder(UPPER, **options)


def test_a_limit_on_transitions_and_a_warning_of_unspellable_parts(monkeypatch, caplog):
    BeamDecoder(UPPER, pattern="yes|4")
    assert "'4'" in caplog.text
    monkeypatch.setattr(limits, "TRANSITIONS", 100)
    with pytest.raises(InputError, match="transitions"):
        BeamDecoder(UPPER, pattern=".{9}")


@pytest.mark.parametrize("vocabulary", [LETTERS, SUBWORDS, UNSPACED, SOUNDS, Vocabulary("_aA.", 0)])
def test_score_text_sums_every_path_of_the_text(vocabulary):
    probs, truth = noise(vocabulary, 4, 2), defaultdict(float)
    for tokens, probability in enumerate_paths(probs).items():
        truth[vocabulary.text(tokens)] += probability
    for text in sorted(truth)[:: len(truth) // 40 + 1]:
        if text.strip("B |") or not text:  # B alone is taken for a word
            assert score_text(probs, text, vocabulary) == approx(math.log(truth[text]), abs=1e-4)


def test_score_text_equals_ctc_loss():
    random, vocabulary = np.random.default_rng(0), Vocabulary("_abc", 0)
    for frames, length in [(1, 0), (3, 3), (40, 9), (2500, 300), (2, 3)]:
        log_probs = torch.tensor(random.normal(0, 5, (frames, 4))).log_softmax(1)
        ids = random.integers(1, 4, length)
        loss = torch.nn.functional.ctc_loss(
            log_probs, torch.tensor(ids), (frames,), (length,), reduction="sum"
        )
        for text in (ids, vocabulary.text(ids), vocabulary.text(ids).upper()):
            assert score_text(log_probs, text, vocabulary) == approx(-loss.item(), rel=1e-5)
    with pytest.raises(InputError, match="no blanks"):
        score_text(log_probs, [0], vocabulary)


def test_score_text_sums_pronunciations():
    probs = (one_hot(PHONEMES, "R IY1 D") + one_hot(PHONEMES, "R EH1 D")) / 2
    assert score_text(probs, "Read!", PHONEMES) == approx(0, abs=1e-6)
    assert score_text(probs, "red", PHONEMES) == approx(math.log(0.5))
    assert score_text(probs, "R EH0 D", PHONEMES) == -math.inf
