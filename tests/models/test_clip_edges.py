"""Clips that stop with their speech, and clips with digital silence in them."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from helpers import CLIP, objects
from pytest import approx
from torchaudio.compliance import kaldi

from ctcdecode_cli import GreedyDecoder
from ctcdecode_cli.emissions.record import Emissions
from ctcdecode_cli.models import load_model

SAMPLES = soundfile.read(CLIP, dtype="float32")[0]
CUT = SAMPLES[:43_200]  # "... young man", to the end of its last sound
SILENCE = np.zeros(160_000, np.float32)


def best(run, *arguments):
    return [one["hypotheses"][0] for one in objects(run(*arguments, "--format", "json"))]


def test_the_last_sounds_are_heard_offline_and_live():
    model = load_model("lstm")
    cut, padded = model.emit([CUT, np.append(CUT, SILENCE[:16_000])])
    live = Emissions.join(list(model.stream(np.array_split(CUT, 23))))
    assert live.scores == approx(cut.scores, abs=1e-3)
    texts = [GreedyDecoder(model.vocabulary).decode(one)[0].text for one in (cut, padded)]
    assert texts[0] == texts[1] and texts[0].endswith("N")


@pytest.mark.parametrize("name", ["lstm", "tacotron"])
def test_times_stay_within_the_audio_and_saved_emissions_give_the_same(run, name):
    lengths = [800, 9_000, 20_100, 30_333, 41_000, len(CUT)]
    files = [f"clips/{length:05}.wav" for length in lengths]
    Path("clips").mkdir()
    for file, length in zip(files, lengths, strict=True):
        soundfile.write(file, SAMPLES[:length], 16000)
    run("emit", "clips", "--model", name, "-o", "e.npz")
    heard = best(run, "decode", "clips", "--model", name, "--decoder", "greedy")
    assert heard == best(run, "decode", "e.npz", "--decoder", "greedy")
    for one, length in zip(heard, lengths, strict=True):
        assert all(0 <= t["start"] < t["end"] <= length / 16000 + 1e-3 for t in one["tokens"])
    text = ("--text", "he was not an ill disposed young man")
    run("emit", files[-1], "--model", name, "-o", "last.npz")
    [aligned] = best(run, "align", files[-1], "--model", name, *text)
    assert [aligned] == best(run, "align", "last.npz", *text)
    assert 2.5 < aligned["words"][-1]["end"] <= len(CUT) / 16000


@pytest.mark.parametrize("decoder", ["greedy", "attention"])
def test_digital_silence_changes_nothing_for_tacotron(run, decoder):
    clips = {"plain": [SAMPLES], "after": [SAMPLES, SILENCE], "before": [SILENCE, SAMPLES]}
    for name, parts in clips.items():
        soundfile.write(f"{name}.wav", np.concatenate(parts), 16000)
    files = [f"{name}.wav" for name in clips]
    plain, after, before = best(run, "decode", *files, "--model", "tacotron", "--decoder", decoder)
    assert plain["text"] and plain["text"] == after["text"] == before["text"]
    assert after["words"][1]["start"] == plain["words"][1]["start"]
    assert before["words"][1]["start"] == approx(plain["words"][1]["start"] + 10, abs=0.04)


def test_silence_between_sentences_counts_as_a_pause_of_any_length():
    model = load_model("tacotron")
    clips = [np.concatenate([SAMPLES, SILENCE[:size], SAMPLES]) for size in (24_000, 144_000)]
    short, long = model.emit(clips)
    assert len(long) - len(short) == 200
    assert long.scores[-70:] == approx(short.scores[-70:], abs=1e-3)


@pytest.mark.parametrize("clip", [SAMPLES, SAMPLES[9000:9400] + 0.3, SILENCE[:999]])
def test_filter_banks_equal_kaldis(clip):
    expected = kaldi.fbank(torch.from_numpy(clip)[None])
    assert load_model("lstm").network.analyse(clip).numpy() == approx(expected.numpy(), abs=2e-3)
