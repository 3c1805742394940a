"""Reading a file of transcripts, whose format is settled once: by option, suffix or first rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.json_lines import read_objects
from ..files.naming import ids_from_paths
from ..files.reading import read_text
from ..files.tables import (
    SUFFIXES,
    Row,
    Shape,
    Table,
    filled_lines,
    find_columns,
    find_header,
    read_table,
    split_keys,
    suffix,
    unique_keys,
)
from . import nist
from .results import RESULTS_KEY, read_results

FORMATS = ("kaldi", "lines", "table", "json", "trn", "ctm", "stm")

_BY_SUFFIX = dict.fromkeys(SUFFIXES, "table") | {".jsonl": "json"}
_BY_SUFFIX |= {f".{name}": name for name in ("json", "trn", "ctm", "stm")}
_FIRST_ROWS, _TITLE_ROWS = 200, 10
_ID_HEADINGS = (
    "id utteranceid uttid utterance utt segmentid key name filename wavfilename file path filepath "
    "audiofilepath audiopath audio wav"
)
_SPEAKER_HEADINGS = "speaker speakerid spkid spk"
_TEXT_HEADINGS = "text sentence transcript transcription"
_SIDE_HEADINGS = {
    "reference": "reference ref referencetext reftext groundtruth",
    "hypothesis": "hypothesis hyp hypothesistext hyptext predtext prediction pred predicted "
    "predictedtext",
}
_ANY_HEADING = {
    "any": " ".join([_ID_HEADINGS, _SPEAKER_HEADINGS, _TEXT_HEADINGS, *_SIDE_HEADINGS.values()])
}
# What a sentence's first word seldom has
_ID_MARK = re.compile(r"[\d_/]|\w\.\w{3,4}$|^[a-hj-z]$|^utt.?$")
_ID_THEN_ASIDE = re.compile(r"[A-Za-z_-]+\d\S*\s.*\([a-z]{3,}\)")
_TABLE_ROW = re.compile(
    r'"?[\w./-]+"?[,;|](?! )|"?[a-z.-]*[\d_/][\w./-]*"?[,;|]'  # `ann,yes`, but not `Well, yes`
    r'|[^\t "]*[ "][^\t]*\t',  # a tab after an id that Kaldi text could not have
    re.ASCII | re.IGNORECASE,
)


@dataclass
class Transcripts:
    texts: dict[str, str] = field(default_factory=dict)
    speakers: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # why these have no text
    run: dict[str, Any] | None = None  # of a results file
    format: str | None = None  # one of FORMATS, or None for a corpus
    recordings: nist.Recordings | None = None  # the times of a CTM or STM
    lines: list[str] | None = None  # all of them, blank or not, if they may have no ids


def read_transcripts(
    path: Path, side: str = "hypothesis", format: str | None = None
) -> Transcripts:
    """`side` says which to take from a file that has a "reference" and a "hypothesis"."""
    text = read_text(path)
    first = filled_lines("\n".join(text.split("\n", _FIRST_ROWS)[:_FIRST_ROWS]))
    format = format or _BY_SUFFIX.get(suffix(path)) or _by_first_rows(first)
    if format == "json":
        return _from_json(path, text, side)
    if format == "trn":
        pairs = nist.parse_lines(path, text, nist.trn_line)
        return Transcripts(unique_keys(path, pairs), format=format)
    if format in ("ctm", "stm"):
        read = nist.read_ctm if format == "ctm" else nist.read_stm
        return _from_recordings(read(path, text), format)
    if format == "table" or (not format and _starts_as_a_table(first, side)):
        return _from_table(path, text, side) if first else Transcripts(format=format)
    if format == "lines":
        return by_line(text.removesuffix("\n").split("\n"))
    return _from_plain_text(path, text, has_ids=bool(format) or _starts_with_ids(first))


def by_line(lines: list[str]) -> Transcripts:
    texts = {f"line {number}": line.strip() for number, line in enumerate(lines, 1)}
    return Transcripts(texts, format="lines", lines=lines)


def _most(rows: Sequence[str], fits: Callable[[str], object]) -> bool:
    return 2 * sum(bool(fits(row)) for row in rows) > len(rows)


def _by_first_rows(first: list[str]) -> str | None:
    if re.match(r'(\[\s*)?\{\s*"', "".join(first[:3])):
        return "json"
    # In `u1 good day (laughs)` the id is at the start.
    if _most(first, nist.TRN_END.search) and not _most(first, _ID_THEN_ASIDE.fullmatch):
        return "trn"
    # Kaldi text of spoken digits, `u1 4 0 7 1`, fits CTM too, but has no fraction or repeated id.
    names = [row.split(None, 1)[0] for row in first]
    if len(set(names)) < len(names) or _most(first, re.compile(r"\s\d*\.\d").search):
        for format, line in ("ctm", nist.CTM_LINE), ("stm", nist.STM_LINE):
            if _most(first, line.fullmatch) and not _most(first, _is_all_digits):
                return format
    return None


def _is_all_digits(row: str) -> bool:
    return "".join(row.split()[1:]).isdigit()


def _starts_with_ids(first: list[str]) -> bool:
    """Lines of one field do not count, since Chinese text with a digit would look like an id."""
    marked = _most(first, lambda row: _ID_MARK.search(row.split(None, 1)[0]) or "\t" in row)
    return marked and any(len(row.split(None, 1)) > 1 for row in first)


def _from_plain_text(path: Path, text: str, has_ids: bool) -> Transcripts:
    """If the first fields may be ids or words, `pairing` settles it with the other file."""
    rows = filled_lines(text)
    first = "".join(rows[:1]).split(None, 9)
    if (
        len(first) > 1
        and all(map(_is_heading, first))
        and "id" in find_columns(first[:1], _headings("hypothesis"))
    ):
        if len(first) > 2:
            raise InputError(f"{path}: spaces cannot separate {len(first)} columns; use tabs")
        rows, has_ids = rows[1:], True
    texts = dict(split_keys(rows))
    if len(texts) < len(rows) and has_ids:
        unique_keys(path, split_keys(rows))  # names the duplicates
    if has_ids:
        return Transcripts(texts, format="kaldi")
    lines = text.removesuffix("\n").split("\n")
    if len(texts) < len(rows):
        return by_line(lines)
    return Transcripts(texts, format="kaldi", lines=lines)


def _headings(side: str) -> dict[str, str]:
    text = f"{_SIDE_HEADINGS[side]} {_TEXT_HEADINGS}"
    return {"id": _ID_HEADINGS, "speaker": _SPEAKER_HEADINGS, "text": text}


def _is_heading(cell: str) -> bool:
    return bool(find_columns([cell], _ANY_HEADING))


def _starts_as_a_table(first: list[str], side: str) -> bool:
    if _most(first, _TABLE_ROW.match) or any(row.count("\t") > 1 for row in first):
        return True
    is_hinted = "".join(first[:1]).startswith(("sep=", '"sep='))
    return is_hinted or bool(find_header(first[:_TITLE_ROWS], _headings(side), ("id", "text")))


def _may_be_a_header(rows: list[Row]) -> bool:
    """Whether the first row has a usual heading, or has only single words above a column of ids."""
    first, *others = (cells for _, cells in rows[:_TITLE_ROWS])
    if len(first[0]) == 1 or re.search(r"\d", first[0]):
        return False
    above_ids = others and all(re.search(r"\d", cells[0]) for cells in others)
    single_words = len(first) > 1 and all(len(cell.split()) == 1 for cell in first)
    return any(map(_is_heading, first)) or bool(above_ids and single_words)


def _from_table(path: Path, text: str, side: str) -> Transcripts:
    shape, comments = Shape("an id and a text", lambda cells: cells[0]), (";;", "# ")
    table = read_table(path, _headings(side), ("id", "text"), shape, text=text, comments=comments)
    if not table or (not table.header and _may_be_a_header(table.rows)):
        raise InputError(f"{path}: no header names the id and the text; add one such as `id,text`")
    if not table.header:
        table = replace(table, columns=_unnamed_columns(path, table))
    rows = []
    for line, row in table.records():
        if not row["id"].strip():
            raise InputError(f"{path}, line {line}: the id is missing; fill it in")
        rows.append(row)
    texts = unique_keys(path, ((row["id"], row.get("text", "").strip()) for row in rows))
    speakers = {row["id"]: row["speaker"] for row in rows if row.get("speaker")}
    return Transcripts(texts, speakers, format="table")


def _unnamed_columns(path: Path, table: Table) -> dict[str, int]:
    """An id and a text, with a speaker between them if that column alone has single words."""
    wide = [(line, cells) for line, cells in table.rows if len(cells) > 2]
    if not wide:
        for line, cells in table.rows:
            if len(cells) == 1 and len(cells[0].split()) > 1:
                raise InputError(
                    f"{path}, line {line}: there is one cell; put {table.separator!r} after the id"
                )
        return {"id": 0, "text": 1}
    rows = [cells for _, cells in table.rows]
    if (
        table.separator in "\t|"  # after a comma, the third cell may be the rest of a sentence
        and all(len(cells) in (2, 3) and len(cells[1].split()) == 1 for cells in rows)
        and any(" " in cells[2] for _, cells in wide)
        and not all(cells[0] == str(index) for index, cells in enumerate(rows))  # pandas' index
    ):
        return {"id": 0, "speaker": 1, "text": 2}
    raise InputError(
        f"{path}, line {wide[0][0]}: there are more cells than an id and a text; add a header "
        f"such as `id,speaker,text`, or quote any text that holds {table.separator!r}"
    )


def _from_recordings(recordings: nist.Recordings, format: str) -> Transcripts:
    """A text for each whole recording. `pairing` cuts it finer if the other file has times too."""
    result = Transcripts(format=format, recordings=recordings)
    for name, channels in recordings.items():
        items = nist.in_order(*channels.values())
        if any(item.text is None for item in items):
            result.errors[name] = "part of it is not to be scored; give the hypotheses as a CTM"
        else:
            result.texts[name] = nist.joined(items)
    return result


def _from_json(path: Path, text: str, side: str) -> Transcripts:
    run = None
    if RESULTS_KEY in text[:100]:
        run, rows = read_results(path, text)
        ids = [row["id"] for row in rows]
    else:
        numbered = list(read_objects(path, text))
        rows, ids = [row for _, row in numbered], _json_ids(path, numbered)
    # Beside NeMo's "pred_text", "text" is the reference, and must not stand in for a missing one.
    keys = list({key: None for row in rows for key in row})
    columns = find_columns(keys, _headings(side))
    key = keys[columns["text"]] if "text" in columns else "text"
    pairs = []
    for name, row in zip(ids, rows, strict=True):
        found = row.get(key)
        if found is None and side == "hypothesis" and isinstance(row.get("hypotheses"), list):
            best = (row["hypotheses"] or [{}])[0]
            found = best.get("text") if isinstance(best, dict) else None
        if not isinstance(found, str):
            raise InputError(f'{path}: {name[:40]} has no "{key}"; add one')
        pairs.append((name, found))
    speakers, errors = (
        {name: str(row[key]) for name, row in zip(ids, rows, strict=True) if row.get(key)}
        for key in ("speaker", "error")
    )
    return Transcripts(unique_keys(path, pairs), speakers, errors, run, "json")


def _json_ids(path: Path, rows: list[tuple[int, dict[str, Any]]]) -> list[str]:
    """Each row's "id", or the id that it has as a row of a NeMo manifest."""
    ids, paths, starts = [], [], []
    for line, row in rows:
        name, audio, offset = row.get("id"), row.get("audio_filepath"), row.get("offset")
        if isinstance(audio, str):
            paths.append(path.parent / audio.strip().replace("\\", "/"))
            starts.append(
                offset if isinstance(offset, int | float) and row.get("duration") else None
            )
        elif not isinstance(name, str | int):
            raise InputError(f'{path}, line {line}: there is no "id" or "audio_filepath"; add one')
        ids.append(paths[-1].stem if name is None else str(name))
    return ids_from_paths(paths, starts) if len(set(ids)) < len(ids) == len(paths) else ids
