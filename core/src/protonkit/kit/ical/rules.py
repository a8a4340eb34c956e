"""Recurrence rules: read, and put in words."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from icalendar import vRecur

from protonkit.kit.ical import WEEKDAYS
from protonkit.kit.ical.faults import BadEvent

Rule = dict[str, list[Any]]

_DAY_NAMES = {name[:2].upper(): name for name in WEEKDAYS}
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_UNITS = {
    "SECONDLY": "second",
    "MINUTELY": "minute",
    "HOURLY": "hour",
    "DAILY": "day",
    "WEEKLY": "week",
    "MONTHLY": "month",
    "YEARLY": "year",
}
# These say nothing about dates, and dateutil refuses them or takes them for the end.
_IDLE_PART = re.compile(r"X-.*|RSCALE=GREGORIAN|SKIP=OMIT|COUNT=(?:-.*|0+)|.*=")
_NUMBERED = {
    "BYYEARDAY": "on day",
    "BYWEEKNO": "in week",
    "BYHOUR": "at hour",
    "BYMINUTE": "at minute",
    "BYSECOND": "at second",
}


def read_rule(text: str) -> Rule:
    parts = "".join(text.upper().split()).split(";")
    kept = [part for part in parts if not _IDLE_PART.fullmatch(part)]
    try:
        rule: Rule = dict(vRecur.from_ical(";".join(kept)))
        if (
            rule["FREQ"][0] in _UNITS
            and rule.get("INTERVAL", [1])[0] > 0
            and all(1 <= month <= 12 for month in rule.get("BYMONTH", ()))
            and all(isinstance(until, date) for until in rule.get("UNTIL", ()))
        ):
            return rule
    except (ValueError, KeyError):
        pass
    raise BadEvent("its rule cannot be read")


def in_words(rule: Rule, last_day: date | None) -> str:
    """Such as "every 2 weeks on Monday and Thursday, until 2026-06-30"."""
    unit, interval = _UNITS[rule["FREQ"][0]], rule.get("INTERVAL", [1])[0]
    words = [f"every {unit}" if interval == 1 else f"every {interval} {unit}s"]
    days, positions = _days(rule), _listed([_ordinal(n) for n in rule.get("BYSETPOS", ())])
    if days:
        words.append(f"on the {positions} {days}" if positions else f"on {days}")
    if months := rule.get("BYMONTH"):
        words.append(f"in {_listed([_MONTHS[month - 1] for month in months])}")
    words += [f"{label} {_listed(rule[part])}" for part, label in _NUMBERED.items() if part in rule]
    if positions and not days:
        words.append(f"(only the {positions})")
    ending = f", until {last_day}" if last_day else ""
    if times := rule.get("COUNT"):
        ending += ", once" if times[0] == 1 else f", {times[0]} times"
    return " ".join(words) + ending


def _days(rule: Rule) -> str:
    picking = "BYSETPOS" in rule
    joiner = "or" if picking else "and"
    codes = rule.get("BYDAY", [])
    if sorted(codes) == ["FR", "MO", "TH", "TU", "WE"]:
        weekdays = "weekday" if picking else "weekdays"
    else:
        weekdays = _listed([_weekday(code) for code in codes], joiner)
    if not (numbers := rule.get("BYMONTHDAY")):
        return weekdays
    dates = f"the {_listed([_ordinal(number) for number in numbers], joiner)} day"
    if weekdays:
        dates += f" if it is {weekdays}"
    return f"of {dates}" if picking else dates


def _weekday(code: str) -> str:
    name = _DAY_NAMES[code[-2:]]
    return f"the {_ordinal(int(code[:-2]))} {name}" if code[:-2].strip("+-") else name


def _ordinal(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_ordinal(-number)} to last"
    suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _listed(items: Sequence[object], joiner: str = "and") -> str:
    names = [str(item) for item in items]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else "".join(names)
