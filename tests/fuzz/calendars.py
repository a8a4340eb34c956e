"""Reading a calendar: lines, invitations, rules, zones, and series up to their occurrences."""

from contextlib import suppress
from datetime import date, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from fuzz import Target, text
from protonkit.kit.ical import decode_calendar, read_invitation, split
from protonkit.kit.ical.faults import BadEvent, bounded
from protonkit.kit.ical.rules import in_words, read_rule
from protonkit.kit.ical.zones import Zones
from protonkit.kit.paging import MAX_RESULT_CHARS, to_json
from protonkit_calendar.entry import Entry
from protonkit_calendar.feed import by_uid, whole_calendar
from protonkit_calendar.link import Link
from protonkit_calendar.model import local, stamp
from protonkit_calendar.recurrence import series_in
from support.calendars import CACHE_KEY, PASSPHRASE_KEY, custom_zone, event, feed, span

BERLIN = ZoneInfo("Europe/Berlin")
NINE = span("20260323", "0900", "1000")
RULES = [
    "FREQ=MONTHLY;INTERVAL=2;BYDAY=-1SU,+2TU;BYSETPOS=1,-1;UNTIL=20270101T000000Z;WKST=SU",
    "FREQ=YEARLY;BYMONTH=2,3;BYMONTHDAY=-1;BYYEARDAY=90;BYWEEKNO=13;BYHOUR=9;BYMINUTE=0;COUNT=3",
]
ZONE = custom_zone("Own", "+0100", "+0200", "FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3;UNTIL=20300331")
MEETING = event(
    "Café\\, again",
    *(span("20260610", "0900", "1000", "(UTC+01:00) Berlin"), f"RRULE:{RULES[0]}"),
    'ATTENDEE;CN="A, B";PARTSTAT=DECLINED;ROLE=OPT-PARTICIPANT:mailto:a%40b@example.test',
    *("ORGANIZER;EMAIL=c@example.test:/principal/", "X-PM-SESSION-\r\n KEY:c2VjcmV0"),
    "DESCRIPTION:<p>Join https://meet.google.com/a-b</p>\\n-::~:~::~",
    *("ATTACH;ENCODING=BASE64;FILENAME=a:AA==", "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"),
    *("BEGIN:VALARM", "TRIGGER;RELATED=END:-PT15M", "END:VALARM"),
)
SERIES = [
    event("A", NINE, "RRULE:FREQ=WEEKLY;COUNT=4", "EXDATE:20260330T000000Z,20260406")
    + event("A", "RECURRENCE-ID;RANGE=THISANDFUTURE:20260413", "DTSTART:20260414", "SEQUENCE:2"),
    event("B", "DTSTART:20260323", "DURATION:P2D", "RDATE;VALUE=PERIOD:20260402T060000Z/PT2H")
    + event("B", "RECURRENCE-ID:20260322T230000Z", NINE, "STATUS:CANCELLED"),
    *(event("C", NINE, f"RRULE:{rule}") for rule in RULES),
]
LINK = "webcal://calendar.proton.me/api/calendar/v1/url/a==/calendar.ics"


def invitation(data):
    shown = to_json(read_invitation(decode_calendar(data, "utf-8"), BERLIN))
    assert len(shown.encode()) < MAX_RESULT_CHARS


def rule(data):
    with suppress(BadEvent):
        assert in_words(read_rule(text(data)), None).startswith("every ")


def zone(data):
    zones = Zones(split(feed(text(data))), BERLIN)
    found = zones.find("Own") or zones.find(text(data)) or BERLIN
    for year in (1000, 2026, 8999):
        local(stamp(datetime(year, 7, 1, tzinfo=found)), found).isoformat()


def series(data):
    """An event is skipped with a reason, or each occurrence can be stored and shown."""
    document = whole_calendar(feed(text(data)).encode())
    zones = Zones(document, BERLIN)
    for _, blocks in by_uid(document):
        with suppress(BadEvent):
            for one in series_in([Entry(block, zones) for block in blocks]):
                check_series(one)


def check_series(one):
    low, high = stamp(date(999, 1, 1)), stamp(date(2028, 1, 1))
    one.outlasts(high)
    with bounded(0.05):
        occurrences = list(islice(one.starting(low, high), 50))
    for placed in occurrences:
        assert local(placed.start, BERLIN).timestamp() <= local(placed.end, BERLIN).timestamp()
    for entry in one.events:
        to_json(
            [entry.describe(["a@b@example.test"]), one.pattern, one.departures.is_cancelled(entry)]
        ).encode()


def link(data):
    assert Link.read(text(data)).url.lower().startswith("https://")


TARGETS = {
    "invitation": Target(invitation, [feed(MEETING, SERIES[0], head="METHOD:REQUEST\r\n")]),
    "rule": Target(rule, RULES),
    "zone": Target(zone, [ZONE, "(UTC+05:30) Chennai", "/mozilla.org/1/America/New_York"]),
    "series": Target(series, [MEETING, *SERIES]),
    "link": Target(link, [f"{LINK}?CacheKey={CACHE_KEY}%3D&PassphraseKey={PASSPHRASE_KEY}"]),
}
