"""Adding messages to the index."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from protonkit.kit.store import Connection
from protonkit_mail.index.boxes import Box
from protonkit_mail.index.content import Head, pack_head
from protonkit_mail.index.refiling import drop_text, refile
from protonkit_mail.index.schema import (
    BARRED,
    HIDDEN,
    STARRED,
    UNREAD,
    WANTED,
)
from protonkit_mail.sources.base import Copy

if TYPE_CHECKING:
    from protonkit_mail.index.entry import Entry

LATEST = 253_370_764_800  # The year 9999 begins; a later date could not be shown in every zone.
_INSERT_TEXT = """INSERT INTO fts
    (rowid, body, subject, sender, to_, cc, bcc, list, filename, attached)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""


class Arrival(NamedTuple):
    """A message seen in a mailbox, with its text if that was fetched too."""

    key: int
    copy: Copy
    entry: "Entry | None" = None


def add(db: Connection, arrivals: Iterable[tuple[Box, Arrival]]) -> None:
    """Record where these messages are, and the text of those that lack it."""
    rows = _Rows(db)
    texts = {}
    places = []
    for box, arrival in sorted(arrivals, key=lambda pair: pair[1].copy.received):
        row, fresh = rows.store(box, arrival)
        places.append((box.id, arrival.copy.uid, row))
        if arrival.entry and fresh:
            texts[row] = arrival.entry
    db.executemany("INSERT OR REPLACE INTO loc VALUES (?, ?, ?, NULL)", places)
    people = {key: person for entry in texts.values() for key, person in entry.people.items()}
    db.executemany(
        """INSERT INTO addr VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET name = excluded.name WHERE name = ''""",
        [(key, *person) for key, person in people.items()],
    )
    ordered = sorted(texts.items())  # FTS5 starts a new segment whenever a rowid goes backwards.
    db.executemany(
        "INSERT INTO rcpt VALUES (?, ?, ?)",
        [(row, *recipient) for row, entry in ordered for recipient in entry.recipients.items()],
    )
    db.executemany(
        "INSERT INTO file(msg, number, name, type, size, embedded) VALUES (?, ?, ?, ?, ?, ?)",
        [(row, *file) for row, entry in ordered for file in entry.files],
    )
    db.executemany(_INSERT_TEXT, [(row, *entry.columns) for row, entry in ordered])
    db.execute(
        "UPDATE state SET drift = max(drift, ?), loose = loose + ?", (rows.drift, len(texts))
    )
    refile(db, [row for _, _, row in places])


def reindex(db: Connection, row: int, head: Head, body: str, attached: str) -> None:
    """Index a message again, with the text of its attachments and the head as it now is."""
    from protonkit_mail.index.entry import text_columns

    db.execute(
        "UPDATE content SET head = ? WHERE id = (SELECT content FROM msg WHERE id = ?)",
        (pack_head(head), row),
    )
    db.execute("DELETE FROM fts WHERE rowid = ?", (row,))
    db.execute(_INSERT_TEXT, (row, *text_columns(head, body, attached)))
    db.execute("UPDATE state SET loose = loose + 1")


class _Rows:
    """Writes `msg` rows within one transaction."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._last_given = 0
        self.drift = 0

    def store(self, box: Box, arrival: Arrival) -> tuple[int, bool]:
        """The message's row, and whether the arrival's text is now its text."""
        db, (key, copy, entry) = self._db, arrival
        received = min(max(0, copy.received), LATEST)
        flags = UNREAD * copy.unread | STARRED * copy.starred
        old = db.execute("SELECT id, ts, size, flags, content FROM msg WHERE key = ?", (key,)).get
        if old:
            row, old_time, old_size, old_flags, content = old
            db.execute("DELETE FROM loc WHERE box = ? AND uid = -1 - ?", (box.id, row))
            # Only a draft, or the sent mail that it becomes, changes under one id.
            rewritten = box.role == "drafts" or (old_time, old_size) != (received, copy.size)
            if not entry or (content and not rewritten and not old_flags & WANTED):
                flags |= old_flags & ~(UNREAD | STARRED) | WANTED * rewritten
                db.execute("UPDATE msg SET flags = ?1 WHERE id = ?2 AND flags != ?1", (flags, row))
                return row, False
            flags |= old_flags & BARRED
            row = self._vacate(row, bool(content), None if old_time == received else received)
        else:
            row = self._free_row(received)
        self.drift = max(self.drift, row - received)
        flags |= entry.flags if entry else HIDDEN
        db.execute(
            "INSERT INTO msg VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (row, box.id, flags, received, copy.size, key, *self._described(key, entry)),
        )
        return row, entry is not None

    def _vacate(self, row: int, has_text: bool, new_time: int | None) -> int:
        """Delete a message that is to be written again, and return the row that has its places."""
        drop_text(self._db, [row] if has_text else [])
        self._db.execute("DELETE FROM msg WHERE id = ?", (row,))
        if new_time is None or (moved := self._free_row(new_time)) == row:
            return row
        self._db.execute("DELETE FROM loc WHERE msg = ? AND uid < 0", (row,))
        self._db.execute("UPDATE loc SET msg = ? WHERE msg = ?", (moved, row))
        return moved

    def _described(self, key: int, entry: "Entry | None") -> tuple[int | None, ...]:
        """Store the text, and return the columns of `msg` from `content` on."""
        if not entry:
            return (None,) * 7
        self._db.execute("INSERT INTO content VALUES (NULL, ?, ?)", (entry.head, entry.body))
        return self._db.last_insert_rowid(), self._thread(entry.links or [key]), *entry.hashes

    def _free_row(self, received: int) -> int:
        # Arrivals come in date order, so all from `received` to the last row given out is taken.
        row = self._last_given = self._db.execute(
            """SELECT iif(NOT EXISTS (SELECT 1 FROM msg WHERE id = ?1), ?1,
              (SELECT id + 1 FROM msg m WHERE id >= ?1
               AND NOT EXISTS (SELECT 1 FROM msg WHERE id = m.id + 1) ORDER BY id LIMIT 1))""",
            (max(received, self._last_given),),
        ).get
        return int(row)

    def _thread(self, links: list[int]) -> int:
        """The thread of any of these ids. Threads that they turn out to join become one."""
        db = self._db
        known = [db.execute("SELECT thread FROM ref WHERE id = ?", (link,)).get for link in links]
        thread, *others = dict.fromkeys([one for one in known if one is not None] or links[:1])
        for other in others:
            db.execute("UPDATE msg SET thread = ? WHERE thread = ?", (thread, other))
            db.execute("UPDATE ref SET thread = ? WHERE thread = ?", (thread, other))
        for link, old in zip(links, known, strict=True):
            if old is None:
                db.execute("INSERT INTO ref VALUES (?, ?)", (link, thread))
        return int(thread)
