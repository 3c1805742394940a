"""Fast, exact CTC decoding.

Names are imported on first use, so that `ctcdecode --help` loads neither NumPy nor numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .alignment.aligner import align as align
    from .alignment.result import Alignment as Alignment
    from .compat.pyctcdecode import BeamSearchDecoderCTC as BeamSearchDecoderCTC
    from .compat.pyctcdecode import build_ctcdecoder as build_ctcdecoder
    from .decoders.base import Decoder as Decoder
    from .decoders.base import Search as Search
    from .decoders.beam import BeamDecoder as BeamDecoder
    from .decoders.greedy import GreedyDecoder as GreedyDecoder
    from .decoders.long import LongSearch as LongSearch
    from .errors import InputError as InputError
    from .hypothesis import Clock as Clock
    from .hypothesis import Hypothesis as Hypothesis
    from .hypothesis import Match as Match
    from .hypothesis import Span as Span
    from .lm.model import LanguageModel as LanguageModel
    from .search.constraints.likelihood import score_text as score_text
    from .tokens.vocabulary import Vocabulary as Vocabulary
    from .tokens.vocabulary_files import read_vocabulary as read_vocabulary

__version__ = "0.3.0"

_HOMES = {
    "Alignment": "alignment.result",
    "BeamDecoder": "decoders.beam",
    "BeamSearchDecoderCTC": "compat.pyctcdecode",
    "Clock": "hypothesis",
    "Decoder": "decoders.base",
    "GreedyDecoder": "decoders.greedy",
    "Hypothesis": "hypothesis",
    "InputError": "errors",
    "LanguageModel": "lm.model",
    "LongSearch": "decoders.long",
    "Match": "hypothesis",
    "Search": "decoders.base",
    "Span": "hypothesis",
    "Vocabulary": "tokens.vocabulary",
    "align": "alignment.aligner",
    "build_ctcdecoder": "compat.pyctcdecode",
    "read_vocabulary": "tokens.vocabulary_files",
    "score_text": "search.constraints.likelihood",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
