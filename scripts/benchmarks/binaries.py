"""KenLM binaries: scores beside KenLM, decoding beside ctc-beam-decoder, and opening large ones.

It needs `build_binary`. The large files take 3 GB, and some minutes to make; keep them with --work.
"""

import pickle
import subprocess
import sys

import ctc_beam_decoder
import kenlm
import numpy as np
import peers
from common import made, row, sample, word_lm
from guided import best_text, words_of
from lm_defaults import COLUMNS, beside
from lm_inputs import binary, large_binaries, large_set

from ctcdecode_cli import BeamDecoder, LanguageModel

LAYOUTS = "probing", "trie", "-a 64 trie", "-q 8 -b 8 trie", "-a 64 -q 8 -b 8 trie"

# Timed after the imports, and after a first, small model has loaded the kernels.
OPEN = """
import pickle, sys, time
from ctcdecode_cli import BeamDecoder, LanguageModel
vocabulary, matrices = pickle.load(open(sys.argv[1], "rb"))
BeamDecoder(vocabulary, lm=sys.argv[2]).decode(matrices[0])
started = time.perf_counter()
lm = LanguageModel(sys.argv[3])
opened = time.perf_counter()
decoder = BeamDecoder(vocabulary, 100, lm=lm)
ready = time.perf_counter()
decoder.decode_batch(matrices)
print(opened - started, ready - opened, flush=True)
input()
"""


def run(settings):
    _scores(settings)
    data, arpa = large_set(settings, "dev-clean"), word_lm(settings)
    small, large = (
        [binary(arpa, layout) for layout in LAYOUTS],
        large_binaries(settings, LAYOUTS[:2]),
    )
    _decoding(data, arpa, small + large)
    _opening(settings, data, small[0], large)


def _scores(settings):
    sentences = [utterance.text.lower() for utterance in sample(settings, every=1)]
    text = settings.data / "train-clean-100.txt.gz"
    row(f"most off KenLM in {len(sentences)} sentences: order", *LAYOUTS)
    for order in range(2, 7):
        arpa = made(settings.work / f"{order}-gram.arpa", "lm", "build", text, "--order", order)
        row(order, *(_furthest(binary(arpa, layout), sentences) for layout in LAYOUTS))


def _furthest(path, sentences):
    ours, theirs = LanguageModel(path), kenlm.Model(str(path))
    return max(
        abs(sum(ours.log10_probs(sentence)) - sum(p for p, *_ in theirs.full_scores(sentence)))
        for sentence in sentences
    )


def _decoding(data, arpa, paths):
    def texts(decoder):
        return np.array(list(map(best_text(decoder), data.matrices)))

    from_arpa = texts(BeamDecoder(data.vocabulary, 100, lm=arpa))
    row("beam 100, dev-clean", *COLUMNS, f"texts unlike {arpa.name}'s")
    for lm in map(LanguageModel, [arpa, *paths]):
        ours = BeamDecoder(data.vocabulary, 100, lm=lm)
        peer = peers.with_word_lm(ctc_beam_decoder, data.vocabulary, lm.path, words_of(lm))
        row(lm.path.name, *beside(data, ours, peer(0.5, 1.0)), sum(texts(ours) != from_arpa))


def _opening(settings, data, small, paths):
    given = settings.work / "matrices.pickle"
    given.write_bytes(pickle.dumps((data.vocabulary, data.matrices)))
    row("file", "MB", "open, s", "make a decoder, s", "MB of it resident", "not shared by two")
    for path in paths:
        command = sys.executable, "-c", OPEN, given, small, path
        processes, times = [], []
        for _ in range(2):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            processes.append(subprocess.Popen(command, **pipes))
            times.append(list(map(float, processes[-1].stdout.readline().split())))
        memory = _mapped_megabytes(processes[-1].pid, path)
        row(path.name, path.stat().st_size >> 20, *np.min(times, 0), *memory)
        for process in processes:
            process.communicate(b"\n")


def _mapped_megabytes(pid, path):
    """How much of a file a process has in memory, and how much of that no other process has."""
    with open(f"/proc/{pid}/smaps") as file:
        fields = file.read().partition(f"{path.resolve()}\n")[2].split()
    resident, *own = (
        int(fields[fields.index(name) + 1]) for name in ("Rss:", "Private_Clean:", "Private_Dirty:")
    )
    return resident >> 10, sum(own) >> 10
