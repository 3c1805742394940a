"""A torch LSTM in int8: exported, quantised, and run by ONNX Runtime."""

import logging
import tempfile
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..files.paths import cache_path, digest
from ..files.writing import write_atomically
from .lstm import State

log = logging.getLogger(__name__)

_INPUTS = ("frames", "hidden", "cell")


class Int8Lstm(nn.Module):
    """Stands in for `lstm`, whose weights `identity` names."""

    def __init__(self, lstm: nn.LSTM, identity: str) -> None:
        super().__init__()
        try:
            import onnxruntime
        except ImportError:
            raise _missing() from None
        self._layers, self._width = lstm.num_layers, lstm.hidden_size
        name = digest(identity, onnxruntime.__version__)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the threads each have a batch of their own
        run = partial(
            onnxruntime.InferenceSession, sess_options=options, providers=["CPUExecutionProvider"]
        )
        try:
            self._session = run(cache_path("int8-1", name).read_bytes())
        except Exception:  # missing, or damaged in one of the ways that ONNX Runtime has names for
            log.info("converting the model to int8; later runs skip this")
            self._session = run(graph := _convert(lstm))
            with suppress(OSError), write_atomically(cache_path("int8-1", name)) as file:
                file.write(graph)

    def forward(self, frames: Tensor, state: State | None) -> tuple[Tensor, State]:
        zeros = torch.zeros(self._layers, frames.shape[1], self._width)
        arrays = (tensor.contiguous().numpy() for tensor in (frames, *(state or (zeros, zeros))))
        results = self._session.run(None, dict(zip(_INPUTS, arrays, strict=True)))
        output, hidden, cell = map(torch.from_numpy, results)
        return output, (hidden, cell)


def _missing() -> InputError:
    return InputError(
        "int8 needs the extra `int8`; run `pip install '.[int8]'` in ctcdecode's folder"
    )


def _convert(lstm: nn.LSTM) -> bytes:
    try:
        import onnxscript.optimizer
        from onnxruntime.quantization import quantize_dynamic
    except ImportError:
        raise _missing() from None
    frames = torch.zeros(2, 3, lstm.input_size)
    state = tuple(torch.zeros(2, lstm.num_layers, 3, lstm.hidden_size).clone().unbind())
    batch = {1: torch.export.Dim.DYNAMIC}
    quiet = logging.root.manager.disable
    logging.disable(logging.WARNING)  # both libraries give advice that is not for our users
    try:
        with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as scratch:
            # The exporter fails on a variable number of frames, though ONNX's LSTM takes any.
            program: Any = torch.onnx.export(
                lstm,
                (frames, state),
                input_names=_INPUTS,
                dynamic_shapes=(batch, (batch, batch)),
                optimize=False,
                verbose=False,
            )
            graph = program.model.graph
            for value in (graph.inputs[0], *(v for node in graph for v in node.outputs)):
                if value.shape is not None and not value.const_value:
                    value.shape = onnxscript.ir.Shape([None] * len(value.shape))
            # Only weights that are constants get quantised, so fold the reordering of the gates.
            onnxscript.optimizer.optimize(
                program.model, input_size_limit=1 << 30, output_size_limit=1 << 30
            )
            path = Path(scratch, "int8.onnx")
            # Seven bits, since the products of eight can overflow on processors without VNNI.
            quantize_dynamic(
                program.model_proto, path, ["LSTM"], per_channel=True, reduce_range=True
            )
            return path.read_bytes()
    finally:
        logging.disable(quiet)
