"""Work that other processes can do during the seconds that this one spends importing torch."""

import os
import sys
from collections.abc import Sequence
from types import SimpleNamespace

from ..corpora.utterance import Utterance
from ..models import may_give_phonemes
from ..runtime.jit import compile_elsewhere
from ..runtime.parallel import usable_cores
from ..search.loop import advance
from ..text import pronunciation


def get_a_head_start(given: SimpleNamespace, utterances: Sequence[Utterance]) -> None:
    """Guesses at what the command will need. A wrong guess costs only another core's time."""
    if "torch" in sys.modules or usable_cores() == 1 or os.environ.get("RANK", "0") != "0":
        return
    asked = {name: value for name, value in vars(given).items() if value}
    if hasattr(given, "references") and "lexicon" not in asked and may_give_phonemes(given.model):
        pronunciation.anticipate([u.text for u in utterances if u.text])
    if hasattr(given, "beam_size") and asked.get("decoder", "beam") == "beam":
        guided = not asked.keys().isdisjoint(("lm", "lexicon", "hotword", "hotwords"))
        compile_elsewhere(advance, "decoders.warm_up", *["guided"] * guided)
