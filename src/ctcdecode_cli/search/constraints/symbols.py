"""What tokens add to a text."""

import re

from ...tokens.symbols import BREAK
from ...tokens.vocabulary import Vocabulary

LOOSE_BYTE = 0xDC00  # plus a byte, it is how a piece holds a part of a character
_SPACES = re.compile(r"\s+")


def printed(vocabulary: Vocabulary) -> list[str]:
    """Each token's piece, with a BREAK wherever it parts words."""
    pairs = zip(vocabulary.pieces, vocabulary.starts_word, strict=True)
    return [_SPACES.sub(BREAK, BREAK * starts + piece) for piece, starts in pairs]


def has_loose_bytes(vocabulary: Vocabulary) -> bool:
    return re.search("[\udc80-\udcff]", "".join(vocabulary.pieces)) is not None
