"""Work that other processes can do during the seconds that this one spends importing torch."""

import os
import sys
from collections.abc import Sequence
from types import SimpleNamespace

from .. import pronunciation
from ..decoders.beam_kernel import advance
from ..jit import compile_elsewhere
from ..models import may_give_phonemes
from ..parallel import usable_cores
from ..utterance import Utterance


def get_a_head_start(given: SimpleNamespace, utterances: Sequence[Utterance]) -> None:
    """Guesses at what the command will need. A wrong guess costs only another core's time."""
    if "torch" in sys.modules or usable_cores() == 1 or os.environ.get("RANK", "0") != "0":
        return
    asked = {name: value for name, value in vars(given).items() if value}
    if hasattr(given, "references") and "lexicon" not in asked and may_give_phonemes(given.model):
        pronunciation.anticipate([u.text for u in utterances if u.text])
    if hasattr(given, "beam_size") and asked.get("decoder", "beam") == "beam":
        guided = not asked.keys().isdisjoint(("lm", "lexicon", "hotword", "hotwords"))
        compile_elsewhere(advance, "warm_up", *["guided"] * guided)
