"""Any of transformers' `AutoModelForCTC` models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..corpora.audio import Samples
from ..emissions.record import Emissions
from ..errors import InputError, about
from ..files.paths import digest, file_stamp
from ..hypothesis import Clock
from ..tokens.vocabulary import Kind, Vocabulary
from .base import AcousticModel
from .hardware import Hardware
from .hub import load_pretrained

_PROBE_SECONDS = (1, 3)


class HuggingFaceModel(AcousticModel):
    batch_seconds = 0.0  # one clip at a time: padding changes the output of many of these models

    def __init__(self, name: str, hardware: Hardware) -> None:
        self.name, self.hardware = name, hardware
        source = name.removeprefix("hf:")
        model, report = load_pretrained(
            "AutoModelForCTC", source, dtype=hardware.dtype(), output_loading_info=True
        )
        if any("_head" in key for key in report["missing_keys"]):
            raise InputError(f"{source} has no trained CTC layer; choose a fine-tuned model")
        self._model = model.to(hardware.device).eval()
        self._extractor = load_pretrained("AutoFeatureExtractor", source)
        self.sample_rate = self._extractor.sampling_rate
        self.min_samples = self.sample_rate // (
            40 if model.main_input_name == "input_values" else 10
        )
        with about(source):
            self.vocabulary = _vocabulary(load_pretrained("AutoTokenizer", source), model.config)
        self.clock = Clock(self._frame_seconds(), hold=0.1)
        files = sorted((file.name, file_stamp(file)[:2]) for file in Path(source).glob("*"))
        revision = getattr(model.config, "_commit_hash", None)
        self.identity = digest(revision or files or source, hardware.dtype())

    @torch.inference_mode()
    def emit(self, clips: Sequence[Samples]) -> list[Emissions]:
        emissions = []
        for clip in clips:
            inputs = self._extractor(clip, sampling_rate=self.sample_rate, return_tensors="pt")
            logits = self._model(**inputs.to(self.hardware.device, self.hardware.dtype())).logits
            emissions.append(Emissions(logits[0].float().log_softmax(-1).cpu().numpy()))
        return emissions

    def _frame_seconds(self) -> float:
        config = self._model.config
        if hasattr(config, "conv_stride") and not getattr(config, "add_adapter", False):
            return float(np.prod(config.conv_stride) / self.sample_rate)
        # Other families each describe their subsampling in their own way, so count frames.
        short, long = self.emit([np.zeros(n * self.sample_rate, "f4") for n in _PROBE_SECONDS])
        return round((_PROBE_SECONDS[1] - _PROBE_SECONDS[0]) / (len(long) - len(short)), 3)


def _vocabulary(tokenizer: Any, config: Any) -> Vocabulary:
    names = tokenizer.convert_ids_to_tokens(list(range(config.vocab_size)))
    ids = tokenizer.get_vocab()
    tokens = [name if ids.get(name) == i else f"<unused {i}>" for i, name in enumerate(names)]
    delimiter = tokenizer.special_tokens_map.get("word_delimiter_token")
    delimiter = delimiter or getattr(tokenizer, "word_delimiter_token", None)
    kind: Kind | None = "phonemes" if "Phoneme" in type(tokenizer).__name__ else None
    if type(tokenizer).__name__ == "Wav2Vec2CTCTokenizer" and delimiter in tokens:
        guess = Vocabulary(tokens, config.pad_token_id, boundary=delimiter, kind="phonemes")
        kind = "phonemes" if guess.is_arpabet else "characters"  # as this tokenizer joins them
    # The tokenizer's padding is what transformers' own decoding drops as the blank.
    blank = tokenizer.pad_token_id if tokenizer.pad_token in tokens else config.pad_token_id
    return Vocabulary(tokens, blank, kind=kind, boundary=delimiter if delimiter in tokens else None)
