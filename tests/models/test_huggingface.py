import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
import torch
from helpers import CLIP, COMMAND, DEMO, objects

transformers = pytest.importorskip("transformers")

NAME = "facebook/wav2vec2-base-960h"
needs_hub = pytest.mark.skipif(
    not os.environ.get("CTCDECODE_TEST_HUB"), reason="set CTCDECODE_TEST_HUB=1 to download 380 MB"
)


@pytest.fixture
def folder():
    """A tiny model with random weights, at 8 kHz, with its blank last and `+` between words."""
    torch.manual_seed(0)
    Path("vocab.json").write_text(json.dumps({"a": 0, "b": 1, "+": 2, "c": 3, "[PAD]": 4}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(
        "vocab.json", pad_token="[PAD]", word_delimiter_token="+"
    )
    extractor = transformers.Wav2Vec2FeatureExtractor(sampling_rate=8000)
    config = transformers.Wav2Vec2Config(
        vocab_size=5, pad_token_id=4, hidden_size=16, num_hidden_layers=1, num_attention_heads=2,
        intermediate_size=16, conv_dim=[8] * 7, num_conv_pos_embedding_groups=2,
    )  # fmt: skip
    for part in (tokenizer, extractor, transformers.Wav2Vec2ForCTC(config)):
        part.save_pretrained("model")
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
