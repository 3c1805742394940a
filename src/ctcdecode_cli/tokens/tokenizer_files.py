"""The tokens in JSON files: a list, pyctcdecode's alphabet, or a Hugging Face tokenizer."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..errors import InputError, about, some
from ..files.json_lines import parse_values
from ..files.reading import read_text
from .blank import MARKER
from .kinds import Kind, mostly_arpabet
from .listings import Listing, numbered_tokens

TOKENIZER_FILES = ("vocab.json", "tokenizer.json")
_UNKNOWN = ("⁇", "▁⁇▁")  # as pyctcdecode writes `<unk>`


def read_json_listing(path: Path, text: str, columns: int | None, language: str | None) -> Listing:
    values = [value for _, value in parse_values(path, text)]
    value = values[0] if len(values) == 1 else None
    if isinstance(value, dict) and isinstance(value.get("labels"), list):
        if all(isinstance(label, str) for label in value["labels"]):
            return _from_alphabet(value["labels"], value.get("is_bpe"))
    elif isinstance(value, list) and all(isinstance(token, str) for token in value):
        return Listing(value)

    def beside(name: str) -> dict[str, Any]:
        return read_settings(path.with_name(name)) if path.name in TOKENIZER_FILES else {}

    settings = beside("special_tokens_map.json") | beside("tokenizer_config.json")
    config = beside("config.json")
    added = beside("added_tokens.json")
    if isinstance(described := settings.get("added_tokens_decoder"), dict):
        contents = {i: t.get("content") for i, t in described.items() if isinstance(t, dict)}
        added = _by_token(contents) | added
    if isinstance(value, dict):
        value = _by_token(value) or value
    if isinstance(value, dict) and isinstance(value.get("model"), dict):
        value = _from_tokenizer(value)
    elif isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
        with about(path):
            value = value[choose_language(value, language, settings.get("target_lang"))]
        config, added = {}, {}  # which are about one of the languages
    if not isinstance(value, dict) or not all(type(i) is int for i in (value | added).values()):
        raise InputError(
            f"{path}: expected a JSON list of tokens, or an object from token to column"
        )
    size = columns or config.get("vocab_size")
    size = size if type(size) is int else None
    taken = set(value.values())
    pairs = [*value.items(), *((token, i) for token, i in added.items() if i not in taken)]
    with about(path):
        tokens = numbered_tokens(pairs, size)
    if size and not columns and all(map(MARKER.fullmatch, tokens[size:])):
        tokens = tokens[:size]
    names = {
        key: token.get("content") if isinstance(token, dict) else token
        for key, token in settings.items()
    }
    return describe_tokenizer(
        tokens,
        str(settings.get("tokenizer_class")),
        config.get("blank_token_id"),
        names.get("pad_token"),
        names.get("word_delimiter_token"),
    )


def _from_alphabet(labels: list[str], is_bpe: object) -> Listing:
    """pyctcdecode's `alphabet.json`, which writes the blank as "" and the boundary as a space."""
    tokens = ["<unk>" if label in _UNKNOWN else label for label in labels]
    blank = tokens.index("") if "" in tokens else None
    if is_bpe is False:
        return Listing(tokens, blank, " " if " " in tokens else None, "characters")
    return Listing(tokens, blank, kind="subwords" if is_bpe else None)


def _by_token(by_column: dict[str, Any]) -> dict[str, int]:
    """An object from column to token, turned round. Empty if it is not such."""
    fits = all(i.isdecimal() and len(i) < 9 and isinstance(t, str) for i, t in by_column.items())
    return {token: int(i) for i, token in by_column.items()} if fits else {}


def describe_tokenizer(
    tokens: list[str], class_name: str, blank_id: object, pad: object, delimiter: object
) -> Listing:
    """What a Hugging Face tokenizer's class and settings say about its tokens."""
    blank = None
    if type(blank_id) is int and 0 <= blank_id < len(tokens):
        blank = blank_id
    elif isinstance(pad, str) and pad in tokens:  # which transformers' own decoding drops
        blank = tokens.index(pad)
    boundary = delimiter if isinstance(delimiter, str) and delimiter in tokens else None
    kind: Kind | None = "phonemes" if "Phoneme" in class_name else None
    if class_name == "Wav2Vec2CTCTokenizer" and boundary:  # it joins tokens with nothing between
        spoken = [t for t in tokens if t != boundary and not MARKER.fullmatch(t)]
        kind = "phonemes" if mostly_arpabet(spoken) else "characters"
    return Listing(tokens, blank, boundary, kind)


def choose_language(listed: Collection[str], language: str | None, default: object = None) -> str:
    """Which of a multilingual model's vocabularies to use. MMS names them by ISO 639-3."""
    if len(listed) == 1:
        return next(iter(listed))
    if language is None:
        if isinstance(default, str) and default in listed:
            return default
        raise InputError(
            f"there is a vocabulary for each of {some(listed, 3)}; choose one with `language`"
        )
    if language in listed:
        return language
    code = _three_letters(language)
    found = [name for name in listed if name.partition("-")[0] == code]
    if len(found) == 1:
        return found[0]
    raise InputError(
        f"no one vocabulary is for {language!r}; give `language` one of {some(found or listed)}"
    )


def _three_letters(language: str) -> str:
    from langcodes import Language

    try:
        code = Language.get(language, normalize=False).to_alpha3()
    except LookupError, ValueError:
        return language
    return "cmn" if code == "zho" else code  # MMS has Mandarin, and no code for all of Chinese


def read_settings(path: Path) -> dict[str, Any]:
    """A JSON object, which is empty if there is no such file."""
    values = parse_values(path, read_text(path)) if path.is_file() else ()
    return next((value for _, value in values if isinstance(value, dict)), {})


def _from_tokenizer(saved: dict[str, Any]) -> dict[str, Any] | None:
    """Hugging Face's `tokenizer.json`. A unigram model lists each token with its score."""
    try:
        own = saved["model"]["vocab"]
        ids = own if isinstance(own, dict) else {str(entry[0]): i for i, entry in enumerate(own)}
        return ids | {str(added["content"]): added["id"] for added in saved.get("added_tokens", ())}
    except LookupError, TypeError:
        return None
