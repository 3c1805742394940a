"""Where words may begin, between tokens and inside them.

In a script written without spaces, a word may begin at any character. A token is cut at each such
place into steps. Its last step has the token's own number, the end of the text has the next one,
and the leading parts of all tokens come after that.
"""

from collections.abc import Sequence

import numpy as np

from ..runtime.jit import record_dtype
from ..text.scripts import has_unspaced
from .alphabet import Alphabet
from .lm_units import NOT_SCORED
from .trie import encode

NO_BREAK, OPTIONAL_BREAK, WORD_BREAK = range(3)
SPACED, UNSPACED, SAME_SCRIPT = range(3)
_UNSPACED_LETTERS = 3  # what such a character counts as in an unknown word: it tells far more

STEP = record_dtype(
    [
        ("first", np.int32),  # its symbols
        ("stop", np.int32),
        ("lm_word", np.int32),
        ("first_part", np.int32),  # a token's earlier steps
        ("parts", np.int32),
        ("gap_after", np.int8, 2),  # what parts it from a word that ends in each script
        ("script", np.int8),  # of its last letter, or SAME_SCRIPT if it has none
        ("letters_per_symbol", np.int8),
        ("may_close_word", np.bool_),  # for a token, in any of its steps
    ],
    align=True,
)


def build_steps(alphabet: Alphabet, has_lexicon: bool) -> tuple[np.ndarray, np.ndarray]:
    """The steps, none of them yet scored by an LM, and all their symbols."""
    vocabulary = alphabet.vocabulary
    cut = list(map(alphabet.split, alphabet.token_symbols))
    strings = [*(pieces[-1] for pieces in cut), "", *(p for pieces in cut for p in pieces[:-1])]
    symbols, stops = encode(strings)
    steps, end = np.zeros(len(strings), STEP), len(vocabulary)
    steps["first"][1:], steps["stop"], steps["lm_word"] = stops[:-1], stops, NOT_SCORED
    parts = np.array(list(map(len, cut))) - 1
    first_parts = end + 1 + np.cumsum(parts) - parts
    steps["parts"][:end], steps["first_part"][:end] = parts, first_parts

    gaps, steps["letters_per_symbol"] = steps["gap_after"], 1
    if alphabet.has_unspaced:
        _mark_scripts(steps, strings, alphabet)
    if has_lexicon and not vocabulary.has_words:  # then only the lexicon tells words apart
        gaps[steps["stop"] > steps["first"]] = OPTIONAL_BREAK
    # After an unspaced character a boundary settles nothing: some models write one after each.
    first_steps = np.where(parts > 0, first_parts, np.arange(end))
    gaps[first_steps[np.array(vocabulary.starts_word)], SPACED] = WORD_BREAK
    gaps[end] = WORD_BREAK
    steps["may_close_word"] = (gaps != NO_BREAK).any(1)
    return steps, np.where(
        np.isin(symbols, encode([alphabet.optional_marks])[0]), -symbols, symbols
    )


def most_symbols(steps: np.ndarray, has_lexicon: bool) -> int:
    """The most that one token can pass to the hotword automaton, with breaks and marks."""
    counts = steps["stop"] - steps["first"] + steps["may_close_word"] * (1 + has_lexicon)
    before = np.append(0, np.cumsum(counts))
    first = steps["first_part"]
    return int((counts + before[first + steps["parts"]] - before[first]).max())


def _mark_scripts(steps: np.ndarray, strings: Sequence[str], alphabet: Alphabet) -> None:
    gaps, scripts = steps["gap_after"], steps["script"]
    steps["letters_per_symbol"][list(map(has_unspaced, strings))] = _UNSPACED_LETTERS
    for i, string in enumerate(strings):
        letters = alphabet.letters(string)
        scripts[i] = letters[-1][1] if letters else SAME_SCRIPT
        if letters and not string[: letters[0][0]].strip(alphabet.optional_marks):
            gaps[i, UNSPACED] = OPTIONAL_BREAK
            gaps[i, SPACED] = OPTIONAL_BREAK if letters[0][1] else NO_BREAK
