import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import backed_off, random_orders, saved_variously, write_arpa
from pytest import approx

from ctcdecode_cli import BeamDecoder, InputError, LanguageModel, Vocabulary
from ctcdecode_cli.files.paths import cache_folder, digest
from ctcdecode_cli.lm import arpa
from ctcdecode_cli.tokens.vocabulary import CHARACTERS, PHONEMES


def sentences(seed, count):
    random = np.random.default_rng(seed)
    ranks = (random.zipf(1.3, random.integers(1, 12)) % 5000 for _ in range(count))
    return [" ".join("w" + "".join(chr(97 + int(d)) for d in str(r)) for r in row) for row in ranks]


@pytest.fixture
def text():
    Path("text").write_text("\n".join(sentences(0, 1500)))
    return "text"


@pytest.fixture
def irstlm(text):
    if not shutil.which("irstlm"):
        pytest.skip("needs irstlm")
    Path("marked").write_text("".join(f"<s> {line} </s>\n" for line in sentences(0, 1500)))
    options = "-tr=marked -n=3 -lm=ikn -bo=yes -ps=no -o=irstlm.arpa"
    subprocess.run(["irstlm", "tlm", *options.split()], check=True, capture_output=True)
    return "irstlm.arpa"


def assert_agrees_with_kenlm(path):
    theirs, ours = pytest.importorskip("kenlm").Model(path), LanguageModel(path)
    for sentence in [*sentences(1, 100), "never seen wb"]:
        assert sum(ours.log10_probs(sentence.split())) == approx(theirs.score(sentence), abs=1e-4)


@pytest.mark.parametrize("order", range(1, 6))
def test_queries_follow_the_back_off_definition(order, monkeypatch):
    monkeypatch.setattr(arpa, "_BLOCK_BYTES", 37)  # so that lines straddle blocks
    random = np.random.default_rng(order)
    orders = random_orders(random, "abc", order)
    words = random.choice(list("abc"), 200).tolist()
    truth = [backed_off(orders, words[:i], word) for i, word in enumerate(words)]
    found = LanguageModel(write_arpa("lm", *orders)).log10_probs(words, sentence=False)
    assert found == approx(truth, abs=1e-5)


@pytest.mark.parametrize("options", ["--order 2", "--order 3", "--order 5 --prune-counts 0,0,1"])
def test_our_models_sum_to_one_and_agree_with_kenlm(run, text, options):
    run("lm", "build", text, "-o", "lm.arpa", *options.split())
    lm = LanguageModel("lm.arpa")
    for history in ([], ["<s>"], ["wb"], ["<s>", "wb"], ["wb", "wb", "wc", "wb"], ["nothing"]):
        each = (lm.log10_probs([*history, word], sentence=False)[-1] for word in lm.words)
        assert sum(10**log_prob for log_prob in each) == approx(1, abs=1e-4)
    assert_agrees_with_kenlm("lm.arpa")


def test_irstlm_models_agree_with_kenlm_and_ours_predicts_as_well(run, text, irstlm):
    assert_agrees_with_kenlm(irstlm)
    run("lm", "build", text, "-o", "ours.arpa.gz")
    ours, theirs = LanguageModel("ours.arpa.gz"), LanguageModel(irstlm)
    known = [words for line in sentences(1, 300) if set(words := line.split()) <= set(ours.words)]
    totals = [sum(sum(lm.log10_probs(words)) for words in known) for lm in (ours, theirs)]
    assert totals[0] >= totals[1]


def test_kneser_ney_by_hand(run):
    Path("text").write_text("a b\na a\n")
    run("lm", "build", "text", "--order", 2, "-o", "lm")
    # Continuation counts are a 2, b 1, </s> 2, and the discounts 0.5 and 1; half the mass is left.
    a, b = 1 / 5 + 0.5 / 4, 0.5 / 5 + 0.5 / 4
    expected = [1 / 2 + a / 2, 0.5 / 3 + b / 2]
    assert LanguageModel("lm").log10_probs(["a", "b"])[:2] == approx(np.log10(expected), abs=1e-6)


def test_text_reads_the_same_however_it_is_saved(run):
    clean = "the cat's twenty one\nthe end\nof it\n"
    typed = [
        "“The cat’s 21!”\nTHE\tEND.\n<s> of it </s>",
        "1-a the cat's 21\n1-b the end\n1-c of it",
    ]
    models = set()
    for data in [*saved_variously(clean), *map(str.encode, typed)]:
        Path("text").write_bytes(data)
        models.add(run("lm", "build", "text").stdout)
    assert len(models) == 1


@pytest.mark.parametrize(
    "unit, vocabulary, entries",
    [("characters", CHARACTERS, {"|", "h", "y"}), ("phonemes", PHONEMES, {"|", "HH", "AH1"})],
)
def test_token_models(run, unit, vocabulary, entries):
    run("lm", "build", "demo", "--unit", unit, "--order", 4, "-o", "lm")
    assert entries < set(LanguageModel("lm").words)
    assert BeamDecoder(vocabulary, lm="lm").lm_unit == "tokens"


