"""A Hugging Face model's files, in a folder or on the Hub. Importing this does not import torch.

A file that is in the cache, or that the cache knows the model not to have, needs no network.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from importlib import import_module
from pathlib import Path
from typing import Any

from ..errors import InputError, first_line
from ..files.paths import digest, file_stamp
from ..tokens.tokenizer_files import read_settings

LM_FOLDER = "language_model"

_PROCESSOR_FILES = ("preprocessor_config.json", "tokenizer_config.json", "processor_config.json")


class Repository:
    """`source` is a folder, `ORG/NAME` or `ORG/NAME@REVISION`. `options` are for the Hub's client.

    All its files come from one commit: that of `anchor`, which is fetched if need be.
    """

    def __init__(self, source: str, anchor: str = "config.json", **options: Any) -> None:
        self.source, self._options = source, options
        self.is_local = Path(source).is_dir()
        self.name, _, revision = (source, "", "") if self.is_local else source.partition("@")
        if revision:
            options["revision"] = revision
        self.folder = Path(source)
        self._online = False  # whether the Hub has been reached
        if not self.is_local:
            if (found := self.file(anchor)) is None:
                raise InputError(f"{source} has no {anchor}; check its name")
            self.folder = found.parent.absolute()
            options["revision"] = self.folder.name
            if self._online:
                self.file("alphabet.json")  # which only a model with a language model has

    def identity(self) -> str:
        """Changes when the model does."""
        if not self.is_local:
            return self.folder.name
        return digest(sorted((file.name, file_stamp(file)[:2]) for file in self.folder.glob("*")))

    def file(self, name: str) -> Path | None:
        """The file, fetched if need be, or None if the model has none of that name."""
        if self.is_local:
            return self.folder / name if (self.folder / name).is_file() else None
        with self._explained() as hub:
            where = {key: self._options.get(key) for key in ("cache_dir", "revision")}
            cached = hub.try_to_load_from_cache(self.name, name, **where)
            if cached is not None:
                return Path(cached) if isinstance(cached, str) else None
            try:
                self._reach(hub, name)
                return Path(hub.hf_hub_download(self.name, name, **self._options))
            except hub.errors.LocalEntryNotFoundError as error:
                # A mirror's 404 lacks the header by which the Hub's client knows a missing file.
                response = getattr(error.__cause__, "response", None)
                if response is None or response.status_code != HTTPStatus.NOT_FOUND:
                    raise
            except hub.errors.EntryNotFoundError:
                pass
            return None

    def language_model(self) -> Path | None:
        """The `language_model` folder that pyctcdecode saves, fetched if need be."""
        folder = self.folder / LM_FOLDER
        if not self.is_local and self._has_language_model():
            self.file("alphabet.json")
            if self.file(f"{LM_FOLDER}/attrs.json"):
                small = {"attrs.json", "unigrams.txt"}
                self.file(f"{LM_FOLDER}/unigrams.txt")
                if {file.name for file in folder.iterdir()} <= small:
                    with self._explained() as hub:
                        self._reach(hub, f"{LM_FOLDER}/attrs.json")
                        patterns = [f"{LM_FOLDER}/*"]
                        hub.snapshot_download(self.name, allow_patterns=patterns, **self._options)
        return folder if folder.is_dir() else None

    def load(self, auto_class: str, **options: Any) -> Any:
        """`transformers.<auto_class>.from_pretrained`. A model's own code is never run."""
        # Or else it asks the Hub to convert a `pytorch_model.bin`, even one that is in the cache.
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
        with self._explained() as hub:
            transformers = _import("transformers")
            transformers.logging.set_verbosity_error()
            transformers.logging.disable_progress_bar()
            hub.utils.enable_progress_bars()  # for downloads; they draw on a terminal only
            load = getattr(transformers, auto_class).from_pretrained
            options["trust_remote_code"] = False
            try:
                return load(str(self.folder), local_files_only=True, **options)
            except Exception:
                if self.is_local:
                    raise
            self._reach(hub, "config.json")
            return load(self.name, **self._options, **options)

    def fetch_tokenizer(self) -> None:
        """Without its settings, a tokenizer would load with the wrong special tokens."""
        self.file("tokenizer_config.json")
        settings = read_settings(self.folder / "tokenizer_config.json")
        if "pad_token" not in settings:
            self.file("special_tokens_map.json")
        if not (self.folder / "tokenizer.json").exists() and not self.file("vocab.json"):
            self.file("tokenizer.json")

    def load_adapter(self, model: Any, language: str) -> None:
        """Give an MMS model the adapter layers and the CTC layer of one language."""
        names = [f"adapter.{language}.safetensors", f"adapter.{language}.bin"]
        names.sort(key=lambda name: not (self.folder / name).exists())
        if (found := next(filter(None, map(self.file, names)), None)) is None:
            raise InputError(f"{self.source} has no {names[0]}; choose another `language`")
        model.config.name_or_path = str(self.folder)
        with self._explained():
            model.load_adapter(language, use_safetensors=found.suffix == ".safetensors")

    def _has_language_model(self) -> bool:
        """By what is in the cache, so that a model with none never needs the network to say so."""
        if (self.folder / "alphabet.json").exists() or (self.folder / LM_FOLDER).exists():
            return True
        settings = (read_settings(self.folder / name) for name in _PROCESSOR_FILES)
        return any(str(found.get("processor_class")).endswith("WithLM") for found in settings)

    def _reach(self, hub: Any, name: str) -> None:
        """Fails at once with no network, where a download would keep trying."""
        if self._options.get("local_files_only"):
            raise InputError(f"{self.source}'s {name} is not in the cache; allow a download")
        url = hub.hf_hub_url(self.name, name, revision=self._options.get("revision"))
        if not self._online:
            with suppress(hub.errors.HfHubHTTPError):  # the download retries, or gives the cause
                hub.get_hf_file_metadata(url, token=self._options.get("token"), timeout=10)
        self._online = True

    @contextmanager
    def _explained(self) -> Iterator[Any]:
        hub = _import("huggingface_hub")
        _import("huggingface_hub.utils").logging.set_verbosity_error()  # which loads `hub.errors`
        try:
            yield hub
        except InputError:
            raise
        except Exception as error:  # transformers, safetensors and the HTTP client have their own
            raise InputError(self._explain(error)) from None

    def _explain(self, error: Exception) -> str:
        source = self.source
        if "Unrecognized configuration class" in str(error):
            return f"{source} is not a CTC model; choose one such as hf:facebook/wav2vec2-base-960h"
        if "trust_remote_code" in str(error):
            return f"{source} needs its own code, which is never run; choose a standard CTC model"
        if self.is_local or isinstance(error, ImportError):
            return (
                f"cannot load {source} ({first_line(error)}); check the model's files and packages"
            )
        return (
            f"cannot fetch {source} ({first_line(error)[:100]}); check its name and the network, "
            "or give `model` the folder of a downloaded copy"
        )


def load_pretrained(auto_class: str, source: str, **options: Any) -> Any:
    return Repository(source).load(auto_class, **options)


def fetch_decoder(
    name: str,
    revision: str | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Path:
    """A folder with a Hub model's `alphabet.json`, and its `language_model` if it has one."""
    repository = Repository(
        name, "alphabet.json", revision=revision, cache_dir=cache_dir, **options
    )
    repository.language_model()
    return repository.folder


def _import(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(
            "this model needs the extra `hf`; run `pip install '.[hf]'` in ctcdecode's folder"
        ) from None
