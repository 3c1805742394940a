"""SubRip and WebVTT subtitles."""

import html
import re
import textwrap
from collections.abc import Iterator

from ..hypothesis import Span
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
    for start, end, text in _cues(result):
        yield f"{_time(start, '.')} --> {_time(end, '.')}\n{html.escape(text, quote=False)}\n\n"


def _cues(result: Transcription) -> Iterator[tuple[float, float, str]]:
    """At most two lines, ended early by a pause or the end of a sentence."""
    joint = " | " if result.phoneme_words else " "

    def lines(words: list[Span]) -> list[str]:
        text = joint.join(word.label for word in words)
        return textwrap.wrap(text, _LINE, break_long_words=False, break_on_hyphens=False)

    cue: list[Span] = []
    for word in result.words:
        if cue and (
            word.start - cue[-1].end > _PAUSE
            or word.end - cue[0].start > _LONGEST_CUE
            or len(lines([*cue, word])) > 2
            or (len(cue) > 2 and cue[-1].label.rstrip("\"”’')").endswith((".", "?", "!")))
        ):
            yield cue[0].start, cue[-1].end, "\n".join(lines(cue))
            cue = []
        cue.append(word)
    if cue:
        yield cue[0].start, cue[-1].end, "\n".join(lines(cue))


def _time(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
