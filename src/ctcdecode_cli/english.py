"""g2p-en, set up to run from the data in this package. Importing it takes seconds."""

from functools import cache
from types import ModuleType

from .files import PACKAGE

NLTK_DATA = PACKAGE / "data" / "nltk"


@cache
def g2p_en() -> ModuleType:
    import nltk

    # On import, g2p-en downloads whatever data it does not find.
    nltk.data.path.insert(0, str(NLTK_DATA))
    import g2p_en

    return g2p_en
