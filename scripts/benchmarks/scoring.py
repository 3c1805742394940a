"""`score` beside jiwer, as whole commands."""

import json
import sys
from pathlib import Path

import numpy as np
from common import CTCDECODE, process, row, sample

JIWER = """
import sys, jiwer
reference, hypothesis = (dict(line.partition(" ")[::2] for line in open(p)) for p in sys.argv[1:])
sides = ([side[key].strip() for key in reference] for side in (reference, hypothesis))
found = jiwer.process_words(*sides)
print([found.substitutions, found.deletions, found.insertions])
"""


def run(settings):
    random = np.random.default_rng(0)
    sentences = [utterance.text.split() for utterance in sample(settings, every=1)]
    words = [word for sentence in sentences for word in sentence]

    def garbled(sentence):
        for word, dice in zip(sentence, random.random(len(sentence)).tolist(), strict=True):
            yield from [words[int(dice * 5e5) % len(words)]] * (dice < 0.08) + [word] * (
                dice < 0.02 or dice > 0.1
            )

    row("input", "ours, s", "MB", "jiwer, s", "MB", "ratio", "same counts", "its command, s")
    inputs = {"2,703 utterances": sentences, "100,000 utterances": (sentences * 37)[:100_000]}
    for name, said in {**inputs, "one pair of 50,000 words": [words[:50_000]]}.items():
        files = settings.work / "ref.txt", settings.work / "hyp.txt"
        for file, side in zip(files, (said, map(garbled, said)), strict=True):
            file.write_text("".join(f"u{i} {' '.join(text)}\n" for i, text in enumerate(side)))
        repeat = 10 if len(said) < 10_000 else 2
        ours = process(*CTCDECODE, "score", *files, "--format", "json", repeat=repeat)
        theirs = process(sys.executable, "-c", JIWER, *files, repeat=repeat)
        lines = [file.with_suffix(".lines") for file in files]  # its command takes no ids
        for file, plain in zip(files, lines, strict=True):
            texts = (line.partition(" ")[2] for line in file.read_text().splitlines())
            plain.write_text("".join(f"{text:_<2}\n" for text in texts))  # it skips shorter lines
        command = process(
            Path(sys.executable).with_name("jiwer"), "-r", lines[0], "-h", lines[1], repeat=repeat
        )
        counts = [
            json.loads(ours.output)[key] for key in ("substitutions", "deletions", "insertions")
        ]
        figures = [n for run in (ours, theirs) for n in (run.seconds, round(run.megabytes))]
        row(
            name,
            *figures,
            theirs.seconds / ours.seconds,
            counts == json.loads(theirs.output),
            command.seconds,
        )
