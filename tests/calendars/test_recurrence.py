import tracemalloc
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import recurring_ical_events

from support.calendars import custom_zone, event, feed, span

BERLIN = "TZID=Europe/Berlin"
NINE = span("20260323", "0900", "1000")


def starts(client, start="2026-01-01", end="2027-01-01", **arguments):
    rows = client.rows("calendar_events", "events", start=start, end=end, **arguments)
    return [row["start"][5:16].replace("T", " ") for row in rows]


SERIES = {
    "keeps its time across a clock change": (
        [NINE, "RRULE:FREQ=WEEKLY;COUNT=2"],
        ["03-23 09:00", "03-30 09:00"],
    ),
    "in UTC stays in UTC": (
        ["DTSTART:20260323T090000Z", "RRULE:FREQ=WEEKLY;COUNT=2"],
        ["03-23 10:00", "03-30 11:00"],
    ),
    "includes the whole day of a date-only UNTIL": (
        [NINE, "RRULE:FREQ=DAILY;UNTIL=20260324"],
        ["03-23 09:00", "03-24 09:00"],
    ),
    "reads an UNTIL without Z on its own clock": (
        [
            span("20260323", "0900", "1000", "America/New_York"),
            "RRULE:FREQ=DAILY;UNTIL=20260324T090000",
        ],
        ["03-23 14:00", "03-24 14:00"],
    ),
    "matches an EXDATE in another zone by instant": (
        [NINE, "RRULE:FREQ=DAILY;COUNT=3", "EXDATE;TZID=Asia/Tokyo:20260324T170000"],
        ["03-23 09:00", "03-25 09:00"],
    ),
    "reads an EXDATE whose zone's name holds a colon and commas": (
        [
            *(NINE, "RRULE:FREQ=DAILY;COUNT=3"),
            "EXDATE;TZID=(UTC+01:00) Amsterdam, Berlin:20260323T090000,20260324T090000",
        ],
        ["03-25 09:00"],
    ),
    "does not take an EXDATE in UTC for local time": (
        [NINE, "RRULE:FREQ=HOURLY;COUNT=3", "EXDATE:20260323T090000Z"],
        ["03-23 09:00", "03-23 11:00"],
    ),
    "drops the day of a date-only EXDATE": (
        [NINE, "RRULE:FREQ=DAILY;COUNT=3", "EXDATE;VALUE=DATE:20260323,20260324,"],
        ["03-25 09:00"],
    ),
    "adds listed dates and periods": (
        [NINE, f"RDATE;{BERLIN}:20260401T120000", "RDATE;VALUE=PERIOD:20260402T060000Z/PT2H"],
        ["03-23 09:00", "04-01 12:00", "04-02 08:00"],
    ),
    "ends on a count with a leading zero": (
        [NINE, "RRULE:RSCALE=GREGORIAN;SKIP=OMIT;FREQ=DAILY;COUNT=02"],
        ["03-23 09:00", "03-24 09:00"],
    ),
    "skips months without a 31st": (
        [span("20260131", "0900", "1000"), "RRULE:FREQ=MONTHLY;COUNT=3"],
        ["01-31 09:00", "03-31 09:00", "05-31 09:00"],
    ),
    "takes BYSETPOS for the nth weekday": (
        [span("20260113", "0900", "1000"), "RRULE:FREQ=MONTHLY;BYDAY=TU;BYSETPOS=2;COUNT=2"],
        ["01-13 09:00", "02-10 09:00"],
    ),
    "survives spaces, small letters and extensions in its rule": (
        [NINE, "RRULE:freq=weekly; BYDAY=MO, TU;X-THING=1;BYMONTH=;COUNT=2;"],
        ["03-23 09:00", "03-24 09:00"],
    ),
    "of whole days ends on Outlook's local midnight in UTC": (
        ["DTSTART;VALUE=DATE:20260629", "RRULE:FREQ=DAILY;UNTIL=20260629T220000Z"],
        ["06-29", "06-30"],
    ),
    "of whole days ends on the last second of a day in UTC": (
        ["DTSTART;VALUE=DATE:20260629", "RRULE:FREQ=DAILY;UNTIL=20260629T235959Z"],
        ["06-29"],
    ),
    "of whole days drops an EXDATE with a time": (
        [
            "DTSTART;VALUE=DATE:20260629",
            "RRULE:FREQ=DAILY;COUNT=2",
            f"EXDATE;{BERLIN}:20260630T000000",
        ],
        ["06-29"],
    ),
    "from before 1970 goes on": (["DTSTART;VALUE=DATE:16040714", "RRULE:FREQ=YEARLY"], ["07-14"]),
}


