"""Bringing in what surveys have found: which mail comes first, and when it is written."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from protonkit.kit.store import Store
from protonkit.plugin import Progress
from protonkit_mail.index import places, writer
from protonkit_mail.index.boxes import JUNK, Box, load_boxes
from protonkit_mail.index.download import BATCH, Batch, batches, download, recent_first
from protonkit_mail.index.schema import LAST_ROW, WANTED
from protonkit_mail.index.sessions import Sessions
from protonkit_mail.index.writer import Arrival
from protonkit_mail.sources.base import ConnectionLost, MailboxChanged, Paused

WRITE_EVERY_MESSAGES = 4_000
WRITE_EVERY_SECONDS = 3
WANTED_AT_ONCE = 20_000

Uids = Mapping[Box, Sequence[int]]


class Intake:
    def __init__(self, store: Store, sessions: Sessions, progress: Progress) -> None:
        self._store = store
        self._sessions = sessions
        self._progress = progress
        self._unanswered: defaultdict[int, set[int]] = defaultdict(set)
        self._done = 0

    def has_asked_in_vain(self, box: Box, uids: Sequence[int]) -> bool:
        return self._unanswered[box.id].issuperset(uids)

    def place(self, surveyed: Uids) -> None:
        """Excluded mail first, so that it is known before any text is read; labels last."""
        ids_are_cheap = self._sessions.get().ids_are_cheap
        with self._store.read() as db:
            # A move of our own may have reached the index since the survey.
            new = {box: places.unplaced_uids(db, box, uids) for box, uids in surveyed.items()}
            # With nothing gone from anywhere, what is new in a folder is new mail.
            whole = not ids_are_cheap and not places.count_doubted(db)
        excluded: list[Batch] = []
        labels: list[Batch] = []
        folders: list[list[Batch]] = []
        for box in sorted(new, key=lambda box: (box.role != "inbox", box.role in JUNK)):
            if box.excluded:
                excluded += batches(box, new[box], whole=False)
            elif box.kind == "label":
                labels += batches(box, new[box], whole=False)
            else:
                folders.append(batches(box, new[box], whole=whole))
        if ids_are_cheap and any(len(folder) > 1 for folder in folders):
            # Placing everything takes minutes, which the newest mail should not wait for.
            self.take(excluded + [batch for folder in folders for batch in folder[-2:]])
            with suppress(Paused):
                self._read_newest(LAST_ROW, 2 * BATCH)
            excluded, folders = [], [folder[:-2] for folder in folders]
        self.take(excluded + recent_first(folders) + labels)

    def read_wanted(self) -> int:
        """Read the text of placed messages that lack it, newest first. Returns how many failed."""
        before: int | None = LAST_ROW
        while before is not None:
            before = self._read_newest(before, WANTED_AT_ONCE)
        with self._store.read() as db:
            return int(db.execute(f"SELECT count(*) FROM msg WHERE flags & {WANTED}").get)

    def _read_newest(self, before: int, most: int) -> int | None:
        """Of the wanted messages before that row. Returns the last row tried, if there was one."""
        wanted = f"flags & {WANTED} AND id < {before}"
        uids = defaultdict(list)
        rows = {}
        with self._store.read() as db:
            boxes = {box.id: box for box in load_boxes(db)}
            waiting = db.execute(f"SELECT count(*) FROM msg WHERE {wanted}").get
            for row, box, uid in db.execute(
                f"""SELECT id, box, uid FROM msg JOIN place ON msg = id AND box = folder
                WHERE {wanted} AND uid > 0 ORDER BY id DESC LIMIT {most}"""
            ):
                uids[boxes[box]].append(uid)
                rows[box, uid] = row
        if not rows:
            return None
        work = recent_first([batches(box, uids[box], whole=True) for box in uids])
        if self._sessions.get().metered:  # It may stop at any point, so strictly newest first.
            work.sort(key=lambda batch: -rows[batch.box.id, batch.uids[0]])
        self.take(work, later=max(0, waiting - len(rows)))
        return int(min(rows.values()))

    def take(self, work: Sequence[Batch], later: int = 0) -> None:
        """Download and store these batches. `later` messages are known to follow."""
        if not work:
            return
        total = self._done + sum(len(batch.uids) for batch in work) + later
        held: list[tuple[Box, Arrival]] = []
        self._write(held, total)
        # The first mail of a pass is written as soon as it comes.
        due = time.monotonic() + WRITE_EVERY_SECONDS if self._done else 0
        try:
            for batch, arrivals in download(self._sessions, work):
                self._note_missing(batch, arrivals)
                held += [(batch.box, arrival) for arrival in arrivals]
                self._done += len(batch.uids)
                if time.monotonic() > due or len(held) >= WRITE_EVERY_MESSAGES:
                    self._write(held, total)
                    held, due = [], time.monotonic() + WRITE_EVERY_SECONDS
        except (ConnectionLost, MailboxChanged, Paused):
            self._write(held, total)
            raise
        self._write(held, total)

    def _write(self, held: Sequence[tuple[Box, Arrival]], total: int) -> None:
        backlog = max(1, total - self._done)  # Only the end of a pass says that none is left.
        with self._store.write() as db:
            writer.add(db, held)
            db.execute("UPDATE state SET problem = NULL, backlog = ?", (backlog,))
        self._progress(self._done, total)

    def _note_missing(self, batch: Batch, arrivals: Sequence[Arrival]) -> None:
        box = batch.box
        missing = set(batch.uids).difference(arrival.copy.uid for arrival in arrivals)
        self._unanswered[box.id] |= missing
        if missing and box.excluded:
            still_there = self._sessions.get(box.name).survey(box.name).uids
            if not missing.isdisjoint(still_there):
                raise MailboxChanged("An excluded folder cannot be read.", fix="Try again.")
