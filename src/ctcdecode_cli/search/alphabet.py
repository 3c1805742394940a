"""How tokens and known words are written in the same symbols, so that they can be matched."""

import unicodedata
from itertools import pairwise

from ..lm.model import LanguageModel
from ..text.language import UNDETERMINED
from ..text.scripts import has_unspaced, is_unspaced
from ..tokens.symbols import PUNCTUATION, fold, has_both_cases, model_language, token_symbols
from ..tokens.vocabulary import Vocabulary
from .lm_units import lm_entries


class Alphabet:
    """The symbols of one vocabulary, given its LM.

    Attributes:
        optional_marks: The punctuation that is passed over where no known word has it.
        has_unspaced: Whether any token is of a script written without spaces.
    """

    def __init__(
        self, vocabulary: Vocabulary, lm: LanguageModel | None, language: str | None
    ) -> None:
        written = "".join(vocabulary.pieces)
        self.vocabulary = vocabulary
        self._language = language or model_language(vocabulary) or UNDETERMINED
        self._cased = lm and has_both_cases(written) and has_both_cases("".join(lm_entries(lm)))
        self._sharp_s = "ß" if "ß" in written.lower() else "ss"
        self.token_symbols = token_symbols(vocabulary, self.spell)
        self.symbols = frozenset("".join(self.token_symbols))
        self.optional_marks = _optional_marks(written, lm)
        self.has_unspaced = vocabulary.kind != "phonemes" and has_unspaced(written)

    def spell(self, text: str) -> str:
        """From text to symbols. Case is ignored, unless both the tokens and the LM come in both."""
        text = unicodedata.normalize("NFD", text) if self._cased else self.fold(text)
        return text.replace("ß", self._sharp_s)

    def fold(self, text: str) -> str:
        return fold(text, self._language)

    def letters(self, symbols: str) -> list[tuple[int, bool]]:
        """Where each symbol that can begin a word is, and whether its script is unspaced."""
        return [
            (at, is_unspaced(symbol))
            for at, symbol in enumerate(symbols)
            if symbol not in self.optional_marks and unicodedata.category(symbol)[0] != "M"
        ]

    def split(self, symbols: str) -> list[str]:
        """Cut wherever a word may begin with no space before it."""
        if not self.has_unspaced:
            return [symbols]
        pairs = pairwise([(0, False), *self.letters(symbols)])
        cuts = [at for (_, before), (at, unspaced) in pairs if at and (before or unspaced)]
        return [symbols[start:stop] for start, stop in pairwise([0, *cuts, len(symbols)])]


def _optional_marks(written: str, lm: LanguageModel | None) -> str:
    """An LM over punctuated text scores every mark, and so leaves none optional."""
    marks = PUNCTUATION.intersection(written)
    words = lm_entries(lm) if lm and marks else []
    stops = sum(word.endswith((".", ",", "。", "，")) for word in words)
    punctuated = 30 * stops > len(words) or not marks.isdisjoint(words)  # more than abbreviations
    return "" if punctuated else "".join(marks)
