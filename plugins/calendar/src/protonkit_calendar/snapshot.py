"""One calendar's index at one moment, seen from one time zone."""

import json
import time
from collections.abc import Iterator
from datetime import tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from protonkit.kit.fts import Where
from protonkit.kit.store import Connection
from protonkit_calendar.calendars import Calendar, State
from protonkit_calendar.model import (
    DAY,
    END_OF_TIME,
    LAST_YEAR,
    as_if_utc,
    occurrence_id,
    stamp,
    wall,
)

if TYPE_CHECKING:
    from protonkit.kit.ical.zones import Zones
    from protonkit_calendar.recurrence import Placed

FAR_SECONDS = 5
"""Processor time for following series past their stored occurrences, in one call."""
YEAR = 366 * DAY
BUSY = Where("busy")
EVERYTHING = Where("1")

_EVENT = "events.id, key, all_day, recurring, busy, title, repeats, brief"
_SELECT = f"SELECT start, finish, original, {_EVENT}"
_JOINED = "occurrences JOIN events ON events.id = event"

Position = tuple[Any, ...]
"""A place in an order of occurrences, from which the next page goes on."""


class Occurrence(NamedTuple):
    """Sorts as an agenda does. `start` and `end` are instants, also when it lasts all day."""

    start: int
    timed: bool
    end: int
    id: str
    key: str
    original: int | None
    busy: bool
    title: str
    repeats: str
    brief: str
    calendar: str
    event: int

    @property
    def position(self) -> Position:
        return self.start, self.timed, self.end, self.id


