"""Other decoders, each as a function from a matrix to text.

What a peer needs done to a matrix beforehand is not timed.
"""

import itertools

import ctc_beam_decoder
import fast_ctc_decode
import numpy as np
import pyctcdecode
from flashlight.lib.text import decoder as flashlight
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary

_FIRST = 0x4E00  # stand-in letters, one for each token


def _reader(vocabulary):
    """From stand-in letters to text, in as little time as a peer's own users would spend."""
    gap, joint = (" ", "| ") if vocabulary.kind == "phonemes" else ("", " ")
    parts = zip(vocabulary.starts_word, vocabulary.pieces, strict=True)
    table = {_FIRST + i: joint * starts + piece + gap for i, (starts, piece) in enumerate(parts)}
    return lambda letters: letters.translate(table)


def rust(data, beam_size, pruned):
    vocabulary, read = data.vocabulary, _reader(data.vocabulary)
    order = np.roll(np.arange(len(vocabulary)), -vocabulary.blank)  # it wants the blank first
    alphabet = [chr(_FIRST + token) for token in order]
    cut = min(1e-3, 0.9 / len(vocabulary)) * pruned
    return (
        lambda probs: read(fast_ctc_decode.beam_search(probs, alphabet, beam_size, cut)[0]),
        [np.ascontiguousarray(np.exp(matrix[:, order])) for matrix in data.matrices],
    )


def pyctcdecode_like(module, data, beam_size, pruned):
    vocabulary, read = data.vocabulary, _reader(data.vocabulary)
    labels = ["" if i == vocabulary.blank else chr(_FIRST + i) for i in range(len(vocabulary))]
    decoder = module.build_ctcdecoder(labels)
    off = {} if pruned else {"beam_prune_logp": -1e9, "token_min_logp": -1e9}
    return lambda m: read(decoder.decode(m, beam_width=beam_size, **off)), None


def lexicon_free(data, beam_size, pruned):
    vocabulary = data.vocabulary
    tokens, threshold = (5, 10) if pruned else (len(vocabulary), 1e9)
    options = flashlight.LexiconFreeDecoderOptions(
        beam_size, tokens, threshold, 0, 0, True, flashlight.CriterionType.CTC
    )
    blank = vocabulary.blank
    decoder = flashlight.LexiconFreeDecoder(options, flashlight.ZeroLM(), blank, blank, [])

    def decode(matrix):
        path = decoder.decode(matrix.ctypes.data, *matrix.shape)[0].tokens
        return vocabulary.text(token for token, _ in itertools.groupby(path))

    return decode, None


WITHOUT_LM = {
    "fast-ctc-decode": rust,
    "flashlight-text": lexicon_free,
    "ctc-beam-decoder": lambda *given: pyctcdecode_like(ctc_beam_decoder, *given),
    "pyctcdecode": lambda *given: pyctcdecode_like(pyctcdecode, *given),
}


def with_word_lm(module, vocabulary, lm, words):
    """Returns a function from the LM weight and word bonus to a decoder."""
    labels = [
        ""
        if i == vocabulary.blank
        else " "
        if i == vocabulary.boundary
        else piece.lower() or chr(_FIRST + i)
        for i, piece in enumerate(vocabulary.pieces)
    ]

    def make(weight=0.5, bonus=1.5):  # their own defaults
        decoder = module.build_ctcdecoder(labels, str(lm), words, alpha=weight, beta=bonus)
        return lambda matrix: decoder.decode(matrix, beam_width=100)

    return make


def with_lexicon(vocabulary, lm, words, tokens, threshold):
    dictionary = Dictionary([*words, "<unk>"])
    model, trie = KenLM(str(lm), dictionary), flashlight.Trie(len(vocabulary), vocabulary.boundary)
    for i, word in enumerate(words):
        spelling = [*map(vocabulary.find, word), vocabulary.boundary]
        trie.insert(spelling, i, model.score(model.start(False), i)[1])
    trie.smear(flashlight.SmearingMode.MAX)

    def make(weight, bonus):
        options = flashlight.LexiconDecoderOptions(  # its LM scores are in log10
            100, tokens, threshold, weight * np.log(10), bonus, -np.inf, 0, True,
            flashlight.CriterionType.CTC,
        )  # fmt: skip
        decoder = flashlight.LexiconDecoder(
            options, trie, model, vocabulary.boundary, vocabulary.blank, len(words), [], False
        )

        def decode(matrix):
            found = decoder.decode(matrix.ctypes.data, *matrix.shape)
            return " ".join(words[i] for i in (found[0].words if found else []) if i >= 0)

        return decode

    return make
