"""English titles, as the words that are said for them.

Case and full stops play no part, so that `St. Paul` and `st paul` are always the same words.
"""

from .language import FUNCTION_WORDS
from .numerals import NUMBER_WORDS

_TITLES = {
    "mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint", "prof": "professor",
    "capt": "captain", "sgt": "sergeant", "lt": "lieutenant", "mt": "mount", "jr": "junior",
    "sr": "senior",
}  # fmt: skip
_ROADS = {"dr": "drive", "st": "street"}
_BEFORE_ADDRESSES = NUMBER_WORDS | {"on", "onto", "at", "down", "along", "off"}
ABBREVIATIONS = frozenset(_TITLES)


def expand_abbreviations(words: list[str]) -> list[str]:
    """One word for each word."""
    return [
        _ROADS[word] if word in _ROADS and _is_road(words, at) else _TITLES.get(word, word)
        for at, word in enumerate(words)
    ]


def _is_road(words: list[str], at: int) -> bool:
    """It follows a name, and either no name comes next or the words before are an address."""
    earlier, before = ["", "", *words[max(at - 2, 0) : at]][-2:]
    after = "".join(words[at + 1 : at + 2])
    if not before or before in FUNCTION_WORDS:
        return False
    # "At ten, Dr. Lee came" and "on Monday, Dr. Lee came" look like addresses, so only St. is one.
    address = words[at] == "st" and earlier in _BEFORE_ADDRESSES
    return not after or after in FUNCTION_WORDS or address
