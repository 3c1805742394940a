"""Each family of Hugging Face models, tiny and random, against transformers' own forward pass."""

import numpy as np
import pytest
import soundfile
import torch
from helpers import CLIP
from tiny_models import save_tiny_model

from ctcdecode_cli.models import load_model, products, rewrites
from ctcdecode_cli.models.padding import ignores_padding

transformers = pytest.importorskip("transformers")

SPEECH = soundfile.read(CLIP, dtype="float32")[0]
LAYER_NORM = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
ENCODER = {
    **SIZES,
    "subsampling_conv_channels": 4,
    "intermediate_size": 32,
}
BATCHED = {
    "wav2vec2-large": ("Wav2Vec2", LAYER_NORM),
    "mms": ("Wav2Vec2", {**LAYER_NORM, "adapter_attn_dim": 4}),
    "hubert-large": ("Hubert", LAYER_NORM),
    "wavlm-large": ("WavLM", LAYER_NORM),
    "unispeech-large": ("UniSpeech", LAYER_NORM),
    "unispeech-sat-large": ("UniSpeechSat", LAYER_NORM),
    "w2v-bert": ("Wav2Vec2Bert", {}),
    "parakeet": ("Parakeet", {"initializer_range": 0.3}),
}
UNBATCHED = {
    "wav2vec2-base": ("Wav2Vec2", {}),
    "wav2vec2-biased": ("Wav2Vec2", {"conv_bias": True, "conv_stride": [4, 3, 2, 2, 2, 1, 2]}),
    "wav2vec2-adapter": ("Wav2Vec2", {**LAYER_NORM, "add_adapter": True}),
    "hubert-batch-norm": ("Hubert", {**LAYER_NORM, "conv_pos_batch_norm": True}),
    "wavlm-base": ("WavLM", {}),
    "conformer": ("Wav2Vec2Conformer", LAYER_NORM),
    "data2vec": ("Data2VecAudio", {}),
    "sew": ("SEW", {"conv_stride": [5, 2, 1, 2, 2, 2, 2], "conv_kernel": [10, 3, 1, 3, 3, 2, 2]}),
    "sew-d": ("SEWD", {"conv_stride": [5] + [2] * 6, "conv_kernel": [10] + [3] * 6}),
    "w2v-bert-adapter": ("Wav2Vec2Bert", {"add_adapter": True}),
    "lasr": ("Lasr", {}),
}
FAMILIES = BATCHED | UNBATCHED


def save(name):
    """The model and its feature extractor. No bias is left at 0, nor any norm's weight at 1."""
    family, settings = FAMILIES[name]
    if family in ("Parakeet", "Lasr"):
        save_tiny_model("model")
        config = getattr(transformers, f"{family}CTCConfig")
        config = config(vocab_size=5, pad_token_id=0, encoder_config=ENCODER | settings)
        model = getattr(transformers, f"{family}ForCTC")(config)
        extractor = getattr(transformers, f"{family}FeatureExtractor")()
    else:
        model = save_tiny_model("model", family=family, **settings)
        extractor = transformers.Wav2Vec2FeatureExtractor(return_attention_mask=True)
        if family == "Wav2Vec2Bert":
            extractor = transformers.SeamlessM4TFeatureExtractor()
    for weight in model.requires_grad_(False).parameters():
        weight += torch.randn_like(weight) / 10
    for part in (model, extractor):
        part.save_pretrained("model")
    return model.eval(), extractor


def own_log_probs(model, extractor, clip):
    inputs = extractor(clip, sampling_rate=16000, return_tensors="pt")
    return model(**inputs).logits[0].log_softmax(-1).numpy()


@pytest.mark.parametrize("name", FAMILIES)
def test_float32_is_the_same_as_transformers_and_int8_is_close(name):
    own = save(name)
    assert ignores_padding(own[0].config, own[1]) == (name in BATCHED)
    expected, model = own_log_probs(*own, SPEECH), load_model("model", "cpu")
    np.testing.assert_allclose(model.emit([SPEECH])[0].scores, expected, atol=1e-4)
    if products.has_onednn():
        small = load_model("model", precision="int8")
        error = np.abs(small.emit([SPEECH])[0].scores - expected).mean()
        assert 1e-5 < error < 0.1 * expected.std(0).mean() and small.identity != model.identity


@pytest.mark.parametrize("name", BATCHED)
def test_a_batch_gives_what_each_clip_gives_alone(name):
    save(name)
    model = load_model("model", "cpu")
    clips = [SPEECH[: 9000 + 167 * i] for i in range(9)] + [SPEECH, SPEECH[:2000]]
    for clip, found in zip(clips, model.emit(clips), strict=True):
        np.testing.assert_allclose(found.scores, model.emit([clip])[0].scores, atol=1e-4)


def test_parakeet_has_the_frames_that_its_mask_keeps():
    own, extractor = save("parakeet")
    model = load_model("model", "cpu")
    for clip in (SPEECH[:12799], SPEECH[:12800], SPEECH[:12960]):
        inputs = extractor(clip, sampling_rate=16000, return_tensors="pt")
        assert len(model.emit([clip])[0]) == own.encoder(**inputs).attention_mask.sum()


@pytest.mark.parametrize("samples", [400, 719, 16079, 16080, 16399, 16400, 32400])
def test_clips_that_end_at_the_edge_of_a_block(samples):
    own, clip = save("wav2vec2-base"), SPEECH[:samples]
    found = load_model("model", "cpu").emit([clip])[0].scores
    np.testing.assert_allclose(found, own_log_probs(*own, clip), atol=1e-4)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"][: 2 + products.has_onednn()])
def test_digital_silence(precision):
    own, clip = save("wav2vec2-base"), np.zeros(8000, "f4")
    found = load_model("model", "cpu", precision).emit([clip])[0].scores
    np.testing.assert_allclose(found, own_log_probs(*own, clip), atol=0.1)


def test_without_onednn_float32_works_and_int8_is_refused(refused, monkeypatch):
    for module in (products, rewrites):
        monkeypatch.setattr(module, "has_onednn", lambda: False)
    expected = own_log_probs(*save("hubert-large"), SPEECH)
    found = load_model("model", "cpu").emit([SPEECH])[0].scores
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert "hubert" in refused("decode", CLIP, "--model", "model", "--precision", "int8")


@pytest.mark.skipif(not products.has_onednn(), reason="needs an x86 processor")
@pytest.mark.parametrize("outputs", [8, 512])
def test_the_largest_int8_products_do_not_overflow(outputs):
    signs = torch.tensor([1.0, -1.0])[:, None]
    weight, inputs = signs.repeat(outputs // 2, 256), signs.repeat(1, 256) * 3
    torch.testing.assert_close(
        products.Int8Product(weight, None)(inputs), inputs @ weight.T, rtol=1e-4, atol=0
    )
