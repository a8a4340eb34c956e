"""calendar_events."""

from datetime import tzinfo
from typing import Annotated

from pydantic import Field

from protonkit.kit.paging import PAGE_CHARS, fitting, make_cursor, read_cursor
from protonkit.plugin import Context, Json
from protonkit_calendar.tools import shared
from protonkit_calendar.tools.shared import End, Start, Zone

ROWS_CHARS = PAGE_CHARS - 4000
"""Several failing calendars make a long notice."""


def events(
    context: Context,
    query: Annotated[
        str, Field(description='Words, "phrases", OR, -, title: location: with: is:cancelled')
    ] = "",
    start: Start = None,
    end: End = None,
    calendar: str | None = None,
    timezone: Zone = None,
    limit: Annotated[int, Field(ge=1, le=500)] = 100,
    cursor: str | None = None,
) -> Json:
    """List events with what they overlap; by default the next 7 days, without declined ones.

    A query with no start or end searches all time: a row a series, upcoming first. An all-day
    row's `end` is its last day.
    """
    from protonkit_calendar.calendars import calendars_of
    from protonkit_calendar.freshness import provenance
    from protonkit_calendar.search import help_for, read_query, shown_for
    from protonkit_calendar.timeline import timeline

    zone, parsed = shared.read_zone(context, timezone), read_query(query)
    where, searching = shown_for(parsed), bool(parsed.parts)
    all_time = searching and not start and not end
    request = (query, start, end, calendar, timezone)
    # A cursor carries the window, or "today" would move between pages.
    low, high, *after = (
        read_cursor(cursor, request) if cursor else _window(start, end, zone, searching)
    )
    with timeline(context, calendar, zone) as line:
        if all_time:
            hits = line.one_a_series(low, where)
            result: Json = {"total": len(hits)}
            found = {at: hit for at, hit in hits if at > tuple(after)}
        else:
            result = {"window": shared.window(low, high, zone)}
            page = line.page(low, high, where, tuple(after), limit + 1)
            found = {hit.position: hit for hit in page}
        shown = list(found.values())[:limit]
        clashes = line.clashes(shown) if all_time else line.clashes(shown, low, high)
        rows = [shared.row(one, zone, clashes.get(one.id, ())) for one in shown]
        for row, one in zip(rows, shown, strict=True):
            if len(calendars_of(context)) > 1:
                row["calendar"] = one.calendar
            if all_time:
                row["repeats"] = one.repeats
        result["events"] = rows = fitting(rows, ROWS_CHARS)
        if len(rows) < len(found):
            last = list(found)[len(rows) - 1]
            result["next_cursor"] = make_cursor([low, high, *last], request)
        if searching and not found and not cursor:
            result["help"] = help_for(parsed, line.snapshots)
        return result | provenance(line.snapshots)


def _window(start: str | None, end: str | None, zone: tzinfo, searching: bool) -> list[int]:
    """A search leaves open the side that has no date."""
    open_start = searching and end and not start
    low = shared.EARLIEST if open_start else shared.read_moment(start or "today", zone)
    high = shared.LATEST if searching and not end else shared.read_end(low, end, zone)
    return [low, high]
