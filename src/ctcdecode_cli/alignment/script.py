"""A text as the codes of a graph: its words, the ways to say them, and its gaps."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import islice, repeat

from ..errors import InputError
from ..text.normalising import spoken_words, written_words
from ..text.pronunciation import pronounce
from ..text.scripts import has_unspaced
from ..tokens.pronunciations import Labels, Lexicon, find_label, in_cmudict
from ..tokens.tokenising import (
    Spelled,
    as_heard,
    has_many_spellings,
    is_token_text,
    phoneme_ids,
    phoneme_words,
    prepare_texts,
    spell_words,
)
from ..tokens.vocabulary import Vocabulary
from .graph import ANY, CLOSE, GAP, MOST_ALTERNATIVES, OPEN, OR

_STAR = re.compile(r"(?<!\S)\*(?:\s*\*)*[.,;:!?]*(?!\S)|(?<=[^\x00-\u0dff])\*(?=[^\x00-\u0dff])")
_ANY_SPEECH: Spelled = ("*", [[ANY]])
_LONGEST_STRETCH = 40  # words; a longer line has gaps inside, so that a path can find its way back


class Script:
    """Lines of text, spelled for one recording, whose likeliest tokens are `heard`.

    With `lenient`, a word that the tokens cannot spell stands for any speech.

    Attributes:
        words: The words as they are written.
        word_ends: The place just after each one's last code.
        stretch_starts: The words that a gap comes before.
        line_starts: The first word of each line, and then the number of words.
        has_stars: Whether each line has a place for any speech.
        are_phonemes: Whether the text is phonemes, and not words.
        is_loose: Whether it is phonemes with nothing to say where words end.
    """

    def __init__(
        self,
        lines: Sequence[str],
        vocabulary: Vocabulary,
        language: str,
        heard: Sequence[int],
        lexicon: Lexicon | None = None,
        lenient: bool = False,
    ) -> None:
        self._vocabulary, self._language, self._lexicon = vocabulary, language, lexicon
        text = " ".join(lines)
        self.are_phonemes = are_phonemes(text, vocabulary, lexicon)
        self._has_unspaced = has_unspaced(text)
        self.is_loose = self.are_phonemes and "|" not in text
        parts = [_STAR.split(line) if "*" in line else [line] for line in lines]
        if len(lines) > 1 and not self.are_phonemes:
            prepare_texts((part for line in parts for part in line), vocabulary)
        spell = self._spell_leniently if lenient else self._spell
        self._spelled: list[Spelled] = []
        self.line_starts, self.has_stars = [0], []
        for first, *others in parts:
            words = spell(first)
            for part in others:
                words += [_ANY_SPEECH, *spell(part)]
            self._spelled += words
            self.has_stars.append(_ANY_SPEECH in words)
            self.line_starts.append(len(self._spelled))
        if all(word is _ANY_SPEECH for word in self._spelled):
            raise InputError("the text has no words to align; check it")
        if vocabulary.kind != "phonemes":
            if has_many_spellings(vocabulary) or self._has_unspaced:
                self._spelled = as_heard(self._spelled, heard, vocabulary, language)
            if lexicon:
                self._spelled = list(map(self._with_lexicon, self._spelled))
        self.words = [written for written, _ in self._spelled]
        self.write(gaps=True)

    def write(self, gaps: bool) -> None:
        """Set `codes`, `word_ends`, and `joints`: the words before which a boundary is left out.

        Next to a gap or a star, the pause takes the boundary. Beside a script written without
        spaces, there is one only where it was heard.
        """
        starters, boundary = _word_starters(self._vocabulary), self._vocabulary.boundary
        self.stretch_starts = self._stretch_starts() if gaps else []
        breaks = set(self.stretch_starts)
        codes: list[int] = []
        ends: list[int] = []
        self.codes, self.word_ends, self.joints = codes, ends, list[int]()
        may_be_unspaced, after_unspaced = self._has_unspaced, True
        for written, spoken in self._spelled:
            if len(ends) in breaks:
                codes.append(GAP)
            unspaced = may_be_unspaced and has_unspaced(written)
            for word in spoken:
                first = word[word[0] == OPEN] if word else ANY
                is_spaced = not (unspaced or after_unspaced or first == ANY or first in starters)
                if is_spaced and boundary is not None:
                    if codes[-1] in (ANY, GAP):
                        self.joints.append(len(ends))
                    else:
                        codes.append(boundary)
                codes += word
                after_unspaced = unspaced
            ends.append(len(codes))
        codes += [GAP] * gaps

    def _stretch_starts(self) -> list[int]:
        starts: list[int] = []
        for first, stop in zip(self.line_starts, self.line_starts[1:], strict=False):
            count = -((first - stop) // _LONGEST_STRETCH)
            starts += [first + i * (stop - first) // count for i in range(count)]
        return [start for start in starts if any(self._spelled[start][1])]

    def _spell(self, text: str) -> list[Spelled]:
        vocabulary = self._vocabulary
        if self.are_phonemes:
            words = phoneme_words(text, vocabulary)
            return [(" ".join(w), [[*map(find_label, w, repeat(vocabulary))]]) for w in words]
        if vocabulary.kind != "phonemes":
            return spell_words(text, vocabulary, self._language)
        written = written_words(text, self._language)
        if not vocabulary.is_arpabet:
            return [(word, [self._listed(spoken)]) for word, spoken in written]
        said = map(tuple, pronounce([[word for _, spoken in written for word in spoken]])[0])
        if not self._lexicon:
            codes = partial(_dictionary_codes, vocabulary)
            return [
                (word, list(map(codes, spoken, said, strict=False))) for word, spoken in written
            ]
        spelled = []
        for word, spoken in written:
            ways = list(map(partial(_ways, vocabulary), spoken, said, strict=False))
            if (key := " ".join(spoken)) in self._lexicon and len(spoken) > 1:
                joint = () if vocabulary.boundary is None else (vocabulary.boundary,)
                usual = sum((joint + some[0] for some in ways[1:]), ways[0][0])
                spelled.append((word, [_either((usual, *self._lexicon.labels(key)))]))
            else:
                listed = zip(ways, map(self._lexicon.labels, spoken), strict=True)
                spelled.append((word, [_either((*some, *more)) for some, more in listed]))
        return spelled

    def _spell_leniently(self, text: str) -> list[Spelled]:
        try:
            return self._spell(text)
        except InputError:
            words = [word for word, _ in written_words(text, self._language)]
            if len(words) < 2:
                return [_ANY_SPEECH]
            return [spelled for word in words for spelled in self._spell_leniently(word)]

    def _listed(self, spoken: list[str]) -> list[int]:
        key = " ".join(spoken)
        if not self._lexicon or key not in self._lexicon:
            raise InputError(f"the lexicon lacks {key[:40]!r}; add it, or write `*` in its place")
        return _either(tuple(self._lexicon.labels(key)))

    def _with_lexicon(self, word: Spelled) -> Spelled:
        written, spoken = word
        key = " ".join(spoken_words(written, self._language, say_codes=True))
        if not self._lexicon or key not in self._lexicon or not all(spoken):
            return word
        boundary, usual = self._vocabulary.boundary, list(spoken[0])
        for part in islice(spoken, 1, None):
            usual += part if boundary is None else [boundary, *part]
        return written, [_either((tuple(usual), *self._lexicon.labels(key)))]


def are_phonemes(text: str, vocabulary: Vocabulary, lexicon: Lexicon | None) -> bool:
    """Phonemes other than ARPAbet can be made from words only by a lexicon."""
    if vocabulary.kind != "phonemes":
        return False
    sample = text[:10_000].replace("*", " ")
    if lexicon and not vocabulary.is_arpabet:
        labels = sample.replace("|", " ").split()
        return 2 * sum(vocabulary.find(label) is not None for label in labels) > len(labels)
    return is_token_text(sample, vocabulary)


@lru_cache(maxsize=4)
def _word_starters(vocabulary: Vocabulary) -> frozenset[int]:
    return frozenset(token for token, starts in enumerate(vocabulary.starts_word) if starts)


@lru_cache(maxsize=1 << 15)
def _dictionary_codes(vocabulary: Vocabulary, word: str, usual: tuple[str, ...]) -> list[int]:
    return _either(_ways(vocabulary, word, usual))


def _ways(vocabulary: Vocabulary, word: str, usual: tuple[str, ...]) -> tuple[Labels, ...]:
    """g2p-en's pronunciation comes first, so that it wins a tie."""
    return tuple(phoneme_ids(usual, vocabulary)), *in_cmudict(word, vocabulary)


def _either(ways: tuple[Labels, ...]) -> list[int]:
    first, *others = [*filter(None, dict.fromkeys(ways))] or [()]
    if len(others) >= MOST_ALTERNATIVES:
        raise InputError(f"a word has over {MOST_ALTERNATIVES} pronunciations; list fewer")
    if not others:
        return list(first)
    return [OPEN, *first, *(code for other in others for code in (OR, *other)), CLOSE]
