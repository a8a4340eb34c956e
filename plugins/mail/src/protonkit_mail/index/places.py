"""Which mailboxes hold each message, as the server reports it.

A place that the server stops reporting is first only put in doubt. It goes once a whole round of
surveys has found nothing new, so a message in the middle of a move is never taken for deleted.
"""

import time
from array import array
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2b
from itertools import chain, pairwise

from protonkit.kit.store import Connection
from protonkit_mail.index.boxes import Box, load_boxes
from protonkit_mail.index.lists import AMONG, AT_ONCE, column, listed, slices
from protonkit_mail.index.refiling import refile, remove
from protonkit_mail.index.schema import ASIDE, BARRED, LAST_ROW, STARRED, UNREAD
from protonkit_mail.sources.base import Mailbox, Survey

LAG_SECONDS = 120
"""Well past the 20 to 40 s that Bridge takes to show a change in a third mailbox."""
RANKS = {"trash": 0, "spam": 1, "drafts": 2, "inbox": 3, "sent": 5, "all": 6}
OTHER_FOLDER_RANK = 4
_DOUBT = "UPDATE OR REPLACE loc SET uid = -1 - msg WHERE"
_DOUBTED = "FROM box CROSS JOIN loc ON loc.box = box.id WHERE uid < 0"


def record_mailboxes(
    db: Connection, mailboxes: Sequence[Mailbox], excluded: Collection[str]
) -> None:
    """Take over the server's list, and purge the text of whatever is newly excluded."""
    for mailbox in mailboxes:
        is_ranked = mailbox.kind in ("folder", "mirror")
        rank = RANKS.get(mailbox.role, OTHER_FOLDER_RANK) if is_ranked else None
        # Not an upsert, which would use up an id, and so write, on every pass.
        for statement in (
            """INSERT INTO box(name, kind, role, rank) SELECT ?1, ?2, ?3, ?4
            WHERE NOT EXISTS (SELECT 1 FROM box WHERE name = ?1)""",
            """UPDATE box SET kind = ?2, role = ?3, rank = ?4, listed = 1
            WHERE name = ?1 AND (kind, role, listed) != (?2, ?3, 1)""",
        ):
            db.execute(statement, (mailbox.name, mailbox.kind, mailbox.role, rank))
    names = {mailbox.name for mailbox in mailboxes}
    for box in load_boxes(db):
        if box.name not in names:
            db.execute("UPDATE box SET listed = 0, digest = NULL WHERE id = ?", (box.id,))
            db.execute(f"{_DOUBT} box = ? AND uid > 0", (box.id,))
            db.execute("UPDATE state SET settled = 0")
            if box.role == "inbox":
                _expect_refill(db)
        elif box.excluded != (box.name in excluded):
            db.execute("UPDATE box SET excluded = NOT excluded WHERE id = ?", (box.id,))
            refile(db, column(db, "SELECT msg FROM loc WHERE box = ?", box.id))
            if not box.excluded:
                _erase_traces(db)
    if not excluded:
        barred = f"flags & {ASIDE} AND flags & {BARRED}"
        freed = f"UPDATE msg SET flags = flags & ~{BARRED} WHERE {barred} RETURNING id"
        refile(db, column(db, freed))


def record_survey(db: Connection, box: Box, survey: Survey) -> tuple[Sequence[int], bool]:
    """Take over flags and departures. Returns the UIDs that are new, and whether any left."""
    state = (survey.uids, [0], survey.unread, [0], survey.starred, [0, survey.validity])
    digest = blake2b(b"".join(array("Q", part) for part in state), digest_size=16).digest()
    if db.execute("SELECT digest FROM box WHERE id = ?", (box.id,)).get == digest:
        return (), False
    if box.validity not in (0, survey.validity):
        db.execute(f"{_DOUBT} box = ? AND uid > 0", (box.id,))
        _expect_refill(db)
    departures = sum(_record_span(db, box, survey, *span) for span in _spans(survey.uids))
    new = () if box.kind == "mirror" else unplaced_uids(db, box, survey.uids)
    db.execute(
        "UPDATE box SET validity = ?, digest = ? WHERE id = ?; UPDATE state SET settled = 0",
        (survey.validity, None if new else digest, box.id),
    )
    return new, departures > 0


