"""Scripts written without spaces, in which a word may begin at any character."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

_BLOCKS = (  # slow to compile, so it is left for `re` to do when it is first needed
    "[\u0e00-\u0eff"  # Thai and Lao
    "\u0f00-\u109f\ua9e0-\ua9ff\uaa60-\uaadf"  # Tibetan, Myanmar and Tai Viet
    "\u1780-\u17ff\u1950-\u19df\u1a20-\u1aaf"  # Khmer, Tai Le, New Tai Lue and Tai Tham
    "\u1b00-\u1b7f\ua980-\ua9df\ua000-\ua48f"  # Balinese, Javanese and Yi
    "\u3005-\u3007\u3040-\u312f\u31a0-\u31ff\uff66-\uff9f"  # kana and bopomofo
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"  # Han
)
_TRAILING = frozenset("ำຳะະาາๅーゃゅょぁぃぅぇぉャュョァィゥェォﾞﾟ")  # letters that end a syllable
_LEADING = frozenset("เแโใไເແໂໃໄ\u17d2\u1039")  # vowels written first, and signs that stack letters
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 200, 20_000


@cache
def is_unspaced(character: str) -> bool:
    """Whether it is a letter or mark of a script written without spaces."""
    if not re.match(_BLOCKS, character):
        return False
    return unicodedata.category(character)[0] in "LM" or character == "〇"


def has_unspaced(text: str) -> bool:
    return not text.isascii() and re.search(_BLOCKS, text) is not None


def mostly_unspaced(texts: Iterable[str]) -> bool:
    """Whether such characters outnumber the words of other scripts."""
    if not has_unspaced(text := " ".join(sample(texts))):
        return False
    words = [word for word in split_unspaced(text) if any(map(str.isalpha, word))]
    return 2 * sum(map(has_unspaced, words)) > len(words)


def sample(texts: Iterable[str]) -> list[str]:
    """The beginnings of a few texts, taken evenly from them all."""
    texts = list(filter(None, texts))
    few = texts[:: len(texts) // _SAMPLE_TEXTS + 1]
    return [text[: _SAMPLE_CHARACTERS // len(few)] for text in few]


def split_unspaced(text: str) -> list[str]:
    """Like `str.split`, but each character of such a script is a word, with its marks.

    Runs of other letters and digits stay whole, and punctuation stays with the word it touches.
    """
    if not has_unspaced(text):
        return text.split()
    words = []
    for run in text.split():
        start, last, opening = 0, "", None  # `last` is the last letter, mark or digit
        for at, character in enumerate(run):
            category = unicodedata.category(character)
            if category[0] in "LMN":
                attached = category[0] == "M" or character in _TRAILING or last in _LEADING
                if last and not attached and (is_unspaced(character) or is_unspaced(last)):
                    words.append(run[start : opening or at])
                    start = opening or at
                last, opening = character, None
            elif category in ("Ps", "Pi", "Sc"):
                opening = opening or at
        words.append(run[start:])
    return words


def is_segmented(text: str) -> bool:
    """Whether someone has put spaces between the words of such a script, and not only phrases."""
    runs = text.split()
    gaps = sum(is_unspaced(a[-1]) and is_unspaced(b[0]) for a, b in pairwise(runs))
    return gaps > 0 and 5 * gaps > sum(map(has_unspaced, split_unspaced(text)))


def join_words(words: Iterable[str]) -> str:
    """With a space only where neither neighbour is of such a script. No word may be empty."""
    if not has_unspaced(text := " ".join(words)):
        return text
    return re.sub(
        "(?<=(.)) (?=(.))", lambda gap: "" if any(map(is_unspaced, gap.groups())) else " ", text
    )
