"""The script that one would write without ctcdecode: `plain_loop.py CHECKPOINT SPLIT_FOLDER`."""

import itertools
import sys
from pathlib import Path

import soundfile
import torch
from rapidfuzz.distance import Levenshtein
from torchaudio.compliance import kaldi

from ctcdecode_cli.text.g2p_process import import_g2p_en
from ctcdecode_cli.tokens.vocabulary import PHONEMES


def load(path):
    checkpoint = torch.load(path)
    state = checkpoint["encoder"] | checkpoint["recognizer"]
    width, channels = len(state["lstm.weight_ih_l0"]) // 4, len(state["subsample.bias"])
    layers = torch.nn.ModuleDict()
    layers["subsample"] = torch.nn.Conv1d(13, channels, 5, stride=4, padding=3)
    layers["lstm"] = torch.nn.LSTM(channels, width, sum("weight_hh" in key for key in state))
    layers["classifier"] = torch.nn.Linear(width, 56)
    layers.load_state_dict(state)

    @torch.inference_mode()
    def forward(audio):
        features = kaldi.mfcc(torch.from_numpy(soundfile.read(audio, dtype="float32")[0])[None])
        features = (features - checkpoint.get("mean", 0)) / checkpoint.get("std", 1)
        hidden, _ = layers.lstm(layers.subsample(features.T[None]).relu().permute(2, 0, 1))
        return layers.classifier(hidden[:, 0].relu()).log_softmax(-1)

    return forward


if __name__ == "__main__":
    forward, g2p = load(sys.argv[1]), import_g2p_en().G2p()
    errors = length = 0
    for transcripts in Path(sys.argv[2]).rglob("*.trans.txt"):
        for line in transcripts.read_text().splitlines():
            name, text = line.split(" ", 1)
            path = forward(transcripts.with_name(f"{name}.flac")).argmax(1).tolist()
            heard = [PHONEMES.tokens[token] for token, _ in itertools.groupby(path) if token > 1]
            said = [phoneme.replace("2", "0") for phoneme in g2p(text) if phoneme not in " '"]
            errors, length = errors + Levenshtein.distance(said, heard), length + len(said)
    print(100 * errors / length)
