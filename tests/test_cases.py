"""Small inputs of the kinds that trip CTC decoders up, each with its right result."""

import gc
import gzip
import math
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import CLIP, objects, one_hot, write_arpa
from pytest import approx

from ctcdecode_cli import BeamDecoder, GreedyDecoder, InputError, LanguageModel, Vocabulary, align

A, AB, ABC = Vocabulary("_a"), Vocabulary("_ab"), Vocabulary("_abc")
BOTH = pytest.mark.parametrize("make", [GreedyDecoder, BeamDecoder])


def ranked(vocabulary, rows, **options):
    decoder = BeamDecoder(vocabulary, nbest=10, **options)
    return [(h.text, approx(math.exp(h.score), abs=2e-4)) for h in decoder.decode(rows)]


def test_paths_are_summed():
    rows = [[0.6, 0.4]] * 2
    assert GreedyDecoder(A).decode(rows)[0].text == ""
    assert ranked(A, rows) == [("a", 0.64), ("", 0.36)]


def test_width_one_is_not_greedy():
    rows = [[0.1, 0.9, 0], [0.3, 0.3, 0.4]]
    assert GreedyDecoder(AB).decode(rows)[0].text == "ab"
    assert BeamDecoder(AB, 1).decode(rows)[0].text == "a"


@pytest.mark.parametrize(
    "row", [[0.9, 0.1], np.log([0.9, 0.1]), np.log([0.9, 0.1]) + 7, [0.9, 0.0999]]
)
def test_kind_of_scores(row):
    found = [(text, round(p.expected, 3)) for text, p in ranked(A, [row] * 3)]
    assert found == [("", 0.729), ("a", 0.262), ("aa", 0.009)]


def test_repeats_and_the_blank():
    rows = np.array([[0.1, 0.8, 0.1], [0.8, 0.1, 0.1], [0.1, 0.8, 0.1]])
    assert ranked(AB, rows)[:2] == [("aa", 0.512), ("a", 0.209)]
    assert ranked(Vocabulary("ab_"), np.roll(rows, -1, 1))[:2] == [("aa", 0.512), ("a", 0.209)]


def test_which_column_is_the_blank(run, refused):
    np.save("m.npy", np.eye(3)[[1, 2, 1]])
    command = ["decode", "m.npy", "--vocab", "v.txt", "--format", "trn"]
    Path("v.txt").write_text("<pad>\na\n")
    assert "2 tokens for 3 columns" in refused(*command)
    assert run(*command, "--blank", 2).stdout == "aa (m)\n"
    Path("v.txt").write_text("<pad>\na\n<blank>\n")
    assert "'<pad>' or '<blank>'" in refused(*command)
    assert run(*command, "--blank", "<blank>").stdout == "aa (m)\n"


@pytest.mark.parametrize("with_lm", [False, True])
def test_word_boundaries(with_lm):
    vocabulary = Vocabulary("_|ab")
    lm = write_arpa("lm", {"a": -1, "b": -1}) if with_lm else None
    [best] = BeamDecoder(vocabulary, lm=lm).decode(one_hot(vocabulary, "| a _ | | b |"))
    assert best.text == "a b"
    assert [word.label for word in best.words] == ["a", "b"]


@pytest.mark.parametrize("weight, text", [(0, "AA"), (0.351, "AA"), (0.353, "AE"), (0.5, "AE")])
def test_tokens_of_several_letters(weight, text):
    lm = write_arpa("lm", {"AA": -1, "AE": -0.5})
    decoder = BeamDecoder(Vocabulary(["_", "AA", "AE"]), lm=lm, lm_weight=weight)
    assert decoder.decode([[0, 0.6, 0.4]])[0].text == text


def test_phones_stay_distinct():
    rows = [[0, 0.6, 0, 0.4], [0.5, 0, 0.5, 0]]
    assert dict(ranked(Vocabulary(["_", "N", "G", "NG"]), rows)) == {
        "N": 0.3,
        "N G": 0.3,
        "NG": 0.2,
        "NG G": 0.2,
    }


@BOTH
@pytest.mark.parametrize("path", ["▁hap py ▁day", "hap ##py day", "<s> ▁hap py ▁day </s>"])
def test_subwords(make, path):
    vocabulary = Vocabulary(["_", *path.split()])
    [best] = make(vocabulary).decode(one_hot(vocabulary, path))
    assert best.text == "happy day"
    assert [word.label for word in best.words] == ["happy", "day"]


def test_lm_and_vocabulary_disagree():
    vocabulary, rows = Vocabulary("_|ab"), [[0, 0, 1, 0], [0, 0, 0.4, 0.6]]
    upper = write_arpa("upper", {"A": -0.1, "AB": -3, "<unk>": -5})
    assert BeamDecoder(vocabulary, lm=upper).decode(rows)[0].text == "a"
    with pytest.raises(InputError, match="0 of its 2 entries"):
        BeamDecoder(vocabulary, lm=write_arpa("other", {"xy": -1, "zz": -1}))


@BOTH
def test_infinities(make):
    [best] = make(A).decode([[0, -math.inf], [-math.inf, 0]])
    assert (best.text, best.score) == ("a", 0)


@pytest.mark.parametrize(
    "row, cause",
    [([0, np.nan], "NaN"), ([-np.nan, 0], "NaN"), ([np.inf, 0], "+inf"), ([-np.inf] * 2, "-inf")],
)
def test_broken_rows(refused, row, cause):
    Path("v.txt").write_text("_\na\n")
    np.save("m.npy", [[-1, -2], [-1, -2], row])
    message = refused("decode", "m.npy", "--vocab", "v.txt")
    assert "m.npy: frame 2" in message and cause in message


