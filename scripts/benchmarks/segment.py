"""Cutting a long recording whose text does not match it, beside ctc-segmentation.

The recording is consecutive utterances, joined, and each of them is a line. The text lacks the
speech at both ends and three asides, and has four passages that are not read, one of ten minutes.
"""

import os
import time
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import soundfile
from common import CTCDECODE, made, process, row, sample

from ctcdecode_cli import Vocabulary, align
from ctcdecode_cli.alignment.aligner import checked
from ctcdecode_cli.alignment.segmenter import segment
from ctcdecode_cli.corpora.audio import duration, read_audio
from ctcdecode_cli.emissions.saved import EmissionFile, write_emissions

MODELS = {"lstm": (), "hf:facebook/wav2vec2-base-960h": ("--precision", "bfloat16")}
OUTSIDE, INSIDE = 0.3, 1.5  # seconds that a right cut may lie from its utterance's edge
WIDE = 0.6  # in place of OUTSIDE, since the peer takes up to 0.5 s of a pause
_ASIDES = {0.0: 4, 0.2: 1, 0.45: 8, 0.8: 2, 0.99: 99}  # at each share of the way, utterances
_UNREAD = {0.1: 5, 0.33: 600, 0.6: 40, 0.9: 15}  # seconds


@dataclass
class Book:
    utterances: list
    lines: list
    sources: list  # each line's place among the utterances, or None if it is not read


def make_book(utterances, seconds=2100):
    ends = np.cumsum(list(map(duration, utterances)))
    count = int(ends.searchsorted(seconds)) + 1
    asides = {int(at * count) + i for at, size in _ASIDES.items() for i in range(size)}
    unread = {int(at * count): length for at, length in _UNREAD.items()}
    book, spare = Book(utterances[:count], [], []), iter(utterances[count:])
    for i, utterance in enumerate(book.utterances):
        left = unread.get(i, 0)
        while left > 0:
            left -= duration(other := next(spare))
            book.lines.append(other.text)
            book.sources.append(None)
        if i not in asides:
            book.lines.append(utterance.text)
            book.sources.append(i)
    return book


def run(settings):
    book = make_book(sample(settings, every=1, first=600))
    clips = [read_audio(utterance, 16_000) for utterance in book.utterances]
    edges = np.cumsum([0, *map(len, clips)]) / 16_000
    if not (audio := settings.work / "book.flac").exists():
        soundfile.write(audio, np.concatenate(clips), 16_000)
    print(f"{edges[-1] / 60:.0f} minutes; {book.sources.count(None)} lines are not read\n")
    row(
        "model", "tool", "spoken", "kept and right", "right", "nearly right", "unread kept", "CPU s"
    )
    for model in MODELS:
        path = settings.work / f"book-{model.rpartition('/')[2]}.npz"
        saved = EmissionFile(made(path, "emit", audio, "--model", model, *MODELS[model]))
        log_probs = checked(np.load(path)["book"], saved.vocabulary, None)
        compare(model, book, edges, log_probs, saved.vocabulary, saved.clock)
        _wrong_words(model, book, log_probs, saved)
    _ten_hours(settings, book, log_probs, saved)


def compare(model, book, edges, log_probs, vocabulary, clock, peer=True):
    def report(tool, lines, cuts, kept, seconds):
        spoken, kept = np.array([source is not None for source in lines]), np.array(kept)
        places = np.array([source for source in lines if source is not None])
        starts, ends = np.array(cuts, float)[spoken].T
        inward = np.array([starts - edges[places], edges[places + 1] - ends])
        right, nearly = (((-out <= inward) & (inward <= INSIDE)).all(0) for out in (OUTSIDE, WIDE))
        counts = len(right), sum(kept[spoken] & right), sum(right), sum(nearly), sum(kept[~spoken])
        row(model, tool, *counts, seconds)

    def ours(name, lines, sources):
        segment(log_probs[:500], lines, vocabulary, clock, "en")  # so that nothing is loading
        started = time.process_time()
        found = segment(log_probs, lines, vocabulary, clock, "en")
        seconds = time.process_time() - started
        cuts, kept = [(s.start, s.end) for s in found], [s.status == "kept" for s in found]
        report(name, sources, cuts, kept, seconds)

    # The peer is not made for a long unread passage, so it gets a text with none as well.
    read = [i for i, source in enumerate(book.sources) if source is not None]
    for name, chosen in ("", range(len(book.lines))), (", nothing unread", read):
        lines, sources = [book.lines[i] for i in chosen], [book.sources[i] for i in chosen]
        ours(f"ours{name}", lines, sources)
        # Its defaults, and the settings that suit it best here.
        settings = (False, 8000), (True, 24_000 if None in sources else 8000)
        for free_blanks, window in settings if peer else ():
            tool = f"ctc-segmentation{name}, window {window}" + ", free blanks" * free_blanks
            try:
                report(
                    tool, sources, *_peer(lines, log_probs, vocabulary, clock, free_blanks, window)
                )
            except IndexError:
                row(model, tool, "fails")


