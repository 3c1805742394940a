"""The process in which g2p-en runs. It answers each line of JSON, a list of sentences, with one.

In a process of its own g2p-en starts while torch is being imported, can use several cores, and
can be kept from the imports that take most of its start-up.
"""

import gc
import json
import sys
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from types import ModuleType, SimpleNamespace

from ..files.paths import NLTK_DATA
from .phonemes import ARPABET, fold_stress

_WORDS_AT_ONCE = 500


def import_g2p_en() -> ModuleType:
    import nltk

    # On import, g2p-en downloads whatever data it does not find.
    nltk.data.path.insert(0, str(NLTK_DATA))
    import g2p_en

    return g2p_en


class _Pronouncer:
    def __init__(self) -> None:
        self._g2p = import_g2p_en().G2p()
        self._word = cache(self._alone)

    def sentence(self, words: list[str]) -> Iterator[list[str]]:
        for first in range(0, len(words), _WORDS_AT_ONCE):
            part = words[first : first + _WORDS_AT_ONCE]
            # Only a homograph depends on its neighbours, and tagging those takes most of the time.
            plain = self._g2p.homograph2features.keys().isdisjoint(w.strip("'") for w in part)
            said = [] if plain else self._together(part)
            yield from said if len(said) == len(part) else map(self._word, part)

    def _together(self, words: list[str]) -> list[list[str]]:
        """One list for each word, unless g2p-en cuts a word in two or finds no sound in it."""
        groups = [list(g) for gap, g in groupby(self._g2p(" ".join(words)), " ".__eq__) if not gap]
        return [[fold_stress(p) for p in g if p in ARPABET] for g in groups if g != ["'"]]

    def _alone(self, word: str) -> list[str]:
        return [phoneme for piece in self._together([word]) for phoneme in piece]


def _serve() -> None:
    gc.disable()  # the dictionary is a million objects, and none of them is garbage
    # NLTK does without the first two. inflect only spells numbers, and no digit is sent here.
    unused = {"scipy": None, "sklearn": None, "inflect": SimpleNamespace(engine=object)}
    sys.modules.update(unused)  # type: ignore[arg-type]
    pronouncer = _Pronouncer()
    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        said = [list(pronouncer.sentence(words)) for words in json.loads(line)]
        print(json.dumps(said), flush=True)


if __name__ == "__main__":
    _serve()
