"""Several calendars as one."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import tzinfo
from typing import NamedTuple

from protonkit.kit.fts import Where
from protonkit.plugin import Context, Unavailable
from protonkit_calendar.calendars import calendars_of, named
from protonkit_calendar.freshness import provenance
from protonkit_calendar.model import DAY, END_OF_TIME
from protonkit_calendar.snapshot import BUSY, Occurrence, Position, Snapshot

FIRST_READ_SECONDS = 20
CLASH_DAYS = 31
"""How much of a longer event is compared with others."""


@dataclass(frozen=True)
class Timeline:
    snapshots: Sequence[Snapshot]
    zone: tzinfo

    def between(self, low: int, high: int, where: Where) -> list[Occurrence]:
        return sorted(found for s in self.snapshots for found in s.between(low, high, where))

    def page(
        self, low: int, high: int, where: Where, after: Position, count: int
    ) -> list[Occurrence]:
        """The first `count` past a position. A window of any length costs only what is shown."""
        found: list[Occurrence] = []
        low = max(low, after[0]) if after else low
        while low < high and len(found) < count:
            reach = min(snapshot.reach(low, high, where, count) for snapshot in self.snapshots)
            found += (o for o in self.between(low, reach, where) if o.position > after)
            low, after = reach, found[-1].position if found else after
        return found[:count]

    def one_a_series(self, today: int, where: Where) -> list[tuple[Position, Occurrence]]:
        """What is to come, soonest first, and then the past, latest first."""

        def rank(hit: Occurrence) -> Position:
            past = hit.end <= today
            return past, -hit.start if past else hit.start, hit.id

        hits = (hit for snapshot in self.snapshots for hit in snapshot.nearest(today, where))
        first: dict[str, Occurrence] = {}
        for hit in sorted(hits, key=rank):
            first.setdefault(hit.key, hit)
        return [(rank(hit), hit) for hit in first.values()]

    def clashes(
        self, shown: Sequence[Occurrence], low: int = -END_OF_TIME, high: int = END_OF_TIME
    ) -> dict[str, list[Occurrence]]:
        """By id, the others that take some of the same time.

        Whole days and free time clash with nothing.
        """
        spans = [_compared(one, low, high) for one in shown if one.busy and one.timed]
        found = {}
        for group in _close_together(sorted(spans)):
            around = self.between(group[0].start, max(span.end for span in group), BUSY)
            others = [other for other in around if other.timed and other.start < other.end]
            starts = [other.start for other in others]
            running: list[Occurrence] = []
            seen = 0
            for start, end, one in group:
                begun = bisect_left(starts, start)
                running = [o for o in (*running, *others[seen:begun]) if o.end > start]
                seen = begun
                during = others[begun : bisect_left(starts, end)]
                found[one.id] = [o for o in (*running, *during) if not _same(one, o)]
        return found


class _Span(NamedTuple):
    start: int
    end: int
    of: Occurrence


def _compared(one: Occurrence, low: int, high: int) -> _Span:
    """All of a meeting, however little of it is in the window. Of a longer event, that part."""
    if one.end - one.start <= DAY:
        return _Span(one.start, one.end, one)
    start = max(one.start, low)
    return _Span(start, min(one.end, high, start + CLASH_DAYS * DAY), one)


def _same(one: Occurrence, other: Occurrence) -> bool:
    """Itself, or its copy in another calendar."""
    if one.calendar == other.calendar:
        return one.id == other.id
    return (one.start, one.end, one.title) == (other.start, other.end, other.title)


def _close_together(spans: Sequence[_Span]) -> list[list[_Span]]:
    groups: list[list[_Span]] = []
    for span in spans:
        if span.start < span.end:
            if not groups or span.start - groups[-1][-1].start > DAY:
                groups.append([])
            groups[-1].append(span)
    return groups


@contextmanager
def timeline(context: Context, name: str | None, zone: tzinfo) -> Iterator[Timeline]:
    """Of one calendar or of all. Waits only for a calendar that has never been tried."""
    calendars = [named(context, name)] if name else calendars_of(context)
    untried = [calendar for calendar in calendars if not calendar.state().tried]
    for calendar in untried:
        calendar.read_once(FIRST_READ_SECONDS / len(untried))
    with ExitStack() as stack:
        snapshots = [Snapshot(c, stack.enter_context(c.cache.read()), zone) for c in calendars]
        if all(snapshot.state.as_of is None for snapshot in snapshots):
            raise Unavailable(provenance(snapshots)["notice"])
        yield Timeline(snapshots, zone)
