"""Decoders by name: the built-in ones, and plug-ins from the group `ctcdecode.decoders`."""

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import InputError, first_line

if TYPE_CHECKING:
    from ..emissions.record import AttentionModel
    from ..tokens.vocabulary import Vocabulary
    from .base import Decoder

GROUP = "ctcdecode.decoders"
BUILT_IN = {
    "greedy": ("greedy", "GreedyDecoder"),
    "beam": ("beam", "BeamDecoder"),
    "attention": ("attention", "AttentionDecoder"),
    "rescore": ("attention", "RescoreDecoder"),
}


def make_decoder(
    name: str,
    vocabulary: "Vocabulary",
    attention_model: "AttentionModel | None" = None,
    **options: Any,
) -> "Decoder":
    """An option that the decoder does not take is refused, never ignored."""
    factory = _find(name)
    parameters = inspect.signature(factory).parameters
    if not any(p.kind == p.VAR_KEYWORD for p in parameters.values()):
        for option in sorted(options.keys() - parameters.keys()):
            raise InputError(f"the {name} decoder does not take `{option}`; try `decoder=beam`")
    if "attention_model" in parameters:
        if attention_model is None:
            raise InputError(
                f"`decoder={name}` needs a model with an attention decoder, such as "
                "`model=tacotron`; here, use `decoder=beam`"
            )
        options["attention_model"] = attention_model
    return factory(vocabulary, **options)


def _find(name: str) -> Callable[..., "Decoder"]:
    if name in BUILT_IN:
        module, attribute = BUILT_IN[name]
        return getattr(import_module(f".{module}", __name__), attribute)
    from importlib.metadata import entry_points  # it reads every installed package's metadata

    plugins = entry_points(group=GROUP)
    if name not in plugins.names:
        known = ", ".join([*BUILT_IN, *sorted(plugins.names)])
        raise InputError(f"there is no decoder {name!r}; choose from {known}")
    try:
        return plugins[name].load()
    except Exception as error:
        raise InputError(
            f"the plug-in {name!r} failed to load ({first_line(error)}); reinstall it"
        ) from None
