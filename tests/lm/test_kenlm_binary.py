"""KenLM's binaries, as its own `build_binary` writes them."""

import gzip
import math
import pickle
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import random_orders, write_arpa
from pytest import approx

from ctcdecode_cli import BeamDecoder, InputError, LanguageModel, Vocabulary
from ctcdecode_cli.lm.kneser_ney import write_model

kenlm = pytest.importorskip("kenlm")
pytestmark = pytest.mark.skipif(not shutil.which("build_binary"), reason="needs build_binary")

EXACT = ["probing", "-p 1.2 probing", "trie", "-a 64 trie"]
LAYOUTS = [*EXACT, "-q 5 trie", "-a 3 -q 8 -b 4 trie"]
VOCABULARY = Vocabulary("_|abé")


def build(arpa, options, path="lm.bin"):
    Path(path).unlink(missing_ok=True)
    command = ["build_binary", "-S", "2M", *options.split(), arpa, path]
    subprocess.run(command, check=True, capture_output=True)
    return path


def sentences(seed, count):
    random = np.random.default_rng(seed)
    ranks = (random.zipf(1.3, random.integers(1, 12)) % 2**20 for _ in range(count))
    letters = str.maketrans("012", "abé")
    return [[np.base_repr(rank, 3).translate(letters) for rank in row] for row in ranks]


def estimated(order, count=500):
    with open("lm.arpa", "w", encoding="utf-8") as file:
        write_model(sentences(0, count), order, [], file)
    return "lm.arpa"


def emissions(seed, frames=40):
    return np.random.default_rng(seed).dirichlet([0.3] * len(VOCABULARY), frames)


def assert_agrees_with_kenlm(ours, texts):
    theirs = kenlm.Model(str(ours.path))
    for words in texts:
        for marks in (True, False):
            truth = [p for p, *_ in theirs.full_scores(" ".join(words), marks, marks)]
            assert ours.log10_probs(words, sentence=marks) == approx(truth, abs=1e-5)


@pytest.mark.parametrize("order", range(2, 7))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_scores_are_kenlms(layout, order):
    lm = LanguageModel(build(estimated(order), layout))
    assert (lm.order, sorted(lm.words)) == (order, sorted(LanguageModel("lm.arpa").words))
    assert_agrees_with_kenlm(lm, sentences(0, 30) + sentences(1, 30))


@pytest.mark.parametrize("layout", ["-p 9 probing", "trie", "-a 9 -q 6 trie"])
def test_models_with_missing_suffixes_and_no_unk(layout):
    random = np.random.default_rng(0)
    orders = random_orders(random, "abcde", 5)
    orders = [{k.replace("<unk>", "f"): v for k, v in order.items()} for order in orders]
    lm = LanguageModel(build(write_arpa("lm", *orders), layout))
    assert_agrees_with_kenlm(lm, random.choice(list("abcdefx"), (20, 30)).tolist())


@pytest.mark.parametrize("layout", [None, "probing"])
def test_a_state_carries_the_history(layout):
    orders = {"<s>": (-9, -0.5), "</s>": -1, "a": (-1, -0.25), "b": -2}, {"a b": -0.1}
    path = write_arpa("lm", *orders)
    lm = LanguageModel(build(path, layout) if layout else path)
    states = [lm.state_after(words, sentence=True) for words in ([], ["b", "a"], ["a", "x"])]
    log_probs = [lm._score(state, [lm.ids["b"]])[0][0] for state in states]
    assert np.divide(log_probs, math.log(10)) == approx([-2.5, -0.1, -2])


def test_rest_costs_are_passed_over():
    write_arpa("1.arpa", dict.fromkeys(LanguageModel(estimated(2)).words, -1))
    Path("lm.arpa").rename("2.arpa")
    command = ["build_binary", "-r", "1.arpa 2.arpa", estimated(3), "lm.bin"]
    subprocess.run(command, check=True, capture_output=True)
    assert_agrees_with_kenlm(LanguageModel("lm.bin"), sentences(0, 30) + sentences(1, 30))


@pytest.mark.parametrize("layout", ["probing", "trie"])
@pytest.mark.parametrize("repeated", ["</s>", "<s>", "<unk>", "é", "b"])
def test_a_word_listed_twice(layout, repeated):
    path = Path(estimated(3, 50))
    text, count = path.read_text("utf-8"), len(LanguageModel(path).words)
    text = text.replace(f"ngram 1={count}", f"ngram 1={count + 1}")
    path.write_text(text.replace("1-grams:\n", f"1-grams:\n-0.7\t{repeated}\t-0.6\n"), "utf-8")
    lm = LanguageModel(build(path, layout))
    assert len(lm.words) == count
    assert_agrees_with_kenlm(lm, sentences(0, 10) + sentences(1, 10))