@pytest.mark.parametrize("case", SERIES)
def test_a_series(load, case):
    lines, expected = SERIES[case]
    assert starts(load(event("It", *lines), head="X-WR-TIMEZONE:Europe/Berlin\r\n")) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Pacific Standard Time", "18:00"),
        ("Pacific Standard Time 1", "18:00"),
        ("/mozilla.org/20050126_1/America/New_York", "15:00"),
        ("america/new_york", "15:00"),
        ("US/Eastern", "15:00"),
        ('"(UTC+00:00) Dublin, Edinburgh, Lisbon, London"', "10:00"),
        ("(UTC+00:00) Dublin, Edinburgh, Lisbon, London", "10:00"),
        ("GMT+0530", "05:30"),
        ("GMT+05:30", "05:30"),
        ("UTC", "11:00"),
        ('"tzone://Microsoft/Utc"', "11:00"),
        ("tzone://Microsoft/Utc", "11:00"),
        ("Customized Time Zone", "07:00"),
    ],
)
def test_zone_names_are_understood(load, name, expected):
    zone = custom_zone("Customized Time Zone", "+0300", "+0400")
    client = load(event("It", span("20260701", "0900", "1000", name)), zone)
    assert starts(client) == [f"07-01 {expected}"]


def test_an_unknown_zone_is_flagged(load):
    client = load(event("It", span("20260701", "0900", "1000", "Middle Earth")))
    assert "zone is unknown" in client.call("calendar_events", query="it")["events"][0]["warning"]


def test_the_zone_database_overrules_a_feed_that_holds_only_todays_rules(load):
    zone = custom_zone("Europe/Berlin", "+0100", "+0200")
    client = load(zone, event("It", span("19951010", "0900", "1000")))
    assert client.call("calendar_events", query="it")["events"][0]["start"].endswith(
        "09:00:00+01:00"
    )


def test_a_time_without_a_zone_is_in_the_calendars_zone_or_else_the_users(load):
    floating = event("It", "DTSTART:20260701T090000")
    assert starts(load(floating)) == ["07-01 09:00"]
    assert starts(load(floating, head="X-WR-TIMEZONE:Europe/London\r\n")) == ["07-01 10:00"]


@pytest.mark.parametrize("rule", [[], ["RRULE:FREQ=YEARLY;COUNT=2"]])
def test_an_event_in_the_skipped_hour_keeps_its_length(load, rule):
    client = load(event("It", span("20260329", "0230", "0330"), *rule))
    row = client.call("calendar_events", start="2026-03-29")["events"][0]
    length = datetime.fromisoformat(row["end"]) - datetime.fromisoformat(row["start"])
    assert length == timedelta(hours=1)


def moved(original, *lines):
    return event("Moved", f"RECURRENCE-ID;{original}", *lines, uid="It")


def test_a_moved_occurrence_leaves_one_window_enters_another_and_keeps_its_id(load):
    series = event("It", NINE, "RRULE:FREQ=WEEKLY;COUNT=2", "SEQUENCE:5")
    before = load(series).call("calendar_events", start="2026-03-30")["events"][0]
    change = moved(
        "TZID=Asia/Tokyo:20260330T160000", span("20260601", "1100", "1200"), "SEQUENCE:1"
    )
    client = load(change, series)
    assert starts(client, "2026-03-24", "2026-04-30") == []
    assert starts(client, "2026-06-01", "2026-06-02") == ["06-01 11:00"]
    whole = client.call("calendar_event", id=before["id"])
    assert (whole["title"], whole["moved_from"]) == ("Moved", before["start"])


def test_a_change_to_this_and_later_occurrences_moves_them_all(load):
    change = moved(
        f"RANGE=THISANDFUTURE;{BERLIN}:20260324T090000", span("20260324", "1100", "1200")
    )
    client = load(event("It", NINE, "RRULE:FREQ=DAILY;COUNT=3"), change)
    assert starts(client) == ["03-23 09:00", "03-24 11:00", "03-25 11:00"]


