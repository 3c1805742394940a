"""Seeded damage to every kind of file that we parse: it is read, or refused with an InputError."""

import gzip
import io
import os
import random
import string
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import soundfile
import torch
from helpers import PlainModel, random_orders, write_arpa

from ctcdecode_cli import BeamDecoder, InputError, Vocabulary, align, read_vocabulary
from ctcdecode_cli.corpora import open_corpus
from ctcdecode_cli.corpora.audio import read_audio
from ctcdecode_cli.corpora.utterance import Utterance
from ctcdecode_cli.emissions.saved import write_emissions
from ctcdecode_cli.files.reading import read_text
from ctcdecode_cli.hypothesis import Clock
from ctcdecode_cli.jobs.runner import decoding, process
from ctcdecode_cli.jobs.saved_source import SavedSource
from ctcdecode_cli.models import load_model
from ctcdecode_cli.scoring.transcripts import read_transcripts
from ctcdecode_cli.search.word_lists import read_hotwords
from ctcdecode_cli.text.normalising import spoken_words

ROUNDS = int(os.environ.get("CTCDECODE_FUZZ_ROUNDS", 150))
VOCABULARY = Vocabulary("_|ab")
ROWS = np.log(np.random.default_rng(0).dirichlet([1] * 4, 6)).astype("f4")
PIECES = [
    *(bytes([byte]) for byte in b'\0\n\r\t ",;:|-.09\\[]{}()\xff'),
    b"nan",
    b"1e999",
    b"9" * 30,
    b"null",
]


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def arpa():
    return write_arpa("seed", *random_orders(np.random.default_rng(0), ["a", "ab"], 3)).read_bytes()


def our_npz():
    with write_emissions(Path("seed"), VOCABULARY, Clock(0.02), "m") as add:
        add("u", ROWS)
    return Path("seed").read_bytes()


def search(**options):
    [best] = BeamDecoder(VOCABULARY, 4, **options).decode(ROWS)
    assert np.isfinite(best.score) and len(best.words) <= 6


def vocabulary(path):
    found = read_vocabulary(path)
    assert BeamDecoder(found).decode(-1 - np.eye(len(found)))[0].score <= 0


def emissions(path):
    Path("v").write_text("_\n|\na\nb\n")
    source = SavedSource([path], None if path.stem == "ours" else Path("v"))
    assert list(process(source, source.utterances, decoding(BeamDecoder(source.vocabulary)), 1))


def corpus(path):
    Path("a.wav").touch()
    if path.name == "segments":
        Path("wav.scp").write_text("r a.wav\n")
    assert open_corpus("." if path.name in ("segments", "text.csv") else str(path)).utterances


def checkpoint(path):
    assert len(load_model(str(path), "cpu").emit([np.ones(800, "f4")])[0]) == 2


def audio(path):
    assert np.isfinite(read_audio(Utterance("", path), 16000)).all()


def typed(path):
    text = read_text(path)
    assert all(word and word == word.strip() for word in spoken_words(text))
    assert align(np.zeros((999, 29)) - 1, text, Vocabulary("_|'" + string.ascii_lowercase)).words


def tone(format):
    return saved(lambda file: soundfile.write(file, np.sin(np.arange(300)), 16000, format=format))


TARGETS = {
    "lm.arpa": (arpa, lambda path: search(lm=path)),
    "lm.gz": (lambda: gzip.compress(arpa(), mtime=0), lambda path: search(lm=path)),
    "v.txt": (b"_ 0\n| 1\na 2\nb 3\n", vocabulary),
    "v.lines": ("<blank>\n▁a\nb\n##c\n".encode(), vocabulary),
    "v.json": (b'{"<pad>": 0, "|": 1, "a": 2}', vocabulary),
    "v.vocab": ("<blk>\t0\nĠa\t-1.5\n<0x41>\t0\n".encode(), vocabulary),
    "v.arrows": (b"'_' => 0\n'a' => 1\n===\n", vocabulary),
    "tokenizer.json": (
        b'{"added_tokens": [{"id": 1, "content": "_"}], "model": {"vocab": [["a", 0]]}}',
        vocabulary,
    ),
    "t.ctm": (b"u 1 0.5 0.1 a 0.9\nu A 0.0 0.2 b\n", read_transcripts),
    "text": ("-$1,200.50 million at 9:05 pm on the 21st [x] İ's 1990s ß".encode(), typed),
    "lexicon": (b"ab a b |\nba(2)\t0.5\tb a\na,a\n", lambda path: search(lexicon=path)),
    "hotwords": (b"ab:2\na b\t1.5\nb\n", lambda path: search(hotwords=read_hotwords(path))),
    "m.csv": (b'id,path,text,start,end\nu,a.wav,"a, b",0,1.5\nv,a.wav,c,,\n', corpus),
    "m.jsonl": (b'{"audio_filepath": "a.wav", "text": "a", "offset": 1, "duration": 2}\n', corpus),
    "segments": (b"u r 0.0 1.5\nv r 1 -1\n", corpus),
    "text.csv": (b'a,"one, two",1.5\nb,three,2\n', corpus),
    "t.trn": (b"a b (u1)\n(u2)\n", read_transcripts),
    "r.jsonl": (
        b'{"ctcdecode_results": 1, "run": {}}\n{"id": 1, "hypotheses": [{"text": "a"}]}',
        read_transcripts,
    ),
    "ours.npz": (our_npz, emissions),
    "e.npz": (saved(lambda file: np.savez(file, logits=ROWS[None], lengths=[3])), emissions),
    "e.npy": (saved(lambda file: np.save(file, ROWS)), emissions),
    "e.pt": (saved(lambda file: torch.save({"u": torch.tensor(ROWS)}, file)), emissions),
    "e.safetensors": (safetensors.numpy.save({"u": ROWS}), emissions),
    "model.pt": (
        lambda: saved(lambda file: torch.save(PlainModel(2, 2).checkpoint(), file)),
        checkpoint,
    ),
    "a.wav": (tone("WAV"), audio),
    "a.flac": (tone("FLAC"), audio),
}


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_files(name):
    seed, use = TARGETS[name]
    torch.manual_seed(0)
    seed, path, dice = seed() if callable(seed) else seed, Path(name), random.Random(name)
    path.write_bytes(seed)
    use(path)
    refusals = 0
    for _ in range(ROUNDS):
        data = bytearray(seed)
        for _ in range(dice.randint(1, 3)):
            at, piece = (
                dice.randrange(len(data) + 1),
                dice.choice([*PIECES, b"", dice.randbytes(1)]),
            )
            data[at : at + dice.choice([0, len(piece), len(piece), 5, 9999])] = piece
        path.write_bytes(data)
        try:
            use(path)
        except InputError:
            refusals += 1
    assert refusals
