"""Model-label a folder of recordings for training: `label.py FOLDER OUT.tsv`."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from ctcdecode_cli.corpora import open_corpus
from ctcdecode_cli.files.writing import write_text

TEACHER = "hf:nvidia/parakeet-ctc-0.6b"
LEAST_CONFIDENCE = 0.9  # the mean over an utterance's tokens

folder, output = sys.argv[1:]
paths = {utterance.id: utterance.path.resolve() for utterance in open_corpus(folder).utterances}
options = f"--model {TEACHER} --precision bfloat16 --decoder greedy --format json".split()
command = [sys.executable, "-m", "ctcdecode_cli", "decode", folder, *options]
with write_text(Path(output)) as file, subprocess.Popen(command, stdout=subprocess.PIPE) as teacher:
    file.write("path\ttext\n")
    for result in map(json.loads, teacher.stdout):
        [best] = result["hypotheses"]
        confidences = [token["confidence"] for token in best["tokens"]]
        if confidences and statistics.mean(confidences) >= LEAST_CONFIDENCE:
            file.write(f"{paths[result['id']]}\t{best['text']}\n")
    if teacher.wait() not in (0, 3):  # 3: some files could not be read
        sys.exit(teacher.returncode)
