"""Model-label a folder of recordings for training: `label.py FOLDER OUT.tsv`.

The paths that it writes are relative to FOLDER.
"""

import statistics
import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ctcdecode_cli import GreedyDecoder
from ctcdecode_cli.corpora import open_corpus
from ctcdecode_cli.corpora.audio import read_audio
from ctcdecode_cli.files.writing import write_text
from ctcdecode_cli.models import load_model

TEACHER = "hf:nvidia/parakeet-ctc-0.6b"
LEAST_CONFIDENCE = 0.9  # the mean over an utterance's tokens
BATCH = 8
STEP, MARGIN = 1600, 3  # a tenth of a second, and how many of them are kept around the speech


def speech(utterance):
    """The samples without the silence at either end, which would take a quarter of the time."""
    samples = read_audio(utterance, 16_000)
    levels = np.log(samples[: len(samples) // STEP * STEP].reshape(-1, STEP).var(1) + 1e-12)
    floor = max(np.quantile(levels, 0.05), levels.max() - 12)
    loud = np.flatnonzero(levels >= floor + 0.3 * (levels.max() - floor))
    return samples[max(loud[0] - MARGIN, 0) * STEP : (loud[-1] + 1 + MARGIN) * STEP]


folder, output = sys.argv[1:]
clips = {
    u.path.relative_to(folder): speech(u) for u in tqdm(open_corpus(folder).utterances, "reading")
}
paths = sorted(clips, key=lambda path: len(clips[path]))
teacher = load_model(TEACHER, precision="int8")
decoder = GreedyDecoder(teacher.vocabulary)
with write_text(Path(output)) as file:
    file.write("path\ttext\n")
    for start in tqdm(range(0, len(paths), BATCH), "labelling"):
        batch = paths[start : start + BATCH]
        for path, emissions in zip(batch, teacher.emit([clips[p] for p in batch]), strict=True):
            [best] = decoder.decode(emissions)
            confidences = [token.confidence for token in best.tokens]
            if confidences and statistics.mean(confidences) >= LEAST_CONFIDENCE:
                file.write(f"{path}\t{best.text}\n")
