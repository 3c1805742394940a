"""Acoustic models by name or path. Importing this module does not import torch."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, first_line
from ..files.paths import PACKAGE, cache_path

if TYPE_CHECKING:
    from ..tokens.kinds import Kind
    from .base import AcousticModel

BUNDLED = ("lstm", "wav2vec2-phones", "tacotron")
PUBLISHED_URL = "https://wilab.org.ua/lstm_p3_360+500.pt"
PUBLISHED = Path("checkpoints", "lstm_p3_360+500.pt")


def load_model(
    name: str | None = None,
    device: str | None = None,
    precision: str | None = None,
    *,
    blank: int | str | None = None,
    boundary: str | None = None,
    kind: "Kind | None" = None,
    language: str | None = None,
) -> "AcousticModel":
    """A built-in model, a checkpoint, `hf:ORG/NAME[@REVISION]`, or a Hugging Face model's folder.

    `blank`, `boundary` and `kind` override what is inferred about a Hugging Face model's tokens.
    `language` chooses the adapter of a model that has one for each language, as MMS does.
    """
    name = name or (str(PUBLISHED) if PUBLISHED.is_file() else "lstm")
    hugging_face = _is_hugging_face(name)
    if not hugging_face and (blank, boundary, kind) != (None, None, None):
        raise InputError(
            f"the tokens of {name} are fixed; leave out `blank`, `boundary` and `kind`"
        )
    path = None if hugging_face else checkpoint_path(name)
    import_torch()
    from .hardware import Hardware

    hardware = Hardware.choose(device, precision)
    if path is None:
        from .huggingface import HuggingFaceModel

        return HuggingFaceModel(name, hardware, blank, boundary, kind, language)
    from .checkpoint import CheckpointModel

    return CheckpointModel(name, path, hardware)


def language_model_folder(name: str | None) -> Path | None:
    """A Hugging Face model's own `language_model` folder, if it has one, fetched if need be."""
    if name is None or not _is_hugging_face(name):
        return None
    from .hub import Repository

    return Repository(name.removeprefix("hf:")).language_model()


def _is_hugging_face(name: str) -> bool:
    return name.startswith("hf:") or (name not in (*BUNDLED, "lstm-p3") and Path(name).is_dir())


def may_give_phonemes(name: str | None) -> bool:
    """A guess that needs no torch."""
    return name != "tacotron" and not (name or "").startswith("hf:")


def bundled_file(name: str) -> Path:
    in_wheel = PACKAGE / "checkpoints"
    return (in_wheel if in_wheel.is_dir() else PACKAGE.parents[1] / "checkpoints") / name


def checkpoint_path(name: str) -> Path:
    """The file behind a name. The published model is downloaded on first use."""
    if name in BUNDLED:
        return bundled_file(f"{name}.pt")
    if name == "lstm-p3":
        return PUBLISHED if PUBLISHED.is_file() else _download_published()
    if not Path(name).is_file():
        if _looks_like_a_hub_name(name):
            raise InputError(
                f"the model {name!r} does not exist; for the one on Hugging Face, give hf:{name}"
            )
        raise InputError(
            f"the model {name!r} does not exist; give {', '.join(BUNDLED)}, lstm-p3, "
            "hf:ORG/NAME, or the path of a checkpoint"
        )
    return Path(name)


def _looks_like_a_hub_name(name: str) -> bool:
    shaped = re.fullmatch(r"\w[\w.-]*/[\w.-]+(@.+)?", name)
    return bool(shaped) and Path(name).suffix not in (".pt", ".pth", ".ckpt")


def import_torch() -> None:
    try:
        import torch  # noqa: F401
        import torchaudio  # noqa: F401
    except (ImportError, OSError) as error:
        raise InputError(
            f"torch and torchaudio are missing or not built for each other ({first_line(error)}); "
            "run `pip install --force-reinstall torch torchaudio`"
        ) from None


def _download_published() -> Path:
    path = cache_path("models", PUBLISHED.name)
    if not path.exists():
        from ..files.download import download

        download(PUBLISHED_URL, path, None, "use the bundled model with `model=lstm`")
        import_torch()
        from .checkpoint import load_network

        try:
            load_network(path)
        except InputError:
            path.unlink()  # such as an error page, which would otherwise be kept for good
            raise InputError(
                f"{PUBLISHED_URL} did not send a checkpoint; try later, or use `model=lstm`"
            ) from None
    return path
