"""Which tokens stand for a word that a model can write in several ways."""

import numpy as np
import pytest
from helpers import one_hot

from ctcdecode_cli import Vocabulary, align


def clear(vocabulary, path):
    return np.log(0.99 * one_hot(vocabulary, path) + 0.01 / len(vocabulary))


@pytest.mark.parametrize(
    "tokens, path, text",
    [
        ("_ | a ß s d", "d a s _ s", "Dass"),
        ("_ | a ß s m", "m a ß", "Maß"),
        ("_ | a s m ö", "m ö s _ s", "Möß"),
        ("_ | i z", "i z", "İz"),
        ("_ | SH IH1", "SH | IH1", "ʃ | ˈɪ"),
        ("_ | a A t T .", "A t | T a .", "at ta"),
        ("_ ▁un ▁unt tied ied", "▁un tied ▁unt ied", "Untied, untied!"),
        ("_ ▁ ▁t w o e n y", "▁t w o ▁ o n e", "2 1"),
    ],
)
def test_alignment_spells_words_as_the_model_does(tokens, path, text):
    vocabulary = Vocabulary(tokens.split(), 0)
    found = align(clear(vocabulary, path), text, vocabulary)
    assert [vocabulary.tokens[token] for token in found.token_ids] == path.replace("_", "").split()
    assert len(found.words) == len(text.replace("|", "").split())
