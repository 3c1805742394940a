import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from helpers import CLIP, DEMO, objects
from pytest import approx

from ctcdecode_cli import GreedyDecoder
from ctcdecode_cli.emissions.record import Emissions
from ctcdecode_cli.models import BUNDLED, checkpoint_path, load_model
from ctcdecode_cli.models.base import AcousticModel

CLIPS = {
    path.stem: soundfile.read(path, dtype="float32")[0] for path in sorted(DEMO.glob("*.flac"))
}


def test_emit_equals_a_plain_forward_pass(run, published):
    plain, path = published
    run("emit", "demo", "--model", path, "-o", "e.npz")
    saved = np.load("e.npz")
    assert [key for key in saved if not key.startswith("_")] == list(CLIPS)
    assert saved["_frame_seconds"] == 0.04 and len(saved["_vocabulary"]) == 56
    for name, samples in CLIPS.items():
        assert saved[name] == approx(plain(samples), abs=1e-4)


@pytest.mark.parametrize("length", [400, 559, 560, 720, 880, 1040, 20_000])
def test_streaming_equals_one_pass_for_any_chunking(published, length):
    plain, path = published
    model, samples = load_model(str(path)), CLIPS[CLIP.stem][5000:][:length]
    for seed in range(4):
        cuts = np.sort(np.random.default_rng(seed).integers(0, length, 9 * seed))
        streamed = Emissions.join(list(model.stream(np.split(samples, cuts))))
        assert streamed.scores == approx(plain(samples), abs=1e-4)


def test_windows_lose_and_double_nothing():
    class Jittery(AcousticModel):
        """Hears a token in each frame whose samples are not zero, in some windows a frame late."""

        vocabulary = load_model().vocabulary
        clock, sample_rate, min_samples, calls = load_model().clock, 100, 4, 0

        def emit(self, clips):
            self.calls += 1
            path = clips[0][::4].astype(int)
            path = np.append(0, path[:-1]) if self.calls % 2 else path
            return [Emissions(np.log(np.eye(56, dtype="f4")[path] + 1e-6))]

    tokens = np.random.default_rng(0).integers(2, 56, 3000)
    samples = np.repeat(np.stack([tokens, 0 * tokens], 1), 4).astype("f4")
    model = Jittery()
    emissions = Emissions.join(list(model.stream(np.array_split(samples, 17))))
    assert model.calls > 5 and len(emissions) == 6000
    assert GreedyDecoder(model.vocabulary).decode(emissions)[0].token_ids == tokens.tolist()


def test_long_audio_is_decoded_in_pieces_with_the_same_words(run):
    soundfile.write("long.wav", np.concatenate([*CLIPS.values()] * 6), 16000)
    [result] = objects(run("decode", "long.wav", "--decoder", "greedy", "--format", "json"))
    model = load_model()
    [one_pass] = model.emit([soundfile.read("long.wav", dtype="float32")[0]])
    [best] = result["hypotheses"]
    assert len(one_pass) > 3000 and best["words"][-1]["end"] > 145
    assert best["text"] == GreedyDecoder(model.vocabulary).decode(one_pass)[0].text


def test_the_published_checkpoint_becomes_the_default(run, published):
    assert "model: lstm" in run("decode", CLIP).stdout
    Path("checkpoints").mkdir()
    shutil.copy(published[1], "checkpoints/lstm_p3_360+500.pt")
    assert "lstm_p3_360+500.pt" in run("decode", CLIP).stdout


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda good: b"", "corrupt"),
        (lambda good: b"\n<!DOCTYPE html><html></html>", "HTML page"),
        (lambda good: torch.zeros(3), "architecture"),
        (lambda good: {"state_dict": {}}, "has no 'encoder'"),
        (
            lambda good: {**good, "recognizer": {"classifier.weight": torch.ones(9, 40)}},
            "architecture",
        ),
        (lambda good: {**good, "std": torch.full((13,), torch.nan)}, "NaN"),
        (lambda good: {**good, "format": 2}, "upgrade"),
        (lambda good: {**good, "arch": "tacotron", "sizes": {"banks": 10**9}}, "layers"),
    ],
)
def test_bad_checkpoints(refused, published, damage, cause):
    bad = damage(published[0].checkpoint())
    Path("bad.pt").write_bytes(bad) if isinstance(bad, bytes) else torch.save(bad, "bad.pt")
    assert cause in refused("decode", CLIP, "--model", "bad.pt")


def test_bad_names_devices_and_installs(refused, monkeypatch):
    assert "wav2vec2-phones" in refused("decode", CLIP, "--model", "nothing")
    assert "--device cpu" in refused("decode", CLIP, "--device", "cuda:99")
    monkeypatch.setitem(sys.modules, "torchaudio", None)
    assert "pip install" in refused("decode", CLIP)


def test_int8_is_close_to_float32(refused):
    assert "Tacotron" in refused("decode", CLIP, "--model", "tacotron", "--precision", "int8")
    pytest.importorskip("onnxruntime")
    clips, small = list(CLIPS.values()), load_model("lstm", precision="int8")
    exact = Emissions.join(load_model("lstm", "cpu").emit(clips)).scores
    streamed = [chunk for clip in clips for chunk in small.stream(np.array_split(clip, 20))]
    for found in (small.emit(clips), streamed):
        assert 0 < abs(np.exp(Emissions.join(found).scores) - np.exp(exact)).sum(1).mean() < 0.06


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_checkpoints_are_small(name):
    assert checkpoint_path(name).stat().st_size < 16e6
    assert torch.load(checkpoint_path(name))["recognizer"]["classifier.weight"].dtype == torch.half


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", ["lstm", "tacotron"])
def test_a_gpu_gives_the_same_emissions(name):
    on_cpu, on_gpu = (
        load_model(name, device).emit(list(CLIPS.values())) for device in ("cpu", "cuda")
    )
    for first, second in zip(on_cpu, on_gpu, strict=True):
        assert first.scores == approx(second.scores, abs=5e-3)


def test_a_bare_hub_name_suggests_its_prefix(refused):
    for name in ("facebook/wav2vec2-base-960h", "nvidia/parakeet-ctc-0.6b@main"):
        assert f"give hf:{name}" in refused("decode", CLIP, "--model", name)
    assert "hf:runs" not in refused("decode", CLIP, "--model", "runs/best.pt")
