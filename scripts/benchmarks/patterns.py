"""Patterns and choices: the time to compile them and to search with them, and their margins."""

import time

import numpy as np
from common import model_set, row, sample, wav2vec2_set, word_lm

from ctcdecode_cli import BeamDecoder, LanguageModel

DIGIT = "(zero|one|two|three|four|five|six|seven|eight|nine)"
PATTERNS = {
    "any words": "[a-z']+( [a-z']+)*",
    "any words but `of`": r"(([a-np-z'][a-z']*|o|o[a-eg-z'][a-z']*|of[a-z']+)( |$))+",
    "digits, which are never said": f"{DIGIT}( {DIGIT})*",
}


def run(settings):
    texts = [utterance.text.lower() for utterance in sample(settings, every=1)]
    letters, phonemes = wav2vec2_set(settings), model_set(settings, "lstm")
    phrases = {
        " ".join(words[at : at + 3]): None
        for words in map(str.split, texts)
        for at in range(0, len(words) - 2, 3)
    }
    phrases = [phrase for phrase in phrases if phrase not in texts[::18]][:10_000]
    row("model", "seconds to compile 10,000 choices of three words")
    for data in (letters, phonemes):
        [seconds] = _least(lambda d=data: BeamDecoder(d.vocabulary, choices=phrases), rounds=3)
        row(data.name, seconds)

    row("wav2vec2", "pattern", "% with margin 0", "µs a frame", "times the time with none")
    for name, lm in (("no LM", None), ("3-gram", LanguageModel(word_lm(settings)))):
        decoders = [BeamDecoder(letters.vocabulary, lm=lm, pattern=p) for p in PATTERNS.values()]
        none, *times = _least(
            *(
                lambda d=decoder: [d.decode(matrix) for matrix in letters.matrices]
                for decoder in [BeamDecoder(letters.vocabulary, lm=lm), *decoders]
            )
        )
        for pattern, decoder, seconds in zip(PATTERNS, decoders, times, strict=True):
            fit = 100 * np.mean([decoder.decode(m)[0].margin == 0 for m in letters.matrices])
            row(name, pattern, round(fit), 1e6 * seconds / letters.frames, seconds / none)

    # Short utterances stand for commands. Each is decoded with its own text listed, and without.
    row("model", "text listed", "% right", "margin: least, median, most", "ms an utterance")
    for data in (letters, phonemes):
        short = [(t, m) for t, m in zip(texts[::18], data.matrices, strict=True) if len(t) <= 50]
        for listed in (True, False):
            choices = [text for text, _ in short] * listed + phrases
            decoder, started = BeamDecoder(data.vocabulary, choices=choices), time.process_time()
            best = [decoder.decode(matrix)[0] for _, matrix in short]
            each = 1000 * (time.process_time() - started) / len(short)
            right = np.mean([b.text == text for b, (text, _) in zip(best, short, strict=True)])
            margins = np.percentile([match.margin for match in best], [0, 50, 100]).round(1)
            row(f"{data.name}, {len(short)}", listed, round(100 * right), margins.tolist(), each)


def _least(*functions, rounds=7):
    """Each one's least processor time, over rounds in which they take turns."""
    times = np.empty((rounds, len(functions)))
    for at in np.ndindex(times.shape):
        started = time.process_time()
        functions[at[1]]()
        times[at] = time.process_time() - started
    return times.min(0).tolist()
