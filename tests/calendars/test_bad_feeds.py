import random

import pytest

from protonkit.plugin import ProtonkitError
from support.calendars import custom_zone, event, feed, span

NINE = span("20260610", "0900", "1000")
GOOD = event("Café Zürich", NINE)


def day(client):
    return client.call("calendar_events", start="2026-06-10", end="2026-06-11")


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["DTSTART:yesterday"],
        ["DTSTART:20260231T090000Z"],
        ["DTSTART:00010101T000000Z"],
        ["DTSTART:90000101T000000Z"],
        ["DTSTART:20260610T090000Z", "DURATION:P99999999999W"],
        [NINE, "RRULE:FREQ=SOMETIMES"],
        [NINE, "RRULE:FREQ=DAILY;INTERVAL=0"],
        [NINE, "RRULE:FREQ=SECONDLY"],
        [NINE, "RRULE:FREQ=SECONDLY;COUNT=999999999"],
        [NINE, "RRULE:FREQ=HOURLY;BYSETPOS=2"],
        [NINE, "RRULE:FREQ=DAILY;BYHOUR=99"],
        [NINE, "RRULE:FREQ=DAILY", "EXDATE:soon"],
    ],
)
def test_a_bad_event_is_named_and_hides_nothing(load, lines):
    result = day(load(event("Bad", *lines), GOOD))
    assert [row["title"] for row in result["events"]] == ["Café Zürich"]
    assert "Skipped 1 event" in result["notice"]
    assert result["skipped"][0]["title"] == "Bad"


def test_a_bad_occurrence_does_not_hide_its_series(load):
    change = event("Bad", "RECURRENCE-ID:20260611T070000Z", "DTSTART:later", uid="It")
    result = day(load(event("It", NINE, "RRULE:FREQ=DAILY;COUNT=2"), change))
    assert (result["events"][0]["title"], result["skipped"][0]["title"]) == ("It", "Bad")


def test_a_corrected_event_is_no_longer_reported(load):
    load(event("It"), GOOD)
    result = day(load(event("It", NINE), GOOD))
    assert len(result["events"]) == 2
    assert "notice" not in result


def test_an_endless_zone_definition_costs_only_its_zone(load):
    zone = custom_zone("Odd", "+0100", "+0200", rule="FREQ=SECONDLY")
    rows = day(load(zone, event("It", span("20260610", "0900", "1000", "Odd"))))["events"]
    assert "zone is unknown" in rows[0]["warning"]


def test_sloppy_blocks_are_still_read(load):
    client = load(
        event("Unclosed", NINE).replace("END:VEVENT\r\n", ""),
        event("Stray line", NINE, "this is no property", 'ATTENDEE;CN="Ana:mailto:a@x.test'),
        event("Backwards", span("20260610", "1000", "0900")),
        event("Odd parameter", "DTSTART;;TZID=Europe/London:20260610T080000"),
        event("From JavaScript", "DTSTART:2026-06-10T07:00:00.000Z"),
        f"BEGIN:VEVENT\r\n{NINE}\r\nEND:VEVENT\r\n",
        f"BEGIN:VTODO\r\nSUMMARY:A task\r\n{NINE}\r\nEND:VTODO\r\n",
    )
    rows = day(client)["events"]
    assert [row["start"][11:16] for row in rows] == ["09:00"] * 6
    assert "(no title)" in [row["title"] for row in rows]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\r\n", "\n").encode(),
        lambda text: text.replace("\r\n", "\r").encode(),
        lambda text: text.replace("\r\n", "\r\r\n").encode(),
        lambda text: text.replace("\r\n", "  \r\n\r\n").encode(),
        lambda text: f"\n {text.rstrip()}".encode(),
        lambda text: text.encode().replace(b"\xc3\xa9", b"\xc3\r\n \xa9"),
        lambda text: (feed() + text).encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(home, load, save):
    expected = day(load(GOOD))["events"]
    load()
    (home.root / "family.ics").write_bytes(save(feed(GOOD)))
    home.sync()
    assert day(home.local())["events"] == expected