def test_a_cancelled_occurrence_needs_no_start_of_its_own(load):
    change = moved(f"{BERLIN}:20260324T090000", "STATUS:CANCELLED")
    assert starts(load(event("It", NINE, "RRULE:FREQ=DAILY;COUNT=2"), change)) == ["03-23 09:00"]


def test_cancelling_a_series_cancels_its_moved_occurrences(load):
    change = moved(f"{BERLIN}:20260324T090000", span("20260324", "1100", "1200"), "SEQUENCE:3")
    client = load(event("It", NINE, "RRULE:FREQ=DAILY;COUNT=2", "STATUS:CANCELLED"), change)
    assert starts(client) == []
    assert starts(client, query="is:cancelled") == ["03-23 09:00", "03-24 11:00"]
    assert client.call("calendar_free", start="2026-03-24")["slots"][0]["minutes"] == 480


def test_cancelling_this_and_later_occurrences_cancels_the_moved_ones_among_them(load):
    client = load(
        event("It", NINE, "RRULE:FREQ=DAILY"),
        moved(f"{BERLIN}:20260324T090000", span("20260401", "1100", "1200")),
        moved(f"RANGE=THISANDFUTURE;{BERLIN}:20260325T090000", "STATUS:CANCELLED"),
        moved(f"{BERLIN}:20260326T090000", span("20260320", "1100", "1200")),
    )
    assert starts(client) == ["03-23 09:00", "04-01 11:00"]


@pytest.mark.parametrize("deleted", ["VALUE=DATE:20260324", f"{BERLIN}:20260324T090000"])
def test_deleting_a_moved_occurrence_removes_it(load, deleted):
    change = moved(f"{BERLIN}:20260324T090000", span("20260326", "1100", "1200"))
    series = event("It", NINE, "RRULE:FREQ=DAILY;COUNT=2", f"EXDATE;{deleted}")
    assert starts(load(series, change)) == ["03-23 09:00"]


@pytest.mark.parametrize("second", ["RRULE:FREQ=DAILY;COUNT=2", f"RDATE;{BERLIN}:20260324T150000"])
@pytest.mark.parametrize(
    "day",
    [
        "VALUE=DATE:20260324",
        f"{BERLIN}:20260324T000000",
        "VALUE=DATE-TIME:20260324T000000Z",
        "VALUE=DATE-TIME:20260323T230000Z",
    ],
)
def test_a_date_or_a_midnight_names_that_days_occurrence(load, second, day):
    before = load(event("It", NINE, second)).call("calendar_events", start="2026-03-24")["events"]
    client = load(event("It", NINE, second), moved(day, span("20260324", "1100", "1200")))
    assert starts(client) == ["03-23 09:00", "03-24 11:00"]
    assert client.call("calendar_event", id=before[0]["id"])["moved_from"] == before[0]["start"]
    assert starts(load(event("It", NINE, second, f"EXDATE;{day}"))) == ["03-23 09:00"]


def test_a_midnight_at_which_the_series_happens_names_that_very_occurrence(load):
    twice_a_day = (
        span("20260323", "0500", "0600", "America/Los_Angeles"),
        "RRULE:FREQ=HOURLY;INTERVAL=12;COUNT=3",
    )
    change = moved("VALUE=DATE-TIME:20260324T000000Z", "STATUS:CANCELLED")
    assert starts(load(event("It", *twice_a_day), change)) == ["03-23 13:00", "03-24 13:00"]


def test_an_occurrence_without_its_series_is_shown(load):
    assert starts(load(moved(f"{BERLIN}:20260301T090000", NINE))) == ["03-23 09:00"]


def test_the_latest_revision_wins_and_different_events_with_one_uid_all_stay(load):
    client = load(
        event("Old", NINE, "SEQUENCE:1", uid="a"),
        event("New", span("20260324", "0900", "1000"), "SEQUENCE:2", uid="a"),
        *(event("Bins", f"DTSTART;VALUE=DATE:2026040{day}", uid="b") for day in (1, 2, 2)),
    )
    assert starts(client) == ["03-24 09:00", "04-01", "04-02"]


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/Los_Angeles", "Pacific/Kiritimati"])
def test_a_whole_day_has_the_same_date_and_id_in_every_zone(load, zone):
    client = load(event("It", "DTSTART;VALUE=DATE:20250329", "RRULE:FREQ=YEARLY"))
    days = [
        client.call("calendar_events", start=f"2026-03-{n}", end=f"2026-03-{n + 1}", timezone=zone)
        for n in (28, 29, 30)
    ]
    assert [len(day["events"]) for day in days] == [0, 1, 0]
    assert days[1]["events"] == client.call("calendar_events", start="2026-03-29")["events"]


