import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from helpers import CLIP, DEMO, objects
from pytest import approx

from ctcdecode_cli.decoders.attention import AttentionDecoder
from ctcdecode_cli.models import load_model
from ctcdecode_cli.models.attention import END
from ctcdecode_cli.models.checkpoint import load_network, save_network
from ctcdecode_cli.models.tacotron import Tacotron


@pytest.fixture(scope="module")
def model():
    return load_model("tacotron", "cpu")


@pytest.fixture(scope="module")
def clips():
    return [soundfile.read(path, dtype="float32")[0] for path in sorted(DEMO.glob("*.flac"))[1:4]]


@pytest.mark.parametrize("beam_size", [1, 3])
def test_padding_changes_nothing(model, clips, beam_size):
    decoder, batch = (
        AttentionDecoder(model.vocabulary, model.attention_model, beam_size),
        model.emit(clips),
    )
    for clip, padded, [together] in zip(clips, batch, decoder.decode_batch(batch), strict=True):
        [alone] = model.emit([clip])
        assert padded.scores == approx(alone.scores, abs=1e-3)
        [best] = decoder.decode(alone)
        assert (together.text, together.score) == (best.text, approx(best.score, abs=1e-3))
        [forced] = model.attention_model.score(alone.encoded, [best.token_ids])
        assert best.score == approx(forced, abs=1e-3)


@torch.inference_mode()
def test_incremental_decoding_equals_rerunning_the_network(model, clips):
    network, text = model.network, [END]
    [[(ids, _)]] = model.attention_model.beam_search([model.emit(clips[:1])[0].encoded], 1)
    for _ in range(len(ids) + 1):
        memory = network.decoder.remember(
            *network.encode(*network.prepare([network.analyse(clips[0])]))
        )
        log_probs, *_ = network.decoder(torch.tensor(text)[:, None, None], memory)
        text.append(int(log_probs[-1].argmax()))
    assert text == [END, *ids, END]


def test_attention_keeps_its_place_when_speech_is_repeated(model, clips):
    decoder = AttentionDecoder(model.vocabulary, model.attention_model)
    for clip in clips:
        [once], [thrice] = decoder.decode_batch(model.emit([clip, np.tile(clip, 3)]))
        assert len(thrice.text) == approx(3 * len(once.text), rel=0.15)


def test_a_checkpoint_of_0_2_0_attends_by_content_alone():
    save_network(Tacotron(8, 2), Path("new.pt"))
    checkpoint = torch.load("new.pt")
    del checkpoint["sizes"]["monotonic"], checkpoint["sizes"]["layers"]
    torch.save(checkpoint, "old.pt")
    for name, alike in ("old.pt", True), ("new.pt", False):
        decoder = load_network(Path(name)).decoder
        memory = decoder.remember(torch.ones(1, 50, 8), torch.tensor([50]))
        _, attention = decoder.read([torch.tensor([3, 4])], memory)
        assert attention.allclose(torch.tensor(1 / 50)) == alike


def test_added_layers_change_nothing_until_they_are_trained(clips):
    save_network(Tacotron(8, 2), Path("shallow.pt"))
    script = Path(__file__).parents[2] / "scripts/amend.py"
    options = "shallow.pt --layers 3 --clock 0.1 0.2 --output deep.pt"
    subprocess.run([sys.executable, script, *options.split()], check=True)
    shallow, deep = load_model("shallow.pt", "cpu"), load_model("deep.pt", "cpu")
    assert deep.emit(clips)[0].scores == approx(shallow.emit(clips)[0].scores, abs=1e-6)
    assert (deep.clock.delay, deep.clock.hold) == (0.1, 0.2)

    network = deep.network.train()
    network(*network.prepare([network.analyse(clips[0])]), [torch.tensor([3, 4])]).backward()
    assert [bool(gru.weight_ih_l0.grad.any()) for gru in network.encoder.residuals] == [True] * 4


def test_length_is_bounded_by_the_audio(clips):
    model = load_model("tacotron", "cpu")
    model.network.decoder.classifier.bias.data[END] = -1000
    [[(ids, _)]] = model.attention_model.beam_search([model.emit([clips[0][:16000]])[0].encoded], 1)
    assert len(ids) == 31


@pytest.mark.parametrize("decoder, most", [("beam", 30), ("rescore", 30), ("attention", 30)])
def test_decoders(run, decoder, most):
    options = ["--model", "tacotron", "--decoder", decoder, "--metric", "cer", "--format", "json"]
    assert objects(run("eval", "demo", *options, "--samples", "s.txt"))[0]["error_rate"] < most
    lines = Path("s.txt").read_text().splitlines()
    assert lines[3] == "Expected: he was not an ill disposed young man"
    assert lines[4].startswith("Got     : ")
    assert objects(run("decode", CLIP, *options))[0]["hypotheses"][0]["words"][-1]["end"] > 2


@pytest.mark.parametrize("decoder", ["attention", "rescore"])
def test_other_models_refuse(refused, decoder):
    assert "--model tacotron" in refused("decode", CLIP, "--decoder", decoder)
