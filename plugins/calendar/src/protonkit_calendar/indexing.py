"""Bringing the index in line with a feed, reading only the series that changed."""

from collections.abc import Sequence
from datetime import date
from itertools import islice
from typing import Any

from protonkit.kit.ical import Document
from protonkit.kit.ical.details import title
from protonkit.kit.ical.event import YEARS
from protonkit.kit.ical.faults import BadEvent, Endless, bounded
from protonkit.kit.ical.lines import Properties
from protonkit.kit.ical.zones import Zones
from protonkit.kit.paging import to_json
from protonkit.kit.store import Connection
from protonkit.kit.text import fold, one_line
from protonkit.plugin import Progress
from protonkit_calendar.entry import Entry
from protonkit_calendar.feed import by_uid, without_stamps
from protonkit_calendar.model import DAY, END_OF_TIME, Reader, digest, event_key, stamp
from protonkit_calendar.recurrence import SERIES_SECONDS, Placed, Series, series_in

LEAST_SERIES_SECONDS = 0.25
MAX_SERIES_OCCURRENCES = 100_000
MAX_OCCURRENCES = 2_000_000
ROW_CHARS = 200

_BEGINNING = stamp(date(YEARS.start - 1, 1, 1))
_ROW_FIELDS = ("join", "tentative", "free", "cancelled", "declined", "warning")


def update(
    db: Connection, document: Document, reader: Reader, horizon: int, progress: Progress
) -> None:
    """Occurrences of a series without an end are stored up to `horizon`."""
    zones = Zones(document, reader.zone)
    salt = digest(
        reader,
        horizon,
        Properties(document.head).text("X-WR-TIMEZONE"),
        sorted(map(without_stamps, document.zones)),
    )
    wanted = {digest(salt, blocks): (uid, blocks) for uid, blocks in by_uid(document)}
    stored = dict(db.execute("SELECT digest, id FROM uids"))
    _remove(db, [uid for known, uid in stored.items() if known not in wanted])
    surroundings = document.head, to_json(document.zones)
    db.execute("REPLACE INTO surroundings VALUES (1, ?, ?)", surroundings)
    if new := [known for known in wanted if known not in stored]:
        writer = _Writer(db, zones, reader, horizon)
        for done, known in enumerate(new):
            if not done % 200:
                progress(done, len(new))
            writer.add(known, *wanted[known])
        progress(len(new), len(new))


def _remove(db: Connection, uids: Sequence[int]) -> None:
    db.executemany(
        """
        DELETE FROM occurrences WHERE event IN (SELECT id FROM events WHERE uid = :uid);
        DELETE FROM details WHERE event IN (SELECT id FROM events WHERE uid = :uid);
        DELETE FROM fts WHERE rowid IN (SELECT id FROM events WHERE uid = :uid);
        DELETE FROM events WHERE uid = :uid;
        DELETE FROM uids WHERE id = :uid
        """,
        [{"uid": uid} for uid in uids],
    )
    if uids:
        for table in ("skipped", "endless"):
            db.execute(f"DELETE FROM {table} WHERE uid NOT IN (SELECT id FROM uids)")


class _Writer:
    def __init__(self, db: Connection, zones: Zones, reader: Reader, horizon: int) -> None:
        self._db = db
        self._zones = zones
        self._reader = reader
        self._horizon = horizon
        self._seconds = SERIES_SECONDS
        self._room = MAX_OCCURRENCES - db.execute("SELECT count(*) FROM occurrences").get

    def add(self, known: str, uid: str, blocks: Sequence[str]) -> None:
        row = self._db.execute("INSERT INTO uids VALUES (NULL, ?) RETURNING id", (known,)).get
        events = []
        for block in blocks:
            try:
                events.append(Entry(block, self._zones))
            except BadEvent as fault:
                self._skip(row, Properties(block), fault)
        for twin, series in enumerate(series_in(events) if events else ()):
            reach = max(self._horizon, stamp(series.events[0].start) + 366 * DAY)
            endless = series.outlasts(reach)
            try:
                placed = self._expand(series, reach if endless else END_OF_TIME)
            except BadEvent as fault:
                self._skip(row, series.events[0].properties, fault)
                continue
            key = event_key(self._reader.calendar, uid, twin)
            ids = [self._insert(row, key, series, event) for event in series.events]
            self._db.executemany(
                "INSERT OR IGNORE INTO occurrences VALUES (?, ?, ?, ?)",
                [(p.start, ids[p.position], p.original or 0, p.end) for p in placed],
            )
            if endless:
                kept = to_json([event.block for event in series.events])
                self._db.execute(
                    "INSERT INTO endless VALUES (?, ?, ?, ?, ?, ?)",
                    (ids[0], ids[-1], row, reach, series.longest, kept),
                )

    def _expand(self, series: Series, high: int) -> list[Placed]:
        occurrences = series.starting(_BEGINNING, high)
        if not series.recurring:
            return list(occurrences)
        try:
            with bounded(self._seconds):
                placed = list(islice(occurrences, MAX_SERIES_OCCURRENCES + 1))
        except Endless:  # A feed full of them must not take two seconds for each.
            self._seconds = max(self._seconds / 2, LEAST_SERIES_SECONDS)
            raise
        if len(placed) > min(MAX_SERIES_OCCURRENCES, self._room):
            raise BadEvent("it has more occurrences than the index takes")
        self._room -= len(placed)
        return placed

    def _skip(self, uid: int, properties: Properties, fault: BadEvent) -> None:
        name = one_line(title(properties), 80)
        self._db.execute("INSERT INTO skipped VALUES (?, ?, ?)", (uid, name, str(fault)))

    def _insert(self, uid: int, key: str, series: Series, event: Entry) -> int:
        said = event.describe(self._reader.addresses) | series.pattern
        if series.departures.is_cancelled(event):
            said["cancelled"] = True
        brief = {name: said[name] for name in _ROW_FIELDS if name in said}
        if "location" in said and said["location"] != said.get("join"):
            brief["location"] = one_line(said["location"], ROW_CHARS)
        row: int = self._db.execute(
            "INSERT INTO events VALUES (NULL, :uid, :key, :all_day, :recurring, :cancelled,"
            " :declined, :busy, :title, :repeats, :brief) RETURNING id",
            {
                "uid": uid,
                "key": key,
                "all_day": event.all_day,
                "recurring": series.recurring,
                "cancelled": "cancelled" in said,
                "declined": "declined" in said,
                "busy": said.keys().isdisjoint({"cancelled", "declined", "free"}),
                "title": one_line(said["title"], ROW_CHARS),
                "repeats": one_line(said.get("repeats", ""), ROW_CHARS),
                "brief": to_json(brief),
            },
        ).get
        self._db.execute("INSERT INTO details VALUES (?, ?)", (row, to_json(said)))
        self._db.execute(
            "INSERT INTO fts (rowid, title, location, people, description) VALUES (?, ?, ?, ?, ?)",
            (row, *map(fold, _searchable(said))),
        )
        return row


def _searchable(said: dict[str, Any]) -> tuple[str, ...]:
    people = (said.get("organizer", {}), *said.get("attendees", ()))
    return (
        said["title"],
        said.get("location", ""),
        " ".join(f"{person.get('name', '')} {person.get('address', '')}" for person in people),
        " ".join((said.get("description", ""), *said.get("categories", ()))),
    )
