"""What follows from a message's places: its folder, whether it shows, and its removal."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from protonkit.kit.store import Connection
from protonkit_mail.index.boxes import JUNK, load_boxes
from protonkit_mail.index.lists import AMONG, listed, slices
from protonkit_mail.index.schema import (
    ASIDE,
    BARRED,
    FROM_CONTENT,
    HIDDEN,
    MINE,
    WANTED,
    WRITTEN_HERE,
)

_WHEREABOUTS = f"""SELECT m.id, m.folder, m.flags, m.content NOT NULL,
      coalesce((SELECT box FROM loc JOIN box b ON b.id = box WHERE msg = m.id AND rank NOT NULL
        ORDER BY kind = 'mirror', ghost NOT NULL, uid < 0, rank LIMIT 1), 0),
      max(b.excluded), max(b.role IN ('sent', 'drafts') AND ghost IS NULL),
      max(b.kind = 'folder' AND ghost IS NULL), max(b.kind = 'folder')
    FROM msg m LEFT JOIN loc ON loc.msg = m.id LEFT JOIN box b ON b.id = loc.box
    WHERE m.id {AMONG} GROUP BY m.id"""


def refile(db: Connection, rows: Sequence[int]) -> None:
    """Derive from these messages' places their folder, and whether they may be shown at all."""
    junk = {box.id for box in load_boxes(db) if box.role in JUNK}
    for some in slices(rows):
        changes, forbidden = [], []
        for found in map(_Whereabouts._make, db.execute(_WHEREABOUTS, (listed(some),))):
            folder, flags = found.filing(junk)
            if (folder, flags) != (found.folder, found.flags):
                changes.append((folder, flags, found.row))
            if flags & BARRED and found.has_text:
                forbidden.append(found.row)
        db.executemany("UPDATE msg SET folder = ?, flags = ? WHERE id = ?", changes)
        drop_text(db, forbidden)


class _Whereabouts(NamedTuple):
    row: int
    folder: int
    flags: int
    has_text: bool
    best_folder: int
    in_excluded: bool
    in_sent_or_drafts: bool
    filed: bool
    was_filed: bool

    def filing(self, junk: Collection[int]) -> tuple[int, int]:
        """The folder and flags that the message should have."""
        # Destroyed mail lingers in the mirror, and must not pass for mail that is in no folder.
        folder = self.best_folder if self.filed or not self.was_filed else 0
        flags = self.flags & ~(HIDDEN | ASIDE | MINE | WANTED | BARRED)
        # Throwing private mail away must not be what reveals it.
        if self.in_excluded or (self.flags & BARRED and (folder in junk or not folder)):
            flags |= BARRED | HIDDEN
        elif not folder:
            flags |= HIDDEN
        elif not self.has_text:
            flags |= WANTED | HIDDEN
        else:
            flags |= self.flags & WANTED
        if self.in_sent_or_drafts or flags & WRITTEN_HERE:
            flags |= MINE
        if flags & HIDDEN or folder in junk:
            flags |= ASIDE
        return folder, flags


def remove(db: Connection, rows: Sequence[int]) -> None:
    for some in slices(rows):
        drop_text(db, some)
        for table, column in (("loc", "msg"), ("msg", "id")):
            db.execute(f"DELETE FROM {table} WHERE {column} {AMONG}", (listed(some),))


def drop_text(db: Connection, rows: Sequence[int]) -> None:
    """Keep of these messages only their ids, dates and places."""
    if not rows:
        return
    for statement in (
        f"DELETE FROM fts WHERE rowid IN (SELECT id FROM msg WHERE content AND id {AMONG})",
        f"DELETE FROM content WHERE id IN (SELECT content FROM msg WHERE id {AMONG})",
        f"DELETE FROM rcpt WHERE msg {AMONG}",
        f"DELETE FROM file WHERE msg {AMONG}",
        f"""UPDATE msg SET flags = flags & ~{FROM_CONTENT} | {HIDDEN | ASIDE}, content = NULL,
        sender = NULL, list = NULL, topic = NULL, twin = NULL, message_id = NULL
        WHERE id {AMONG}""",
    ):
        db.execute(statement, (listed(rows),))
