import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import soundfile
import torch
from helpers import CLIP, COMMAND, DEMO, objects
from tiny_models import LETTERS, favour, save_tiny_model

from ctcdecode_cli import InputError, read_vocabulary
from ctcdecode_cli.models import load_model

transformers = pytest.importorskip("transformers")

NAME = "facebook/wav2vec2-base-960h"
needs_hub = pytest.mark.skipif(
    not os.environ.get("CTCDECODE_TEST_HUB"), reason="set CTCDECODE_TEST_HUB=1 to download 380 MB"
)


@pytest.fixture
def folder():
    """At 8 kHz, with its blank last and `+` between words."""
    vocab = {"a": 0, "b": 1, "+": 2, "c": 3, "[PAD]": 4}
    save_tiny_model("model", vocab, {"pad_token": "[PAD]", "word_delimiter_token": "+"}, rate=8000)
    return "model"


def own_decoding(source, samples):
    processor = transformers.AutoProcessor.from_pretrained(source)
    inputs = processor(samples, sampling_rate=processor.feature_extractor.sampling_rate)
    with torch.no_grad():
        model = transformers.AutoModelForCTC.from_pretrained(source).eval()
        logits = model(torch.tensor(inputs.input_values[0])[None]).logits
    return " ".join(processor.batch_decode(logits.argmax(-1))[0].split())


def test_a_folder_gives_its_own_vocabulary_rate_and_step(run, folder):
    samples = soundfile.read(CLIP, dtype="float32")[0]
    soundfile.write("slow.wav", samples, 8000)
    command = ["decode", "slow.wav", CLIP, "--model", folder, "--decoder", "greedy"]
    best = objects(run(*command, "--format", "json"))[0]["hypotheses"][0]
    assert " " in best["text"] and best["text"] == " ".join(
        own_decoding(folder, samples).replace("+", " ").split()
    )
    assert best["tokens"][-1]["end"] == pytest.approx(len(samples) / 8000, abs=0.3)


def test_a_models_code_is_never_run(refused, folder):
    auto_map = {"AutoConfig": "own.Config", "AutoModelForCTC": "own.Model"}
    Path(folder, "config.json").write_text(json.dumps({"model_type": "own", "auto_map": auto_map}))
    Path(folder, "own.py").write_text("open('ran', 'w')")
    assert "never run" in refused("decode", CLIP, "--model", folder)
    assert not Path("ran").exists()


def test_models_that_are_not_ctc(refused, folder):
    transformers.Wav2Vec2Model.from_pretrained(folder).save_pretrained(folder)
    assert "no trained CTC layer" in refused("decode", CLIP, "--model", folder)
    transformers.BertConfig().save_pretrained(folder)
    assert "not a CTC model" in refused("decode", CLIP, "--model", folder)


def test_missing_weights_are_refused(folder):
    weights = safetensors.torch.load_file("model/model.safetensors")
    kept = {key: value for key, value in weights.items() if "q_proj" not in key}
    safetensors.torch.save_file(kept, "model/model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match="lacks 2 of its weights"):
        load_model(folder)


@pytest.mark.parametrize("winner, blank", [(0, 0), (1, 1), (5, 1)])
def test_the_blank_is_the_one_that_the_model_gives(winner, blank):
    vocab = {token: i for i, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", "|", "a"])}
    favour(save_tiny_model("model", vocab), winner).save_pretrained("model")
    assert load_model("model").vocabulary.blank == blank


def test_the_blank_of_the_configuration():
    save_tiny_model("model", {**LETTERS, "[stop]": 5}, blank_token_id=5)
    assert load_model("model").vocabulary.blank == read_vocabulary("model").blank == 5


def test_tokens_are_joined_as_the_tokenizer_does_unless_overridden():
    tokens = ["<pad>", "|", *"abcdefghijklmnopqrstuvwxyz", "ch"]
    save_tiny_model("model", {token: i for i, token in enumerate(tokens)})
    ids = [28, 2, 21, 1, 2]
    assert (
        load_model("model").vocabulary.text(ids) == read_vocabulary("model").text(ids) == "chat a"
    )
    assert load_model("model", kind="phonemes").vocabulary.text(ids) == "ch a t | a"
    changed = load_model("model", blank="z", boundary="").vocabulary
    assert (changed.blank, changed.text(ids)) == (27, "chat|a")
    with pytest.raises(InputError, match="fixed"):
        load_model("lstm", blank=1)


def test_the_step_of_a_model_with_an_adapter():
    save_tiny_model("model", add_adapter=True)
    assert load_model("model").clock.frame_seconds == 0.16


def test_a_rotary_conformer_on_threads():
    save_tiny_model("model", family="Wav2Vec2Conformer", position_embeddings_type="rotary")
    model = load_model("model")
    clips = [np.sin(np.arange(1000 + 320 * (i % 3), dtype="f4")) for i in range(60)]
    expected = [model.emit([clip])[0].scores for clip in clips[:3]]
    with ThreadPoolExecutor(4) as pool:
        for i, [found] in enumerate(pool.map(lambda clip: model.emit([clip]), clips)):
            np.testing.assert_allclose(found.scores, expected[i % 3], atol=1e-5)


def test_a_clip_too_short_for_the_model_fails_alone(run):
    save_tiny_model("model", family="SEW", conv_stride=[5] + [2] * 6, conv_kernel=[10] + [3] * 6)
    soundfile.write("short.wav", np.zeros(480), 16000)
    command = ["decode", "short.wav", CLIP, "--model", "model", "--decoder", "greedy"]
    result = run(*command, "--format", "trn", status=3)
    assert "30 ms" in result.stderr and "(austen-0880)" in result.stdout


def test_without_the_extra(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert "[hf]" in refused("decode", CLIP, "--model", f"hf:{NAME}")


def test_without_a_network(tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    command = [*COMMAND, "decode", CLIP, "--model", "wav2vec2-phones"]
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and "network" in line


@needs_hub
def test_wav2vec2_equals_transformers_own_decoding(run):
    command = ["decode", "demo", "--model", f"hf:{NAME}", "--decoder", "greedy", "--format", "json"]
    results = objects(run(*command))
    for result in results[:2]:
        samples = soundfile.read(DEMO / f"{result['id']}.flac", dtype="float32")[0]
        assert result["hypotheses"][0]["text"] == own_decoding(NAME, samples)
        assert result["metric"] == "wer"


@needs_hub
def test_the_phoneme_head(run):
    [figures] = objects(run("eval", "demo", "--model", "wav2vec2-phones", "--format", "json"))
    assert figures["metric"] == "per" and figures["error_rate"] < 5
