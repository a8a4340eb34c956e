"""The occurrences of the events that share a UID, from recurring-ical-events.

The library is given times without zones, all on the series' own clock. With zones it takes an
EXDATE at 09:00 UTC for the 09:00 of any zone, and ends a series early on a date-only UNTIL.
"""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import icalendar
import recurring_ical_events as library

from protonkit.kit.ical.details import cancelled, filled
from protonkit.kit.ical.event import at_midnight, later
from protonkit.kit.ical.faults import BadEvent
from protonkit_calendar.entry import Entry
from protonkit_calendar.model import DAY, stamp, wall

SERIES_SECONDS = 2.0
"""Processor time for following one series."""
MAX_EXCEPTIONS = 100
"""Each changed occurrence stores the list again."""


class Placed(NamedTuple):
    position: int
    """Of its event, among the series' `events`."""
    start: int
    end: int
    original: int | None
    """Where the rule put it. None for an event that happens once."""


def series_in(events: Sequence[Entry]) -> list["Series"]:
    """A UID names one series. Careless feeds give one to several events, and all are kept."""
    changes = [event for event in events if event.replaces]
    masters = [event for event in events if not event.replaces]
    if len(masters) > 1:
        latest = max(event.sequence for event in masters)
        distinct = {
            (stamp(event.start), event.properties.text("SUMMARY")): event
            for event in masters
            if event.sequence == latest
        }
        masters = sorted((distinct[key] for key in sorted(distinct)), key=lambda e: not e.rules)
    return [Series([*masters[:1], *changes]), *(Series([twin]) for twin in masters[1:])]


