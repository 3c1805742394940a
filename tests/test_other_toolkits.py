"""Vocabularies, batches and transcripts as other toolkits and other languages have them."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import CLIP, counts, objects, one_hot, write_arpa
from pytest import approx

from ctcdecode_cli import BeamDecoder, InputError, LanguageModel, Vocabulary, align, read_vocabulary


def clear(vocabulary, path):
    return np.log(0.99 * one_hot(vocabulary, path) + 0.01 / len(vocabulary))


def decoded(tokens, path, **options):
    vocabulary = Vocabulary(tokens.split(), 0)
    return BeamDecoder(vocabulary, **options).decode(clear(vocabulary, path))[0]


def test_a_mapping_gives_the_columns():
    for tokens in ({"b": 2, "_": 0, "a": 1}, {2: "b", 0: "_", 1: "a"}):
        assert Vocabulary(tokens).tokens == ("_", "a", "b")
    for tokens, cause in (({"_": 0, "a": 2}, "id 1"), ({"_", "a"}, "order"), (["_", "a@@"], "@@")):
        with pytest.raises(InputError, match=cause):
            Vocabulary(tokens)


@pytest.mark.parametrize(
    "name, text",
    [
        ("m.vocab", "<blk>\t0\n▁a\t-0\nb\t-1.5e-1\n"),
        ("m.csv", 'Pieces\n"<blk>";"0"\n"▁a";"-1,5"\n"b";"-2E+00"\n'),
        ("label_encoder.txt", "'▁a' => 1\n'<blk>' => 0\n'b' => 2\n====\n'starting_index' => 0\n"),
        ("mms.json", '{"eng": {"b": 2, "<blk>": 0, "▁a": 1}}'),
        ("unigram.json", '{"model": {"vocab": [["<blk>", 0], ["▁a", -1], ["b", -2]]}}'),
        (
            "tokenizer.json",
            '{"added_tokens": [{"id": 0, "content": "<blk>"}],'
            ' "model": {"vocab": {"▁a": 1, "b": 2}}}',
        ),
    ],
)
def test_vocabulary_files(name, text):
    Path(name).write_text(text, encoding="utf-8")
    assert read_vocabulary(name).tokens == ("<blk>", "▁a", "b")


def test_greek_and_maltese_letters_are_letters():
    assert Vocabulary(["α", "ε", "<pad>"]).blank == 2
    assert decoded("_ | Ġ a", "Ġ a").text == "Ġa"
    assert decoded("_ ▁il- Ġu è", "▁il- Ġu è").text == "il-Ġuè"


@pytest.mark.parametrize(
    "tokens, path",
    [
        ("_ a Ġcaf Ã © Ċ", "a Ġcaf Ã © Ċ a"),
        ("_ a ▁caf <0xC3> <0xA9> <0x0A> <0x61>", "a ▁caf <0xC3> <0xA9> <0x0A> <0x61>"),
    ],
)
def test_bytes_join_into_text(tokens, path):
    best = decoded(tokens, path)
    assert best.text == "a café a"
    assert [(word.label, word.start) for word in best.words] == [("a", 0), ("café", 1), ("a", 5)]


@pytest.mark.parametrize(
    "tokens, path, text",
    [
        ("_ | a ß s d", "d a s _ s", "Dass"),
        ("_ | a ß s m", "m a ß", "Maß"),
        ("_ | a s m ö", "m ö s _ s", "Möß"),
        ("_ | i z", "i z", "İz"),
        ("_ | SH IH1", "SH | IH1", "ʃ | ˈɪ"),
        ("_ | a A t T .", "A t | T a .", "at ta"),
        ("_ ▁un ▁unt tied ied", "▁un tied ▁unt ied", "Untied, untied!"),
        ("_ ▁ ▁t w o e n y", "▁t w o ▁ o n e", "2 1"),
    ],
)
def test_alignment_spells_words_as_the_model_does(tokens, path, text):
    vocabulary = Vocabulary(tokens.split(), 0)
    found = align(clear(vocabulary, path), text, vocabulary)
    assert [vocabulary.tokens[token] for token in found.token_ids] == path.replace("_", "").split()
    assert len(found.words) == len(text.replace("|", "").split())


def test_an_lm_tells_sharp_s_from_double_s():
    lm = write_arpa("lm", {"maß": -1, "mass": -3, "<unk>": -9})
    assert decoded("_ | m a s ß", "m a s _ s", lm=lm).lm_score == approx(-3 * math.log(10))
    assert decoded("_ | m a s", "m a s _ s", lm=lm).lm_score == approx(-1 * math.log(10))


@pytest.mark.parametrize(
    "tokens, path", [("_ | a A t . ,", "A , | a t ."), ("_ ▁A ▁at . ,", "▁A , ▁at .")]
)
def test_punctuation_counts_only_for_an_lm_that_has_it(tokens, path):
    plain = write_arpa("plain", {"a": -1, "at": -2, "<unk>": -9})
    punctuated = write_arpa("punctuated", {"a": -1, "a,": -2, "at": -1, "at.": -2, "<unk>": -9})
    for lm, log10 in ((plain, -3), (punctuated, -4)):
        best = decoded(tokens, path, lm=lm)
        assert (best.text, best.lm_score) == ("A, at.", approx(log10 * math.log(10)))
    best = decoded(tokens, path, hotwords=[("a at", 3)])
    assert (best.text, best.score - best.acoustic_score) == ("A, at.", approx(3))
    assert decoded(tokens, path, lexicon=["a", "at"]).text == "a at"


def test_a_word_keeps_its_own_punctuation():
    tokens, words = "_ | a m 3 5 . ?", ["a.m.", "a", "am", "3.5", "35", "?"]
    lm = write_arpa("lm", {"am": -1, "a.m": -2, "a": -4, "<unk>": -9})
    for path, text in {
        "3 5": "35",
        "3 . 5": "3.5",
        "a . m .": "a.m.",
        "a m .": "am",
        "a .": "a",
        "a | ?": "a ?",
    }.items():
        assert decoded(tokens, path, lexicon=words).text == text
    for path, log10 in {"a m .": -1, "a . m": -2, "a . | ?": -4}.items():
        assert decoded(tokens, path, lm=lm, lm_weight=0.1).lm_score == approx(log10 * math.log(10))
    for path, bonus in {"3 . 5 .": 1, "3 5": 0}.items():
        best = decoded(tokens, path, hotwords={"3.5": 1})
        assert best.score - best.acoustic_score == approx(bonus, abs=1e-9)


def test_python_arguments_as_people_pass_them():
    lexicon = {"at": ["a", "t"], "ta": ["t", "a"]}
    assert decoded("_ | a t", "t a | a t", lexicon=lexicon).text == "ta at"
    assert decoded("_ ▁yes ▁yeah", "▁yeah", lexicon={"yes": ["▁yes", "▁yeah"]}).text == "yes"
    for path, text in {"EY1": "a", "AE1 T": "at"}.items():
        said = {"a": ["AH0", "EY1"], "at": ["AE1", "T"]}
        assert decoded("_ AH0 EY1 AE1 T", path, lexicon=said).text == text
    lm = LanguageModel(write_arpa("lm", {"a": -1, "at": -2}))
    assert lm.log10_probs("a at") == approx([-1, -2])
    vocabulary = Vocabulary("_|at")
    assert align(clear(vocabulary, "a | t"), ["a", "t"], vocabulary).text == "a t"


def test_padded_batches(run, refused):
    Path("v").write_text("_\na\nb\n")
    batch = np.stack([clear(Vocabulary("_ab"), path) for path in ("a b a", "b a b")])
    np.savez("hf.npz", logits=batch, attention_mask=[[1, 1, 1], [1, 0, 0]])
    torch.save((torch.tensor(batch), torch.tensor([3, 1]), torch.zeros(2, 3)), "nemo.pt")
    for name in ("hf.npz", "nemo.pt"):
        found = objects(run("decode", name, "--vocab", "v", "--format", "json"))
        assert [one["hypotheses"][0]["text"] for one in found] == ["aba", "b"]
    np.savez("one.npz", logits=batch[1], attention_mask=[1, 0, 0])
    assert run("decode", "one.npz", "--vocab", "v", "--format", "trn").stdout == "b (one)\n"
    np.savez("left.npz", logits=batch, attention_mask=[[1, 1, 1], [0, 0, 1]])
    assert "padded on the right" in refused("decode", "left.npz", "--vocab", "v")
    batch[1, 1:] = -100
    np.save("filled.npy", batch[1])
    assert "padding" in refused("decode", "filled.npy", "--vocab", "v")


@pytest.mark.parametrize("count", [1, 4, 32])
def test_time_major_batches_are_refused(count):
    random, vocabulary = np.random.default_rng(0), Vocabulary("_abcdefghijklmnopqrstuvwxyz")
    paths = (random.integers(27, size=(count, 100)) * random.integers(2, size=(count, 100))).repeat(
        2, 1
    )
    batch, decoder = np.eye(27)[paths], BeamDecoder(vocabulary)
    with pytest.raises(InputError, match=r"\(T, B, V\)"):
        decoder.decode_batch(batch.swapaxes(0, 1))
    in_order = np.eye(27)[np.sort(random.integers(1, 10, 128))[:, None].repeat(3, 1)]
    for short in (
        batch.reshape(-1, 20, 27),
        batch.reshape(-1, 4, 27),
        batch[[0] * 99, :30],
        in_order,
    ):
        assert len(decoder.decode_batch(short)) == len(short)


def scored(run, reference, hypothesis, *options, name="hyp"):
    Path("ref").write_text(reference, encoding="utf-8")
    Path(name).write_text(hypothesis, encoding="utf-8")
    return counts(run("score", "ref", name, "--format", "json", *options))


@pytest.mark.parametrize(
    "reference, hypothesis, expected",
    [
        ("u ʃ ɪ p", "u ʃ i p", [1, 0, 0, 3]),
        ("u ship", "u ʃ ˈi p", [1, 0, 0, 3]),
        ("u sil hh ah l ow sil", "u sil hh aa l ow sil", [1, 0, 0, 6]),
        ("u" + " S I p" * 7, "u" + " S i p" * 7, [7, 0, 0, 21]),
    ],
)
def test_other_phone_sets_are_never_pronounced_as_words(run, reference, hypothesis, expected):
    assert scored(run, reference, hypothesis, "--metric", "per") == expected


def test_transcripts(run, refused):
    assert scored(run, "u İz <unk> [noise] var", "u iz var") == [0, 0, 0, 2]
    assert scored(run, "u a b c", "u 1 0.5 0.1 c 0.9\nu A 0.0 0.2 a\n", name="h.ctm") == [
        0,
        1,
        0,
        3,
    ]
    assert scored(run, "it so [he] said", "it so he said") == [0, 0, 0, 3]
    assert scored(run, "u" + " 1 up" * 10, "u" + " one up" * 10, "--metric=per") == [0, 0, 0, 50]
    Path("ref").write_text("the cat sat\nhe ran\n")
    assert "no ids" in refused("score", "ref", "ref")


def test_our_own_output_scores_as_eval_does(run):
    Path("clips").mkdir()
    for suffix in (".flac", ".txt"):
        Path(f"clips/my talk{suffix}").write_bytes(CLIP.with_suffix(suffix).read_bytes())
    expected = counts(run("eval", "clips", "--format", "json"))
    for name, *options in (["a.trn"], ["a.ctm"], ["ipa.trn", "--ipa"], ["ipa.json", "--ipa"]):
        run("decode", "clips", "-o", name, *options)
        assert counts(run("score", "clips", name, "--format", "json")) == expected
    assert "ˈ" in json.loads(Path("ipa.json").read_text(encoding="utf-8"))["reference"]
