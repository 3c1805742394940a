"""Running several clips at once through the Hugging Face models that padding does not affect."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

_MASKED_WITH_LAYER_NORM = ("wav2vec2", "hubert", "wavlm", "unispeech", "unispeech-sat")


def ignores_padding(config: Any, extractor: Any) -> bool:
    """Whether the attention mask hides padding from every layer.

    It does not from a group norm, nor from a convolution whose input is not masked, such as
    those of `add_adapter` and one that follows a batch norm.
    """
    if not getattr(extractor, "return_attention_mask", False):
        return False
    if getattr(config, "add_adapter", False) or getattr(config, "conv_pos_batch_norm", False):
        return False
    if config.model_type in _MASKED_WITH_LAYER_NORM:
        return config.feat_extract_norm == "layer"
    return config.model_type in ("wav2vec2-bert", "parakeet_ctc")


def pad(inputs: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    """One batch from the feature extractor's result for each clip."""
    return {
        key: nn.utils.rnn.pad_sequence([one[key][0] for one in inputs], batch_first=True)
        for key in inputs[0]
    }


def count_frames(model: Any, inputs: Mapping[str, Tensor]) -> int:
    """How many frames of output belong to one clip, in a model that ignores padding."""
    mask = inputs["attention_mask"][0]
    if model.config.model_type == "parakeet_ctc":  # its features end in a masked frame
        return int(model._get_subsampling_output_length(mask.sum()))
    return int(model._get_feat_extract_output_lengths(torch.tensor(len(mask))))
