"""Sums of money in text, however their digits are grouped."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

_CODES = (
    "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SGD|HKD|MXN|BRL|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|TRY"
    "|RUB|UAH|INR|KRW|ILS|ZAR|AED|THB"
)
_WRITTEN = {
    "EUR": "€ Euro euro euros", "GBP": "£ ￡", "CHF": "Fr.", "USD": "US$", "CAD": "CA$ C$",
    "AUD": "AU$ A$", "NZD": "NZ$", "HKD": "HK$", "SGD": "S$", "MXN": "MX$", "BRL": "R$",
    "PLN": "zł", "CZK": "Kč", "HUF": "Ft", "RON": "lei", "TRY": "₺", "RUB": "₽ руб",
    "UAH": "₴ грн", "INR": "₹ Rs.", "KRW": "₩", "ILS": "₪", "JPY": "円", "CNY": "元", "¥": "￥",
}  # fmt: skip
_SIGNS = {sign: code for code, signs in _WRITTEN.items() for sign in signs.split()}
SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"),
    "¥": ("JPY", "CNY"),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
}
_CURRENCY = "|".join([_CODES, *map(re.escape, [*_SIGNS, *SHARED_SIGNS]), r"kr\."])
_SPACE = "[ \xa0\u202f\u2009]"
_FIRST_DIGIT = r"\d(?<![\d,]\d)(?<![\d\s$€£]\.\d)"
_GROUPED = (
    r"\d{0,2}(?:(?:,\d\d(?=,))*+(?:,\d{3})++|(?:\.\d{3})++|(?:['’]\d{3})++"
    rf"|(?:{_SPACE}\d{{3}}(?!\d))++)"
)
# The French write 12€50 and 12 € 50. What follows tells cents from the start of something else.
_AFTER_CENTS = (
    rf"{_SPACE}*+(?:\Z|[\r\n|;)!]|[.,](?!\d)"
    r"|(?i:ttc|ht|par|pour|le|au|à|de|en|sur|et|a|est|chez|cts?|cent(?:ime)?s?)(?:\s|[.,]|\Z))"
)
_EURO_AND_SPACE = rf"{_SPACE}?(?:€|euros?){_SPACE}"
_CENTS = rf"[.,]\d\d?|€\d\d|{_EURO_AND_SPACE}\d\d(?={_AFTER_CENTS})|[.,][-–]{{1,2}}"
_NUMBER = re.compile(rf"{_FIRST_DIGIT}(?:{_GROUPED}|\d{{0,11}})(?:{_CENTS})?+(?![.,]?\d)", re.ASCII)
_BEFORE = re.compile(rf"([-−]?)(?<![A-Za-z])({_CURRENCY}){_SPACE}{{0,3}}(?:\| )?([-−]?)\Z")
_AFTER = re.compile(rf"{_SPACE}?({_CURRENCY})(?![A-Za-z\d])")
_ANY_CURRENCY = re.compile(rf"(?<![A-Za-z])(?:{_CODES}|[€£$])(?![A-Za-z])")
_DECIMALS = re.compile(rf"(?:[.,€]|{_EURO_AND_SPACE})(\d\d?)\Z")
_MEASURE = re.compile(r"\s?(?:%|(?i:km|mi|miles|kg|g|lbs?|oz|l|kwh|m³|[gm]b|h|hrs?|hours|min)\b)")
# Not a hyphen, nor the end of a line of dashes that leads to the amount.
_MINUS = re.compile(r"(?<![\w-])[-−]")
_MOST_NUMBERS = 3000


class Amount(NamedTuple):
    value: str
    """An exact decimal, such as `1234.56`."""
    currency: str
    """An ISO code, one of `SHARED_SIGNS`, or nothing where the text gives none."""
    written: str
    start: int
    end: int


def amounts(text: str) -> Iterator[Amount]:
    """Each number that has a currency beside it, or two decimal places."""
    taken = 0
    for number in islice(_NUMBER.finditer(text), _MOST_NUMBERS):
        (start, end), written = number.span(), number[0]
        decimals = _DECIMALS.search(written)
        before = _BEFORE.search(text, max(taken, start - 8), start)
        after = _AFTER.match(text, end)
        negative = bool(start and _MINUS.match(text, start - 1))
        if "€" in written or "euro" in written:
            sign = "€"
        elif before and not (after and after[1] in SHARED_SIGNS.get(before[2], ())):
            sign, negative = before[2], bool(before[3] or _MINUS.match(text, before.start()))
        elif after:
            sign, end = after[1], after.end()
        elif decimals and len(decimals[1]) == 2 and not _MEASURE.match(text, end):
            sign = ""
        else:
            continue
        whole = re.sub(r"\D", "", written[: decimals.start()] if decimals else written)
        value = ("-" if negative else "") + (whole.lstrip("0") or "0")
        value += f".{decimals[1]}" if decimals else ""
        yield Amount(value, _code(sign), written, before.start() if before else start, end)
        taken = end


def sole_currency(text: str) -> str:
    """The currency of a text that names only one."""
    named = {_code(sign) for sign in _ANY_CURRENCY.findall(text)}
    return named.pop() if len(named) == 1 else ""


def meaning_of(sign: str, text: str, domain: str) -> str | None:
    """The currency that a shared sign stands for, if the text or the sender's country tells."""
    codes = SHARED_SIGNS[sign]
    named = [code for code in codes if code in text and re.search(rf"\b{code}\b", text)]
    # An ISO currency code starts with its country's code.
    named = named or [code for code in codes if domain.endswith(f".{code[:2].lower()}")]
    return named[0] if len(named) == 1 else None


def _code(sign: str) -> str:
    return _SIGNS.get(sign, sign.rstrip("."))