class Snapshot:
    def __init__(self, calendar: Calendar, db: Connection, zone: tzinfo) -> None:
        self.calendar = calendar
        self.db = db
        self.zone = zone
        self.state = State.load(db)
        self.unfinished = False
        """Whether some series was not followed as far as a request went."""
        self._stored_to = db.execute("SELECT min(stored_to) FROM endless").get
        self._seconds_left: float = FAR_SECONDS

    def between(self, low: int, high: int, where: Where) -> list[Occurrence]:
        """Those that touch this span, in no order."""
        # A date is stored as if in UTC, and so up to a day from where it begins here.
        inside = f"""
            start < iif(all_day, {as_if_utc(high, self.zone)}, {high})
            AND max(finish, start + 1) > iif(all_day, {as_if_utc(low, self.zone)}, {low})
            AND ({where.sql})"""
        rows = self.db.execute(
            f"""
            {_SELECT} FROM {_JOINED} WHERE start >= {low - 2 * DAY} AND start < {high + DAY}
                AND {inside}
            UNION ALL
            {_SELECT} FROM occurrences INDEXED BY long_occurrences
                CROSS JOIN events ON events.id = event
                WHERE finish - start > 86400 AND finish > {low - DAY} AND start < {low - 2 * DAY}
                AND {inside}
            """,
            where.values * 2,
        )
        found = [self._occurrence(*row) for row in rows]
        if self._stored_to is not None and high + DAY > self._stored_to:
            far = self._unstored(low, high, where)
            found += (o for o in far if o.start < high and max(o.end, o.start + 1) > low)
        return found

    def reach(self, low: int, high: int, where: Where, count: int) -> int:
        """The end of a span from `low` that holds about `count` occurrences, at most `high`."""
        nth = self.db.execute(
            f"SELECT start + 1 FROM {_JOINED} WHERE start BETWEEN ? AND ? AND ({where.sql})"
            " ORDER BY start LIMIT 1 OFFSET ?",
            (low, high, *where.values, count),
        ).get
        if self._stored_to is not None and self._stored_to < high and low < END_OF_TIME:
            high = min(high, max(low, self._stored_to - YEAR - DAY) + YEAR)
        return high if nth is None else min(high, int(nth))

    def nearest(self, today: int, where: Where) -> list[Occurrence]:
        """For each event, its next occurrence or else its last."""
        rows = self.db.execute(
            f"""
            {_SELECT} FROM events CROSS JOIN occurrences ON event = events.id AND start = coalesce(
                (SELECT min(start) FROM occurrences WHERE event = events.id
                    AND start >= iif(all_day, {as_if_utc(today, self.zone)}, {today})),
                (SELECT max(start) FROM occurrences WHERE event = events.id))
            WHERE {where.sql}
            """,
            where.values,
        )
        return [self._occurrence(*row) for row in rows]

    def find(self, key: str, original: int | None) -> Occurrence | None:
        sql = f"{_SELECT} FROM {_JOINED} WHERE key = ? AND original = ?"
        if row := self.db.execute(f"{sql} LIMIT 1", (key, original or 0)).get:
            return self._occurrence(*row)
        if original is None or abs(original) > END_OF_TIME:
            return None
        near = self.between(original - YEAR, original + YEAR, Where("key = ?", (key,)))
        return next((found for found in near if found.original == original), None)

    def details(self, occurrence: Occurrence) -> dict[str, Any]:
        sql = "SELECT value FROM details WHERE event = ?"
        return dict(json.loads(self.db.execute(sql, (occurrence.event,)).get))

    def count(self, where: Where = EVERYTHING) -> int:
        """A series counts once."""
        sql = f"SELECT count(DISTINCT key) FROM events WHERE {where.sql}"
        return int(self.db.execute(sql, where.values).get)

    @cached_property
    def skipped(self) -> list[tuple[str, str]]:
        """Titles, and why they are not in the index."""
        return list(self.db.execute("SELECT title, reason FROM skipped"))

    def _occurrence(self, start: int, end: int, original: int, *event: Any) -> Occurrence:
        row, key, all_day, recurring, busy, title, repeats, brief = event
        if all_day:
            start, end = (stamp(wall(edge).replace(tzinfo=self.zone)) for edge in (start, end))
        planned = original if recurring else None
        return Occurrence(
            start=start,
            timed=not all_day,
            end=end,
            id=occurrence_id(key, planned),
            key=key,
            original=planned,
            busy=busy,
            title=title,
            repeats=repeats,
            brief=brief,
            calendar=self.calendar.name,
            event=row,
        )

    def _unstored(self, low: int, high: int, where: Where) -> Iterator[Occurrence]:
        rows: Any = self.db.execute(
            f"""
            SELECT first_event, events.id - first_event, {_EVENT}
            FROM endless CROSS JOIN events ON events.id BETWEEN first_event AND last_event
            WHERE stored_to < ? AND ({where.sql})
            """,
            (high + DAY, *where.values),
        )
        by_series: dict[int, dict[int, Any]] = {}
        for series, position, *event in rows:
            by_series.setdefault(series, {})[position] = event
        self.unfinished |= bool(by_series) and high > END_OF_TIME
        for series, events in by_series.items():
            # Not in the rows above, which would repeat all the blocks for each changed occurrence.
            stored_to, longest, blocks = self.db.execute(
                "SELECT stored_to, longest, blocks FROM endless WHERE first_event = ?", (series,)
            ).get
            since = max(stored_to, low - DAY - longest)
            for position, start, end, original in self._follow(blocks, since, high + DAY):
                if position in events:
                    yield self._occurrence(start, end, original or 0, *events[position])

    def _follow(self, blocks: str, low: int, high: int) -> Iterator["Placed"]:
        from protonkit_calendar.far import in_year

        for year in range(wall(low).year, min(wall(high).year, LAST_YEAR) + 1):
            began = time.thread_time()
            if self._seconds_left < 0 or (found := in_year(blocks, self._zones, year)) is None:
                self.unfinished, found = True, []
            self._seconds_left -= time.thread_time() - began
            yield from (placed for placed in found if low <= placed.start < high)

    @cached_property
    def _zones(self) -> "Zones":
        from protonkit_calendar.far import zones_of

        head, definitions = self.db.execute("SELECT head, zones FROM surroundings").get
        return zones_of(head, definitions, self.calendar.context.zone)
