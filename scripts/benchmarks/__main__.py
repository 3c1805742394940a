"""Time ctcdecode beside its peers: `python scripts/benchmarks [SUITE...]`. See docs/speed.md."""

import argparse
import importlib
import logging
import tempfile
from pathlib import Path

SUITES = [
    *(
        "search",
        "guided",
        "arpa",
        "lm_defaults",
        "binaries",
        "adapter",
        "keywords",
        "patterns",
        "scoring",
        "alignment",
        "segment",
    ),
    *("commands", "scale", "api", "networks", "attention", "long_audio"),
]
ON_REQUEST = ["accuracy", "word_edges", "pronunciation"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", help=f"of {' '.join(SUITES + ON_REQUEST)}")
parser.add_argument("--root", type=Path, required=True, help="holds LibriSpeech/dev-clean, whole")
parser.add_argument(
    "--data",
    type=Path,
    required=True,
    help="holds train-clean-100.txt.gz, and wav2vec2/{dev-clean.npz,dev-other.npz,vocab.json}",
)
parser.add_argument("--work", type=Path, help="keep made inputs here, to save making them again")
parser.add_argument("--only", default="", help="in `scale`, only the rows whose names hold this")
settings = parser.parse_args()
logging.disable(logging.WARNING)

with tempfile.TemporaryDirectory() as scratch:
    settings.work = settings.work or Path(scratch)
    settings.work.mkdir(parents=True, exist_ok=True)
    for suite in settings.suites or SUITES:
        print(f"\n## {suite}", flush=True)
        importlib.import_module(suite).run(settings)
