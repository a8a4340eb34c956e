"""The calendar on a large feed, beside icalendar and recurring-ical-events used directly."""

import os
import random
import tempfile
import time
from datetime import date, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from benchmarks.options import options
from benchmarks.timing import median_ms, report
from support.calendars import FeedServer, event, feed, span
from support.home import ZONE, Home, eventually

SIZES = {"small": 2000, "large": 15_000}
TOPICS = ("Budget", "Dentist", "Review", "Lunch", "Choir", "Planning", "Interview", "Zürich trip")
RULES = ("WEEKLY", "WEEKLY;INTERVAL=2", "MONTHLY", "YEARLY", "WEEKLY;BYDAY=MO,WE,FR")


def invent(count, chance):
    """Eight years back and two ahead. One in twenty repeats, and a tenth of those never ends."""
    for number in range(count):
        day = date.today() + timedelta(chance.randrange(-8 * 365, 2 * 365))
        hour, zone = chance.randrange(7, 20), chance.choice([ZONE, ZONE, "America/New_York"])
        lines = [
            span(f"{day:%Y%m%d}", f"{hour:02}00", f"{hour:02}45", zone),
            f"LOCATION:Room {chance.randrange(50)}",
            f"DESCRIPTION:Notes on {chance.choice(TOPICS)} for item{number}",
            *(
                f"ATTENDEE;CN=Person {n}:mailto:p{n}@example.test"
                for n in chance.sample(range(200), number % 3)
            ),
        ]
        if number % 20 == 0:
            ending = f";UNTIL={day + timedelta(365):%Y%m%d}T235959Z" if number % 200 else ""
            lines.append(f"RRULE:FREQ={chance.choice(RULES)}{ending}")
        yield event(f"{chance.choice(TOPICS)} {number}", *lines)


def once(work):
    """Wall and processor milliseconds, and the result."""
    wall, cpu = time.perf_counter(), time.thread_time()
    result = work()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.thread_time() - cpu), result


def main():
    given = options(__doc__)
    blocks = list(invent(SIZES[given.size], random.Random(given.seed)))
    with tempfile.TemporaryDirectory() as root, Home(root) as home, FeedServer(home.root) as server:
        for environment in (os.environ, home.env):
            environment |= {"SSL_CERT_FILE": str(server.certificate), "no_proxy": "127.0.0.1"}
        home.configure({"calendar": {"calendars": {"big": {}}}}, {"calendar/big": server.link})
        refreshes(home, server, blocks)
        queries(home, server)


def refreshes(home, server, blocks):
    server.body = feed(*blocks)
    report("feed", len(server.body) / 1e6, "MB")
    first, cpu, _ = once(home.sync)
    report("first download and parse", first, "ms")
    report("  processor time", cpu, "ms")
    for name, body in (
        ("unchanged", server.body),
        ("new DTSTAMPs and order", feed(*blocks[::-1]).replace("DTSTAMP:2026", "DTSTAMP:2027")),
        ("one event changed", feed(*blocks).replace("item7\r", "item seven\r")),
    ):
        server.body = body
        wall, cpu, _ = once(home.sync)
        report(f"refresh, {name}", wall, "ms", goal=round(first / 10))
        report("  processor time", cpu, "ms")
    report("index", sum(f.stat().st_size for f in home.paths.cache.iterdir()) / 1e6, "MB")


def queries(home, server):
    today, zone = date.today(), ZoneInfo(ZONE)
    week = {"start": str(today), "end": str(today + timedelta(7)), "limit": 500}
    bounds = [datetime.fromisoformat(week[edge]).replace(tzinfo=zone) for edge in ("start", "end")]
    wall, _, direct = once(
        lambda: recurring_ical_events.of(icalendar.Calendar.from_ical(server.body))
    )
    report("libraries directly: parse", wall, "ms")
    report("libraries directly: a week, warm", median_ms(lambda: direct.between(*bounds), 3), "ms")
    expected = sorted((e["SUMMARY"], e.start.timestamp()) for e in direct.between(*bounds))

    client, local = home.serve(), home.local()
    rows = client.rows("calendar_events", "events", **week)
    assert expected == sorted(
        (row["title"], datetime.fromisoformat(row["start"]).timestamp()) for row in rows
    )
    assert client.call("calendar_events", query="item11")["total"] == 1
    assert client.call("calendar_event", id=rows[0]["id"])["title"] == rows[0]["title"]
    report("events in the week", len(rows), "")
    _, cpu, _ = once(lambda: median_ms(lambda: local.call("calendar_events", **week), 49))
    report("a week, in process, processor time", cpu / 50, "ms")
    for name, tool, arguments, goal in (
        ("a week", "events", week, 10),
        ("a week five years ago", "events", {"start": str(today - timedelta(1826))}, 10),
        ("first page of all time", "events", {"start": "1900", "end": "2100"}, None),
        ("a week in twenty years", "events", {"start": str(today.year + 20)}, None),
        ("search, rare word", "events", {"query": "item11"}, None),
        ("search, common word", "events", {"query": "budget"}, None),
        ("one event", "event", {"id": rows[0]["id"]}, None),
        ("free time in a week", "free", {}, 10),
    ):
        call = partial(client.call, f"calendar_{tool}", **arguments)
        report(f"MCP: {name}", median_ms(call, 11), "ms", goal)
    for words in (["events"], ["event", rows[0]["id"]], ["free"]):
        run = partial(home.run, "calendar", *words)
        assert run().returncode == 0
        report(f"CLI: {words[0]}", median_ms(run, 3), "ms")

    server.behaviour, seen = "silent", len(server.requests)
    home.start("sync")
    eventually(lambda: len(server.requests) > seen)
    call = partial(client.call, "calendar_events", **week)
    report("MCP: a week while a download hangs", median_ms(call), "ms", goal=10)


if __name__ == "__main__":
    main()
