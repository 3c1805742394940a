"""The part of a recording that a row of a manifest stands for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..errors import InputError, first_line
from ..files.tables import plain

_ROLES = {
    "start": "start|beg|begin|beginning|stime|btime|offset|onset|tmin|xmin",
    "end": "end|stop|etime|tmax|xmax",
    "duration": "duration|dur",
}
_HEADING = re.compile(
    "(?:seg|segment|time|t)?(?:"
    + "|".join(f"(?P<{role}>{names})" for role, names in _ROLES.items())
    + ")(?:time)?(?:in)?(?:s|secs?|seconds?|(?P<ms>ms|msecs?|millis|milliseconds)|(?P<n>samples?))?"
)
_LIKE_A_TIME = re.compile(
    r"start|begin|offset|\b(stop|finish|onset|timestamp|timecode)"
    r"|\b(end(s|ed|ing|pos|frame)?|times?|from|to|st|et|t[012])\b"
)
# Not a date, and not a list such as the ends of a clip's phonemes
_ONE_TIME = re.compile(r"(?!\d+([-/.])\d+\1\d|\d{10})\.?\d\S*( \S+)?")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:\.\d+)?)")

Span = tuple[float, float | None]  # in seconds; None is the recording's end


def seconds(written: str) -> float:
    """From `1.5`, `1,5`, `0:01.5` or `0:00:01.5`."""
    number = written.replace(",", ".")
    try:
        value = float(number)
    except ValueError:
        clock = _CLOCK.fullmatch(number)
        value = 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3]) if clock else -1
    if not 0 <= value < 1e10:
        raise InputError(f"{written[:40]!r} is not a time; give seconds, such as 1.5")
    return value


def span(start: float, end: float | None) -> Span:
    if end is not None and end <= start:
        raise InputError(f"it ends at {end} s, not after its start at {start} s; fix the times")
    return start, end


@dataclass(frozen=True)
class TimeColumns:
    header: tuple[str, ...]
    roles: dict[str, tuple[int, str | None]]  # each one's index, and its unit if not seconds
    unknown: list[int]  # these look like times

    def span(self, cells: Sequence[str], audio: Path) -> Span:
        """A duration alone only describes the file, and one of 0 reaches its end, as in NeMo."""
        for i in self.unknown:
            if i < len(cells) and _ONE_TIME.fullmatch(cells[i]):
                raise InputError(
                    f"the column {self.header[i][:40]!r} looks like a time, and is not understood; "
                    "give only start and end, in seconds, or rename it if it is something else"
                )
        start, end = self._read("start", cells, audio), self._read("end", cells, audio)
        if start is None and end is None:
            return 0.0, None
        start, duration = start or 0.0, self._read("duration", cells, audio)
        if end is None:
            return span(start, start + duration if duration else None)
        if duration and end - start > duration + 1:
            index, unit = self.roles["end"]
            if plain(self.header[index]) != "stop" or unit or start % 1 or end % 1:
                raise InputError("it is longer than its duration; give all the times in seconds")
            rate = _sample_rate(audio)  # SpeechBrain counts start and stop in samples
            return span(start / rate, end / rate)
        return span(start, end)

    def _read(self, role: str, cells: Sequence[str], audio: Path) -> float | None:
        index, unit = self.roles.get(role, (len(cells), None))
        if index >= len(cells) or not cells[index]:
            return None
        if unit and not re.fullmatch(r"\d+(\.\d+)?", cells[index]):
            raise InputError(f"{cells[index][:40]!r} is not a plain number; write it as one")
        per_second = 1 if not unit else 1000 if unit == "ms" else _sample_rate(audio)
        return seconds(cells[index]) / per_second


@lru_cache(64)
def time_columns(header: tuple[str, ...]) -> TimeColumns:
    roles: dict[str, tuple[int, str | None]] = {}
    unknown = []
    for index, heading in enumerate(header):
        known = _HEADING.fullmatch(plain(heading))
        role = known and next(role for role in _ROLES if known[role])
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", heading).lower()
        if known and role and role not in roles:
            roles[role] = index, "ms" if known["ms"] else "samples" if known["n"] else None
        elif role != "duration" and (known or _LIKE_A_TIME.search(words)):
            unknown.append(index)
    if "start" in roles and len(roles) == 1:  # one of these may be what ends the segment
        unknown += [i for i, name in enumerate(header) if re.search("dur|len|frames", plain(name))]
    return TimeColumns(header, roles, unknown)


class NoSampleRate(InputError):
    """Times in samples mean nothing without the recording."""


def _sample_rate(audio: Path) -> int:
    import soundfile

    try:
        return int(soundfile.info(audio).samplerate)
    except soundfile.SoundFileError as error:
        cause = first_line(error)
        raise NoSampleRate(f"{audio}: its sample rate is needed ({cause}); check it") from None
