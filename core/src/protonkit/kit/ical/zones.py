"""The time zones that one calendar names.

icalendar keeps every definition it has seen in one table for the whole process, where one
sender's "Customized Time Zone" would move another's events. So names are resolved here.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from time import thread_time
from zoneinfo import ZoneInfo, available_timezones

from icalendar import timezone as icalendar_zones

from protonkit.kit.ical import Document
from protonkit.kit.ical.faults import BadEvent, bounded
from protonkit.kit.ical.lines import Properties
from protonkit.kit.ical.zone_definition import compile_zone

_WINDOWS_NAMES = icalendar_zones.windows_to_olson.WINDOWS_TO_OLSON
DEFINITION_SECONDS = 3.0
"""Processor time for all the zones that one calendar defines for itself."""

_OFFSET = re.compile(r"(?:UTC|GMT) ?([+-])(0?\d|1[0-4])(?:[:.]?([0-5]\d))?(?!\d)", re.IGNORECASE)


class Zones:
    def __init__(self, document: Document, user: tzinfo) -> None:
        self._definitions = {Properties(block).text("TZID"): block for block in document.zones}
        self._found: dict[str, tzinfo | None] = {}
        self._seconds = DEFINITION_SECONDS
        self.home = self.find(Properties(document.head).text("X-WR-TIMEZONE")) or user
        """For times that name no zone."""

    def find(self, name: str) -> tzinfo | None:
        if name and name not in self._found:
            # A feed's own definition holds today's rules only, so the zone database comes first.
            self._found[name] = _named(name) or self._defined(name) or _described(name)
        return self._found.get(name)

    def day_of(self, moment: date) -> date:
        """The day meant where a date belongs. Outlook writes a local midnight there, in UTC."""
        if not isinstance(moment, datetime):
            return moment
        if moment.tzinfo is UTC:
            for zone in filter(None, (self.home, *map(self.find, self._definitions))):
                if (local := moment.astimezone(zone)).time() in (time(), time(23, 59, 59)):
                    return local.date()
        return moment.date()

    def _defined(self, name: str) -> tzinfo | None:
        if name not in self._definitions:
            return None
        began = thread_time()
        try:
            with bounded(self._seconds / 3):
                return compile_zone(self._definitions[name])
        except (BadEvent, ValueError, TypeError, IndexError, OverflowError):
            return None
        finally:
            self._seconds -= thread_time() - began


def _named(name: str) -> tzinfo | None:
    """An Outlook name, or Area/City with any prefix such as /mozilla.org/20050126_1/."""
    name = _WINDOWS_NAMES.get(name, name)
    parts = name.split("/")[-4:]
    for start in range(len(parts) - 1):
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo("/".join(parts[start:]))
    return None


def _described(name: str) -> tzinfo | None:
    """A name such as "CET", "GMT+0530" or "(UTC+01:00) Amsterdam, Berlin, Bern"."""
    if known := _zones_by_name().get(name.lower()):
        return ZoneInfo(known)
    if renumbered := _WINDOWS_NAMES.get(name.rstrip(" 0123456789")):
        return ZoneInfo(renumbered)
    for place in re.split(r"[(),/]", name.lower()):
        if known := _zones_by_name().get(f"/{place.strip().replace(' ', '_')}"):
            return ZoneInfo(known)
    if offset := _OFFSET.search(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    return UTC if name.lower() == "tzone://microsoft/utc" else None


@cache
def _zones_by_name() -> dict[str, str]:
    """By full name, and by "/city". Not Etc/GMT+1, which is an hour behind."""
    names = sorted(available_timezones())
    cities = (name for name in names if "/" in name and not name.startswith("Etc/"))
    return {name.lower(): name for name in names} | {
        name[name.rindex("/") :].lower(): name for name in cities
    }
