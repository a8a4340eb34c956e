"""Events as recurring-ical-events takes them.

The library is given times without zones, all on the series' own clock. With zones it takes an
EXDATE at 09:00 UTC for the 09:00 of any zone, and ends a series early on a date-only UNTIL.
"""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

import icalendar
import recurring_ical_events as library

from protonkit_calendar.entry import Entry
from protonkit_calendar.model import stamp


class Adapter(library.EventAdapter):
    def __init__(
        self,
        event: Entry,
        first: Entry,
        *,
        position: int = 0,
        slot: datetime | None = None,
        removed: Iterable[date] = (),
    ) -> None:
        """`first` sets the series' clock. A changed occurrence has the `slot` that it replaces."""
        component = icalendar.Event()
        start = first.on_clock(event.start, time())
        component.add("UID", "series")
        component.add("DTSTART", start)
        component.add("DTEND", start + _length(event.start, event.end))
        component.add("SEQUENCE", min(event.sequence, 2**31 - 1))
        if slot:
            scope = {"RANGE": "THISANDFUTURE"} if event.replaces_later_ones else {}
            component.add("RECURRENCE-ID", slot, parameters=scope)
        for rule in event.rules:
            parts = {name: values for name, values in rule.items() if name != "UNTIL"}
            last = event.until(rule)
            component.add("RRULE", icalendar.vRecur({**parts, "UNTIL": [last]} if last else parts))
        for moment in removed:
            component.add("EXDATE", moment)
        for moment, end in event.added:
            added = first.on_clock(moment)
            component.add("RDATE", [(added, _length(moment, end)) if end else added])
        super().__init__(component)
        self.position = position


class Found(NamedTuple):
    position: int
    by_rule: bool
    start: datetime
    end: datetime
    moved_by: timedelta

    def is_in_span(self, _start: datetime, _stop: datetime) -> bool:
        return True  # The caller decides, once the zones are back.


class Expansion(library.Series):
    def occurrence(self, adapter: Any, start: Any = None, end: Any = None) -> Any:
        return Found(adapter.position, start is not None, start, end, adapter.move_recurrences_by)


def _length(start: date, end: date) -> timedelta:
    """The length that `later` turns back into this end."""
    same_kind = isinstance(start, datetime) == isinstance(end, datetime)
    if same_kind and not (end - start).seconds:
        return end - start
    return timedelta(seconds=max(0, stamp(end) - stamp(start)))
