"""Incremental attention decoding, beside running the network again for each character."""

import soundfile
import torch
from common import fastest, row, sample

from ctcdecode_cli.models import load_model
from ctcdecode_cli.models.attention import END


def run(settings):
    utterances = sample(settings)
    model = load_model("tacotron", "cpu")
    clips = [soundfile.read(u.path, dtype="float32")[0] for u in utterances[::15]]

    def incrementally():
        return [
            model.attention_model.beam_search([model.emit([clip])[0].encoded], 1)[0][0][0]
            for clip in clips
        ]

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