def test_events_that_are_already_running_are_in_the_window(load):
    client = load(
        event("Term", "DTSTART;VALUE=DATE:20260101", "DTEND;VALUE=DATE:20260701"),
        event("Night", "DTSTART:20260322T200000Z", "DURATION:PT10H"),
        event("Over", span("20260322", "2300", "2359")),
    )
    assert starts(client, "2026-03-23", "2026-03-24") == ["01-01", "03-22 21:00"]


def test_a_series_without_an_end_answers_for_any_year(load):
    client = load(event("It", "DTSTART;VALUE=DATE:20200714", "RRULE:FREQ=YEARLY"))
    rows = client.rows("calendar_events", "events", start="2020", end="2100", limit=7)
    assert [row["start"] for row in rows] == [f"{year}-07-14" for year in range(2020, 2100)]
    assert client.call("calendar_event", id=rows[-1]["id"])["start"] == "2099-07-14"
    assert "past 2199" in client.call("calendar_events", start="2300", end="9000")["notice"]


def test_a_far_year_of_a_much_changed_series_takes_little_memory(load):
    days = (f"{date(2026, 3, 24) + timedelta(number):%Y%m%d}" for number in range(300))
    notes = f"DESCRIPTION:{'Joining instructions. ' * 100}"
    changes = [moved(f"{BERLIN}:{day}T090000", span(day, "1100", "1200"), notes) for day in days]
    client = load(event("It", NINE, "RRULE:FREQ=DAILY"), *changes)
    tracemalloc.start()
    try:
        assert starts(client, "2040-01-01", "2040-01-02") == ["01-01 09:00"]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 50 << 20


def test_plain_series_agree_with_the_library_used_directly(load):
    rules = ("DAILY;INTERVAL=9", "WEEKLY;BYDAY=MO,FR", "MONTHLY;BYDAY=-1SU", "YEARLY;COUNT=30")
    zones = ("America/Santiago", "Australia/Lord_Howe", "Europe/London")
    blocks = [
        event(f"{rule[:4]} {zone}", span("20240112", "0715", "0800", zone), f"RRULE:FREQ={rule}")
        for rule in rules
        for zone in zones
    ]
    year, berlin = date.today().year + 5, ZoneInfo("Europe/Berlin")  # Across the stored years' end.
    window = datetime(year, 1, 1, tzinfo=berlin), datetime(year + 2, 1, 1, tzinfo=berlin)
    expected = sorted(
        (found["SUMMARY"], found.start.timestamp(), found.end.timestamp())
        for found in recurring_ical_events.of(feed(*blocks)).between(*window)
    )
    rows = load(*blocks).rows("calendar_events", "events", start=str(year), end=str(year + 2))
    assert expected == sorted(
        (
            row["title"],
            *(datetime.fromisoformat(row[edge]).timestamp() for edge in ("start", "end")),
        )
        for row in rows
    )


def test_a_daily_meeting_in_a_zone_of_outlooks_own_keeps_to_that_zones_clock(load):
    own = "Customized Time Zone"
    client = load(
        custom_zone(own, "+0100", "+0200"),
        event("Stand-up", span("20150105", "0900", "0915", own), "RRULE:FREQ=DAILY"),
    )
    assert [start[-5:] for start in starts(client)] == ["09:00"] * 365


def test_a_zones_rule_applies_on_the_day_that_it_ends(load):
    rule = "FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3;UNTIL=20260329T010000Z"
    summers = [event(year, span(f"{year}0701", "0900", "1000", "Own")) for year in ("2026", "2027")]
    client = load(custom_zone("Own", "+0100", "+0200", rule), *summers)
    assert starts(client, end="2028") == ["07-01 09:00", "07-01 10:00"]


def test_outlooks_whole_days_from_midnight_to_midnight_stay_on_their_dates(load):
    pacific = "TZID=Pacific Standard Time"
    times = f"DTSTART;{pacific}:20260610T000000", f"DTEND;{pacific}:20260612T000000"
    client = load(event("Away", *times, "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"))
    (row,) = client.call("calendar_events", query="away")["events"]
    assert (row["start"], row["end"], row["all_day"]) == ("2026-06-10", "2026-06-11", True)
