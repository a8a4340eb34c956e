"""The occurrences of the events that share a UID."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import cached_property
from typing import Any, NamedTuple

from protonkit.kit.ical.details import filled
from protonkit.kit.ical.event import later
from protonkit.kit.ical.faults import BadEvent
from protonkit_calendar.departures import Departures
from protonkit_calendar.entry import Entry
from protonkit_calendar.expansion import Adapter, Expansion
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
    def departures(self) -> Departures:
        return Departures(self.events)

    @cached_property
    def pattern(self) -> dict[str, Any]:
        """How it repeats, and the days that were deleted or cancelled."""
        days = self.departures.days_off()
        latest = days[-MAX_EXCEPTIONS:]
        return filled(
            repeats=self._first.repeats, **{"except": latest}, more_except=len(days) - len(latest)
        )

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
            for found in Expansion(self._adapters).between(wall(low - DAY), wall(high + DAY)):
                if low <= (placed := self._placed(found)).start < high:
                    yield placed
        except (ValueError, TypeError, IndexError, OverflowError):
            raise BadEvent("its rule cannot be followed") from None

    @cached_property
    def _adapters(self) -> list[Adapter]:
        departures = self.departures
        return [
            Adapter(
                event,
                self._first,
                position=position,
                slot=departures.slots.get(event),
                removed=() if event.replaces else departures.removed,
            )
            for position, event in enumerate(self.events)
            if not departures.is_deleted(event)
        ]

    def _placed(self, found: Any) -> Placed:
        event = self.events[found.position]
        if found.by_rule:
            start = self._off_clock(found.start, event)
            length = found.end - found.start
            end = later(start, length) if isinstance(start, datetime) else start + length
            original = found.start - found.moved_by
        else:
            start, end = event.start, event.end
            original = self.departures.slots[event]
        planned = self._off_clock(original, self._first)
        return Placed(found.position, stamp(start), stamp(end), stamp(planned))

    def _off_clock(self, moment: datetime, event: Entry) -> date:
        if event.all_day:
            return moment.date()
        return moment.replace(tzinfo=getattr(self._first.start, "tzinfo", event.zones.home))
