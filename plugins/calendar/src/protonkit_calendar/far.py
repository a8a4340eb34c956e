"""Series without an end, in the years past their stored occurrences."""

import json
from datetime import date, tzinfo
from functools import lru_cache

from protonkit.kit.ical import Document
from protonkit.kit.ical.faults import BadEvent, bounded
from protonkit.kit.ical.zones import Zones
from protonkit_calendar.entry import Entry
from protonkit_calendar.model import stamp
from protonkit_calendar.recurrence import SERIES_SECONDS, Placed, Series


@lru_cache(maxsize=16)
def zones_of(head: str, definitions: str, user: tzinfo) -> Zones:
    return Zones(Document(head, json.loads(definitions), []), user)


@lru_cache(maxsize=64)
def _series(blocks: str, zones: Zones) -> Series:
    return Series([Entry(block, zones) for block in json.loads(blocks)])


@lru_cache(maxsize=2048)
def in_year(blocks: str, zones: Zones, year: int) -> list[Placed] | None:
    """None if following the series that far takes too long."""
    series = _series(blocks, zones)
    try:
        with bounded(SERIES_SECONDS):
            return list(series.starting(stamp(date(year, 1, 1)), stamp(date(year + 1, 1, 1))))
    except BadEvent:
        return None
