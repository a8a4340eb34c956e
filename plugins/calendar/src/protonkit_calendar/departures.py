"""Where a series departs from its rule: occurrences that were deleted, changed or cancelled."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import cached_property
from typing import Any

from protonkit.kit.ical.details import cancelled
from protonkit.kit.ical.event import at_midnight
from protonkit_calendar.entry import Entry
from protonkit_calendar.expansion import Adapter, Expansion
from protonkit_calendar.model import DAY, END_OF_TIME, stamp, wall


class Departures:
    """A slot is where the rule put an occurrence, on the series' clock."""

    def __init__(self, events: Sequence[Entry]) -> None:
        self._first = first = events[0]
        removed = [] if first.replaces else first.removed
        self._named = [*removed, *(event.replaces for event in events if event.replaces)]
        self.slots = {event: self._slot(event.replaces) for event in events if event.replaces}
        self.removed = {self._slot(at) if isinstance(at, datetime) else at for at in removed}
        """Slots, and bare dates, which remove whatever falls on that day."""
        revisions = sorted(self.slots, key=lambda event: event.sequence)
        self._latest = {self.slots[event]: event for event in revisions}
        self._cancelled_from = self._find_cancelled_from()

    def is_deleted(self, event: Entry) -> bool:
        """Whether it changes an occurrence on a day that has been removed."""
        return event in self.slots and self.slots[event].date() in self.removed

    def is_cancelled(self, event: Entry) -> bool:
        """By its own status, by its series', or with an earlier one and all after that."""
        if cancelled(event.properties):
            return True
        return event in self.slots and self.slots[event] >= self._cancelled_from

    def days_off(self) -> list[str]:
        called_off = (slot for slot, event in self._latest.items() if cancelled(event.properties))
        return sorted({f"{slot:%Y-%m-%d}" for slot in (*self.removed, *called_off)})

    def _find_cancelled_from(self) -> datetime:
        if not self._first.replaces and cancelled(self._first.properties):
            return datetime.min
        endings = (
            slot
            for slot, event in self._latest.items()
            if event.replaces_later_ones and cancelled(event.properties)
        )
        return min(endings, default=datetime.max)

    def _slot(self, moment: date) -> datetime:
        """The one that a RECURRENCE-ID or an EXDATE names.

        Some programs give only its day, as a date or as a midnight on either clock.
        """
        first, exact = self._first, self._first.on_clock(moment)
        if not isinstance(first.start, datetime) or first.replaces:
            return exact
        if not isinstance(moment, datetime):
            day = moment
        elif exact.time() == first.start.time():
            return exact
        elif at_midnight(moment):
            day = moment.date()
        elif at_midnight(exact):
            day = exact.date()
        else:
            return exact
        if exact in self._slots_by_day.get(exact.date(), ()):
            return exact
        return min(self._slots_by_day.get(day, [exact]))

    @cached_property
    def _slots_by_day(self) -> dict[date, list[datetime]]:
        named = sorted(map(stamp, self._named))
        low, high = named[0] - 2 * DAY, min(named[-1], END_OF_TIME) + 2 * DAY
        plan: Any = Expansion([Adapter(self._first, self._first)])
        slots: dict[date, list[datetime]] = {}
        for slot in plan.rrule_between(wall(low), wall(high)):
            slots.setdefault(slot.date(), []).append(slot)
        return slots