def _peer(lines, log_probs, vocabulary: Vocabulary, clock, free_blanks, window):
    """It is given token ids, and its cuts are moved by the model's delay, as ours are."""
    import ctc_segmentation as peer

    silence = np.zeros((2000, len(vocabulary)), np.float32) - 9 * (np.arange(len(vocabulary)) > 0)
    ids = [np.array(align(silence, line, vocabulary, strict=True).token_ids) for line in lines]
    if vocabulary.kind != "phonemes":  # wav2vec2 ends each word with a boundary
        ids = [np.append(line, vocabulary.boundary) for line in ids]
    config = peer.CtcSegmentationParameters(
        char_list=list(vocabulary.tokens),
        index_duration=clock.frame_seconds,
        blank_transition_cost_zero=free_blanks,
        min_window_size=window,
        max_window_size=24_001,  # it doubles the window on failing, and this one takes 4 GB
    )
    started = time.process_time()
    truth, begins = peer.prepare_token_list(config, ids)
    timings, probs, _ = peer.ctc_segmentation(config, log_probs, truth)
    found = peer.determine_utterance_segments(config, begins, probs, timings, lines)
    cuts = [(start - clock.delay, end - clock.delay) for start, end, _ in found]
    return cuts, [score > -2 for *_, score in found], time.process_time() - started


def _wrong_words(model, book, log_probs, saved):
    """In every other spoken line, one word is replaced by another of the text."""
    random, lines, words = np.random.default_rng(0), [*book.lines], " ".join(book.lines).split()
    changed = [i for i, source in enumerate(book.sources) if source is not None][::2]
    for i in changed:
        said = lines[i].split()
        at = random.integers(len(said))
        said[at] = random.choice([word for word in words if word != said[at]])
        lines[i] = " ".join(said)
    found = segment(log_probs, lines, saved.vocabulary, saved.clock, "en")
    row(model, "ours, a wrong word", len(changed), sum(found[i].status == "kept" for i in changed))


def _ten_hours(settings, book, log_probs, saved, sizes=((2, 1), (18, 1), (18, 18))):
    """The whole command, on the book's emissions and its text, both repeated.

    `sizes` are the numbers of copies, and of those that have the unread passages. Each copy has
    its letters permuted, since every copy's text would otherwise fit, and be followed.
    """
    print()
    row("hours", "unread lines", "lines kept", "of those spoken", "CPU s", "MB")
    path, text = settings.work / "books.npz", settings.work / "books.txt"
    random, letters = np.random.default_rng(0), np.array([*ascii_uppercase])
    tokens = saved.vocabulary.tokens
    read = [book.lines[i] for i, source in enumerate(book.sources) if source is not None]
    for times, with_unread in sizes:
        matrices, lines = [], []
        for copy in range(times):
            cipher = dict(zip(letters.tolist(), random.permutation(letters).tolist(), strict=True))
            columns = [tokens.index(cipher.get(token, token)) for token in tokens]
            matrices.append(log_probs[:, np.argsort(columns)])
            own = book.lines if copy < with_unread else read
            lines += [line.translate(str.maketrans(cipher)) for line in own]
        with write_emissions(path, saved.vocabulary, saved.clock, "book") as add:
            add("books", np.concatenate(matrices))
        text.write_text("\n".join(lines))
        before = sum(os.times()[2:4])
        done = process(*CTCDECODE, "segment", path, "--text-file", text, "--language", "und")
        seconds = sum(os.times()[2:4]) - before
        hours = times * len(log_probs) * saved.clock.frame_seconds / 3600
        spoken, kept = times * len(read), done.output.count("  kept  ")
        row(hours, len(lines) - spoken, kept, spoken, seconds, round(done.megabytes))
    path.unlink()
