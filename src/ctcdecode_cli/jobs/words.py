"""Words from a phoneme model: the lexicon, language model and weights that `words` stands for."""

from contextlib import suppress
from dataclasses import replace

from ..errors import InputError
from ..models import bundled_file
from ..tokens.vocabulary import Vocabulary
from .options import Request, SearchOptions

BUNDLED_LM = bundled_file("words.arpa.gz")
# Chosen on dev-other. A wide beam is needed, since many words fit a few uncertain phonemes.
_WITHOUT_LM = SearchOptions(words=True, lexicon="cmudict", beam_size=256)
_WITH_LM = replace(_WITHOUT_LM, lm=BUNDLED_LM, lm_weight=0.8, word_bonus=0.0)


def asks_for_words(request: Request) -> bool:
    """Subtitles do too, unless an option shows that the user has chosen their text already."""
    search, output = request.search, request.output
    if search.choices or search.pattern is not None:
        return False
    if search.decoder in (None, "beam") and search.lexicon in (None, "cmudict") and not output.ipa:
        with suppress(InputError):
            return bool(output.format_among(("srt", "vtt")))
    return search.words


def settle_words(request: Request, vocabulary: Vocabulary) -> SearchOptions:
    """The search's options with `words` filled in. It stays on only where it has an effect."""
    search = request.search
    if search.words and vocabulary.kind == "phonemes":
        if search.decoder not in (None, "beam"):
            raise InputError("`words` needs the beam search; leave out `decoder`")
        if search.pattern is not None:
            raise InputError(
                "`pattern` matches a phoneme model's phonemes, not `words`; list `choices`, "
                "or use a model that spells"
            )
        if not vocabulary.is_arpabet and not search.lexicon:
            raise InputError(
                "`words` takes them from cmudict, and this model's phonemes are not ARPAbet; "
                "give a `lexicon` in its own tokens"
            )
    if not (vocabulary.is_arpabet and asks_for_words(request)):
        return replace(search, words=False)
    return replace(_WITHOUT_LM if search.lm or search.no_lm else _WITH_LM, **search.given())
