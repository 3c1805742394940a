"""wav2vec2 on a CPU beside transformers' own loop, as whole commands."""

import json
import sys

from common import CTCDECODE, manifest, process, row, sample

from ctcdecode_cli.scoring.edits import Counts, Transcribed, count_edits
from ctcdecode_cli.scoring.metric import Metric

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
    compare(sample(settings), settings.work)


def compare(utterances, work):
    """The backbone of `wav2vec2-phones` is 10 of the 12 layers that transformers runs here."""
    listed = manifest(work / "sample.tsv", utterances)
    references = {
        name: Metric(name).convert([u.text for u in utterances]) for name in ("wer", "per")
    }

    def error_rate(name, texts):
        pairs = zip(references[name], texts, strict=True)
        edits = (count_edits(Metric(name), Transcribed("", *pair)) for pair in pairs)
        return f"{name.upper()} {Counts.total(edits).error_rate:.2f}"

    def decode(inputs, model, precision):
        options = "--model", model, "--precision", precision, "--device", "cpu"
        return process(*CTCDECODE, "decode", inputs, *options, "--decoder=greedy", "--format=json")

    decode(utterances[0].path, f"hf:{NAME}", "float32")  # compiles the kernels, and reads the files
    theirs = process(sys.executable, "-c", TRANSFORMERS, NAME, *(u.path for u in utterances))
    expected = theirs.output.splitlines()
    row(f"{len(utterances)} utterances, greedy", "s", "ratio", "MB", "error rate", "same texts")
    row("transformers", theirs.seconds, 1, round(theirs.megabytes), error_rate("wer", expected), "")
    for model, metric in ((f"hf:{NAME}", "wer"), ("wav2vec2-phones", "per")):
        for precision in ("float32", "int8"):
            ours = decode(listed, model, precision)
            texts = [json.loads(line)["hypotheses"][0]["text"] for line in ours.output.splitlines()]
            same = sum(map(str.__eq__, texts, expected, strict=True)) if metric == "wer" else ""
            figures = ours.seconds, theirs.seconds / ours.seconds, round(ours.megabytes)
            row(f"{model}, {precision}", *figures, error_rate(metric, texts), same)