@pytest.mark.parametrize("layout", ["probing", "-a 64 trie"])
@pytest.mark.parametrize("unk", ["-0.5\t<unk>", "-9\t<unk>", "-2\tother"])
@pytest.mark.parametrize(
    "options",
    [{}, {"lm_unit": "tokens"}, {"lexicon": {"b": "b", "é": "é", "x": "a"}}, {"hotwords": ["ééé"]}],
)
def test_a_binary_decodes_as_its_arpa(layout, unk, options):
    path = Path(estimated(4, 100))
    lines = path.read_text("utf-8").split("\n")
    path.write_text("\n".join(unk if "<unk>" in line else line for line in lines), "utf-8")
    arpa, binary = (
        BeamDecoder(VOCABULARY, lm=lm, nbest=3, **options) for lm in (path, build(path, layout))
    )
    for rows in map(emissions, range(3)):
        truth = {h.text: h.score for h in arpa.decode(rows)}
        assert {h.text: h.score for h in binary.decode(rows)} == approx(truth, abs=1e-4)


@pytest.mark.parametrize("layout", ["probing", "trie"])
def test_a_binary_with_no_word_list_needs_unigrams(layout):
    words = LanguageModel(estimated(3)).words
    path = build("lm.arpa", f"-v {layout}")
    with pytest.raises(InputError, match=r"built with -v.*`unigrams`"):
        LanguageModel(path)
    lm = LanguageModel(path, unigrams=["absent", *words[:2:-1], "b"])
    assert sorted(lm.words) == sorted(words)
    assert_agrees_with_kenlm(lm, sentences(0, 500))
    assert sorted(LanguageModel(path, unigrams=["b"]).words) == ["</s>", "<s>", "<unk>", "b"]


def test_a_pickled_decoder_maps_the_file_again():
    decoder = BeamDecoder(VOCABULARY, lm=build(estimated(3), "-p 2000 probing"))
    pickled = pickle.dumps(decoder)
    assert len(pickled) < Path("lm.bin").stat().st_size / 100
    assert pickle.loads(pickled).decode(emissions(0)) == decoder.decode(emissions(0))
    build("lm.arpa", "trie")
    with pytest.raises(InputError, match="has changed"):
        pickle.loads(pickled)


def put(at, new):
    return lambda data: data[:at] + new + data[at + len(new) :]


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda data: data.replace(b"format version 5", b"incomplete\n\0\0\0\0\0"), "not finish"),
        (lambda data: data.replace(b"version 5", b"version 4"), "version 4.*ARPA"),
        (put(60, struct.pack(">f", 1)), "big-endian"),
        (put(96, b"\x09"), "unknown kind"),
        (put(104, b"\x09"), "unknown kind"),
        (put(116, struct.pack("<Q", 2**63)), "cut short"),
        (lambda data: data[:-3] + b"??\0", "damaged"),
        (gzip.compress, "gzipped"),
    ],
)
@pytest.mark.parametrize("layout", ["probing", "trie"])
def test_bad_binaries_are_refused_with_the_cause(layout, change, cause):
    path = Path(build(estimated(3, 20), layout))
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=f"lm.bin.*{cause}"):
        LanguageModel(path)


def test_words_in_another_encoding_are_refused():
    path = Path(estimated(2, 20))
    path.write_bytes(path.read_text("utf-8").encode("latin-1"))
    with pytest.raises(InputError, match="not UTF-8"):
        LanguageModel(build(path, "probing"))


@pytest.mark.parametrize("layout", ["probing", "-a 64 -q 4 trie"])
def test_a_binary_cut_anywhere_is_refused(layout):
    data = Path(build(estimated(3, 3), layout)).read_bytes()
    for end in range(8, len(data), 3):
        Path("cut").write_bytes(data[:end])
        with pytest.raises(InputError, match="cut short"):
            LanguageModel("cut")


def damage(data, random):
    data = bytearray(data)
    for _ in range(random.choice([1, 3, 30])):
        at = random.integers(88, 160 if random.random() < 0.1 else len(data))
        size = min(random.choice([1, 8, 400]), len(data) - at)
        data[at : at + size] = [random.choice([0, 1, 127, 255])] * size
        if random.random() < 0.5:
            data[at : at + size] = random.bytes(size)
    return data


@pytest.mark.parametrize("layout", ["probing", "-v trie", "-v -a 64 -q 4 trie"])
def test_a_damaged_binary_is_refused_or_gives_finite_scores(layout, rounds=100):
    words = LanguageModel(estimated(4, 60)).words
    data, random, decoded = Path(build("lm.arpa", layout)).read_bytes(), np.random.default_rng(0), 0
    for i in range(rounds):
        Path("damaged").unlink(missing_ok=True)
        Path("damaged").write_bytes(damage(data, random))
        try:
            lm = LanguageModel("damaged", unigrams=words)
            decoder = BeamDecoder(VOCABULARY, lm=lm, lm_unit=("words", "tokens")[i % 2])
        except InputError:
            continue
        assert all(np.isfinite(lm.log10_probs(text)).all() for text in sentences(0, 20))
        assert math.isfinite(decoder.decode(emissions(i))[0].score)
        decoded += 1
    assert decoded > rounds / 5
