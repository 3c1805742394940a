"""Lexicons, and lists of hotwords and of choices."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .. import limits
from ..errors import InputError
from ..files.reading import read_text
from ..files.tables import SUFFIXES, Shape, read_table, suffix, unquote

DEFAULT_BONUS = 5.0

_COMMENTS = (";;;", "# ")
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_BONUS = re.compile(rf"{_NUMBER}|[-+]?(?:nan|inf)")
_ENDS_IN_CLOCK_TIME = re.compile(r"(?<![\d.,:])(?:[01]?\d|2[0-4])(?::[0-5]\d){1,2}$")
_INNER_COMMA = re.compile(r"(?<=\d),(?=\d{3}\b)|(?<=\D:\d),(?=\d)")  # 10,000 and PHRASE:2,5
_HOLDS_CELLS = re.compile(rf"\t|(?:^{_NUMBER} *[,;|](?!\d))|(?:\D,|[;|=]) *{_NUMBER} *(?:$|[,;|])")
_HOTWORD_NAMES = {
    "phrase": "hotword hotwords phrase phrases word words keyword keywords term text",
    "bonus": "bonus weight boost score",
}
# Any other first line could be an entry.
_TITLE = r"(?i)\A(\s*)(?:my +)?(?:{})(?: +list)?:?[,;\t ]*(?=\n\s*\S)"
_HOTWORD_TITLE = re.compile(_TITLE.format("hot ?words?|keywords|phrases?"))
_LEXICON_TITLE = re.compile(_TITLE.format("lexicon|words? +(?:pronunciations?|phonemes|phones)"))
_HOTWORD_ROW = Shape(
    "a phrase, quoted if it has a comma, and perhaps its bonus",
    lambda cells: (
        not _HOLDS_CELLS.search(cells[0])
        and (len(cells) == 1 or (len(cells) == 2 and _BONUS.fullmatch(cells[1])))
    ),
    sparse=True,
)

_CHOICE_TITLE = re.compile(_TITLE.format("choices|choice(?= +list)"))
_CHOICE_NAMES = {"choice": "choice choices command commands phrase phrases text name"}

_LEXICON_NAMES = {"word": "word words", "tokens": "pronunciation phonemes phones tokens spelling"}
_LEXICON_ROW = Shape(
    "a word and its tokens",
    lambda cells: len(cells[0].split()) == 1 and all(map(_BONUS.fullmatch, cells[1:-1])),
    sparse=True,
)
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = r"(?:[01](?:[.,]\d*)?(?:[eE]\+?0+)?|\.\d+|\d(?:\.\d+)?[eE]-\d+)"
# Kaldi and MFA may follow a pronunciation's probability with three numbers about silence.
_PROBABILITIES = re.compile(
    rf"^({_PROBABILITY})(?:\s+{_PROBABILITY}(?:\s+{_NUMBER}){{2}})?\s+(?=\S)"
)


def parse_hotword(text: str) -> tuple[str, float]:
    """`PHRASE` or `PHRASE:BONUS`. A time of day, as in `meet at 10:30`, is part of the phrase."""
    text = text.strip()
    phrase, _, bonus = text.rpartition(":")
    if phrase and _BONUS.fullmatch(bonus.strip()) and not _ENDS_IN_CLOCK_TIME.search(text):
        return phrase.strip(), float(bonus.replace(",", "."))
    return text, DEFAULT_BONUS


def read_hotwords(path: Path) -> dict[str, float]:
    """A phrase a line, with any bonus after a colon or in a second column."""
    # Commas within numbers are hidden from the table reader as NUL, which no text holds.
    text = _INNER_COMMA.sub("\0", _HOTWORD_TITLE.sub(r"\1", read_text(path)))
    names = _HOTWORD_NAMES
    table = read_table(
        path, names, names, _HOTWORD_ROW, text=text, separators="\t;,|", comments=_COMMENTS
    )
    if table and table.header:
        rows = [(n, [row.get("phrase", ""), row.get("bonus", "")]) for n, row in table.records()]
    else:
        rows = table.rows if table else [(n, [line.strip('"')]) for n, line in _lines(text)]
    hotwords = {}
    for line, cells in rows:
        phrase, bonus = cells[0].replace("\0", ","), "".join(cells[1:]).replace("\0", ",")
        if not phrase or (bonus and not _BONUS.fullmatch(bonus)) or _HOLDS_CELLS.search(cells[0]):
            raise InputError(f"{path}, line {line}: expected a phrase, then its bonus or nothing")
        phrase, value = parse_hotword(f"{phrase}: {bonus}" if bonus else phrase)
        hotwords[phrase] = value
    if not hotwords:
        raise InputError(f"{path} lists no hotwords; give one phrase on each line")
    if not table and all(cells[0] in hotwords for _, cells in rows if ":" in cells[0]):
        _refuse_bonuses_after_spaces(path, list(hotwords))
    return hotwords


def _refuse_bonuses_after_spaces(path: Path, phrases: list[str]) -> None:
    """`route 66` is a phrase, but where most lines end so, the numbers may well be bonuses."""
    numbered = [
        phrase
        for phrase in phrases
        if phrase[-1].isdigit()
        and (number := re.search(r"\s([-+]?\d+(\.\d+)?)$", phrase))
        and abs(float(number[1])) <= limits.BONUS
    ]
    if 2 * len(numbered) > len(phrases):
        raise InputError(
            f"{path}: the number in {numbered[0][:40]!r} may be a word or a bonus; "
            "end the lines with a colon and their bonus, as in hullo:4 or route 66:5"
        )


def read_choices(path: Path) -> list[str]:
    """A text on each line, or in a named column of a table. Only a table's commas part cells."""
    text, usual = _CHOICE_TITLE.sub(r"\1", read_text(path)), SUFFIXES.get(suffix(path))
    separators = "\t,;|" if usual else "\t"
    lines = [(line, row) for line, row in _lines(text) if not re.fullmatch("sep=.?", row)]
    rows = [unquote(row) for _, row in lines]
    if usual or any("\t" in row for row in rows):
        names = _CHOICE_NAMES
        table = read_table(path, names, names, text=text, separators=separators, comments=_COMMENTS)
        # A lone heading below the first line is more likely a choice, as in `call`, `text`.
        headings = [cell for cell in table.header if cell] if table else []
        if table and (len(headings) > 1 or headings == rows[:1]):
            lines, rows = [], [row["choice"] for _, row in table.records()]
    for (line, row), choice in zip(lines, rows, strict=False):
        if "\t" in row or (usual and row == choice and not set(separators).isdisjoint(row)):
            raise InputError(
                f"{path}, line {line}: there are several cells; quote the choice, "
                "or head its column with the word choice"
            )
    if not (choices := [row.strip() for row in rows if row.strip()]):
        raise InputError(f"{path} lists no choices; give one on each line")
    return choices


