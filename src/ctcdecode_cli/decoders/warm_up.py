"""Run as a process, this compiles the search while its parent does other work."""

import sys

import numpy as np

from ..tokens.vocabulary import Vocabulary
from .beam import BeamDecoder

if __name__ == "__main__":
    decoder = BeamDecoder(Vocabulary("_|a"), hotwords=["a"] * ("guided" in sys.argv))
    search = decoder.start()
    search.feed(np.array([[-2.0, -2.0, 0.0]]))
    search.finish()
