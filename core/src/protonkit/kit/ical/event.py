"""When one VEVENT happens."""

import re
from datetime import UTC, date, datetime, time, timedelta

from icalendar import vDuration

from protonkit.kit.ical.faults import BadEvent
from protonkit.kit.ical.lines import Line, Properties
from protonkit.kit.ical.rules import Rule, in_words, read_rule
from protonkit.kit.ical.zones import Zones
from protonkit.kit.text import one_line

DAY = timedelta(days=1)
YEARS = range(1000, 9000)

_MOMENT = re.compile(r"(?P<day>\d{8})(?:T(?P<time>\d{4}|\d{6})(?:\.\d+)?(?P<utc>Z)?|Z)?")
_SPILLED_NAME = re.compile(r"(.*):(\d{8}.*)")


class Event:
    """A time is a `date` or an aware `datetime`. Raises `BadEvent` if one cannot be read."""

    def __init__(self, block: str, zones: Zones) -> None:
        self.properties = properties = Properties(block)
        self.zones = zones
        self._unknown_zone = False
        self._clock = zones.home  # For times without a zone: the start's, once that is known.
        if not (start := self._first("DTSTART") or self._first("RECURRENCE-ID")):
            raise BadEvent("it has no start")
        if isinstance(start, datetime) and start.tzinfo:
            self._clock = start.tzinfo
        self.replaces = self._first("RECURRENCE-ID")
        self.start, self.end = self._span(start)
        # Outlook may give whole days as the times from one midnight to another, with this mark.
        marked = properties.text("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE"
        if marked and at_midnight(self.start) and at_midnight(self.end):
            self.start, self.end = self._span(zones.day_of(start))
        self.rules = [read_rule(line.value) for line in properties.all("RRULE")]

    @property
    def all_day(self) -> bool:
        return not isinstance(self.start, datetime)

    @property
    def replaces_later_ones(self) -> bool:
        lines = self.properties.all("RECURRENCE-ID")
        return any(line.parameters.get("RANGE", "").upper() == "THISANDFUTURE" for line in lines)

    @property
    def repeats(self) -> str:
        sentences = [
            in_words(rule, last.date() if (last := self.until(rule)) else None)
            for rule in self.rules
        ]
        if "RDATE" in self.properties:
            sentences.append("on listed dates")
        return one_line("; ".join(sentences), 500)

    @property
    def warning(self) -> str:
        if self._unknown_zone:
            return "Its time zone is unknown, so the time may be wrong."
        return "Its rule of exceptions is not applied." if "EXRULE" in self.properties else ""

    def on_clock(self, moment: date, at: time | None = None) -> datetime:
        """A moment as this event's own clock shows it. A date takes `at`, or the event's time."""
        if not isinstance(self.start, datetime):
            return datetime.combine(self.zones.day_of(moment), time())
        if not isinstance(moment, datetime):
            return datetime.combine(moment, at or self.start.time())
        if moment.tzinfo:
            moment = moment.astimezone(self.start.tzinfo)
        return moment.replace(tzinfo=None, fold=0)

    def until(self, rule: Rule) -> datetime | None:
        """On the event's own clock. A date includes its whole day."""
        if "UNTIL" not in rule or (last := rule["UNTIL"][0]).year not in YEARS:
            return None
        if isinstance(last, datetime) and last.tzinfo:
            last = last.replace(tzinfo=UTC)
        return self.on_clock(last, time(23, 59, 59))

    def _span(self, start: date) -> tuple[date, date]:
        end, duration = self._first("DTEND"), self.properties.text("DURATION")
        if not isinstance(start, datetime):
            if end:
                return start, max(self.zones.day_of(end), start + DAY)
            return start, max(after(start, duration or "P1D"), start + DAY)
        if end is None:
            return start, max(after(start, duration), start) if duration else start
        if not isinstance(end, datetime):
            end = datetime.combine(max(end, start.date() + DAY), time(), start.tzinfo)
        if end.tzinfo is start.tzinfo and start.astimezone(UTC).astimezone(end.tzinfo) != start:
            end = later(start, end - start)  # It starts in the hour that a clock change skips.
        return (start, end) if start.timestamp() <= end.timestamp() else (end, start)

    def _first(self, name: str) -> date | None:
        lines = self.properties.all(name)
        return self.read_moment(*zone_and_value(lines[0])) if lines else None

    def read_moment(self, name: str, value: str) -> date:
        """In the zone of this name."""
        found = _MOMENT.fullmatch(value.strip().upper().replace("-", "").replace(":", ""))
        try:
            if not found or (day := date.fromisoformat(found["day"])).year not in YEARS:
                raise ValueError
            if not found["time"]:
                return day
            moment = datetime.combine(day, time.fromisoformat(found["time"]))
        except ValueError:
            raise BadEvent("one of its dates cannot be read") from None
        zone = UTC if found["utc"] else self.zones.find(name)
        self._unknown_zone |= bool(name) and zone is None
        return moment.replace(tzinfo=zone or self._clock)


def zone_and_value(line: Line) -> tuple[str, str]:
    name = line.parameters.get("TZID", "")
    # An unquoted TZID such as (UTC+01:00) Berlin ends the parameters at its own colon.
    if name and (spilled := _SPILLED_NAME.fullmatch(line.value)):
        return f"{name}:{spilled[1]}", spilled[2]
    return name, line.value


def at_midnight(moment: date) -> bool:
    return isinstance(moment, datetime) and moment.time() == time()


def later(start: datetime, length: timedelta) -> datetime:
    """Whole days keep the time of day across a clock change. Any other length is exact."""
    if length.seconds:
        return (start.astimezone(UTC) + length).astimezone(start.tzinfo)
    return start + length


def after(start: date, duration: str) -> date:
    try:
        length = vDuration.from_ical(duration.upper())
        end = later(start, length) if isinstance(start, datetime) else start + length
        if end.year in YEARS:
            return end
    except (ValueError, OverflowError):
        pass
    raise BadEvent("its length cannot be read")
