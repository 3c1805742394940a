"""Where a network runs, and in what precision."""

import os
from dataclasses import dataclass, replace

import torch

from ..errors import InputError, first_line


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str | None = None  # "float32", "bfloat16", "int8", or None to leave it to the model

    @staticmethod
    def choose(device: str | None, precision: str | None) -> Hardware:
        if precision == "int8" and (device := device or "cpu") != "cpu":
            raise InputError("int8 runs on the CPU only; leave out `device`")
        if device is None:
            local_rank = int(os.environ.get("LOCAL_RANK", 0))
            gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
            device = f"cuda:{local_rank % gpus}" if gpus else "cpu"
        try:
            torch.zeros(1, device=device).cpu()
        except (RuntimeError, AssertionError, ImportError) as error:
            raise InputError(
                f"the device {device!r} cannot be used ({first_line(error)[:80]}); try `device=cpu`"
            ) from None
        if device.startswith("cuda"):
            torch.backends.cudnn.allow_tf32 = False  # its 10-bit mantissa would change results
            torch.backends.cudnn.deterministic = True
        return Hardware(torch.device(device), precision)

    def without_int8(self) -> Hardware:
        """For the layers around those that run in int8."""
        return replace(self, precision="float32") if self.precision == "int8" else self

    def dtype(self, prefer_half: bool = False) -> torch.dtype:
        """With `prefer_half`, the default is bfloat16 wherever the hardware has it."""
        if self.precision == "int8":
            raise InputError(
                "int8 is not for training, nor for a Tacotron model; leave out `precision`"
            )
        half = self.precision == "bfloat16" or (
            self.precision is None and prefer_half and self._has_bfloat16()
        )
        return torch.bfloat16 if half else torch.float32

    def autocast(self, prefer_half: bool = False) -> torch.autocast:
        enabled = self.dtype(prefer_half) == torch.bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled)

    def _has_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
