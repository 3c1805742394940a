"""Hours of audio, and live audio."""

import json
import os
import select
import subprocess
import time

import numpy as np
import soundfile
from common import CTCDECODE, process, row, sample


def run(settings):
    hour, ten, text = (settings.work / name for name in ("1h.wav", "10h.wav", "1h.txt"))
    clips, said = [], []
    for utterance in sample(settings, every=5):
        if sum(map(len, clips)) < 3600 * 16000:
            clips.append(soundfile.read(utterance.path, dtype="int16")[0])
            said.append(utterance.text)
    samples = np.concatenate(clips)
    text.write_text("\n".join(said))
    for path, times in ((hour, 1), (ten, 10)):
        with soundfile.SoundFile(path, "w", 16000, 1) as file:
            for _ in range(times):
                file.write(samples)

    row("command", "s", "MB")
    saved, out = settings.work / "1h.npz", settings.work / "out.json"
    text = text.rename(settings.work / "said.txt")
    for name, arguments in {
        "decode 1 hour": ["decode", hour, "-o", out],
        "decode 10 hours": ["decode", ten, "-o", out],
        "emit 1 hour": ["emit", hour, "-o", saved],
        "align 1 hour, from audio": ["align", hour, "--text-file", text, "-o", out],
        "align 1 hour, from emissions": ["align", saved, "--text-file", text, "-o", out],
    }.items():
        done = process(*CTCDECODE, *arguments)
        row(name, done.seconds, round(done.megabytes))
    ten.unlink()
    delays = 1000 * np.array(_delays(samples[: 20 * 16000]))
    row("ms from a 100 ms chunk to its partial result", "median", "worst")
    row(f"{len(delays)} results", float(np.median(delays)), float(delays.max()))


def _delays(samples):
    command = [*CTCDECODE, "decode", "--stream", "-", "--format", "json"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as live:
        time.sleep(4)  # start-up
        delays = []
        for first in range(0, len(samples), 1600):
            live.stdin.write(samples[first : first + 1600].tobytes())
            sent = time.perf_counter()
            if select.select([live.stdout], [], [], 0.2)[0]:  # there is none if nothing changed
                delays.append(time.perf_counter() - sent)
                assert json.loads(os.read(live.stdout.fileno(), 1 << 16))["seconds"] == round(
                    (first + 1600) / 16000, 3
                )
        live.communicate()
    return delays
