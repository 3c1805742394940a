"""Any of transformers' `AutoModelForCTC` models."""

import copy
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from ..corpora.audio import Samples
from ..emissions.record import Emissions
from ..errors import InputError, about, some
from ..files.paths import digest
from ..hypothesis import Clock
from ..tokens.blank import Wins, count_wins, named_blanks
from ..tokens.columns import unused
from ..tokens.kinds import Kind
from ..tokens.listings import Listing
from ..tokens.tokenizer_files import choose_language, describe_tokenizer, read_settings
from ..tokens.vocabulary_files import settle
from .base import AcousticModel
from .hardware import Hardware
from .hub import Repository
from .padding import count_frames, ignores_padding, pad
from .rewrites import speed_up

_PROBE_SECONDS = (1, 2.92)  # they differ by a whole number of every usual frame step
_SURELY_ENOUGH_SECONDS = 0.5
_GPU_BATCH_SECONDS = 60.0
_NOT_FOR_INFERENCE = ("masked_spec_embed", "num_batches_tracked")


class HuggingFaceModel(AcousticModel):
    def __init__(
        self,
        name: str,
        hardware: Hardware,
        blank: int | str | None = None,
        boundary: str | None = None,
        kind: Kind | None = None,
        language: str | None = None,
    ) -> None:
        self.name, self.hardware = name, hardware
        repository = Repository(name.removeprefix("hf:"))
        self._dtype = hardware.without_int8().dtype()
        model = _load_weights(repository, self._dtype)
        tokenizer, self.adapter = _load_language(repository, model, language)
        self._model = model.to(hardware.device).eval()
        speed_up(model, hardware)
        for module in model.modules():
            if hasattr(module, "cached_rotary_positional_embedding"):
                module.forward = partial(_forward_on_a_copy, module)
        self._extractor = repository.load("AutoFeatureExtractor")
        self._ignores_padding = ignores_padding(model.config, self._extractor)
        # On a CPU one clip is enough to fill the products, and padding would only add work.
        batched = self._ignores_padding and hardware.device.type != "cpu"
        self.batch_seconds = _GPU_BATCH_SECONDS if batched else 0.0
        self.sample_rate = self._extractor.sampling_rate
        self.min_samples = self.sample_rate // (
            40 if model.main_input_name == "input_values" else 10
        )
        with about(repository.source):
            listing = _listing(tokenizer, model.config)
            wins = self._wins(listing) if blank is None else Counter()
            self.vocabulary = settle(listing.tokens, listing, wins, blank, boundary, kind)
        self.vocabulary.blank_needs_check = False
        self.clock = Clock(self._frame_seconds(), hold=0.1)
        arithmetic = "int8" if hardware.precision == "int8" else self._dtype
        self.identity = digest(repository.identity(), self.adapter, arithmetic)

    @torch.inference_mode()
    def emit(self, clips: Sequence[Samples]) -> list[Emissions]:
        extract = partial(self._extractor, sampling_rate=self.sample_rate, return_tensors="pt")
        inputs = [extract(clip).to(self.hardware.device, self._dtype) for clip in clips]
        if self._ignores_padding:
            rows = zip(self._model(**pad(inputs)).logits, inputs, strict=True)
            logits = [row[: count_frames(self._model, one)] for row, one in rows]
        else:
            logits = [self._model(**one).logits[0] for one in inputs]
        return [Emissions(one.float().log_softmax(-1).cpu().numpy()) for one in logits]

    def check_length(self, samples: int) -> None:
        """Each family needs its own least number of samples, which only trying shows."""
        super().check_length(samples)
        if samples < _SURELY_ENOUGH_SECONDS * self.sample_rate:
            try:
                self._probe(samples / self.sample_rate)
            except RuntimeError, ValueError, IndexError:
                raise InputError(
                    f"the audio lasts {1000 * samples / self.sample_rate:.0f} ms, "
                    "which is too short for this model; give a longer clip"
                ) from None

    def _probe(self, seconds: float) -> Emissions:
        """The emissions of faint noise."""
        noise = np.random.default_rng(0).normal(0, 1e-4, round(seconds * self.sample_rate))
        return self.emit([noise.astype("f4")])[0]

    def _wins(self, listing: Listing) -> Wins:
        """Where another token might be the blank, what the model gives when nothing is said."""
        tokens = listing.tokens
        possible = {*named_blanks(tokens), *[0] * (tokens[0] == "<s>"), listing.blank}
        if len(possible) == 1 and listing.blank is not None:
            return Counter()
        wins = count_wins(self._probe(1).scores)
        return Counter({column: count for column, count in wins.items() if column in possible})

    def _frame_seconds(self) -> float:
        config = self._model.config
        if hasattr(config, "conv_stride") and not getattr(config, "add_adapter", False):
            return float(np.prod(config.conv_stride) / self.sample_rate)
        # Other families each describe their subsampling in their own way, so count frames.
        short, long = map(self._probe, _PROBE_SECONDS)
        return round((_PROBE_SECONDS[1] - _PROBE_SECONDS[0]) / (len(long) - len(short)), 6)


def _load_weights(repository: Repository, dtype: torch.dtype) -> Any:
    """transformers would fill in missing weights at random."""
    model, report = repository.load("AutoModelForCTC", dtype=dtype, output_loading_info=True)
    missing = sorted(key for key in report["missing_keys"] if not key.endswith(_NOT_FOR_INFERENCE))
    if any("_head" in key for key in missing):
        raise InputError(f"{repository.source} has no trained CTC layer; choose a fine-tuned model")
    if missing:
        raise InputError(
            f"{repository.source} lacks {len(missing)} of its weights ({some(missing, 1)}); "
            "check that config.json belongs with them"
        )
    return model


def _load_language(repository: Repository, model: Any, language: str | None) -> tuple[Any, Any]:
    """The tokenizer, and for a model with an adapter for each language, the one that is loaded."""
    repository.fetch_tokenizer()
    vocabularies = read_settings(repository.folder / "vocab.json")
    if not any(isinstance(value, dict) for value in vocabularies.values()):
        return repository.load("AutoTokenizer"), None
    default = read_settings(repository.folder / "tokenizer_config.json").get("target_lang")
    with about(repository.source):
        chosen = choose_language(vocabularies, language, default)
    if chosen != default and len(vocabularies) > 1:
        repository.load_adapter(model, chosen)
    return repository.load("AutoTokenizer", target_lang=chosen), chosen


def _forward_on_a_copy(module: torch.nn.Module, *inputs: Any) -> Any:
    """Rotary embeddings keep their last result, which threads would take from each other."""
    return type(module).forward(copy.copy(module), *inputs)


def _listing(tokenizer: Any, config: Any) -> Listing:
    names = tokenizer.convert_ids_to_tokens(list(range(config.vocab_size)))
    # A column with no token comes back as None, or as a second unknown token.
    unknown = tokenizer.unk_token, tokenizer.unk_token_id
    tokens = [
        unused(i) if name is None or (name == unknown[0] and i != unknown[1]) else name
        for i, name in enumerate(names)
    ]
    delimiter = tokenizer.special_tokens_map.get("word_delimiter_token")
    delimiter = delimiter or getattr(tokenizer, "word_delimiter_token", None)
    blank = getattr(config, "blank_token_id", None)
    if blank is None and tokenizer.pad_token not in tokens:
        blank = config.pad_token_id
    return describe_tokenizer(
        tokens, type(tokenizer).__name__, blank, tokenizer.pad_token, delimiter
    )
