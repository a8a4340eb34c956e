"""calendar_free."""

import math
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import islice
from typing import Annotated, NamedTuple, get_args

from pydantic import Field

from protonkit.kit.ical import WEEKDAYS
from protonkit.kit.paging import make_cursor, read_cursor
from protonkit.plugin import Context, InvalidInput, Json
from protonkit_calendar.model import DAY, local, stamp
from protonkit_calendar.settings import Day, read_hours, settings_of
from protonkit_calendar.tools import shared
from protonkit_calendar.tools.shared import End, Start, Zone

MAX_DAYS = 400
MAX_SLOTS = 100
MAX_WHOLE_DAYS_SHOWN = 20
ROUND_SECONDS = 300


class Span(NamedTuple):
    start: int
    end: int


def free(
    context: Context,
    start: Start = None,
    end: End = None,
    minutes: Annotated[int, Field(ge=1, le=MAX_DAYS * 1440)] = 30,
    timezone: Zone = None,
    hours: Annotated[str | None, Field(description="Such as 18:00-22:00.")] = None,
    weekends: bool = False,
    ignore_all_day: bool = False,
    calendar: str | None = None,
    cursor: str | None = None,
) -> Json:
    """Gaps of at least `minutes` in working hours in `timezone`; by default the next 7 days."""
    from protonkit_calendar.freshness import provenance
    from protonkit_calendar.snapshot import BUSY
    from protonkit_calendar.timeline import timeline

    settings, zone = settings_of(context), shared.read_zone(context, timezone)
    request = (start, end, minutes, timezone, hours, weekends, ignore_all_day, calendar)
    low, high = read_cursor(cursor, request) if cursor else _window(start, end, zone)
    hours, days = hours or settings.working_hours, settings.working_days
    days = get_args(Day) if weekends else days
    working = _merged(_working_time(low, high, zone, hours, days))
    with timeline(context, calendar, zone) as line:
        busy = [one for one in line.between(low, high, BUSY) if one.timed or not ignore_all_day]
        notice = "" if working else "The window holds no working time: set `hours` or `weekends`."
        about = provenance(line.snapshots, notice)
    gaps = _without(working, _merged(Span(one.start, one.end) for one in busy))
    long_enough = (gap for gap in gaps if gap.end - gap.start >= minutes * 60)
    slots = [_row(*gap, zone) for gap in islice(long_enough, MAX_SLOTS)]
    following = next(long_enough, None)
    whole_days = [one for one in busy if not one.timed][:MAX_WHOLE_DAYS_SHOWN]
    return {
        "slots": slots,
        "next_cursor": make_cursor([following.start, high], request) if following else None,
        "window": shared.window(low, high, zone),
        "hours": f"{hours}, {' '.join(days)}",
        # Proton marks no event as free, so a birthday blocks a day just as a holiday does.
        "blocked_all_day": [{"title": one.title, **shared.when(one, zone)} for one in whole_days],
        **about,
    }


def _window(start: str | None, end: str | None, zone: tzinfo) -> Span:
    start = (start or "today").strip()
    low = shared.read_moment(start, zone)
    if (high := shared.read_end(low, end, zone)) - low > MAX_DAYS * DAY:
        raise InvalidInput(f"The window is over {MAX_DAYS} days.", fix="Give an earlier `end`.")
    if start.lower() == "today":  # What has passed of it is not free.
        low = min(math.ceil(time.time() / ROUND_SECONDS) * ROUND_SECONDS, high)
    return Span(low, high)


def _working_time(
    low: int, high: int, zone: tzinfo, hours: str, days: Collection[str]
) -> Iterator[Span]:
    try:
        opens, closes = read_hours(hours)
    except ValueError as error:
        raise InvalidInput(f"{hours!r} is not a span of hours.", fix=f"Please {error}.") from None
    first = datetime.combine(local(low, zone).date(), datetime.min.time(), zone)
    for number in range(-1, (high - low) // DAY + 3):  # The night before may run into the window.
        midnight = first + timedelta(number)
        if get_args(Day)[midnight.weekday()] in days:
            yield Span(max(low, stamp(midnight + opens)), min(high, stamp(midnight + closes)))


def _merged(spans: Iterable[Span]) -> list[Span]:
    """Spans that come in order, with those that touch made one and the empty ones dropped."""
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(end, merged[-1].end))
        elif start < end:
            merged.append(Span(start, end))
    return merged


def _without(spans: Sequence[Span], taken: Sequence[Span]) -> Iterator[Span]:
    busy = deque(taken)
    for start, end in spans:
        while busy and busy[0].start < end:
            if busy[0].start > start:
                yield Span(start, busy[0].start)
            start = max(start, busy[0].end)
            if start > end:  # It goes on into the next span.
                break
            busy.popleft()
        if start < end:
            yield Span(start, end)


def _row(start: int, end: int, zone: tzinfo) -> Json:
    weekday = WEEKDAYS[local(start, zone).weekday()]
    return {**shared.span(start, end, zone), "weekday": weekday, "minutes": (end - start) // 60}
