"""From the options of a search to a decoder, and to the description of a run."""

from collections.abc import Sequence
from typing import Any

from .. import __version__
from ..corpora.utterance import Utterance
from ..decoders import make_decoder
from ..decoders.base import Decoder
from ..errors import InputError
from ..lm.model import LanguageModel
from ..search.word_lists import parse_hotword, read_choices, read_hotwords
from ..tokens.symbols import language_for
from .options import Request, SearchOptions
from .sources import Source
from .words import BUNDLED_LM, settle_words

_FOR_THE_LM = ("lm_weight", "word_bonus", "lm_unit", "unknown_cost", "unigrams")


def open_decoder(request: Request, source: Source, utterances: Sequence[Utterance] = ()) -> Decoder:
    """The utterances' transcripts settle the language, as they do for scoring."""
    search = settle_words(request, source.vocabulary)
    name, settings = _decoder_name(request, source), _settings(search)
    for option in _FOR_THE_LM:
        if option in settings and "lm" not in settings:
            raise InputError(f"`{option}` needs a language model; add `lm=FILE`")
    if not source.has_ctc and name != "attention":
        raise InputError(f"{source.name} has no CTC head; use `decoder=attention`")
    if unigrams := settings.pop("unigrams", None):
        settings["lm"] = LanguageModel(settings["lm"], unigrams=unigrams)
    texts = [utterance.text for utterance in utterances if utterance.text]
    if name == "beam" and (texts or request.text.language):
        settings["language"] = language_for(source.vocabulary, request.text.language, texts)
    decoder = make_decoder(name, source.vocabulary, source.attention_model, **settings)
    decoder.clock, decoder.scores = source.clock, request.matrices.scores
    return decoder


def describe_lm(request: Request, decoder: Decoder) -> dict[str, Any]:
    """The LM, what was decided about it, and the lexicon if `words` chose that."""
    search = settle_words(request, decoder.vocabulary)
    described = {"lexicon": search.lexicon} if search.words else {}
    if not search.lm:
        return described
    described["lm"] = "bundled" if search.lm == BUNDLED_LM else str(search.lm)
    decided = ("lm_unit", "lm_weight", "word_bonus")
    return described | {name: getattr(decoder, name) for name in decided if hasattr(decoder, name)}


def describe_run(request: Request, source: Source, decoder: Decoder) -> dict[str, Any]:
    """All that can change an utterance's hypothesis. Results are resumed only if it is the same."""
    search = settle_words(request, source.vocabulary)
    options = search.describe() | request.matrices.describe()
    options |= describe_lm(request, decoder)
    for shown_elsewhere in ("decoder", "hotword", "vocab", "lengths", "frame_seconds"):
        options.pop(shown_elsewhere, None)
    if hotwords := _hotwords(request.search):
        options["hotwords"] = hotwords
    resumable = request.output.results  # the digest of a large LM takes seconds
    digests = search.digests() | request.matrices.digests() if resumable else {}
    return {
        **source.describe(),
        "decoder": _decoder_name(request, source),
        "options": options,
        **({"precision": request.model.precision} if request.model.precision else {}),
        **digests,
        "version": __version__,
    }


def _decoder_name(request: Request, source: Source) -> str:
    return request.search.decoder or ("beam" if source.has_ctc else "attention")


def _settings(search: SearchOptions) -> dict[str, Any]:
    """The arguments for the decoder's constructor: only those that the user gave."""
    settings = search.given() | {
        "decoder": None,
        "words": None,
        "no_lm": None,
        "hotword": None,
        "hotwords": _hotwords(search),
        "choices": search.choices and read_choices(search.choices),
    }
    return {name: value for name, value in settings.items() if value not in (None, {})}


def _hotwords(search: SearchOptions) -> dict[str, float]:
    listed = read_hotwords(search.hotwords) if search.hotwords else {}
    return listed | dict(map(parse_hotword, search.hotword))
