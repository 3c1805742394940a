"""Work that another process can do during the seconds that this one spends importing torch."""

import os
import sys
from collections.abc import Sequence

from ..models import may_give_phonemes
from ..runtime.parallel import usable_cores
from ..text import pronunciation
from .options import Request
from .words import asks_for_words


def get_a_head_start(request: Request, transcripts: Sequence[str], searches: bool) -> None:
    """Guess at what the job will need. A wrong guess costs only another core's time."""
    if "torch" in sys.modules or usable_cores() == 1 or os.environ.get("RANK", "0") != "0":
        return
    search = request.search
    phonemes = may_give_phonemes(request.model.name)
    words = searches and phonemes and asks_for_words(request)
    if phonemes and not (words or search.lexicon):
        pronunciation.anticipate(transcripts)
