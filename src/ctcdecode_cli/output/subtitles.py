"""SubRip and WebVTT subtitles."""

import html
import re
import textwrap
from collections.abc import Iterator

from ..hypothesis import Span
from ..text.scripts import has_unspaced, is_segmented
from ..text.sentences import SENTENCE_END
from .transcription import Transcription

_LINE, _LONGEST_CUE, _PAUSE = 42, 6.0, 0.6  # characters, seconds, seconds
_SRT_MARKUP = re.compile(r"[<{\\]|-(?=->)")


def render_srt(result: Transcription) -> Iterator[str]:
    for number, (start, end, text) in enumerate(_cues(result), 1):
        # SubRip has no escapes. An invisible joiner keeps players from seeing a tag.
        plain = _SRT_MARKUP.sub("\\g<0>\u2060", text)
        yield f"{number}\n{_time(start, ',')} --> {_time(end, ',')}\n{plain}\n\n"


def render_vtt(result: Transcription) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for kind, span in result.mismatches():
        times = " to ".join(dict.fromkeys([_time(span.start, "."), _time(span.end, ".")]))
        yield f"NOTE {kind} at {times}: {html.escape(span.label, quote=False)}\n\n"
    for start, end, text in _cues(result):
        yield f"{_time(start, '.')} --> {_time(end, '.')}\n{html.escape(text, quote=False)}\n\n"


def _cues(result: Transcription) -> Iterator[tuple[float, float, str]]:
    """At most two lines, ended early by a pause or the end of a sentence."""
    cue: list[Span] = []
    lines: list[str] = []
    for gap, word in _words(result):
        longer = _extend(lines, gap, word.label)
        if cue and (
            word.start - cue[-1].end > _PAUSE
            or word.end - cue[0].start > _LONGEST_CUE
            or len(longer) > 2
            or (len(cue) > 2 and SENTENCE_END.search(cue[-1].label))
        ):
            yield cue[0].start, cue[-1].end, "\n".join(lines)
            cue, longer = [], _extend([], gap, word.label)
        cue.append(word)
        lines = longer
    if cue:
        yield cue[0].start, cue[-1].end, "\n".join(lines)


def _extend(lines: list[str], gap: str, label: str) -> list[str]:
    """A label is broken only at its own spaces, as between phonemes."""
    last = lines[-1] + gap + label if lines else label
    if len(last) <= _LINE:
        return [*lines[:-1], last]
    if lines and not gap:
        return [*lines, label]
    wrapped = textwrap.wrap(last, _LINE, break_long_words=False, break_on_hyphens=False)
    return [*lines[:-1], *wrapped]


def _words(result: Transcription) -> Iterator[tuple[str, Span]]:
    """Each word, with what stands before it.

    A script written without spaces keeps those between phrases, and loses those between words.
    """
    text = result.text(result.best)
    if not has_unspaced(text):
        yield from ((" | " if result.phoneme_words else " ", word) for word in result.words)
        return
    segmented, at, before = is_segmented(text), 0, ""
    for word in result.words:
        at = max(text.find(word.label, at), at)
        spaced = text[at - 1 : at] == " " or not has_unspaced(before + word.label)
        between_words = segmented and has_unspaced(before) and has_unspaced(word.label)
        yield " " if spaced and not between_words else "", word
        at, before = at + len(word.label), word.label


def _time(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
