"""Loading from Hugging Face, with its failures put into one line."""

from pathlib import Path
from typing import Any

from ..errors import InputError, first_line


def load_pretrained(auto_class: str, source: str, **options: Any) -> Any:
    """`transformers.<auto_class>.from_pretrained`. A model's own code is never run."""
    try:
        import huggingface_hub
        import transformers
    except ImportError:
        raise InputError(
            "this model needs the extra `hf`; run `pip install '.[hf]'` in ctcdecode's folder"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.utils.logging.set_verbosity_error()
    huggingface_hub.utils.enable_progress_bars()  # for downloads; they draw on a terminal only

    def load(**more: Any) -> Any:
        loader = getattr(transformers, auto_class)
        return loader.from_pretrained(source, trust_remote_code=False, **options, **more)

    try:
        try:
            return load(local_files_only=True)  # a model fetched once needs no network
        except Exception:
            if Path(source).is_dir():
                raise
        huggingface_hub.get_hf_file_metadata(  # fails at once, where loading would keep trying
            huggingface_hub.hf_hub_url(source, "config.json"), timeout=5
        )
        return load()
    except Exception as error:  # transformers, safetensors and the HTTP client each have their own
        raise InputError(_explain(source, error)) from None


def _explain(source: str, error: Exception) -> str:
    if "Unrecognized configuration class" in str(error):
        return f"{source} is not a CTC model; choose one such as hf:facebook/wav2vec2-base-960h"
    if "trust_remote_code" in str(error):
        return f"{source} needs its own code, which is never run; choose a standard CTC model"
    if Path(source).is_dir() or isinstance(error, ImportError):
        return f"cannot load {source} ({first_line(error)}); check the model's files and packages"
    return (
        f"cannot fetch {source} ({first_line(error)[:100]}); check its name and the network, "
        "or give --model the folder of a downloaded copy"
    )
