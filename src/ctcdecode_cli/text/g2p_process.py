"""The process in which g2p-en runs. It answers each line of JSON, a list of sentences, with one.

In a process of its own g2p-en starts while torch is being imported, can use several cores, and
can be kept from the imports that take most of its start-up.
"""

import gc
import json
import sys
import zipfile
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

from ..files.paths import NLTK_DATA
from .language import read_cmudict
from .phonemes import ARPABET, fold_stress

_WORDS_AT_ONCE = 500
_TAGGER = "averaged_perceptron_tagger_eng"


def import_g2p_en() -> ModuleType:
    """g2p-en, with the package's own dictionary and tagger in place of those that NLTK finds.

    On import it would download whatever NLTK does not find, and what NLTK finds depends on the
    user's settings and on the modes of folders. So neither function is within its reach.
    """
    with patch("nltk.data.find"), patch("nltk.download"):
        import g2p_en

    g2p_en.g2p.cmudict = SimpleNamespace(dict=_dictionary)
    g2p_en.g2p.pos_tag = _tagger().tag
    return g2p_en


def _dictionary() -> dict[str, list[list[str]]]:
    words: dict[str, list[list[str]]] = {}
    for word, _variant, *phonemes in map(str.split, read_cmudict().splitlines()):
        words.setdefault(word.lower(), []).append(phonemes)
    return words


def _tagger() -> Any:
    from nltk.tag import PerceptronTagger

    with zipfile.ZipFile(NLTK_DATA / "taggers" / f"{_TAGGER}.zip") as archive:
        weights, tags, classes = (
            json.loads(archive.read(f"{_TAGGER}/{_TAGGER}.{part}.json"))
            for part in ("weights", "tagdict", "classes")
        )
    tagger = PerceptronTagger(load=False)
    tagger.model.weights, tagger.tagdict, tagger.model.classes = weights, tags, set(classes)
    return tagger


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
    # NLTK does without the first two. inflect only reads numbers, and no digit is sent here.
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
