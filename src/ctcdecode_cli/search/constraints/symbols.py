"""What tokens add to a text."""

import re

from ...tokens.symbols import BREAK, phoneme_symbol
from ...tokens.vocabulary import Vocabulary

LOOSE_BYTE = 0xDC00  # plus a byte, it is how a piece holds a part of a character
_SPACES = re.compile(r"\s+")


def printed(vocabulary: Vocabulary) -> list[str]:
    """Each token's piece, or its phoneme's symbol, with a BREAK wherever it parts words."""
    pieces = vocabulary.pieces
    if vocabulary.kind == "phonemes":
        pieces = tuple(piece and phoneme_symbol(token) for token, piece in enumerate(pieces))
    pairs = zip(pieces, vocabulary.starts_word, strict=True)
    return [_SPACES.sub(BREAK, BREAK * starts + piece) for piece, starts in pairs]


def as_bytes(text: str) -> str:
    """With a symbol for each byte, a character is the same whether it came whole or in parts."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def has_loose_bytes(vocabulary: Vocabulary) -> bool:
    return re.search("[\udc80-\udcff]", "".join(vocabulary.pieces)) is not None
