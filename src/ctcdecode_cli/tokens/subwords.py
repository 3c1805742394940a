"""How tokenisers mark where words start, and how they write bytes."""

import re
from collections.abc import Collection

START, REST = "▁", "##"  # before the first piece of a word, or before each later one

_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_SPACE = "Ġ"  # in GPT-2's alphabet, which moves the bytes that do not print past U+00FF
_PRINTING = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_MOVED = [byte for byte in range(256) if byte not in _PRINTING]
_FROM_GPT2 = {0x100 + place: byte for place, byte in enumerate(_MOVED)}


def is_marked(token: str) -> bool:
    return token.startswith(START) or continues_word(token)


def uses_underscores(tokens: Collection[str]) -> bool:
    """flashlight writes `_the` for `▁the`."""
    marked = sum(token[:1] == "_" and token[1:2].isalpha() for token in tokens)
    return 10 * marked >= len(tokens) and not any(map(is_marked, tokens))


def continues_word(token: str) -> bool:
    return token.startswith(REST) and len(token) > len(REST)


def is_byte(token: str) -> bool:
    """SentencePiece falls back on these for characters that it has no piece for."""
    return bool(_BYTE.fullmatch(token))


def spell_bytes(tokens: Collection[str]) -> dict[str, str]:
    """The tokens that stand for bytes, each as the text that SentencePiece would write for it.

    The bytes of a character that is cut in two become surrogates, which `mend` joins again.
    """
    found = {t: bytes.fromhex(t[3:5]) for t in tokens if t.startswith("<0x") and is_byte(t)}
    spaced = any(token.startswith(_SPACE) and len(token) > 1 for token in tokens)
    if spaced and not any(token.startswith(START) for token in tokens):  # or else it is Maltese
        moved = ((token, token.translate(_FROM_GPT2)) for token in tokens)
        found |= {
            token: text.encode("latin-1") for token, text in moved if text and max(text) <= "\xff"
        }
    texts = ((token, data.decode(errors="surrogateescape")) for token, data in found.items())
    return {token: START * text[0].isspace() + "".join(text.split()) for token, text in texts}