def test_the_cache_is_mapped_and_notices_changes(monkeypatch):
    path = write_arpa("lm", {"a": -1.5})
    LanguageModel(path)
    with monkeypatch.context() as patch:
        patch.setattr("ctcdecode_cli.lm.arpa_cache.read_arpa", None)
        assert LanguageModel(path).log10_probs(["a"]) == approx([-1.5])
    before = path.stat()
    write_arpa("lm", {"a": -2.5})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert LanguageModel(path).log10_probs(["a"]) == approx([-2.5])


def test_a_damaged_cache_is_rebuilt():
    path = write_arpa("lm", *random_orders(np.random.default_rng(0), "abc", 3))
    truth = LanguageModel(path).log10_probs("a b c x c a")
    [cached] = cache_folder().glob(f"lm-*/{digest(str(path.resolve()))}")
    sound, random = cached.read_bytes(), np.random.default_rng(0)
    damaged = [sound[:64] + bytes([byte]) * (len(sound) - 64) for byte in (0, 255)]
    damaged.append(sound[:64] + sound[84:184] + sound[64:84] + sound[184:])
    for at in [32, 40, *random.integers(64, len(sound), 30), len(sound) - 2]:
        damaged.append(sound[:at] + bytes([sound[at] ^ 1 << random.integers(8)]) + sound[at + 1 :])
    for data in damaged:
        cached.unlink()
        cached.write_bytes(data)
        assert LanguageModel(path).log10_probs("a b c x c a") == truth
        assert cached.read_bytes() == sound


@pytest.mark.parametrize(
    "unk, searched", [({"<unk>": -0.1}, -3), ({"<UNK>": -0.1}, -3), ({"<unk>": -4}, -4), ({}, -3)]
)
@pytest.mark.parametrize("options", [{}, {"lexicon": {"a": "a", "b": "b"}}, {"lm_unit": "tokens"}])
def test_an_unknown_word_is_no_likelier_than_the_rarest(unk, searched, options):
    unigrams = {"<s>": -5, "a": (-1, -0.5), "c": (-3, -0.25), "never": -99, **unk}
    lm = LanguageModel(write_arpa("lm", unigrams, {"a c": -0.1}))
    decoder = BeamDecoder(Vocabulary("_|ab"), lm=lm, unknown_cost=0, **options)
    [best] = decoder.decode(np.eye(4)[[2, 1, 3, 1, 2]])
    assert best.lm_score / np.log(10) == approx(-1 - 0.5 + searched - 1)
    assert lm.log10_probs("a b") == approx([-1, -0.5 + max(unk.values(), default=-3)])


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"mmap lm x format version 5\n\0", "KenLM binary is cut short"),
        (b"the cat sat\n", "lm build"),
        (b"\\data\\\nngram 1=99999999999\n\\1-grams:\n", "number of n-grams"),
        (b"iARPA\n\n\\data\\\nngram 1=1\n\\1-grams:\n-1 a\n\\end\\", "iARPA.*compile-lm"),
        (b"qARPA 1 256\n\n\\data\\\nngram 1=1\n", "qARPA"),
        (b"blmt 1 1\n", "irstlm binary"),
        (b"\\data\\\nngram 1=1\n\\1-grams:\n0.5 a\n\\end\\", "line 4: .*above 0"),
        (b"\\data\\\nngram 1=1\n\\1-grams:\nnan a\n\\end\\", "line 4: expected"),
    ],
)
def test_bad_files(data, cause):
    Path("lm").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        LanguageModel("lm")


def test_models_that_do_not_fit_are_refused():
    with pytest.raises(InputError, match="lexicon=cmudict"):
        BeamDecoder(PHONEMES, lm=write_arpa("words", {"the": -1, "cat": -1}))
    letters = write_arpa("letters", dict.fromkeys("abcdefghijklm", -1))
    with pytest.raises(InputError, match="lm_unit"):
        BeamDecoder(CHARACTERS, lm=letters)
    assert BeamDecoder(CHARACTERS, lm=letters, lm_unit="tokens").lm_unit == "tokens"


def test_case_counts_when_both_sides_have_it():
    lm = write_arpa("lm", {"Aa": -0.1, "aa": -3})
    rows = [[0, 0, 0.6, 0.4], [1, 0, 0, 0], [0, 0, 1, 0]]
    assert BeamDecoder(Vocabulary("_|aA"), lm=lm).decode(rows)[0].text == "Aa"


@pytest.mark.parametrize("line, cause", [("-1\tw7 x", "1-grams"), ("x", "expected")])
def test_a_fault_deep_in_a_large_file_names_its_line(line, cause):
    words = [f"w{i}" for i in range(300)]
    path = write_arpa(
        "lm", dict.fromkeys(words, -1), {f"{a} {b}": -2 for a in words for b in words}
    )
    assert LanguageModel(path).log10_probs(["w299", "w299"]) == approx([-1, -2])
    lines = path.read_text().split("\n")
    lines[80_000] = line
    path.write_text("\n".join(lines))
    with pytest.raises(InputError, match=f"line 80001: .*{cause}"):
        LanguageModel(path)
