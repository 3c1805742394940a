"""Numbers as English words. g2p-en knows fewer forms, and its own take two seconds to import."""

import re

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
SCALES = ("thousand", "million", "billion", "trillion", "quadrillion", "quintillion")
NUMBER_WORDS = frozenset([*_SMALL, *_TENS, "hundred"])
_IRREGULAR = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
_UNITS = {
    "$": (("dollar", "dollars"), ("cent", "cents")),
    "£": (("pound", "pounds"), ("penny", "pence")),
}
_LONGEST = 20  # characters; more are a code and not an amount
_DIGIT = re.compile("[0-9]")
_TIME = re.compile(
    r"(?<![\w:.,$£])([01]?[0-9]|2[0-3]):([0-5][0-9])(?![0-9:])( ?(?:[ap]\.?m\b|o'clock))?"
)
_NUMBER = re.compile(
    r"((?<![^\s(])[-−])?([$£])?([0-9]+(?:,[0-9]{3})*)(?:\.([0-9]+))?"
    rf"(?:(st|nd|rd|th|(?<=0)['’]?s)\b|\s+({'|'.join(SCALES)})\b)?"
)
_CODE = re.compile(
    r"[a-z][0-9]"
    r"|[a-z](?<!mid)(?<!pre)(?<!post)-[0-9]{3}(?![0-9]*0'?s\b)"  # not COVID-19 or mid-1990s
    r"|[a-z]-[0-9]+(?!(?:st|nd|rd|th|s)\b)[a-z]"  # not mid-19th
)
_RUN = re.compile(r"[a-z0-9-]+")


def say_numbers(text: str, say_codes: bool) -> str:
    """In lower-case text. A number with a leading zero, such as 007, is read digit by digit."""
    if not _DIGIT.search(text):
        return text
    if say_codes or not _CODE.search(text):
        return _say(text)
    parts, done = [], 0
    for run in _RUN.finditer(text):
        if _CODE.search(run[0]):
            parts += [_say(text[done : run.start()]), run[0]]
            done = run.end()
    return "".join(parts) + _say(text[done:])


def _say(text: str) -> str:
    text = _TIME.sub(lambda match: f" {' '.join(_time(*match.groups('')))} ", text)
    return _NUMBER.sub(lambda match: f" {' '.join(_signed(*match.groups('')))} ", text)


def _time(hours: str, minutes: str, after: str) -> list[str]:
    on_the_hour = [] if after else ["o'clock" if 0 < int(hours) <= 12 else "hundred"]
    return [*_count(int(hours), joint=[]), *(_pair(int(minutes)) or on_the_hour), after]


def _signed(minus: str, *rest: str) -> list[str]:
    return ["minus"] * bool(minus) + _read(*rest)


def _read(currency: str, whole: str, fraction: str, ending: str, scale: str) -> list[str]:
    if len(currency + whole) > _LONGEST or (whole[0] == "0" and not currency + ending):
        said = _digits(whole)
    else:
        amount = int(whole.replace(",", ""))
        if currency and len(fraction) in (0, 2) and not scale:
            return _money(amount, int(fraction or 0), *_UNITS[currency])
        is_ordinal = ending in ("st", "nd", "rd", "th")
        is_year = not (is_ordinal or currency or fraction or scale or "," in whole)
        said = _year(amount) if is_year else _count(amount, joint=["and"] * is_ordinal)
    said += ["point", *_digits(fraction)] if fraction else []
    if fraction and ending:  # such as 1.50s, for seconds
        said.append(ending)
    elif ending:
        said[-1] = _inflect(said[-1], "s" if ending.endswith("s") else "th")
    return [*said, scale, _UNITS[currency][0][1] if currency else ""]


def _digits(written: str) -> list[str]:
    return [_SMALL[int(digit)] for digit in written if digit != ","]


def _money(large: int, small: int, *units: tuple[str, str]) -> list[str]:
    parts = [(large, units[0])] * bool(large or not small) + [(small, units[1])] * bool(small)
    return [word for n, unit in parts for word in (*_count(n, joint=[]), unit[n != 1])]


def _year(number: int) -> list[str]:
    """A number that could be a year is read as one."""
    if not 1000 < number < 3000 or 2000 <= number < 2010:
        return _count(number, joint=[])
    return _count(number // 100, joint=[]) + (_pair(number % 100) or ["hundred"])


def _pair(number: int) -> list[str]:
    """The last two digits of a year or a time."""
    return ["oh"] * (number < 10) + _count(number, joint=[]) if number else []


def _count(number: int, joint: list[str]) -> list[str]:
    """`joint` stands before the tens and units, as in "a hundred and first"."""
    if number < 20:
        return [_SMALL[number]]
    if number < 100:
        return [_TENS[number // 10 - 2], *[_SMALL[number % 10]] * (number % 10 > 0)]
    scale = (len(str(number)) - 1) // 3
    size, name = (1000**scale, SCALES[scale - 1]) if scale else (100, "hundred")
    head, rest = divmod(number, size)
    tail = joint * (rest < 100) + _count(rest, joint) if rest else []
    return [*_count(head, joint), name, *tail]


def _inflect(word: str, ending: str) -> str:
    irregular = _IRREGULAR.get(word) if ending == "th" else None
    return irregular or re.sub("y$", "ie", word) + ending
