import json
import os
import random
import re
from datetime import date, datetime, timedelta

import pytest

from support.calendars import event, feed, span

DAY = {"start": "2026-06-10", "end": "2026-06-11"}
MAIL = {"accounts": {"own": {"provider": "gmail", "address": "Me@example.test"}}}
DECLINED = "ATTENDEE;PARTSTAT=DECLINED:MAILTO:me@example.test"
WEDNESDAY = (
    event(
        "Dentist",
        span("20260610", "1000", "1100"),
        r"LOCATION:Hafenstraße 4\, Köln",
        'DESCRIPTION:<p>Bring the <a href="https://x.test/">xrays</a></p>',
        "ORGANIZER;CN=Dr Okafor:mailto:desk@clinic.test",
        'ATTENDEE;CN="Nair, Priya";PARTSTAT=TENTATIVE:mailto:priya@example.test',
        "X-PM-SESSION-KEY:c2VjcmV0",
        *("BEGIN:VALARM", "DESCRIPTION:Ringing", "UID:alarm", "TRIGGER:-PT15M", "END:VALARM"),
    ),
    event("Review", span("20260610", "1030", "1200")),
    event("Lunch", span("20260610", "1200", "1300")),
    event("Dropped", span("20260610", "1230", "1400"), "STATUS:CANCELLED"),
    event("Pitch", span("20260610", "1230", "1500"), DECLINED),
    event("Focus", span("20260610", "1230", "1600"), "TRANSP:TRANSPARENT"),
    event("Deadline", "DTSTART:20260610T140000Z"),
)


@pytest.fixture
def client(load):
    return load(*WEDNESDAY, settings={"addresses": ["Me <me@example.test>"]})


def titles(client, **arguments):
    return [row["title"] for row in client.rows("calendar_events", "events", **arguments)]


def gaps(client, **arguments):
    slots = client.rows("calendar_free", "slots", **arguments)
    return [f"{slot['start'][8:16]}-{slot['end'][11:16]}" for slot in slots]


def test_only_events_that_take_time_overlap(client):
    rows = client.call("calendar_events", **DAY)["events"]
    assert {row["title"]: row.get("overlaps") for row in rows} == {
        **{"Dentist": ["Review"], "Review": ["Dentist"]},
        **dict.fromkeys(["Lunch", "Focus", "Deadline"]),
    }


def test_overlaps_include_events_off_the_page_and_outside_the_search(client):
    for arguments in ({"limit": 1, **DAY}, {"query": "dentist"}):
        assert client.call("calendar_events", **arguments)["events"][0]["overlaps"] == ["Review"]


def test_calendars_clash_with_each_other_but_not_with_a_copy(home, load):
    load(*WEDNESDAY[:1])
    (home.root / "work.ics").write_bytes(feed(*WEDNESDAY[:2]).encode())
    files = {name: {"file": str(home.root / f"{name}.ics")} for name in ("family", "work")}
    home.configure({"calendar": {"calendars": files}})
    rows = home.local().call("calendar_events", **DAY)["events"]
    assert [row["overlaps"] for row in rows[:2]] == [["Review"], ["Review"]]
    assert titles(home.local(), calendar="Family", **DAY) == ["Dentist"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *((q, ["Dentist"]) for q in ("koln", "location:hafen*", "with:priya", "okafor", "xrays")),
        ("priya@example.test", ["Dentist"]),
        *((q, []) for q in ("href", "ringing", "c2VjcmV0", "title:priya", "dropped")),
        ("lunch OR review -dentist", ["Review", "Lunch"]),
        ("is:cancelled", ["Dropped"]),
        ("pitch", ["Pitch"]),
    ],
)
def test_search_covers_people_and_place_but_no_markup(client, query, expected):
    assert titles(client, query=query, **DAY) == expected
    assert sorted(titles(client, query=query)) == sorted(expected)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"query": "dentst"}, "Nothing matches dentst. Near words: dentist (1)."),
        ({"query": "dentist", "start": "2026-07"}, "1 event on other dates"),
        ({"query": "dropped"}, "add is:cancelled"),
        ({"query": "dentist lunch"}, "dentist (1), lunch (1)"),
        ({"query": "lunch is:cancelled"}, "lunch (1), is:cancelled (1)"),
    ],
)
def test_no_hits_come_with_help(client, arguments, hint):
    assert hint in client.call("calendar_events", **arguments)["help"]


