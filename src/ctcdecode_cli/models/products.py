"""Matrix products on an x86 CPU, by the oneDNN library that is part of torch.

torch's own float32 product is MKL's, which does not use an AMD processor's AVX-512. The operators
called here are the ones that `torch.compile` generates calls to.
"""

import platform
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

Product = Callable[[Tensor], Tensor]  # (..., frames, inputs) to (..., frames, outputs)

_LARGEST_WEIGHT = 63  # seven bits, since the products of eight can overflow without VNNI
_INPUT_STEPS = 254  # which leaves a byte room for the rounding of the zero point
_TINY = 1e-20


def has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")


def float_product(weight: Tensor, bias: Tensor | None) -> Product:
    if weight.dtype != torch.float32 or not has_onednn():
        return partial(nn.functional.linear, weight=weight, bias=bias)
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class Int8Product:
    """Each output's weights have their own scale, and each frame its own scale and zero point.

    A few channels of a layer norm's output are large and nearly constant, and would take up most
    of each frame's range. So the mean frame is taken out, and multiplied in float32. That does
    not help a layer that narrows, whose input comes from an activation and is mostly near zero.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        outputs, inputs = weight.shape
        self._centred = outputs >= inputs
        self._weight, self._bias = weight, torch.zeros(outputs) if bias is None else bias
        scales = weight.abs().amax(1).clamp_(min=_TINY) / _LARGEST_WEIGHT
        rounded = (weight / scales[:, None]).round_()
        self._sums = rounded.sum(1) * scales
        packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._quantised = packed, scales, torch.zeros(outputs, dtype=torch.int64)

    def __call__(self, inputs: Tensor) -> Tensor:
        bias = self._bias
        if self._centred:
            mean = inputs.mean(-2, keepdim=True)
            inputs, bias = inputs - mean, nn.functional.linear(mean, self._weight, bias)
        low = inputs.amin(-1, keepdim=True).clamp_(max=0)
        scales = (inputs.amax(-1, keepdim=True).clamp_(min=_TINY) - low) / _INPUT_STEPS
        zeros = (-low / scales).ceil_()
        # The conversion rounds down, so a half is added.
        rounded = (inputs / scales).add_(zeros + 0.5).to(torch.uint8).contiguous()
        outputs = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 0, *self._quantised, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs.addcmul_(zeros, self._sums, value=-1).mul_(scales).add_(bias)
