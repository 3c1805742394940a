"""The output formats of `decode` and `align`, and where their results go."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import click

from ..errors import InputError
from ..files.writing import write_text
from .json_objects import render_json
from .nist import render_ctm, render_trn
from .subtitles import render_srt, render_vtt
from .terminal import render_text
from .textgrid import render_textgrid
from .transcription import Transcription, clean
from .tsv import HEADER, render_tsv


@dataclass(frozen=True)
class Format:
    suffix: str
    render: Callable[[Transcription], Iterator[str]]
    needs_times: bool = False
    one_per_file: bool = False
    header: str = ""
    between: str = ""


FORMATS = {
    "text": Format(".out", render_text, between="\n"),  # .txt would replace the transcripts
    "json": Format(".json", render_json),
    "ctm": Format(".ctm", render_ctm, needs_times=True),
    "textgrid": Format(".TextGrid", render_textgrid, needs_times=True, one_per_file=True),
    "srt": Format(".srt", render_srt, needs_times=True, one_per_file=True),
    "vtt": Format(".vtt", render_vtt, needs_times=True, one_per_file=True),
    "trn": Format(".trn", render_trn),
    "tsv": Format(".tsv", render_tsv, needs_times=True, header=HEADER),
}


def write_pieces(file: IO[str], pieces: Iterator[str] | Sequence[str]) -> None:
    colour = file.isatty() and not os.environ.get("NO_COLOR")
    file.writelines(pieces if colour else map(click.unstyle, pieces))
    file.flush()


def output_paths(format: Format, output: str | None, ids: Sequence[str]) -> list[Path]:
    """The files that `open_output` will write: none if the results go to standard output."""
    if _is_folder(format, output, ids):
        return list(paths_in(Path(str(output)), ids, format.suffix).values())
    return [Path(output)] if output and output != "-" else []


@contextmanager
def open_output(
    format: Format, output: str | None, ids: Sequence[str], has_times: bool
) -> Iterator[Callable[[Transcription], None]]:
    """Results go to standard output, to one file, or to a folder with a file for each."""
    if format.needs_times and not has_times:
        raise InputError("this format needs times; give the model's step with `frame_seconds`")
    if _is_folder(format, output, ids):
        paths = dict(zip(map(clean, ids), output_paths(format, output, ids), strict=True))

        def write_own_file(result: Transcription) -> None:
            with write_text(paths[result.id]) as file:
                file.write(format.header)
                write_pieces(file, format.render(result))

        yield write_own_file
        return
    with write_text(Path(output) if output else None) as file:
        before = format.header

        def append(result: Transcription) -> None:
            nonlocal before
            file.write(before)
            write_pieces(file, format.render(result))
            before = format.between

        yield append


def _is_folder(format: Format, output: str | None, ids: Sequence[str]) -> bool:
    if output and (Path(output).is_dir() or output.endswith(("/", os.sep))):
        return True
    needs_folder = format.one_per_file and len(ids) > 1
    if needs_folder and (not output or output == "-" or Path(output).suffix):
        raise InputError("this format holds one recording in a file; give a folder as `output`")
    return needs_folder


def paths_in(folder: Path, ids: Sequence[str], suffix: str) -> dict[str, Path]:
    """Ids may name subfolders, but can never lead out of the folder."""
    paths: dict[str, Path] = {}
    taken = set()
    for name in ids:
        parts = [
            re.sub(r'^\.+$|^$|[\\:*?"<>|\x00-\x1f\x7f-\x9f]', "_", part) for part in name.split("/")
        ]
        paths[name] = folder / ("/".join(parts) + suffix)
        if str(paths[name]).lower() in taken:
            raise InputError(f"two results would both be {paths[name]}; rename one of the inputs")
        taken.add(str(paths[name]).lower())
    return paths
