"""The places where `find` heard a phrase, one on each line."""

import json

from ..hypothesis import Span
from .transcription import clean
from .tsv import text_cell

HEADERS = {"text": "", "json": "", "tsv": "id\tphrase\tstart\tend\tconfidence\n"}


def render_hit(format: str, utterance: str, hit: Span, has_times: bool) -> str:
    name, phrase = clean(utterance), clean(hit.label)
    start, end, confidence = round(hit.start, 3), round(hit.end, 3), round(hit.confidence, 4)
    if format == "json":
        row = {"id": name, "phrase": phrase, "start": start, "end": end, "confidence": confidence}
        unit = {} if has_times else {"time_unit": "frames"}
        return json.dumps(row | unit, ensure_ascii=False) + "\n"
    if format == "tsv":
        return f"{text_cell(name)}\t{text_cell(phrase)}\t{start}\t{end}\t{confidence}\n"
    place = f"{start:.2f} to {end:.2f} s" if has_times else f"frames {start:.0f} to {end:.0f}"
    return f"{name}  {place}  {phrase}  (confidence {confidence:.2f})\n"
