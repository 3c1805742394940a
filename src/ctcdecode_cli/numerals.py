"""Numbers as English words. They are g2p-en's readings, without its two seconds of imports."""

import re

_NUMBER = re.compile(r"([$£]?)([0-9]+(?:,[0-9]{3})*)(?:\.([0-9]+))?((?:st|nd|rd|th)\b)?")
_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ("thousand", "million", "billion", "trillion", "quadrillion", "quintillion")
_IRREGULAR = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
_LONGEST = 20  # characters; more are a code and not an amount


def spell_numbers(text: str) -> str:
    """Amounts, years, decimals, ordinals, dollars and pounds. Codes are read digit by digit."""
    return _NUMBER.sub(lambda match: f" {' '.join(_read(*match.groups('')))} ", text)


def _read(currency: str, whole: str, fraction: str, ordinal: str) -> list[str]:
    unit = {"$": ["dollars"], "£": ["pounds"]}.get(currency, [])
    is_code = len(currency + whole) > _LONGEST or (whole[0] == "0" and not currency + ordinal)
    if is_code:
        said = _digits(whole)
    else:
        amount = int(whole.replace(",", ""))
        if currency == "$" and len(fraction) in (0, 2):
            return _dollars(amount, int(fraction or 0))
        said = _count(amount, joint=["and"]) if ordinal and not fraction else _amount(amount)
    said += ["point", *_digits(fraction)] if fraction else []
    return [*said[:-1], _ordinal(said[-1])] if ordinal else said + unit


def _digits(written: str) -> list[str]:
    return [_SMALL[int(digit)] for digit in written if digit != ","]


def _dollars(dollars: int, cents: int) -> list[str]:
    parts = [(dollars, "dollar")] * bool(dollars or not cents) + [(cents, "cent")] * bool(cents)
    return [word for n, unit in parts for word in (*_amount(n), unit + "s" * (n != 1))]


def _amount(number: int) -> list[str]:
    """One that could be a year is read as a year."""
    if not 1000 < number < 3000 or 2000 <= number < 2010:
        return _count(number, joint=[])
    century, year = divmod(number, 100)
    rest = ["oh"] * (year < 10) + _count(year, joint=[]) if year else ["hundred"]
    return _count(century, joint=[]) + rest


def _count(number: int, joint: list[str]) -> list[str]:
    """`joint` stands before the tens and units, as in "a hundred and first"."""
    if number < 20:
        return [_SMALL[number]]
    if number < 100:
        return [_TENS[number // 10 - 2], *[_SMALL[number % 10]] * (number % 10 > 0)]
    scale = (len(str(number)) - 1) // 3
    size, name = (1000**scale, _SCALES[scale - 1]) if scale else (100, "hundred")
    head, rest = divmod(number, size)
    tail = joint * (rest < 100) + _count(rest, joint) if rest else []
    return [*_count(head, joint), name, *tail]


def _ordinal(word: str) -> str:
    return _IRREGULAR.get(word) or re.sub("y$", "ie", word) + "th"
