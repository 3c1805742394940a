"""Hugging Face models with random weights, small enough to make in a test."""

import json
from pathlib import Path

import torch

LETTERS = {"<pad>": 0, "|": 1, "a": 2, "b": 3, "<unk>": 4}


def save_tiny_model(folder, vocab=LETTERS, tokens=None, rate=16000, family="Wav2Vec2", **settings):
    """`tokens` are the tokenizer's options, and `settings` the configuration's."""
    import transformers

    torch.manual_seed(0)
    Path("vocab.json").write_text(json.dumps(vocab))
    tokenizer = transformers.Wav2Vec2CTCTokenizer("vocab.json", **(tokens or {}))
    config = getattr(transformers, f"{family}Config")(
        vocab_size=tokenizer.vocab_size, pad_token_id=tokenizer.pad_token_id, hidden_size=16,
        num_hidden_layers=1, num_attention_heads=2, intermediate_size=16, conv_dim=[8] * 7,
        num_conv_pos_embedding_groups=2, **settings,
    )  # fmt: skip
    model = getattr(transformers, f"{family}ForCTC")(config)
    for part in (tokenizer, transformers.Wav2Vec2FeatureExtractor(sampling_rate=rate), model):
        part.save_pretrained(folder)
    return model


def favour(model, column):
    """Make one column win every frame."""
    with torch.no_grad():
        model.lm_head.bias.zero_()[column] = 20
    return model