def read_lexicon(path: Path) -> list[tuple[str, Sequence[str]]]:
    """A word and its tokens on each line, as CMUdict, Kaldi, MFA and flashlight write them."""
    entries = _lexicon_entries(path)
    # A leading number is a probability, unless it starts to spell the word, as in `10 1 0`. Whole
    # numbers could be tokens, so they count only if most entries have one.
    numbers = [
        "".join(found[0].split())
        for word, said in entries
        if (found := _PROBABILITIES.match(said)) and not "".join(said.split()).startswith(word[:2])
    ]
    if 2 * len(numbers) > len(entries) or not all(map(str.isdigit, numbers)):
        entries = [(word, _PROBABILITIES.sub("", said)) for word, said in entries]
    return [(_VARIANT.sub("", word), said.split()) for word, said in entries]


def _lexicon_entries(path: Path) -> list[tuple[str, str]]:
    """Each word, and the rest of its row. With no header, a tab is only white space."""
    text = _LEXICON_TITLE.sub(r"\1", read_text(path))
    read = partial(read_table, path, _LEXICON_NAMES, _LEXICON_NAMES, text=text, comments=_COMMENTS)
    table = read(separators="\t") or read(_LEXICON_ROW, separators=",;")
    if table and table.header:
        return [(row.get("word", ""), row.get("tokens", "")) for _, row in table.records()]
    if table:
        return [(cells[0], " ".join(cells[1:])) for _, cells in table.rows]
    entries = []
    for _, line in _lines(text):
        if line[0] == line[-1] == '"' and line.count('"') in (2, 4) and len(line) > 4:
            line = line.replace('"', "").strip() or line  # a spreadsheet has quoted its cells
        word, *said = line.partition(" # ")[0].split(maxsplit=1)
        entries.append((word, "".join(said)))
    return entries


def _lines(text: str) -> list[tuple[int, str]]:
    """Numbered lines, less comments and a spreadsheet's empty cells."""
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    rows = ((n, line.rstrip(",;\t ")) for n, line in lines if not line.startswith(_COMMENTS))
    return [row for row in rows if row[1]]
