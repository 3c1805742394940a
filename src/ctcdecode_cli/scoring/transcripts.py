"""Transcripts by utterance id: Kaldi text, sclite `trn`, CTM, and our own JSON."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.json_lines import read_objects
from ..files.reading import read_text
from ..files.tables import filled_lines, split_keys, unique_keys

RESULTS_KEY, RESULTS_FORMAT = "ctcdecode_results", 1

_TRN_ID = re.compile(r"\(([^()\s]+)\)")
_HEADER = re.compile(r"(id|utt|utt_?id|utterance(_id)?)\W+(text|sentence|transcript(ion)?)", re.I)
_CSV_ROW = re.compile(r'"?([^\s,;"]+)"?[,;](.*)')
_CTM_ROW = re.compile(r"(\S+)\s+\w\s+(\d+\.\d+)\s+\d+\.\d+\s+(\S+)(?:\s+\S+)?")
_OPENING_WORDS = {"the", "and", "but", "she", "that", "they", "you", "this", "there"}


@dataclass
class Transcripts:
    texts: dict[str, str] = field(default_factory=dict)
    speakers: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # why these have no text
    run: dict[str, Any] | None = None  # of a results file


def one_word_id(name: str) -> str:
    """An id as `trn` and CTM can hold it."""
    return re.sub(r"[\s();]", "_", name)


def read_transcripts(path: Path, side: str = "hypothesis") -> Transcripts:
    """`side` says what to take from our JSON, which holds a "reference" and a "hypothesis"."""
    text = read_text(path)
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _from_json(path, text, side)
    lines = filled_lines(text)
    if lines and all(map(_CTM_ROW.fullmatch, lines)):
        return Transcripts(_from_ctm(lines))
    ends_in_id = [bool(_TRN_ID.fullmatch(line, max(line.rfind("("), 0))) for line in lines[:200]]
    if path.suffix.lower() == ".trn" or (lines and sum(ends_in_id) > 0.6 * len(ends_in_id)):
        return Transcripts(unique_keys(path, (_split_trn(path, line) for line in lines)))
    for number, line in enumerate(lines[:10]):
        if _HEADER.fullmatch(line.replace('"', "")):
            lines = lines[number + 1 :]
            break
    if lines and all(map(_CSV_ROW.fullmatch, lines)):
        rows = filter(None, map(_CSV_ROW.fullmatch, lines))
        return Transcripts(unique_keys(path, ((row[1], row[2].strip(' "')) for row in rows)))
    pairs = list(split_keys(lines))
    if 5 * sum(key.lower() in _OPENING_WORDS for key, _ in pairs[:200]) > len(pairs[:200]):
        raise InputError(f"{path}: the lines seem to have no ids; start each with its utterance's")
    return Transcripts(unique_keys(path, pairs))


def _split_trn(path: Path, line: str) -> tuple[str, str]:
    text, bracket, name = line.rpartition("(")
    if not bracket or not name.endswith(")"):
        raise InputError(f"{path}: {line[:40]!r} does not end in (ID), as trn lines must")
    return name[:-1].strip(), text.strip()


def _from_ctm(lines: list[str]) -> dict[str, str]:
    words = defaultdict(list)
    for row in sorted(filter(None, map(_CTM_ROW.fullmatch, lines)), key=lambda row: float(row[2])):
        words[row[1]].append(row[3])
    return {name: " ".join(said) for name, said in words.items()}


def read_results(path: Path, text: str) -> tuple[dict[str, Any] | None, list[dict[str, Any]]]:
    """JSON rows with ids, and the run's description if they are a results file."""
    if RESULTS_KEY in text[:100] and not text.rstrip().endswith("}"):
        text = text[: text.rfind("\n") + 1]  # the run was killed in the middle of a line
    run, rows = None, []
    for line, row in read_objects(path, text):
        if RESULTS_KEY in row:
            if row[RESULTS_KEY] != RESULTS_FORMAT or not isinstance(row.get("run"), dict):
                raise InputError(f"{path} was written by a later ctcdecode; upgrade to read it")
            if run and not same_run(run, row["run"]):
                raise InputError(f"{path} joins runs with different options; keep them apart")
            run = row["run"]
        elif isinstance(row.get("id"), str | int):
            rows.append({**row, "id": str(row["id"])})
        else:
            raise InputError(f'{path}, line {line}: no "id"; give a file written by --results')
    return run, rows


def differences(one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    """How two runs differ. A later release goes on from an earlier one's results."""
    return sorted(key for key in one | other if one.get(key) != other.get(key) and key != "version")


def same_run(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two results files are parts of one evaluation."""
    return differences(one, other) in ([], ["shard"])


def _from_json(path: Path, text: str, side: str) -> Transcripts:
    run, rows = read_results(path, text)
    pairs = []
    for row in rows:
        found = row.get(side, row.get("text"))
        if found is None and side == "hypothesis" and isinstance(row.get("hypotheses"), list):
            best = (row["hypotheses"] or [{}])[0]
            found = best.get("text") if isinstance(best, dict) else None
        if not isinstance(found, str):
            raise InputError(f'{path}: {row["id"][:40]} has no "text" or "{side}"; add one')
        pairs.append((row["id"], found))
    speakers, errors = (
        {row["id"]: str(row[key]) for row in rows if row.get(key)} for key in ("speaker", "error")
    )
    return Transcripts(unique_keys(path, pairs), speakers, errors, run)