def test_a_search_of_all_time_shows_a_series_once_at_its_next_date(load):
    soon = date.today() + timedelta(3)
    client = load(
        event("Choir", f"DTSTART;VALUE=DATE:{soon - timedelta(700):%Y%m%d}", "RRULE:FREQ=WEEKLY"),
        event("Choir trip", "DTSTART;VALUE=DATE:19990501"),
        event("Choir camp", "DTSTART;VALUE=DATE:20100501", "RRULE:FREQ=YEARLY;COUNT=3"),
    )
    rows = client.rows("calendar_events", "events", query="choir", limit=1)
    assert [row["start"] for row in rows] == [str(soon), "2012-05-01", "1999-05-01"]
    assert rows[0]["repeats"] == "every week"


def test_the_default_window_is_a_week_and_is_stated(load):
    result = load(event("Pills", "DTSTART;VALUE=DATE:20200101", "RRULE:FREQ=DAILY")).call(
        "calendar_events"
    )
    assert len(result["events"]) == 7
    assert result["window"]["start"][:10] == result["events"][0]["start"]


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Los_Angeles"])
def test_pages_of_any_size_give_the_same_rows(load, zone):
    client = load(
        *(
            event(
                f"Day {n}",
                "DTSTART;VALUE=DATE:20260601",
                "DURATION:P3D",
                "RRULE:FREQ=DAILY;COUNT=9",
            )
            for n in "ab"
        ),
        *(
            event(
                f"Hour {n}",
                span("20260601", "0000", "0100"),
                "RRULE:FREQ=HOURLY;INTERVAL=7;COUNT=30",
            )
            for n in "ab"
        ),
    )
    window = {"start": "2026-06-03", "end": "2040", "timezone": zone}
    whole = client.call("calendar_events", **window)["events"]
    assert len(whole) > 50
    for limit in (1, 2, 7):
        assert client.rows("calendar_events", "events", limit=limit, **window) == whole


def test_one_event_comes_whole_and_without_the_session_key(client):
    row = client.call("calendar_events", query="dentist")["events"][0]
    whole = client.call("calendar_event", id=row["id"], timezone="Europe/London")
    assert whole["start"] == "2026-06-10T09:00:00+01:00"
    assert whole["location"] == "Hafenstraße 4, Köln"
    assert whole["description"].startswith("Bring the xrays")
    assert whole["attendees"] == [
        {"name": "Nair, Priya", "address": "priya@example.test", "response": "tentative"}
    ]
    assert whole["reminders"] == ["15 minutes before the start"]
    assert whole["overlaps"][0]["title"] == "Review"
    assert "c2VjcmV0" not in json.dumps(whole)


def test_a_huge_event_is_paged_and_says_what_it_left_out(load):
    people = [f"ATTENDEE:mailto:person{n}@example.test" for n in range(3000)]
    client = load(
        event("Town hall", "DTSTART:20260610", f"DESCRIPTION:{'word ' * 30_000}end", *people)
    )
    id = client.call("calendar_events", **DAY)["events"][0]["id"]
    whole = client.call("calendar_event", id=id)
    assert len(whole["attendees"]) + whole["more_attendees"] == 3000
    assert client.whole("calendar_event", "description", id=id) == f"{'word ' * 30_000}end"


@pytest.mark.parametrize(
    ("line", "link"),
    [
        (
            "X-PM-CONFERENCE-URL;X-PM-HOST=a:https://meet.test/id#pwd-1",
            "https://meet.test/id#pwd-1",
        ),
        (
            "LOCATION:Online (https://us02web.zoom.us/j/1?pwd=x).",
            "https://us02web.zoom.us/j/1?pwd=x",
        ),
        (r"DESCRIPTION:Join\n<https://meet.google.com/a-b-c>", "https://meet.google.com/a-b-c"),
        ("DESCRIPTION:https://notzoom.us/j/1 https://meet.google.com.evil.test/a", None),
        ("CONFERENCE:javascript:alert(1)", None),
    ],
)
def test_rows_give_the_join_link(load, line, link):
    client = load(event("Call", "DTSTART:20260610", line))
    assert client.call("calendar_events", **DAY)["events"][0].get("join") == link


def test_free_time_ignores_cancelled_declined_and_transparent_events(client):
    assert gaps(client, **DAY) == ["10T09:00-10:00", "10T13:00-17:00"]
    assert gaps(client, minutes=61, **DAY) == ["10T13:00-17:00"]


def test_the_users_addresses_come_from_their_mail_accounts(home, load):
    assert "Pitch" in titles(load(*WEDNESDAY), **DAY)
    config = home.context().config.tables
    home.configure({**config, "other": MAIL})
    home.sync()
    assert "Pitch" not in titles(home.local(), **DAY)


