"""pyctcdecode's lists of labels, which imply the blank and the word boundary."""

from collections.abc import Iterable
from typing import Any

from ..tokens.subwords import START, is_marked
from ..tokens.vocabulary import Vocabulary

_UNKNOWN = {"⁇": "<unk>", "▁⁇▁": "<unk>"}  # as it writes that token in a saved alphabet


def vocabulary_of(labels: Iterable[str]) -> Vocabulary:
    """The columns as pyctcdecode reads them. If no label is a blank, one more column is."""
    tokens = [_UNKNOWN.get(label, label) for label in labels]
    are_subwords = any(map(is_marked, tokens))
    names = [token.lower() for token in tokens]
    blanks = ["", "<pad>", "[pad]", *([] if are_subwords else ["_"])]
    blank = next((names.index(name) for name in blanks if name in names), len(tokens))
    if are_subwords:
        return Vocabulary(tokens, blank, kind="subwords")
    boundary = next((token for token in " |" if token in tokens), "")
    return Vocabulary(tokens, blank, kind="characters", boundary=boundary)


def alphabet_of(vocabulary: Vocabulary) -> dict[str, Any]:
    """What pyctcdecode stores in `alphabet.json`."""
    are_subwords = vocabulary.kind == "subwords"
    mark = START if are_subwords else " "
    parts = zip(vocabulary.starts_word, vocabulary.pieces, vocabulary.tokens, strict=True)
    labels = [mark * starts + piece or token for starts, piece, token in parts]
    labels[vocabulary.blank] = ""
    return {"labels": labels, "is_bpe": are_subwords}
