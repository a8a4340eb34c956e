"""The [calendar] table of the config."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from protonkit.kit.config import Config, Name, Table, UserPath
from protonkit.plugin import Context

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

_CLOCK = r"\s*(\d{1,2})(?:[:.]([0-5]\d))?\s*"


def read_hours(text: str) -> tuple[timedelta, timedelta]:
    """Both ends, from midnight. Hours that end before they begin run into the next day."""
    if found := re.fullmatch(f"{_CLOCK}[-–]{_CLOCK}", text):
        first_hour, first_minute, last_hour, last_minute = found.groups()
        first = timedelta(hours=int(first_hour), minutes=int(first_minute or 0))
        last = timedelta(hours=int(last_hour), minutes=int(last_minute or 0))
        # "9-5" is no night shift, but it is not ours to guess.
        if first.days == 0 and last <= timedelta(1) and (last > first or last_minute):
            return first, last if last > first else last + timedelta(1)
    raise ValueError("give hours on the 24-hour clock, such as '09:00-17:00'")


def _hours(text: str) -> str:
    read_hours(text)
    return text


class Source(Table):
    file: UserPath | None = None
    """Without one, the calendar's link is the secret calendar/NAME."""


class Settings(Table):
    calendars: dict[Name, Source] = Field(default_factory=dict)
    addresses: tuple[str, ...] | None = None
    working_hours: Annotated[str, AfterValidator(_hours)] = "09:00-17:00"
    working_days: tuple[Day, ...] = ("mon", "tue", "wed", "thu", "fri")
    download_seconds: Annotated[float, Field(gt=0, le=3600)] = 120


def settings_of(context: Context) -> Settings:
    return context.shared(_read)


def _read(context: Context) -> Settings:
    return context.config.table("calendar", Settings)


def own_addresses(config: Config) -> frozenset[str]:
    """Those of the `addresses` setting or, without it, of every account in the config."""
    given = config.table("calendar", Settings).addresses
    entries = _account_entries(dict(config.tables)) if given is None else given
    return frozenset(entry.rpartition("<")[2].strip("> ").lower() for entry in entries)


def _account_entries(table: dict[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _account_entries(value)
        elif key in ("address", "identities"):
            yield from map(str, value if isinstance(value, list) else [value])
