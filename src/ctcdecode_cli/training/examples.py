"""Utterances as training examples: cached features and target tokens."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from anyascii import anyascii
from torch import Tensor

from ..corpora.audio import stream_audio
from ..corpora.utterance import Utterance
from ..errors import InputError, some
from ..files.paths import cache_path, digest, file_stamp
from ..files.progress import progress
from ..files.writing import write_atomically
from ..models.network import Network
from ..text.normalising import spoken_words
from ..text.phoneme_texts import are_phoneme_texts
from ..text.pronunciation import reference_phonemes
from ..tokens.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_LONGEST_SECONDS = 60
_SILENCE_KEPT = (0.3, 0.5)  # seconds before and after the speech


@dataclass(frozen=True)
class Example:
    file: Path
    first: int
    last: int
    target: Tensor

    def __len__(self) -> int:
        return self.last - self.first

    def load(self) -> Tensor:
        return torch.from_numpy(np.load(self.file)[self.first : self.last])


def make_examples(network: Network, utterances: Sequence[Utterance], trim: bool) -> list[Example]:
    """Analyse whatever is not yet cached. Unusable utterances are reported and left out."""
    if untranscribed := [u.id for u in utterances if u.text is None]:
        log.warning("left out for having no transcript: %s", some(untranscribed))
    transcribed = [u for u in utterances if u.text is not None]
    targets = _targets(network.vocabulary, [u.text or "" for u in transcribed])
    examples = []
    for utterance, words in progress(
        zip(transcribed, targets, strict=True), "features", len(targets)
    ):
        try:
            target = torch.tensor(_token_ids(network.vocabulary, words), dtype=torch.long)
            file = feature_file(network, utterance)
            if not file.exists():
                _analyse(network, utterance, file)
        except InputError as error:
            log.warning("%s is left out: %s", utterance.id, error)
            continue
        analysed = np.load(file, mmap_mode="r")
        part = _speech(analysed, network.hop_seconds) if trim and network.log_mel else None
        examples.append(Example(file, *(part or (0, len(analysed))), target))
    if utterances and not examples:
        raise InputError("no utterance has both usable audio and a transcript; check the corpus")
    return examples


def feature_file(network: Network, utterance: Utterance) -> Path:
    path = utterance.path
    stamp = file_stamp(path) if path.exists() else None
    part = utterance.start, utterance.end, utterance.channel
    key = digest(network.analysis, str(path.resolve()), stamp, part)
    return cache_path("features-1", f"{key}.npy")


def make_batches(
    examples: Sequence[Example], frames: int, random: np.random.Generator
) -> list[list[Example]]:
    """Shuffled batches of about equal lengths, each of at most `frames` frames with padding."""
    lengths = np.array([len(example) for example in examples])
    batches: list[list[Example]] = [[]]
    longest = 0
    for i in np.argsort(lengths * random.uniform(0.96, 1.04, len(lengths))):
        longest = max(longest, lengths[i])
        if batches[-1] and (len(batches[-1]) + 1) * longest > frames:
            batches.append([])
        batches[-1].append(examples[i])
    return [batches[i] for i in random.permutation(len(batches))]


def _analyse(network: Network, utterance: Utterance, file: Path) -> None:
    samples = np.zeros(0, np.float32)
    for block in stream_audio(utterance, network.sample_rate):
        samples = np.concatenate([samples, block])
        if len(samples) > _LONGEST_SECONDS * network.sample_rate:
            raise InputError(f"it is over {_LONGEST_SECONDS} s long; cut it into segments")
    if len(samples) < network.min_samples:
        raise InputError("it is shorter than one window")
    with write_atomically(file) as output:
        np.save(output, network.analyse(samples).cpu().half().numpy())


def _speech(log_mel: np.ndarray, hop_seconds: float) -> tuple[int, int] | None:
    """The frames that are left once long silences at either end are cut, to save time."""
    window = round(0.15 / hop_seconds)
    if len(log_mel) < 4 * window:
        return None
    level = np.convolve(log_mel.astype(np.float32).mean(1), np.ones(window) / window, "valid")
    floor = max(np.quantile(level, 0.05), level.max() - 12)
    loud = np.flatnonzero(level >= floor + 0.3 * (level.max() - floor))
    before, after = (round(seconds / hop_seconds) for seconds in _SILENCE_KEPT)
    return max(int(loud[0]) - before, 0), min(int(loud[-1]) + window + after, len(log_mel))


def _targets(vocabulary: Vocabulary, texts: list[str]) -> Sequence[Sequence[Sequence[str]]]:
    if vocabulary.kind == "phonemes":
        return reference_phonemes(texts)
    if are_phoneme_texts(texts):
        raise InputError("the transcripts are phonemes, and this model spells; give it words")
    return [spoken_words(anyascii(" ".join(spoken_words(text))), say_codes=True) for text in texts]


def _token_ids(vocabulary: Vocabulary, words: Sequence[Sequence[str]]) -> list[int]:
    ids = [i for word in words for i in (vocabulary.boundary, *map(vocabulary.find, word))][1:]
    if None in ids:
        raise InputError("its transcript has letters that the model lacks")
    return [i for i in ids if i is not None]
