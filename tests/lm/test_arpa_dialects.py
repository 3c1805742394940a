"""ARPA files, as toolkits write them."""

import gzip

import pytest
from helpers import write_arpa
from pytest import approx

from ctcdecode_cli import InputError, LanguageModel


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data,
        gzip.compress,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.replace(b"\t", b" "),
        lambda data: b"\xef\xbb\xbf" + data.rstrip(),
        lambda data: b"made by a tool\n" + data.replace(b"-0.5", b"-5E-01"),
        lambda data: b"Beginning of data mark: \\data\\\nngram 1=nr\n\\1-grams:\n\n" + data,
        lambda data: b"\xef\xbb\xbf\n" + data,
        lambda data: data.replace(b"<unk>", b"other"),
    ],
)
def test_arpa_as_tools_write_it(change):
    path = write_arpa("lm", {"a": (-1, -0.5), "b": -1, "é": -2, "<unk>": -3}, {"a é": -0.25})
    path.write_bytes(change(path.read_bytes()))
    lm = LanguageModel(path)
    assert lm.log10_probs(["a", "b", "a", "é"]) == approx([-1, -1.5, -1, -0.25])


@pytest.mark.parametrize("repeated", ["</s>", "<s>", "<unk>", "a", "a b", "<s> a b"])
def test_an_ngram_listed_twice_scores_as_in_kenlm(repeated):
    unigrams = {"<unk>": -3, "<s>": (-9, -0.3), "</s>": -1, "a": (-1, -0.5), "b": (-2, -0.25)}
    orders = [unigrams, {"<s> a": (-0.5, -0.2), "a b": (-0.25, -0.4)}, {"<s> a b": -0.1}]
    order = len(repeated.split())
    orders[order - 1] = {"AGAIN": (-0.7, -0.6)[: 1 + (order < 3)], **orders[order - 1]}
    path = write_arpa("lm", *orders)
    path.write_text(path.read_text().replace("AGAIN", repeated))
    ours, theirs = LanguageModel(path), pytest.importorskip("kenlm").Model("lm")
    assert sorted(ours.words) == sorted(unigrams)
    for sentence in ("a b", "b a b a", "x a x"):
        assert ours.log10_probs(sentence) == approx([p for p, *_ in theirs.full_scores(sentence)])


def test_arpa_of_unigrams_alone():
    lm = LanguageModel(write_arpa("lm", {"a": -1, "b": -1.5}))
    assert lm.log10_probs(["a", "b"]) == approx([-1, -1.5])


def test_truncated_arpa():
    path = write_arpa("lm", {"a": (-1, -0.5), "b": -1}, {"a a": -1, "b a": -1})
    text = path.read_text()
    for end in range(text.index("ngram"), len(text) - 1):
        path.write_text(text[:end])
        with pytest.raises(InputError, match=r"lm, line \d+"):
            LanguageModel(path)
    path.write_text(text[: text.index("b a") + 1])
    with pytest.raises(InputError, match="line 11"):
        LanguageModel(path)