def test_working_hours_are_those_of_the_zone_asked_for(client):
    assert gaps(client, timezone="Asia/Kolkata", **DAY) == ["10T09:00-13:30", "10T16:30-17:00"]
    assert gaps(client, hours="22:00-06:00", **DAY) == ["10T00:00-06:00", "10T22:00-00:00"]


def test_a_weekend_has_no_working_time_unless_asked(client):
    saturday = {"start": "2026-06-13", "end": "2026-06-14"}
    assert "no working time" in client.call("calendar_free", **saturday)["notice"]
    assert gaps(client, weekends=True, **saturday) == ["13T09:00-17:00"]


def test_whole_days_block_and_are_named(load):
    client = load(event("Leave", "DTSTART;VALUE=DATE:20260609", "DTEND;VALUE=DATE:20260612"))
    week = {"start": "2026-06-08", "end": "2026-06-13"}
    assert gaps(client, **week) == ["08T09:00-17:00", "12T09:00-17:00"]
    assert client.call("calendar_free", **week)["blocked_all_day"][0]["end"] == "2026-06-11"
    assert len(gaps(client, ignore_all_day=True, **week)) == 5


def test_free_time_is_paged_and_follows_the_clock_change(load):
    slots = load().rows("calendar_free", "slots", start="2026", end="2027", weekends=True)
    assert len(slots) == 365
    assert {(slot["start"][11:16], slot["minutes"]) for slot in slots} == {("09:00", 480)}


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("calendar_events", {"start": "2026-06-10", "end": "2026-06-10"}, "exclusive"),
        ("calendar_events", {"start": "10/06/2026"}, "year first"),
        ("calendar_events", {"timezone": "new york"}, "America/New_York"),
        ("calendar_events", {"timezone": "../../etc"}, "IANA"),
        ("calendar_events", {"calendar": "famly"}, "'family'"),
        ("calendar_events", {"query": "from:ana"}, "no operator"),
        ("calendar_events", {"query": "is:declind"}, "declined"),
        ("calendar_events", {"cursor": "abc"}, "cursor"),
        ("calendar_event", {"id": "nothing"}, "calendar_events"),
        ("calendar_free", {"hours": "9-5"}, "24-hour"),
        ("calendar_free", {"start": "2020", "end": "2030"}, "400 days"),
    ],
)
def test_a_bad_argument_gets_the_next_step(client, tool, arguments, advice):
    assert advice in client.refusal(tool, **arguments)


def test_every_answer_gives_the_age_of_the_file(home, client):
    file = home.root / "family.ics"
    os.utime(file, (0, file.stat().st_mtime - 3.5 * 86_400))
    assert "file has changed" in client.call("calendar_free")["notice"]
    home.sync()
    id = client.call("calendar_events", **DAY)["events"][0]["id"]
    for tool, arguments in (("events", {}), ("event", {"id": id}), ("free", {})):
        assert "saved 3 days ago" in client.call(f"calendar_{tool}", **arguments)["data_age"]


def test_a_refresh_drops_what_was_deleted_and_keeps_ids(load):
    before = load(*WEDNESDAY[:2]).call("calendar_events", **DAY)["events"]
    client = load(WEDNESDAY[1], WEDNESDAY[2])
    assert titles(client, query="dentist OR lunch") == ["Lunch"]
    assert client.call("calendar_event", id=before[1]["id"])["title"] == "Review"
    assert "deleted" in client.refusal("calendar_event", id=before[0]["id"])


def test_the_copy_is_encrypted_and_a_damaged_one_is_rebuilt(home, client):
    files = list(home.paths.cache.iterdir())
    assert not any(b"Dentist" in file.read_bytes() for file in files)
    for file in files:
        file.unlink()
    (home.paths.cache / "calendar-family.db").write_bytes(b"damaged" * 1000)
    assert titles(home.local(), query="dentist") == ["Dentist"]


def test_the_terminal_shows_an_agenda_by_day_and_no_markup(home, load):
    load(*WEDNESDAY[:2], event("[red]Trip\x1b[2J", "DTSTART:20260608", "DTEND:20260612"))
    shown = home.run("calendar", "events", "--start", "2026-06-10").stdout
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert lines[:2] == [
        "Wednesday 10 June 2026",
        "all day [red]Trip[2J (since Mon 8 Jun, until Thu 11 Jun)",
    ]
    assert lines[3:5] == ["10:00–11:00 Dentist", "overlaps Review"]
    assert "Nair, Priya" in home.run("calendar", "event", lines[5].split()[-1]).stdout
    assert (
        "12:00–17:00  5 h" in home.run("calendar", "free", "2026-06-10", "--ignore-all-day").stdout
    )


