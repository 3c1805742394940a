"""Quicker ways to run the modules that Hugging Face's speech models are built from."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from ..errors import InputError
from .hardware import Hardware
from .products import Int8Product, Product, float_product, has_onednn

_BLOCK_FRAMES = 50


def speed_up(model: Any, hardware: Hardware) -> None:
    """Rewrite a model in place, for inference alone, once all its weights are loaded.

    In int8 the CTC layer stays in float32, and so do convolutions over several frames: rounding
    in those that read the audio does as much harm as in all the other layers together.
    """
    int8 = hardware.precision == "int8"
    if int8 and not has_onednn():
        raise InputError(
            f"int8 for a {model.config.model_type} model needs an x86 processor; "
            "leave out `precision`"
        )
    # oneDNN and torch's wrapper of it would each keep 1,024 kernels, of up to 1 MB. Every length of
    # clip has its own, so few are used again.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "128")
    model.requires_grad_(False)
    for name, module in list(model.named_modules()):
        if parametrize.is_parametrized(module, "weight"):  # or weight norm runs on every call
            parametrize.remove_parametrizations(module, "weight")
        if hardware.device.type != "cpu":
            continue
        product = Int8Product if int8 and not name.endswith("_head") else float_product
        if type(module) is nn.Linear:
            module.forward = product(module.weight, module.bias)  # type: ignore[method-assign,assignment]
        elif type(module) is nn.Conv1d and _is_plain(module):
            product = product if module.kernel_size == (1,) else float_product
            by_window = product(module.weight.mT.flatten(1), module.bias)
            module.forward = partial(_convolve, module, by_window)  # type: ignore[method-assign]
        elif type(module) is nn.Conv1d and module.groups > 1 and module.padding_mode == "zeros":
            weight = module.weight[:, :, None].contiguous(memory_format=torch.channels_last)
            module.forward = partial(_convolve_in_groups, module, weight)  # type: ignore[method-assign]
        elif type(module).__name__.endswith("FeatureEncoder"):
            module.forward = partial(_encode_in_blocks, module.conv_layers)


def _is_plain(conv: nn.Conv1d) -> bool:
    return (conv.groups, conv.dilation, conv.padding) == (1, (1,), (0,))


def _convolve(conv: nn.Conv1d, product: Product, inputs: Tensor) -> Tensor:
    """A convolution as a product with each window. The result has its channels last in memory."""
    windows = inputs.mT.contiguous().unfold(1, conv.kernel_size[0], conv.stride[0])
    return product(windows.mT.flatten(2)).mT


def _convolve_in_groups(conv: nn.Conv1d, weight: Tensor, inputs: Tensor) -> Tensor:
    """As an image one pixel high, since only then does torch keep the channels last."""
    padding: Any = conv.padding if isinstance(conv.padding, str) else (0, *conv.padding)
    stride, dilation = (1, *conv.stride), (1, *conv.dilation)
    image = inputs[:, :, None].contiguous(memory_format=torch.channels_last)
    return torch.conv2d(image, weight, conv.bias, stride, padding, dilation, conv.groups)[:, :, 0]


def _encode_in_blocks(layers: Any, audio: Tensor) -> Tensor:
    """The convolutions that take wav2vec2 and its relatives from (B, samples) to (B, C, T).

    The first gives 6.5 MB for each second. Block by block, that stays in the processor's cache.
    """
    step = width = 1  # of an output frame, in samples
    for layer in layers:
        width += (layer.conv.kernel_size[0] - 1) * step
        step *= layer.conv.stride[0]
    first, *rest = layers
    if isinstance(getattr(first, "layer_norm", None), nn.GroupNorm):
        first = _fold_group_norm(first, audio)
    blocks = []
    for start in range(0, audio.shape[1] - width + 1, _BLOCK_FRAMES * step):
        hidden = audio[:, None, start : start + (_BLOCK_FRAMES - 1) * step + width]
        for layer in (first, *rest):
            hidden = layer(hidden)
        blocks.append(hidden.mT)
    return torch.cat(blocks, 1).mT


def _fold_group_norm(layer: Any, audio: Tensor) -> Callable[[Tensor], Tensor]:
    """The first layer for one clip, with its norm folded into the convolution's weights.

    The norm standardises each channel over the whole clip. A channel is linear in the window of
    samples, so its mean and variance follow from the windows' mean and covariance.
    """
    conv, norm = layer.conv, layer.layer_norm
    [clip] = audio.double()
    windows = clip.unfold(0, conv.kernel_size[0], conv.stride[0])
    weight = conv.weight[:, 0].double()
    variances = (weight @ windows.T.cov(correction=0) * weight).sum(1)
    weight = weight * (norm.weight / (variances + norm.eps).sqrt())[:, None]
    product = float_product(weight.float(), (norm.bias - weight @ windows.mean(0)).float())
    return lambda block: layer.activation(_convolve(conv, product, block.float()).to(block.dtype))
