"""What a hypothesis holds on to."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from helpers import one_hot

from ctcdecode_cli import BeamDecoder, GreedyDecoder, Vocabulary

VOCABULARY = Vocabulary("_|ab")
ROWS = one_hot(VOCABULARY, "a b | b" + " _" * 2000)
EACH = pytest.mark.parametrize(
    "make", [GreedyDecoder, BeamDecoder, lambda v: BeamDecoder(v, lexicon=["ab", "b"])]
)


@EACH
def test_it_pickles_with_its_times_and_without_its_matrix(make):
    decoder = make(VOCABULARY)
    for [best] in (decoder.decode(ROWS), decoder.decode_batch([ROWS] * 2, threads=1)[1]):
        stored = pickle.dumps(best)
        copy = pickle.loads(stored)
        assert len(stored) < 2000 and copy == best
        assert [(word.label, word.start, word.end) for word in copy.words] == [
            ("ab", 0, 2),
            ("b", 3, 4),
        ]


@EACH
def test_it_lets_go_of_its_matrix_once_it_has_its_spans(make):
    search = make(VOCABULARY).start()
    search.feed(ROWS)
    [best], matrix = search.finish(), weakref.ref(search._chunks[0])
    del search
    gc.collect()
    assert matrix() is not None
    assert len(best.tokens) == 3 and matrix() is None and len(best.words) == 2


@pytest.mark.parametrize("columns", [4, 700])
@pytest.mark.parametrize("offset", [0, 40, 200, -200])
def test_times_are_those_of_a_stream_though_the_scores_are_overwritten(columns, offset):
    random = np.random.default_rng(columns)
    tokens = ["_", "|", *map(chr, range(0x4E00, 0x4E00 + columns - 2))]
    decoder = BeamDecoder(Vocabulary(random.permutation(tokens).tolist(), "_"), 5, nbest=5)
    logits = random.standard_normal((40, columns), np.float32) * 6 + offset
    search = decoder.start()
    search.feed(logits[:7])
    search.feed(logits[7:])
    streamed, whole = search.finish(), decoder.decode(logits)
    _, batched = decoder.replace(nbest=1, prune=15).decode_batch([logits[:9], logits], threads=1)
    logits[:] = np.nan
    assert len(whole) == 5 and whole + batched == streamed + streamed[:1]
    assert [h.tokens for h in whole + batched] == [h.tokens for h in streamed + streamed[:1]]