def test_a_file_that_is_not_utf8_says_so(home, load):
    client = load()
    (home.root / "family.ics").write_bytes(feed(GOOD).encode("cp1252"))
    home.sync()
    assert "UTF-8" in day(client)["notice"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (feed(GOOD)[:-30], "cut short"),
        ("", "not a calendar"),
        ("PK\3\4", "zip"),
        (
            feed("BEGIN:VFREEBUSY\r\nFREEBUSY:20260610T090000Z/PT1H\r\nEND:VFREEBUSY\r\n"),
            "free/busy",
        ),
        (None, "not a file"),
    ],
)
def test_a_spoilt_file_leaves_the_last_good_copy(home, load, content, cause):
    client, file = load(GOOD), home.root / "family.ics"
    file.unlink() if content is None else file.write_bytes(content.encode())
    with pytest.raises(ProtonkitError, match=cause):
        home.sync()
    result = day(client)
    assert len(result["events"]) == 1
    assert "last good copy" in result["notice"]


def test_one_failing_calendar_does_not_hide_another(home, load):
    load(GOOD)
    files = {name: {"file": str(home.root / f"{name}.ics")} for name in ("gone", "family")}
    home.configure({"calendar": {"calendars": files}})
    result = day(home.local())
    assert [row["calendar"] for row in result["events"]] == ["family"]
    assert "'gone': Its events are missing" in result["notice"]
    assert "is not a file" in home.local().refusal("calendar_free", calendar="gone")


def test_every_mangled_event_is_shown_or_skipped(load):
    chance = random.Random(1)
    original = "\r\n".join(
        (
            *(NINE, "RRULE:FREQ=WEEKLY;BYDAY=WE,+1TH;BYMONTH=6;UNTIL=20260801T000000Z"),
            *("EXDATE:20260617T070000Z", "RDATE;VALUE=PERIOD:20260702T060000Z/PT2H", "SEQUENCE:1"),
            *('ATTENDEE;CN="A, B";ROLE=X:mailto:a@x.test', "BEGIN:VALARM", "TRIGGER:-PT5M"),
        )
    )
    blocks = []
    for number in range(600):
        text = list(original)
        for _ in range(3):
            text[chance.randrange(len(text))] = chance.choice(["", *'09:;,=/-"\\TZP\0é'])
        blocks.append(event(f"Event {number}", "".join(text)))
    client = load(*blocks)
    (status,) = client.call("status")["services"]["calendar"]["calendars"]
    assert f"Skipped {600 - status['events']} events" in status["notice"]
    for row in client.rows("calendar_events", "events", query="event"):
        assert client.call("calendar_event", id=row["id"])["start"] == row["start"]


def test_a_file_past_the_size_limit_is_refused_unread(home, load):
    load(GOOD)
    with (home.root / "family.ics").open("r+b") as file:
        file.truncate((100 << 20) + 1)
    with pytest.raises(ProtonkitError, match="over 100 MB"):
        home.sync()


def test_a_download_past_the_size_limit_is_stopped(home, server):
    server.behaviour = "without_end"
    home.configure({"calendar": {"calendars": {"family": {}}}}, {"calendar/family": server.link})
    with pytest.raises(ProtonkitError, match="over 100 MB"):
        home.sync()


def test_a_series_that_the_index_has_no_room_for_is_named(load, monkeypatch):
    monkeypatch.setattr("protonkit_calendar.indexing.MAX_OCCURRENCES", 10)
    result = day(load(*(event(title, NINE, "RRULE:FREQ=DAILY;COUNT=6") for title in "AB")))
    assert [row["title"] for row in result["events"]] == ["A"]
    assert "more occurrences than the index takes" in result["skipped"][0]["reason"]


def test_series_that_there_is_no_time_to_follow_are_said_to_be_missing(load, monkeypatch):
    monkeypatch.setattr("protonkit_calendar.snapshot.FAR_SECONDS", -1)
    client = load(event("It", NINE, "RRULE:FREQ=WEEKLY"))
    assert "missing this far ahead" in client.call("calendar_events", start="2090")["notice"]


def test_long_fields_and_lists_are_cut(load):
    client = load(event("long " * 300, NINE, *(f"CATEGORIES:{n}" for n in range(11)), uid="a"))
    (row,) = day(client)["events"]
    whole = client.call("calendar_event", id=row["id"])
    assert (len(row["title"]), len(whole["title"]), len(whole["categories"])) == (200, 1000, 10)


def test_only_the_first_month_of_a_long_event_is_compared_for_overlaps(load):
    term = event("Term", "DTSTART:20260601T000000", "DURATION:P90D")
    client = load(term, GOOD, event("Later", span("20260810", "0900", "1000")))
    rows = client.call("calendar_events", start="2026-06", end="2026-09")["events"]
    assert rows[0]["overlaps"] == ["Café Zürich"]
