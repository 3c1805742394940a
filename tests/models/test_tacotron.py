from pathlib import Path

import pytest
import soundfile
import torch
from helpers import CLIP, DEMO, objects
from pytest import approx

from ctcdecode_cli.decoders.attention import AttentionDecoder
from ctcdecode_cli.models import load_model
from ctcdecode_cli.models.attention import END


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


def test_length_is_bounded_by_the_audio(clips):
    model = load_model("tacotron", "cpu")
    model.network.decoder.classifier.bias.data[END] = -1000
    [[(ids, _)]] = model.attention_model.beam_search([model.emit([clips[0][:16000]])[0].encoded], 1)
    assert len(ids) == 31


@pytest.mark.parametrize("decoder, most", [("beam", 30), ("rescore", 30), ("attention", 60)])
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
