"""Hugging Face models beside transformers' own decoding, and incremental attention decoding."""

import json
import sys

import soundfile
import torch
from common import CTCDECODE, fastest, manifest, process, row, sample

from ctcdecode_cli.models import load_model
from ctcdecode_cli.models.attention import END

NAME = "facebook/wav2vec2-base-960h"
TRANSFORMERS = """
import sys, soundfile, torch, transformers
processor = transformers.AutoProcessor.from_pretrained(sys.argv[1])
model = transformers.AutoModelForCTC.from_pretrained(sys.argv[1]).eval()
for path in sys.argv[2:]:
    samples, rate = soundfile.read(path, dtype="float32")
    inputs = processor(samples, sampling_rate=rate, return_tensors="pt")
    with torch.inference_mode():
        print(processor.batch_decode(model(**inputs).logits.argmax(-1))[0])
"""


def run(settings):
    utterances = sample(settings)
    options = "--model", f"hf:{NAME}", "--decoder", "greedy", "--format", "json"
    ours = process(
        *CTCDECODE, "decode", manifest(settings.work / "sample.tsv", utterances), *options
    )
    theirs = process(sys.executable, "-c", TRANSFORMERS, NAME, *(u.path for u in utterances))
    texts = [json.loads(line)["hypotheses"][0]["text"] for line in ours.output.splitlines()]
    same = sum(map(str.__eq__, texts, theirs.output.splitlines()))
    row("wav2vec2, greedy", "ours, s", "transformers, s", "same texts")
    row(f"{len(texts)} utterances", ours.seconds, theirs.seconds, same)

    model = load_model("tacotron", "cpu")
    clips = [soundfile.read(u.path, dtype="float32")[0] for u in utterances[::15]]

    def incrementally():
        return [model.speller.spell([model.emit([clip])[0].encoded], 1)[0][0][0] for clip in clips]

    quick, texts = fastest(incrementally)
    pairs = list(zip(clips, texts, strict=True))
    slow, again = fastest(lambda: [_rerun(model.network, clip, len(ids)) for clip, ids in pairs])
    row("attention, greedy", "incremental, s", "rerunning, s", "ratio", "same texts")
    row(f"{len(clips)} utterances", quick, slow, slow / quick, texts == again)


@torch.inference_mode()
def _rerun(network, clip, length):
    features, text = network.prepare([network.analyse(clip)]), [END]
    for _ in range(length):
        memory = network.decoder.remember(*network.encode(*features))
        text.append(int(network.decoder(torch.tensor(text)[:, None, None], memory)[0][-1].argmax()))
    return text[1:]