def test_overlaps_and_free_time_agree_with_counting_every_hour(load):
    chance, first = random.Random(3), datetime(2026, 6, 1)
    hours = {}
    for number in range(60):
        start = chance.randrange(-48, 720)
        hours[f"E{number}"] = set(range(start, start + chance.choice([1, 1, 2, 5, 30, 60])))
    client = load(
        *(
            event(
                title,
                f"DTSTART:{first + timedelta(hours=min(h)):%Y%m%dT%H%M%S}",
                f"DURATION:PT{len(h)}H",
            )
            for title, h in hours.items()
        )
    )
    june, month = {"start": "2026-06-01", "end": "2026-07-01"}, set(range(720))
    for row in client.rows("calendar_events", "events", limit=9, **june):
        others = sum(bool(hours[row["title"]] & taken & month) for taken in hours.values()) - 1
        assert len(row.get("overlaps", ())) + row.get("more_overlaps", 0) == others
    free = set()
    for slot in client.rows("calendar_free", "slots", weekends=True, **june):
        start = (datetime.fromisoformat(slot["start"][:19]) - first) // timedelta(hours=1)
        free |= set(range(start, start + slot["minutes"] // 60))
    assert free == {hour for hour in month if 9 <= hour % 24 < 17}.difference(*hours.values())


def test_a_series_with_every_date_deleted_is_not_said_to_be_elsewhere(load):
    rule = "RRULE:FREQ=DAILY;COUNT=1", "EXDATE;VALUE=DATE:20260610"
    client = load(event("Yoga", span("20260610", "0900", "1000"), *rule))
    assert client.call("calendar_events", query="yoga")["help"] == "Nothing matches yoga."


@pytest.mark.parametrize("start", [{}, {"start": "today"}])
def test_free_time_today_begins_no_earlier_than_now(load, start):
    client, now = load(), datetime.now().astimezone()
    slot = client.call("calendar_free", hours="00:00-24:00", weekends=True, **start)["slots"][0]
    assert timedelta() <= datetime.fromisoformat(slot["start"]) - now < timedelta(minutes=6)


def test_every_occurrence_lists_the_days_that_its_series_deleted_or_cancelled(load):
    rule = "RRULE:FREQ=DAILY;COUNT=4", "EXDATE:20260611T070000Z"
    client = load(
        event("Yoga", span("20260610", "0900", "1000"), *rule),
        event("Off", "RECURRENCE-ID:20260612T070000Z", "STATUS:CANCELLED", uid="Yoga"),
        event("Late", "RECURRENCE-ID:20260613T070000Z", "DTSTART:20260613T170000Z", uid="Yoga"),
    )
    rows = client.call("calendar_events", start="2026-06-10")["events"]
    listed = [client.call("calendar_event", id=row["id"])["except"] for row in rows]
    assert listed == [["2026-06-11", "2026-06-12"]] * 2


def test_a_meeting_keeps_its_overlaps_in_a_window_that_holds_only_part_of_it(client):
    rows = client.call("calendar_events", start="2026-06-10T10:00", end="2026-06-10T10:15")[
        "events"
    ]
    assert [(row["title"], row["overlaps"]) for row in rows] == [("Dentist", ["Review"])]


def test_an_end_in_the_past_is_refused_with_the_start_that_was_assumed(client):
    assert re.search(
        r"starts at \d{4}.*earlier `start`", client.refusal("calendar_free", end="2020")
    )


def test_a_join_link_wider_than_the_terminal_opens_whole(home, load):
    link = f"https://meet.example.test/{'a' * 100}"
    load(event("Call", span("20260610", "0900", "1000"), f"X-PM-CONFERENCE-URL:{link}"))
    home.env |= {"FORCE_COLOR": "1", "TERM": "xterm"}
    assert f";{link}\x1b" in home.run("calendar", "events", "call").stdout


def test_a_long_list_of_exceptions_keeps_the_latest_and_counts_the_rest(load):
    days = [date(2026, 6, 11) + timedelta(number) for number in range(130)]
    deleted = [f"EXDATE;VALUE=DATE:{day:%Y%m%d}" for day in days]
    client = load(event("Yoga", span("20260610", "0900", "1000"), "RRULE:FREQ=DAILY", *deleted))
    whole = client.call(
        "calendar_event", id=client.call("calendar_events", **DAY)["events"][0]["id"]
    )
    assert (whole["except"], whole["more_except"]) == ([str(day) for day in days[30:]], 30)
