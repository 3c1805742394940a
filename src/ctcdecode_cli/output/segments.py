"""What `segment` found of each line of a text, one on each line."""

import json

from ..alignment.result import Segment
from .transcription import clean
from .tsv import text_cell

HEADERS = {"text": "", "json": "", "tsv": "id\tstart\tend\tconfidence\tstatus\ttext\n"}


def render_segment(format: str, utterance: str, line: Segment, named: bool, has_times: bool) -> str:
    """The recording is `named` where there are several. A table always has a column for it."""
    name, text, confidence = clean(utterance), clean(line.text), round(line.confidence, 4)
    start, end = (None if time is None else round(time, 3) for time in (line.start, line.end))
    if format == "json":
        row = {"text": text, "start": start, "end": end, "confidence": confidence}
        head, unit = {"id": name} if named else {}, {} if has_times else {"time_unit": "frames"}
        return json.dumps({**head, **row, "status": line.status, **unit}, ensure_ascii=False) + "\n"
    if format == "tsv":
        times = "\t" if start is None else f"{start}\t{end}"
        return f"{text_cell(name)}\t{times}\t{confidence}\t{line.status}\t{text_cell(text)}\n"
    figures = "" if start is None else f"{start:9.2f} {end:9.2f}  {confidence:4.2f}"
    return f"{name}  " * named + f"{figures:25}  {line.status:8}  {text}\n"