@BOTH
def test_broken_shapes(make):
    with pytest.raises(InputError, match="transpose"):
        make(A).decode(np.full((2, 5), 0.5))
    [best] = make(A).decode(np.zeros((0, 2)))
    assert (best.text, best.score, best.words) == ("", 0, [])


@BOTH
def test_padding(make):
    vocabulary = Vocabulary("ab_")
    alone = one_hot(vocabulary, "a _")
    padded, decoder = np.pad(alone, [(0, 2), (0, 0)]), make(vocabulary)
    assert decoder.decode(alone)[0].text == "a"
    for threads in (1, 2):
        batch = decoder.decode_batch(np.stack([padded] * 5), [2] * 5, threads=threads)
        assert batch == [decoder.decode(alone)] * 5
    with pytest.raises(InputError, match="frame 2 is all zeros"):
        decoder.decode(padded)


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
        lambda data: data.replace(b"<unk>", b"other"),
    ],
)
def test_arpa_as_tools_write_it(change):
    path = write_arpa("lm", {"a": (-1, -0.5), "b": -1, "é": -2, "<unk>": -3}, {"a é": -0.25})
    path.write_bytes(change(path.read_bytes()))
    lm = LanguageModel(path)
    assert lm.log10_probs(["a", "b", "a", "é"]) == approx([-1, -1.5, -1, -0.25])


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


def test_timestamps():
    rows = [[1 - p, p] for p in (0.2, 0.1, 0.9, 0.1)]
    beam = BeamDecoder(A).decode(rows)[0]
    assert math.exp(beam.score) == approx(0.7704, abs=1e-4)
    for hypothesis in (beam, GreedyDecoder(A).decode(rows)[0], align(rows, "a", A)):
        [token] = hypothesis.tokens
        assert (token.start, token.end, token.confidence) == (2, 3, approx(0.9))


def test_hotwords():
    rows = [[0, 1, 0, 0], [0, 0, 0.4, 0.6]]
    assert ranked(ABC, rows, hotwords={"ab": 1.0}) == [("ab", 0.4 * math.e), ("ac", 0.6)]
    assert ranked(ABC, rows, hotwords=["ab:0.3"])[0][0] == "ac"
    for bonus in (1, 50):
        assert ranked(ABC, rows, hotwords={"abc": bonus}) == [("ac", 0.6), ("ab", 0.4)]
    with pytest.raises(InputError, match="hotword 'xyz'"):
        BeamDecoder(ABC, hotwords=["xyz"])


@pytest.mark.parametrize("place", range(6))
def test_pruning_waits_for_a_hotwords_bonus(place):
    rows = one_hot(ABC, "a b a b a b")
    rows[place] = rows[place] * 1e-8 + [0, 0, 0, 1]
    assert BeamDecoder(ABC, hotwords={"ababab": 19}).decode(rows)[0].text == "ababab"


@BOTH
def test_chunk_edges(make):
    rows, decoder = 0.7 * one_hot(AB, "a a _ a b") + 0.1, make(AB)
    [whole] = decoder.decode(rows)
    assert whole.text == "aab"
    for first in range(6):
        for second in range(first, 6):
            search = decoder.start()
            for chunk in np.split(rows, [first, second]):
                search.feed(chunk)
                search.partial()
            [best] = search.finish()
            assert (best.text, best.score, best.tokens) == (
                "aab",
                approx(whole.score),
                whole.tokens,
            )


def test_long_input():
    rows = np.full((100_000, 3), 0.05)
    rows[np.arange(len(rows)), np.arange(len(rows)) // 50 % 3] = 0.9
    assert GreedyDecoder(AB).decode(rows)[0].score == approx(-10536.05, abs=0.01)
    search = BeamDecoder(AB).start()
    search.feed(rows)
    [best] = search.finish()
    assert -10536 < best.score < 0
    assert len(best.tokens) == len(best.token_ids)
    assert len(search._space.prefixes) < 10 * len(best.token_ids)


def test_too_little_audio():
    with pytest.raises(InputError, match="at least 3 frames"):
        align([[0.5, 0.5]] * 2, "aa", A)
    assert [(t.start, t.end) for t in align([[0.5, 0.5]] * 3, "aa", A).tokens] == [(0, 1), (2, 3)]


def test_leaks():
    lm = write_arpa("lm", {f"{n:b}".translate({48: "a", 49: "b"}): -3 for n in range(2000)})
    vocabulary = Vocabulary("_|ab")
    rows = np.random.default_rng(0).dirichlet([1] * 4, 30)

    def held_after_a_round():
        for _ in range(50):
            decoder = BeamDecoder(vocabulary, lm=lm)
            for _ in range(20):
                assert decoder.decode(rows)[0].tokens
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after_a_round()
    tracemalloc.start()
    try:
        first, second = held_after_a_round(), held_after_a_round()
    finally:
        tracemalloc.stop()
    assert second - first < 20_000


def test_sample_formats(run):
    samples, rate = soundfile.read(CLIP)
    names = [f"{subtype}.wav" for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")]
    for name in names:
        soundfile.write(name, samples, rate, name[:-4])
    texts = [o["hypotheses"][0]["text"] for o in objects(run("decode", *names, "--format", "json"))]
    assert texts[0] and texts == [texts[0]] * 5


def test_corpus_rate(run):
    def score(reference, hypothesis):
        Path("ref").write_text(reference)
        Path("hyp").write_text(hypothesis)
        return objects(run("score", "ref", "hyp", "--format", "json"))[0]

    nine = "two" + " word" * 9
    assert score(f"one cat\n{nine}", f"one dog\n{nine}")["error_rate"] == 10
    assert score("one\n", "one two words\n")["insertions"] == 2
