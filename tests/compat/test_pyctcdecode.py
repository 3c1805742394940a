"""pyctcdecode's interface, and the manual's recipes for switching."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import REPOSITORY, write_arpa
from pytest import approx
from tiny_models import save_tiny_model

from ctcdecode_cli import BeamSearchDecoderCTC, InputError, build_ctcdecoder

LABELS = [" ", "a", "b", "c", "o", "t"]  # and then the blank
RECIPES = re.findall(
    r"```python\n(.*?)```", (REPOSITORY / "docs/switching.md").read_text("utf-8"), re.DOTALL
)


def frames(path, labels=(*LABELS, "_")):
    """`a` is certain, and `a/o` is 0.45 against 0.55. A `|` is the space."""
    rows = np.full((len(path.split()), len(labels)), 1e-9)
    for row, frame in zip(rows, path.split(), strict=True):
        names = [" " if name == "|" and "|" not in labels else name for name in frame.split("/")]
        row[list(map(labels.index, names))] = [0.45, 0.55] if names[1:] else 1
    return np.log(rows)


LOGITS = frames("_ a | c a/o a/o _ t t _")


@pytest.fixture
def lm():
    unigrams = {"<unk>": (-4, 0), "<s>": (-99, -0.5), "</s>": -1, "a": (-1, -0.3)}
    unigrams |= {
        "cat": (-1, -0.2),
        "cot": (-1, -0.2),
        "bob": (-2, 0),
        "coat": (-3, 0),
        "caot": (-4, 0),
    }
    return str(write_arpa("3gram.arpa", unigrams, {"a cat": -0.1, "bob cot": -0.1}))


def test_results_equal_pyctcdecodes(lm):
    pyctcdecode = pytest.importorskip("pyctcdecode")
    logits = frames("_ a | c a/o _ t t _")
    for settings in ({}, {"alpha": 1.3, "beta": -1}, {"lm_score_boundary": False}):
        for options in ({}, {"hotwords": ["bob cot"], "hotword_weight": 4}):
            ours, theirs = (
                build(LABELS, lm, **settings).decode_beams(logits, **options)
                for build in (build_ctcdecoder, pyctcdecode.build_ctcdecoder)
            )
            assert [(b[0], b[2]) for b in ours] == [(b[0], b[2]) for b in theirs] and len(ours) == 2
            assert [b[3:] for b in ours] == [approx(b[3:], abs=1e-4) for b in theirs]


def test_each_call_has_its_own_hotwords_and_parameters_can_be_reset(lm, caplog):
    decoder = build_ctcdecoder(LABELS, lm)
    assert decoder.decode(LOGITS) == "a cat"
    assert decoder.decode(LOGITS, hotwords=["COT", "北京"]) == "a cot"
    assert decoder.decode(LOGITS, hotwords=["cot"], hotword_weight=0.01) == "a cat"
    assert decoder.decode(LOGITS) == pickle.loads(pickle.dumps(decoder)).decode(LOGITS) == "a cat"
    decoder.reset_params(alpha=0)
    assert decoder.decode(LOGITS) == "a cot"
    with pytest.raises(InputError):
        decoder.reset_params(alpha=-1)
    assert decoder.decode(LOGITS) == "a cot"


def test_beams_behave_as_a_list(lm):
    beams = build_ctcdecoder(LABELS, lm).decode_beams(LOGITS)
    first, count, rest = beams[0], len(beams), beams[1:]
    assert (
        beams == [first, *rest] == pickle.loads(pickle.dumps(beams)) == beams.copy() and count > 1
    )
    beams.sort(key=lambda beam: beam[-1])
    assert beams.pop() == first and len(beams) == count - 1 and beams * 1 == beams


def test_the_lms_state_carries_over(lm):
    decoder, word = build_ctcdecoder(LABELS, lm), frames("c a/o t")
    state = decoder.decode_beams(frames("a"))[0][1]
    assert (decoder.decode(word), decoder.decode(word, lm_start_state=state)) == ("cot", "cat")


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_padded_batches(lm, convert):
    decoder, batch = build_ctcdecoder(LABELS, lm), np.stack([LOGITS] * 3)
    batch[1, 2:] = batch[2] = -100
    assert decoder.decode_batch(None, convert(batch)) == ["a cat", "a", ""]
    first, second, _ = decoder.decode_beams_batch(None, convert(batch))
    assert first[0][:2] == ("a cat", [("a", (1, 2)), ("cat", (3, 9))]) and len(second[0]) == 4


@pytest.mark.parametrize(
    ("labels", "path", "text"),
    [
        (["<pad>", "<s>", "<unk>", "|", "ch", "a"], "ch <pad> a | <s> a", "cha a"),
        (["_", " ", "|", "a"], "a | a _ a", "a|aa"),
        (["[PAD]", "a", "##b", "_"], "a ##b [PAD] _ a", "ab _ a"),
        (["▁⁇▁", "▁", "▁a", "b", ""], "▁a b ▁⁇▁ ▁ b", "ab b"),
    ],
)
def test_labels_are_read_as_there_and_saved(labels, path, text):
    decoder = build_ctcdecoder(labels)
    decoder.save_to_dir("saved")
    logits = frames(path, labels)
    assert (
        decoder.decode(logits) == BeamSearchDecoderCTC.load_from_dir("saved").decode(logits) == text
    )


def test_a_saved_folder_loads_here_and_there(lm):
    decoder = build_ctcdecoder(LABELS, lm, ["a", "cat", "cot"], alpha=0.8, beta=0.3)
    decoder.save_to_dir("saved")
    expected = decoder.decode_beams(LOGITS)
    assert BeamSearchDecoderCTC.load_from_dir("saved").decode_beams(LOGITS) == expected
    theirs = pytest.importorskip("pyctcdecode").BeamSearchDecoderCTC.load_from_dir("saved")
    assert theirs.decode_beams(LOGITS)[0][3:] == approx(expected[0][3:], abs=1e-4)


def test_the_recipe_for_pyctcdecode(lm):
    exec(RECIPES[0], names := {"labels": LABELS, "logits": LOGITS})
    assert (names["text"], names["word_frames"][0]) == ("a cat", ("a", (1, 2)))


def test_the_recipe_for_transformers():
    pytest.importorskip("transformers")
    model = save_tiny_model("model")
    lm = write_arpa("1gram.arpa", {"<unk>": -3, "a": -1, "ab": -1, "b": -1})
    decoder = build_ctcdecoder(["<pad>", "|", "a", "b", "<unk>"], lm, beta=6)
    decoder.save_to_dir("model")
    samples = np.random.default_rng(0).normal(size=16000).astype("f4")
    exec(RECIPES[1], names := {"samples": samples})
    inputs = names["recognise"].feature_extractor(samples, sampling_rate=16000, return_tensors="pt")
    text, _, words, *_ = decoder.decode_beams(model.eval()(**inputs).logits[0])[0]
    assert names["result"]["text"] == text and len(words) > 1
    assert [(chunk["text"], chunk["timestamp"]) for chunk in names["result"]["chunks"]] == [
        (word, approx((start * 0.02, end * 0.02))) for word, (start, end) in words
    ]


def test_the_recipe_for_torchaudio_gives_its_words_and_score(lm):
    Path("tokens.txt").write_text("-\n|\na\nb\nc\no\nt\n")
    Path("lexicon.txt").write_text("".join(f"{w} {' '.join(w)} |\n" for w in ("a", "cat", "cot")))
    emissions = torch.tensor(frames("- a | c a/o - t |", "-|abcot")).float()[None]
    exec(RECIPES[2], names := {"emissions": emissions, "lengths": torch.tensor([8])})
    assert names["texts"] == ["a cat"]
    score = names["decoder"].decode(emissions[0])[0].score
    assert score == approx(-10.3625, abs=1e-3)  # flashlight-text 0.0.7's, which has no wheel now
    pytest.importorskip("flashlight.lib.text")
    from torchaudio.models.decoder import ctc_decoder

    [[theirs]] = ctc_decoder("lexicon.txt", "tokens.txt", lm, lm_weight=3.23, word_score=-0.26)(
        emissions
    )
    assert theirs.words == ["a", "cat"]
    assert score == approx(theirs.score, abs=1e-3)
