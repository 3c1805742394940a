"""Language models, and large sets of emissions to decode with them. Each is made once."""

import gzip
import string
import subprocess

import numpy as np
from common import EmissionSet, made, manifest, sample, word_lm

from ctcdecode_cli.emissions.saved import EmissionFile
from ctcdecode_cli.scoring.metric import Metric

MADE_UP_WORDS = 166_000  # which makes 200,000, as LibriSpeech's own LMs have


def large_set(settings, split):
    """wav2vec2's emissions for five utterances in twelve, which have over 20,000 words."""
    chosen = [u for i, u in enumerate(sample(settings, split, 1)) if i % 12 in (1, 3, 5, 8, 10)]
    listed = manifest(settings.work / "sample.tsv", chosen)
    model = "--model", "hf:facebook/wav2vec2-base-960h", "--precision", "bfloat16"
    saved = EmissionFile(made(settings.work / f"w2v-{split}.npz", "emit", listed, *model))
    matrices, rule = [saved.matrices[u.id]() for u in chosen], Metric("wer")
    references = rule.convert([u.text for u in chosen])
    return EmissionSet(split, saved.vocabulary, matrices, references, rule)


def training_text(settings, marked=False):
    with gzip.open(settings.data / "train-clean-100.txt.gz", "rt") as file:
        lines = [line.split(maxsplit=1)[1].strip().lower() for line in file]
    path = settings.work / ("marked.txt" if marked else "plain.txt")
    path.write_text("".join(f"<s> {line} </s>\n" if marked else f"{line}\n" for line in lines))
    return path


def irstlm_command(settings, path):
    text = training_text(settings, marked=True)
    return "irstlm", "tlm", f"-tr={text}", "-n=3", "-lm=ikn", "-bo=yes", "-ps=no", f"-o={path}"


def irstlm_lm(settings):
    if not (path := settings.work / "irstlm.arpa").exists():
        subprocess.run(irstlm_command(settings, path), check=True, capture_output=True)
    return path


def binary(arpa, options):
    path = _binary_path(arpa, options)
    if not path.exists():
        partial = path.with_suffix(".part")
        command = "build_binary", "-S", "2G", "-w", "after", *options.split(), arpa, partial
        subprocess.run(command, check=True, capture_output=True)
        partial.rename(path)
    return path


def large_binaries(settings, layouts):
    """The word 3-gram, grown past 100 million n-grams."""
    arpa = settings.work / "large.arpa"
    if not all(_binary_path(arpa, layout).exists() for layout in layouts):
        _grow(word_lm(settings), arpa, 100_000_000)
    paths = [binary(arpa, layout) for layout in layouts]
    arpa.unlink(missing_ok=True)
    return paths


def _binary_path(arpa, options):
    return arpa.with_name(f"{arpa.stem}.{options.replace(' ', '')}.bin")


def _grow(source, path, more):
    """Put made-up words before each real word and bigram, so that real look-ups meet them."""
    _, *orders, _ = (part.split("\n")[1:] for part in source.read_text().strip().split("\n\n"))
    words, bigrams = ([line.split("\t")[1] for line in order] for order in orders[:2])
    rarest = min(float(line.split()[0]) for line in orders[0] if "<" not in line)
    random = np.random.default_rng(0)
    letters = random.choice(list(string.ascii_lowercase), (MADE_UP_WORDS, 8))
    new = np.array(sorted(set(map("".join, letters)).difference(words)), object)
    each, starts = more // len(bigrams), "-2\t" + new
    before = {word: [*random.choice(starts, each, replace=False), ""] for word in words}
    added = [f"{rarest}\t{word}" for word in new], words, bigrams
    sizes = len(new), each * len(words), each * len(bigrams)
    with path.open("w") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {n + 1}={len(orders[n]) + sizes[n]}\n" for n in range(3))
        for n in range(3):
            file.write("\n".join([f"\n\\{n + 1}-grams:", *orders[n], ""]))
            for end in added[n]:
                file.write(f" {end}\n".join(before[end.split()[0]]) if n else f"{end}\n")
        file.write("\n\\end\\\n")