class Series:
    def __init__(self, events: Sequence[Entry]) -> None:
        self.events = events
        self._first = first = events[0]
        self.recurring = bool(first.rules or first.added or events[-1].replaces)

    @property
    def longest(self) -> int:
        """Seconds."""
        return max(stamp(event.end) - stamp(event.start) for event in self.events)

    @cached_property
    def pattern(self) -> dict[str, Any]:
        """How it repeats, and the days that were deleted or cancelled."""
        called_off = [slot for slot, event in self._changes.items() if self.is_cancelled(event)]
        days = sorted({f"{slot:%Y-%m-%d}" for slot in (*self._removed, *called_off)})
        latest = days[-MAX_EXCEPTIONS:]
        return filled(
            repeats=self._first.repeats, **{"except": latest}, more_except=len(days) - len(latest)
        )

    def is_cancelled(self, event: Entry) -> bool:
        """By its own status, by its series', or by that of an earlier one and all after it."""
        if cancelled(event.properties):
            return True
        return event in self._slots and self._slots[event] >= self._cancelled_from

    def outlasts(self, moment: int) -> bool:
        """Whether a rule may go on past this, with no count to end it."""
        return any(
            "COUNT" not in rule and (self._first.until(rule) or datetime.max) > wall(moment - DAY)
            for rule in self._first.rules
        )

    def starting(self, low: int, high: int) -> Iterator[Placed]:
        first = self._first
        if not self.recurring:
            yield Placed(0, stamp(first.start), stamp(first.end), None)
            return
        for rule in first.rules:
            if rule["FREQ"][0] in ("SECONDLY", "MINUTELY") and not rule.keys() & {"COUNT", "UNTIL"}:
                raise BadEvent("its rule repeats too often")
        try:
            adapters = [
                _Adapter(self._component(event), position)
                for position, event in enumerate(self.events)
                if not event.replaces or self._slots[event].date() not in self._removed_days
            ]
            for found in _Expansion(adapters).between(wall(low - DAY), wall(high + DAY)):
                if low <= (placed := self._placed(found)).start < high:
                    yield placed
        except (ValueError, TypeError, IndexError, OverflowError):
            raise BadEvent("its rule cannot be followed") from None

    @cached_property
    def _slots(self) -> dict[Entry, datetime]:
        """For each changed occurrence, where the rule put it."""
        return {event: self._slot(event.replaces) for event in self.events if event.replaces}

    @cached_property
    def _changes(self) -> dict[datetime, Entry]:
        """The latest revision of each changed occurrence."""
        return {self._slots[e]: e for e in sorted(self._slots, key=lambda e: e.sequence)}

    @cached_property
    def _cancelled_from(self) -> datetime:
        if not self._first.replaces and cancelled(self._first.properties):
            return datetime.min
        endings = (
            slot
            for slot, event in self._changes.items()
            if event.replaces_later_ones and cancelled(event.properties)
        )
        return min(endings, default=datetime.max)

    @cached_property
    def _removed(self) -> list[date]:
        """A bare date removes whatever falls on that day."""
        if self._first.replaces:
            return []
        return [self._slot(at) if isinstance(at, datetime) else at for at in self._first.removed]

    @cached_property
    def _removed_days(self) -> set[date]:
        return {day for day in self._removed if not isinstance(day, datetime)}

    def _slot(self, moment: date) -> datetime:
        """The occurrence that a RECURRENCE-ID or an EXDATE names, on the series' clock.

        Some programs give only its day, as a date or as a midnight on either clock.
        """
        first, exact = self._first, self._first.on_clock(moment)
        if first.all_day or first.replaces:
            return exact
        if not isinstance(moment, datetime):
            day = moment
        elif exact.time() == first.on_clock(first.start).time():
            return exact
        elif at_midnight(moment):
            day = moment.date()
        elif at_midnight(exact):
            day = exact.date()
        else:
            return exact
        margin = timedelta(days=2)
        near = sorted(self._unchanged.rrule_between(exact - margin, exact + margin))
        return exact if exact in near else next((at for at in near if at.date() == day), exact)

    @cached_property
    def _unchanged(self) -> "_Expansion":
        return _Expansion([_Adapter(self._planned(self._first), 0)])

    def _placed(self, found: Any) -> Placed:
        event = self.events[found.position]
        if found.by_rule:
            start = self._off_clock(found.start, event)
            end = _end(start, found.end - found.start)
            original = found.start - found.moved_by
        else:
            start, end = event.start, event.end
            original = self._slots[event]
        planned = self._off_clock(original, self._first)
        return Placed(found.position, stamp(start), stamp(end), stamp(planned))

    def _off_clock(self, moment: datetime, event: Entry) -> date:
        if event.all_day:
            return moment.date()
        return moment.replace(tzinfo=getattr(self._first.start, "tzinfo", event.zones.home))

    def _component(self, event: Entry) -> icalendar.Event:
        component = self._planned(event)
        if event.replaces:
            scope = {"RANGE": "THISANDFUTURE"} if event.replaces_later_ones else {}
            component.add("RECURRENCE-ID", self._slots[event], parameters=scope)
        else:
            for moment in self._removed:
                component.add("EXDATE", moment)
        return component

    def _planned(self, event: Entry) -> icalendar.Event:
        """Its times and rules, with no exceptions."""
        on_clock = self._first.on_clock
        component = icalendar.Event()
        start = on_clock(event.start, datetime.min.time())
        component.add("UID", "series")
        component.add("DTSTART", start)
        component.add("DTEND", start + _length(event.start, event.end))
        component.add("SEQUENCE", min(event.sequence, 2**31 - 1))
        for rule in event.rules:
            parts = {name: values for name, values in rule.items() if name != "UNTIL"}
            last = event.until(rule)
            component.add("RRULE", icalendar.vRecur({**parts, "UNTIL": [last]} if last else parts))
        for moment, end in event.added:
            added = (on_clock(moment), _length(moment, end)) if end else on_clock(moment)
            component.add("RDATE", [added])
        return component


def _length(start: date, end: date) -> timedelta:
    """The length that `later` turns back into this end."""
    same_kind = isinstance(start, datetime) == isinstance(end, datetime)
    if same_kind and not (end - start).seconds:
        return end - start
    return timedelta(seconds=max(0, stamp(end) - stamp(start)))


def _end(start: date, length: timedelta) -> date:
    return later(start, length) if isinstance(start, datetime) else start + length


class _Adapter(library.EventAdapter):
    def __init__(self, component: icalendar.Event, position: int) -> None:
        super().__init__(component)
        self.position = position


class _Found(NamedTuple):
    position: int
    by_rule: bool
    start: datetime
    end: datetime
    moved_by: timedelta

    def is_in_span(self, _start: datetime, _stop: datetime) -> bool:
        return True  # `Series.starting` decides, once the zones are back.


class _Expansion(library.Series):
    def occurrence(self, adapter: Any, start: Any = None, end: Any = None) -> Any:
        return _Found(adapter.position, start is not None, start, end, adapter.move_recurrences_by)
