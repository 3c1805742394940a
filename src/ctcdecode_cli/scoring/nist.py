"""The lines of NIST's trn, CTM and STM files, by the rules of its scorer, sclite.

A reader raises ValueError with what was expected, and `parse_lines` names the line.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .alternatives import parse_alternatives

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
TRN_END = re.compile(rf"\(([^()\s]+)(?: {_NUMBER})?\)$")  # Sphinx puts a score after the id
CTM_LINE = re.compile(
    rf"(\S+)\s+(\S+)\s+({_NUMBER}|\*)\s+({_NUMBER}|\*)\s+(\S+)"
    rf"(?:\s+(?:{_NUMBER}|(?i:-?inf|nan?|<na>))(?:\s+\S+){{0,2}})?"  # confidence, type, speaker
)
STM_LINE = re.compile(
    rf"(\S+)\s+(\S+)\s+(\S+)\s+({_NUMBER})\s+({_NUMBER})(?:\s+<\S*>(?!\S))?(?:\s+(.*))?"
)

_IGNORED = re.compile("ignore_?time_?segment_?in_?scoring", re.IGNORECASE)
_TAGS = re.compile(r"(?<=[^\s\\]);[^\s{}/]+")  # as in `word;tag;tag`
_SPHINX_MARKS = re.compile(r"</?s>|<sil>|(?<=[^\s(])\(\d+\)(?!\S)")  # `read(2)` is a pronunciation
_ALT_TAGS = {"<ALT_BEGIN>": "{", "<ALT>": "/", "<ALT_END>": "}"}
_UNSAFE_IN_ID = re.compile(r"[\s();\x00-\x1f\x7f-\x9f]|%(?=[0-9A-Fa-f]{2})")


class Timed(NamedTuple):
    """A word of a CTM, a group of its alternatives, or a segment of an STM."""

    start: float
    end: float
    text: str | None  # in trn's notation; None for a stretch that is not to be scored
    speaker: str | None = None


Recordings = dict[str, dict[str, list[Timed]]]  # by name, then by channel, in order of time


def one_word_id(name: str) -> str:
    """An id as trn and CTM can hold it. Percent-encoding keeps `a b` apart from `a_b`."""
    return _UNSAFE_IN_ID.sub(lambda found: "%" + found[0].encode().hex("%").upper(), name)


def parse_lines[T](path: Path, text: str, parse: Callable[[str], T]) -> Iterator[T]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith((";;", "# ")):
            try:
                yield parse(line)
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}; fix the line") from None


def trn_line(line: str) -> tuple[str, str]:
    text, bracket, name = line.rpartition("(")
    if not bracket or not name.endswith(")") or not name[:-1].strip():
        raise ValueError("expected `TEXT (ID)`, as in a trn file")
    found = TRN_END.match(bracket + name)
    return found[1] if found else name[:-1].strip(), parse_alternatives(_words(text))


def read_stm(path: Path, text: str) -> Recordings:
    return _by_channel(parse_lines(path, text, _stm_line))


def _stm_line(line: str) -> tuple[str, str, Timed]:
    if not (found := STM_LINE.fullmatch(line)):
        raise ValueError("expected `RECORDING CHANNEL SPEAKER START END TEXT`, as in an STM file")
    name, channel, speaker, start, end, words = found.groups("")
    if float(end) < float(start):
        raise ValueError("the segment ends before it starts")
    parse_alternatives(words)
    text = None if _IGNORED.search(words) else _words(words)
    return name, channel, Timed(float(start), float(end), text, speaker)


def read_ctm(path: Path, text: str) -> Recordings:
    group: list[Timed] = []  # the alternatives that are still open

    def parse(line: str) -> tuple[str, str, Timed] | None:
        found = CTM_LINE.fullmatch(line)
        if not found or ("*" in found.group(3, 4) and found[5].upper() not in _ALT_TAGS):
            raise ValueError("expected `RECORDING CHANNEL START DURATION WORD`, as in a CTM file")
        name, channel, start, duration, word = found.groups()
        if mark := _ALT_TAGS.get(word.upper()):
            if (mark == "{") == bool(group):
                raise ValueError(f"{word} is out of place")
            group.append(Timed(-math.inf, -math.inf, mark))
            return (name, channel, _close(group)) if mark == "}" else None
        timed = Timed(float(start), float(start) + float(duration), _words(word))
        if "{" in word or "}" in word:
            parse_alternatives(word)
        if group:
            group.append(timed)
        return None if group else (name, channel, timed)

    recordings = _by_channel(filter(None, parse_lines(path, text, parse)))
    if group:
        raise InputError(f"{path}: the last <ALT_BEGIN> has no <ALT_END>; add it")
    return recordings


def _close(group: list[Timed]) -> Timed:
    """Empty the group into one item, which lies where its latest word does."""
    timed = max(group, key=_middle)._replace(text=" ".join(item.text or "" for item in group))
    group.clear()
    return timed


def _words(text: str) -> str:
    if ";" in text:
        text = _TAGS.sub("", text).replace("\\;", ";")
    return (_SPHINX_MARKS.sub("", text) if "<" in text or "(" in text else text).strip()


def _by_channel(rows: Iterator[tuple[str, str, Timed]]) -> Recordings:
    recordings: Recordings = defaultdict(lambda: defaultdict(list))
    for name, channel, timed in rows:
        recordings[name][channel.upper()].append(timed)
    return {
        name: {channel: in_order(items) for channel, items in channels.items()}
        for name, channels in recordings.items()
    }


def in_order(*channels: Sequence[Timed]) -> list[Timed]:
    """By time, unless no item is wholly before the last: words that overlap stay as listed."""
    items = list(chain(*channels))
    if len(channels) == 1 and all(one.start <= after.end for one, after in pairwise(items)):
        return items
    return sorted(items, key=attrgetter("start"))


def joined(items: Sequence[Timed]) -> str:
    return parse_alternatives(" ".join(item.text for item in items if item.text))


def cut(words: Sequence[Timed], segments: Sequence[Timed]) -> Iterator[Sequence[Timed]]:
    """Each segment's words: those whose middle is before its end. The last takes all the rest."""
    first = last = 0
    for segment in segments[:-1]:
        while last < len(words) and _middle(words[last]) < segment.end:
            last += 1
        yield words[first:last]
        first = last
    yield words[first:]


def _middle(item: Timed) -> float:
    return (item.start + item.end) / 2
