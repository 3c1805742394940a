"""From the shared options to a decoder and a scoring rule."""

from types import SimpleNamespace
from typing import Any

from ..decoders import make_decoder
from ..decoders.base import Decoder
from ..errors import InputError
from ..jobs.references import choose_rule
from ..jobs.sources import Source
from ..scoring.rule import Rule
from ..search.word_lists import parse_hotword, read_hotwords
from .options import rule_flags

_FOR_THE_LM = ("lm_weight", "word_bonus", "lm_unit", "unknown_cost")
_OPTIONS = ("beam_size", "nbest", "prune", "lm", *_FOR_THE_LM, "lexicon", "attention_weight")


def decoder_name(given: SimpleNamespace, source: Source) -> str:
    return getattr(given, "decoder", None) or ("beam" if source.has_ctc else "attention")


def decoder_options(given: SimpleNamespace) -> dict[str, Any]:
    """Only those that the user gave."""
    options = {name: getattr(given, name, None) for name in _OPTIONS}
    hotwords = read_hotwords(given.hotwords) if given.hotwords else {}
    options["hotwords"] = (hotwords | dict(map(parse_hotword, given.hotword))) or None
    return {name: value for name, value in options.items() if value is not None}


def open_decoder(given: SimpleNamespace, source: Source) -> Decoder:
    name, options = decoder_name(given, source), decoder_options(given)
    for option in _FOR_THE_LM:
        if option in options and "lm" not in options:
            raise InputError(f"--{option.replace('_', '-')} needs a language model; add --lm FILE")
    if not source.has_ctc and name != "attention":
        raise InputError(f"{source.name} has no CTC head; use --decoder attention")
    decoder = make_decoder(name, source.vocabulary, source.speller, **options)
    decoder.clock, decoder.scores = source.clock, given.scores
    return decoder


def open_rule(given: SimpleNamespace, decoder: Decoder) -> Rule:
    return choose_rule(decoder, given.metric, **rule_flags(given))