def _spans(uids: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Ranges, each without its start, that hold a share of these UIDs and cover all others."""
    return pairwise((0, *uids[AT_ONCE::AT_ONCE], LAST_ROW))


def _record_span(db: Connection, box: Box, survey: Survey, after: int, last: int) -> int:
    """Returns how many messages have left."""
    uids, unread, starred = (
        listed(every[bisect_right(every, after) : bisect_right(every, last)])
        for every in (survey.uids, survey.unread, survey.starred)
    )
    span = "box = ? AND uid > ? AND uid <= ?"
    db.execute(f"{_DOUBT} {span} AND uid NOT {AMONG}", (box.id, after, last, uids))
    departures = db.changes()
    db.execute(
        f"""UPDATE msg SET flags = flags & ~{UNREAD | STARRED} | bits FROM (
          SELECT msg AS row, (+uid {AMONG}) * {UNREAD} | (+uid {AMONG}) * {STARRED} AS bits
          FROM place WHERE {span})
        WHERE id = row AND flags & {UNREAD | STARRED} != bits""",
        (unread, starred, box.id, after, last),
    )
    return departures


def unplaced_uids(db: Connection, box: Box, uids: Sequence[int]) -> Sequence[int]:
    sql = """SELECT value FROM json_each(?)
        WHERE NOT EXISTS (SELECT 1 FROM loc WHERE box = ? AND uid = value)"""
    found = (column(db, sql, listed(some), box.id) for some in slices(uids))
    return array("q", chain.from_iterable(found))


def count_edits(db: Connection, box: Box) -> int:
    return int(db.execute("SELECT edits FROM box WHERE id = ?", (box.id,)).get)


def filed_marks(db: Connection, mirror: Box) -> Sequence[int]:
    """A hash of date and size for each filed message whose copy in the mirror is not known."""
    rows = db.execute(
        """SELECT ts, size FROM msg m
        WHERE EXISTS (SELECT 1 FROM loc WHERE msg = m.id AND box = m.folder AND uid > 0)
        AND NOT EXISTS (SELECT 1 FROM loc WHERE msg = m.id AND box = ?)""",
        (mirror.id,),
    )
    return array("q", map(hash, rows))


def count_doubted(db: Connection) -> int:
    return int(db.execute(f"SELECT count(*) {_DOUBTED} AND ghost IS NULL").get)


def is_refilling(db: Connection) -> bool:
    """Whether a resync may still bring back what is missing. Bridge gives no sign of one."""
    before, since = db.execute("SELECT missing, missing_since FROM state").get
    if since is None:
        return False
    # A message that turned up in another mailbox has moved, and is not waited for.
    missing = db.execute(
        f"""SELECT count(DISTINCT msg) {_DOUBTED}
        AND NOT EXISTS (SELECT 1 FROM loc found WHERE found.msg = loc.msg AND found.uid > 0)"""
    ).get
    now = time.monotonic()  # It stands still while a laptop sleeps, as the refill does.
    if missing != before or now < since:
        since = now
    # The more is missing, the likelier a pause in the refill is than a deletion.
    share = missing / max(1, db.execute("SELECT count(*) FROM msg").get)
    waiting = bool(missing) and now - since < 20 + 3600 * share**2
    db.execute(
        "UPDATE state SET missing = ?, missing_since = ?",
        (missing, since) if waiting else (None, None),
    )
    return waiting


def awaits_unfiled(db: Connection, mirror: Survey) -> bool:
    """Whether a resync has brought back mail in no folder, which only the mirror shows."""
    resyncing = db.execute("SELECT missing_since NOT NULL FROM state").get
    return bool(resyncing) and len(mirror.uids) > count_filed(db)


def mark_ghosts(db: Connection) -> None:
    """Mail that left Trash, Drafts or an excluded folder for no other was probably destroyed."""
    db.execute(
        f"""UPDATE loc SET ghost = ? WHERE (box, uid) IN (SELECT box, uid {_DOUBTED}
          AND ghost IS NULL AND kind = 'folder' AND (excluded OR role IN ('trash', 'drafts')))
        AND NOT EXISTS (SELECT 1 FROM place p JOIN box ON box.id = p.box
          WHERE p.msg = loc.msg AND p.uid > 0 AND kind = 'folder')""",
        (time.time() + LAG_SECONDS,),
    )


def count_filed(db: Connection) -> int:
    """How many messages of the mirror are accounted for."""
    filed = db.execute(
        """SELECT count(DISTINCT msg) FROM loc INDEXED BY loc_msg
        WHERE box IN (SELECT id FROM box WHERE rank NOT NULL) AND (uid > 0 OR ghost > ?)""",
        (time.time(),),
    )
    return int(filed.get)


def any_stranded(db: Connection) -> bool:
    """Whether a message has left its folder for no other, and is not taken for destroyed."""
    stranded = db.execute(
        f"""SELECT EXISTS (SELECT 1 {_DOUBTED} AND ghost IS NULL AND kind = 'folder'
        AND NOT EXISTS (SELECT 1 FROM loc other JOIN box b ON b.id = other.box
          WHERE other.msg = loc.msg AND other.uid > 0 AND b.rank NOT NULL))"""
    )
    return bool(stranded.get)


def drop_doubted(db: Connection) -> None:
    """Forget the places that are over, and the messages that are left with none."""
    now = time.time()
    over = "(ghost IS NULL OR ghost NOT BETWEEN ?1 AND ?1 + 3600)"
    rows = column(db, "SELECT DISTINCT msg FROM loc WHERE uid < 0 OR ghost NOT NULL")
    db.execute(f"DELETE FROM loc WHERE uid < 0 AND {over}", (now,))
    db.execute(f"UPDATE loc SET ghost = NULL WHERE ghost NOT NULL AND {over}", (now,))
    db.execute("DELETE FROM box WHERE NOT listed AND id NOT IN (SELECT box FROM loc)")
    refile(db, rows)
    nowhere = "SELECT id FROM msg WHERE folder = 0 AND id NOT IN (SELECT msg FROM loc)"
    remove(db, column(db, nowhere))
    db.execute("UPDATE state SET settled = NOT EXISTS (SELECT 1 FROM loc WHERE ghost NOT NULL)")


def record_overlap(db: Connection) -> None:
    db.execute(
        """UPDATE state SET overlap = EXISTS (SELECT 1 FROM box CROSS JOIN place ON box = box.id
        CROSS JOIN msg ON msg.id = msg
        WHERE kind = 'folder' AND role != 'sent' AND folder != box)"""
    )


def _expect_refill(db: Connection) -> None:
    db.execute("UPDATE state SET missing_since = coalesce(missing_since, ?)", (time.monotonic(),))


def _erase_traces(db: Connection) -> None:
    """Deleting from FTS5 only marks a row; its words stay until their segment is rewritten."""
    db.execute(
        """INSERT INTO fts(fts) VALUES ('optimize');
        DELETE FROM addr WHERE id NOT IN (SELECT addr FROM rcpt)
        AND NOT EXISTS (SELECT 1 FROM msg WHERE sender = addr.id)"""
    )
