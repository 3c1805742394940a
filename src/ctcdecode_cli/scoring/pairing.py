"""Pairing hypotheses with references: by id, by time or by line."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase
from urllib.parse import unquote

from ..errors import InputError, some
from ..files.naming import AUDIO_SUFFIXES
from . import nist
from .results import same_run
from .transcripts import Transcripts, by_line, read_transcripts

log = logging.getLogger(__name__)

_MANY_LINES = 20
_ORDERS = (
    list(ascii_lowercase),
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"],
    ["first", "second", "third", "fourth", "fifth"],
)


def read_hypotheses(paths: Sequence[Path], format: str | None = None) -> Transcripts:
    """The parts of one run, merged."""
    merged = read_transcripts(paths[0], format=format)
    for path in paths[1:]:
        part = read_transcripts(path, format=format)
        if "lines" in (merged.format, part.format):
            raise InputError(f"{path}: files with no ids cannot be merged; join them in order")
        if repeated := sorted(merged.texts.keys() & part.texts.keys()):
            raise InputError(f"{path}: duplicate ids ({some(repeated)}); give each part once")
        if merged.run and part.run and not same_run(merged.run, part.run):
            raise InputError(f"{path} was made with other options than {paths[0]}; score it alone")
        if merged.recordings is not None and part.recordings is not None:
            merged.recordings |= part.recordings
        else:
            merged.recordings = None
        merged.texts |= part.texts
        merged.speakers |= part.speakers
        merged.errors |= part.errors
        merged.lines = None
    return merged


def match(references: Transcripts, hypotheses: Transcripts) -> tuple[Transcripts, Transcripts]:
    """Both sides under the same ids. A hypothesis that has no reference keeps its own."""
    if references.recordings is not None and hypotheses.recordings is not None:
        references, hypotheses = _pair_by_time(references, hypotheses)
    elif references.lines and hypotheses.lines and _have_no_ids(references, hypotheses):
        references, hypotheses = _pair_by_line(references.lines, hypotheses.lines)
    if references.texts and references.texts.keys() == hypotheses.texts.keys():
        return references, hypotheses
    wanted = references.texts | references.errors
    hypotheses = renamed(hypotheses, wanted)
    extra = [name for name in hypotheses.texts if name not in wanted]
    if not wanted or (extra and len(extra) == len(hypotheses.texts)):
        raise InputError(
            f"no id is in both files: the references have {some(wanted, 2) or 'none'}, "
            f"the hypotheses {some(extra, 2) or 'none'}; give each utterance the same id in both, "
            "or add `transcript_format=lines` if the lines have no ids"
        )
    if extra:
        log.warning(
            "%d hypotheses have no reference, and are left out: %s", len(extra), some(extra)
        )
    return references, hypotheses


def renamed(transcripts: Transcripts, wanted: Collection[str]) -> Transcripts:
    """Under the wanted ids, where the file wrote them another way."""
    if not (new := match_ids(wanted, transcripts.texts | transcripts.errors)):
        return transcripts
    texts, speakers, errors = (
        {new.get(name, name): value for name, value in table.items()}
        for table in (transcripts.texts, transcripts.speakers, transcripts.errors)
    )
    return replace(transcripts, texts=texts, speakers=speakers, errors=errors)


def match_ids(wanted: Collection[str], given: Collection[str]) -> dict[str, str]:
    """For the given ids that are wanted ids written another way, those wanted ids."""
    missing = set(wanted).difference(given)
    if not missing:
        return {}
    # Escapes come first, since `a%20b` may be both a wanted id and the way that `a b` is written.
    found = {written: name for name in wanted if (written := nist.one_word_id(name)) != name}
    found = {written: name for written, name in found.items() if written in given}
    missing -= set(found.values())
    spare = _unique(set(given).difference(wanted, found), _loosely)
    return found | {spare[k]: name for k, name in _unique(missing, _loosely).items() if k in spare}


def _loosely(name: str) -> str:
    """sclite ignores the case of ids, and other writers put `_` for what trn cannot hold.

    An audio file's path stands for its name, which is its id in a corpus.
    """
    name = re.sub(r"[\s();]", "_", unquote(name)).casefold()
    return Path(name).stem if name.endswith(AUDIO_SUFFIXES) else name


def _unique(names: Collection[str], key: Callable[[str], str]) -> dict[str, str]:
    counts = Counter(map(key, names))
    return {key(name): name for name in names if counts[key(name)] == 1}


def _pair_by_time(
    references: Transcripts, hypotheses: Transcripts
) -> tuple[Transcripts, Transcripts]:
    """An utterance for each channel, or for each segment if an STM meets a CTM."""
    said, heard = Transcripts(format=references.format), Transcripts(format=hypotheses.format)
    wanted, given = references.recordings or {}, hypotheses.recordings or {}
    new = match_ids(wanted, given)
    spare = {new.get(name, name): dict(channels) for name, channels in given.items()}
    for recording, channels in wanted.items():
        found = spare.get(recording, {})
        for channel, items in channels.items():
            # Tools call a recording's only channel 1, A or 0.
            words = found.pop(
                next(iter(found)) if len(channels) == len(found) == 1 else channel, []
            )
            name = recording if len(channels) == 1 else f"{recording}-{channel}"
            if (references.format, hypotheses.format) == ("stm", "ctm"):
                _add_segments(said, heard, name, items, words)
                continue
            said.texts[name] = nist.joined(items)
            if words:
                heard.texts[name] = nist.joined(words)
    for recording, channels in spare.items():
        heard.texts |= {f"{recording} channel {c}": nist.joined(w) for c, w in channels.items()}
    return said, heard


def _add_segments(
    said: Transcripts,
    heard: Transcripts,
    channel: str,
    segments: Sequence[nist.Timed],
    words: Sequence[nist.Timed],
) -> None:
    for index, (segment, own) in enumerate(zip(segments, nist.cut(words, segments), strict=True)):
        if segment.text is not None:
            name = f"{channel}-{segment.start:.3f}"
            name += f"-{index}" * (name in said.texts)
            said.texts[name], said.speakers[name] = nist.joined([segment]), segment.speaker or ""
            if words:
                heard.texts[name] = nist.joined(own)


def _have_no_ids(references: Transcripts, hypotheses: Transcripts) -> bool:
    """For two files whose lines start with what may be ids or ordinary words."""
    if "lines" in (references.format, hypotheses.format):
        return True
    said, heard = ([name.casefold() for name in side.texts] for side in (references, hypotheses))
    if said != heard and sorted(said) == sorted(heard):  # the same ids in another order
        return False
    words = {
        word
        for name, text in (*references.texts.items(), *hypotheses.texts.items())
        for word in text.casefold().split()
        if word != name.casefold()  # a clip may be named for what is said in it
    }
    if 4 * sum(name in words for name in said) > len(said):
        return True
    if not any(references.texts.values()):  # a word on each line, or a script without spaces
        return True
    if len(said) == len(heard) and set(said).isdisjoint(heard):
        return True
    if set(heard) < set(said) and len(references.lines or ()) != len(hypotheses.lines or ()):
        return False  # they cannot be paired by line
    if _are_like_ids(said):
        return False
    raise InputError(
        f"the lines may have no ids, or ids such as {some(references.texts, 2)}; "
        "say which with `transcript_format=lines` or `transcript_format=kaldi`"
    )


def _are_like_ids(names: list[str]) -> bool:
    """Whether different first words are too many, or too regular, to start sentences."""
    if len(names) < 2:
        return False
    counts_off = any(names == order[: len(names)] for order in _ORDERS)
    return len(names) >= _MANY_LINES or counts_off or all("-" in name for name in names)


def _pair_by_line(said: list[str], heard: list[str]) -> tuple[Transcripts, Transcripts]:
    """A blank line is an empty text, unless the files only agree in length without those."""
    filled = [[line for line in side if line.strip()] for side in (said, heard)]
    shorter = min(len(said), len(heard))
    if "".join(said[shorter:] + heard[shorter:]).strip():
        if len(filled[0]) != len(filled[1]):
            raise InputError(
                f"the lines have no ids, and there are {len(said)} references for {len(heard)} "
                "hypotheses; give one line for each, blank if need be"
            )
        said, heard = filled
    references, hypotheses = by_line(said[:shorter]), by_line(heard[:shorter])
    for name in list(references.texts):
        if not references.texts[name] and not hypotheses.texts[name]:
            del references.texts[name], hypotheses.texts[name]
    return references, hypotheses
