"""Cutting each recording into the lines of its text, and saving those as a data set."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import soundfile

from .. import limits
from ..alignment.aligner import NO_FIT, checked
from ..alignment.result import Segment
from ..alignment.segmenter import MIN_CONFIDENCE, segment
from ..corpora.audio import read_audio
from ..corpora.utterance import Utterance
from ..errors import InputError
from ..files.progress import progress
from ..files.writing import write_atomically, write_text
from ..output.segments import HEADERS, render_segment
from ..output.writers import paths_in
from ..text.sentences import prose_sentences
from .align import prepare, text_of
from .guard import guard
from .inputs import open_inputs, thread_count
from .options import Request
from .runner import Failures, process_in_order
from .sources import AudioSource, Heard

log = logging.getLogger(__name__)

MANIFEST = "manifest.jsonl"
_CLIP_RATE = 16_000
_STATUSES = ("kept", "doubtful", "unspoken")
_NONE_KEPT = (
    "no line is kept; check that the text belongs to this recording, or try a better `model` or a "
    "lower `min_confidence`"
)


def segment_inputs(request: Request) -> int:
    """Returns the number of inputs that failed."""
    options, output = request.alignment, request.output
    format, folder = output.format_among(HEADERS), _folder(output.output)
    least = MIN_CONFIDENCE if options.min_confidence is None else options.min_confidence
    limits.check_range("`min_confidence`", least, 0, 1)
    with open_inputs(request, searches=False) as (source, utterances):
        utterances, language, lexicon = prepare(request, source, utterances)
        lines = {u.id: _lines(u.text or "", language, options.sentences) for u in utterances}
        if folder and not isinstance(source, AudioSource):
            raise InputError("clips are cut from audio; give the recording, or a file as `output`")
        data_set = _DataSet(folder, lines) if folder else None
        if data_set:
            guard(request, utterances, data_set.paths())

        def one(utterance: Utterance, heard: Heard) -> list[Segment]:
            text_of(utterance)
            vocabulary, own = source.vocabulary, lines[utterance.id]
            log_probs = checked(heard.whole(), vocabulary, request.matrices.scores)
            return segment(log_probs, own, vocabulary, source.clock, language, lexicon, least)

        def work(batch: Sequence[tuple[Utterance, Heard]]) -> list[list[Segment]]:
            return [one(*pair) for pair in batch]

        outcomes = process_in_order(source, utterances, work, thread_count(request))
        failures, several = Failures(len(utterances)), len(utterances) > 1
        path = None if folder else output.path
        with data_set.writing() if data_set else nullcontext(), write_text(path) as file:
            file.write(HEADERS[format])
            for outcome in progress(outcomes, "cutting", len(utterances)) if path else outcomes:
                utterance, segments = outcome.utterance, outcome.result
                if isinstance(segments, InputError):
                    failures.report(segments)
                    continue
                for line in segments:
                    file.write(
                        render_segment(format, utterance.id, line, several, source.has_times)
                    )
                file.flush()
                counts = Counter[str](line.status for line in segments)
                if counts["unspoken"] == len(segments):
                    failures.report(InputError(f"{utterance.path}: {NO_FIT}"))
                    continue
                tally = ", ".join(f"{counts[name]:,} {name}" for name in _STATUSES)
                log.info("%s: %s (language: %s)", utterance.id, tally, language)
                if not counts["kept"] and (several or not data_set):
                    log.warning("%s: %s", utterance.id, _NONE_KEPT)
                if data_set:
                    data_set.add(utterance, segments)
    return failures.count


def _folder(output: str | None) -> Path | None:
    is_folder = output and (output.endswith(("/", os.sep)) or os.path.isdir(output))
    return Path(str(output)) if is_folder else None


def _lines(text: str, language: str, is_prose: bool) -> list[str]:
    if is_prose:
        return prose_sentences(text, language)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


class _DataSet:
    """A clip for each kept line, named by the line's number and with its text beside it."""

    def __init__(self, folder: Path, lines: dict[str, list[str]]) -> None:
        self._folder, self._manifest = folder, folder / MANIFEST
        if self._manifest.exists():
            raise InputError(f"{folder} holds a data set already; give a new folder as `output`")
        names = [_name(id, i) for id, own in lines.items() for i in range(len(own))]
        self._clips = paths_in(folder, names, ".wav")
        self._rows: list[dict[str, object]] = []
        self._written: list[Path] = []

    def paths(self) -> list[Path]:
        clips = self._clips.values()
        return [self._manifest, *clips, *(clip.with_suffix(".txt") for clip in clips)]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The manifest comes last. A run that does not get so far leaves no clips behind."""
        try:
            yield
            if not self._rows:
                raise InputError(_NONE_KEPT)
            with write_text(self._manifest) as file:
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in self._rows)
        except BaseException:
            for path in self._written:
                path.unlink(missing_ok=True)
            raise

    def add(self, utterance: Utterance, segments: Sequence[Segment]) -> None:
        for i, line in enumerate(segments):
            if line.status != "kept" or line.start is None or line.end is None:
                continue
            part = replace(
                utterance, start=utterance.start + line.start, end=utterance.start + line.end
            )
            samples = read_audio(part, _CLIP_RATE)
            clip = self._clips[_name(utterance.id, i)]
            self._written += [clip, clip.with_suffix(".txt")]
            with write_atomically(clip) as file:
                soundfile.write(file, samples.clip(-1, 1), _CLIP_RATE, "PCM_16", format="WAV")
            with write_text(clip.with_suffix(".txt")) as text:
                text.write(line.text + "\n")
            self._rows.append(
                {
                    "audio_filepath": clip.relative_to(self._folder).as_posix(),
                    "text": line.text,
                    "duration": len(samples) / _CLIP_RATE,
                    "speaker": utterance.speaker or utterance.id,
                    "confidence": round(line.confidence, 4),
                }
            )


def _name(utterance: str, line: int) -> str:
    return f"{utterance}-{line + 1:05}"
