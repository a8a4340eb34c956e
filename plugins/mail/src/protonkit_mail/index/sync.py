"""Bringing an account's index up to date. A pass can be killed anywhere; the next goes on."""

import time
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from protonkit.kit.store import Store
from protonkit.plugin import Progress, ProtonkitError
from protonkit_mail.index import places
from protonkit_mail.index.boxes import Box, excluded_names, load_boxes
from protonkit_mail.index.download import batches
from protonkit_mail.index.intake import Intake
from protonkit_mail.index.lists import slices
from protonkit_mail.index.sessions import Sessions
from protonkit_mail.sources import Login
from protonkit_mail.sources.base import ConnectionLost, MailboxChanged, Paused, Stalled, Survey

MAX_ROUNDS = 4
MAX_ATTEMPTS = 3


class Syncer:
    """Keeps its sessions from one pass to the next."""

    def __init__(self, store: Store, login: Callable[[], Login]) -> None:
        self._store = store
        self._login = login
        self._sessions: Sessions | None = None

    def run(self, progress: Progress) -> str | None:
        """Returns why it has paused, if it has."""
        try:
            self._attempt(progress)
        except ProtonkitError as error:
            with self._store.write() as db:
                db.execute("UPDATE state SET problem = ?1 WHERE problem IS NOT ?1", (str(error),))
            if not isinstance(error, Paused):
                self.close()
                raise
            return str(error)
        return None

    def close(self) -> None:
        if self._sessions:
            self._sessions.close()

    def _attempt(self, progress: Progress) -> None:
        """A session that has sat idle may be dead, and a mailbox may change under a pass."""
        for attempts_left in reversed(range(MAX_ATTEMPTS)):
            try:
                _Pass(self._store, self._current_sessions(), progress).run()
                return
            except (ConnectionLost, MailboxChanged) as error:
                self.close()
                if not attempts_left or isinstance(error, Stalled):
                    raise

    def _current_sessions(self) -> Sessions:
        """The config may have changed, and name another export."""
        login = self._login()
        if not self._sessions or self._sessions.login != login:
            self.close()
            self._sessions = Sessions(login)
        return self._sessions


@dataclass
class _Round:
    """One survey of every mailbox."""

    started: float = field(default_factory=time.time)
    new: dict[Box, Sequence[int]] = field(default_factory=dict)
    mirror: tuple[Box, Survey] | None = None
    steady: bool = True


class _Pass:
    def __init__(self, store: Store, sessions: Sessions, progress: Progress) -> None:
        self._store = store
        self._sessions = sessions
        self._settings = sessions.login.settings
        self._progress = progress
        self._intake = Intake(store, sessions, progress)

    def run(self) -> None:
        self._sessions.login.admit("upkeep")
        skipped = 0
        for _ in range(MAX_ROUNDS):
            seen = self._survey()
            if seen.steady:
                self._settle(seen.mirror)
                skipped = sum(map(len, seen.new.values()))
                break
            self._intake.place(seen.new)
        skipped += self._intake.read_wanted()
        with self._store.write() as db:
            db.execute(
                "UPDATE state SET checked = ?, problem = NULL, backlog = 0, skipped = ?",
                (seen.started, skipped),
            )

    def _survey(self) -> _Round:
        seen = _Round()
        for box, edits in self._list_mailboxes():
            self._survey_one(seen, box, edits)
        remark = self._sessions.get().remark()
        with self._store.write() as db:
            db.execute("UPDATE state SET remark = ?1 WHERE remark IS NOT ?1", (remark,))
        return seen

    def _list_mailboxes(self) -> list[tuple[Box, int]]:
        """Those to survey, each with its count of our own writes."""
        listed = self._sessions.get().mailboxes(self._progress)
        excluded = excluded_names(self._settings.exclude, listed)
        names = {mailbox.name for mailbox in listed if mailbox.kind != "starred"}
        with self._store.write() as db:
            if not listed and not load_boxes(db):  # A resync has begun: the account is not empty.
                raise MailboxChanged("The server has no folders yet.", fix="Try again in a minute.")
            places.record_mailboxes(db, listed, excluded)
            boxes = [box for box in load_boxes(db) if box.name in names]
            # Excluded mailboxes go last, so they show any of their mail that the others showed.
            boxes.sort(key=lambda box: (box.excluded, box.role != "all", box.name))
            return [(box, places.count_edits(db, box)) for box in boxes]

    def _survey_one(self, seen: _Round, box: Box, edits: int) -> None:
        survey = self._sessions.get(box.name).survey(box.name)
        self._sessions.keep_if_large(box.name, len(survey.uids))
        with self._store.write() as db:
            if places.count_edits(db, box) != edits:  # The survey may predate a write of our own.
                if box.excluded:
                    raise MailboxChanged("The mailbox is being changed.", fix="Try again.")
                seen.steady = False
                return
            new, departures = places.record_survey(db, box, survey)
        box = box._replace(validity=survey.validity)
        if box.kind == "mirror":
            seen.mirror = box, survey
        elif departures or not self._intake.has_asked_in_vain(box, new):
            seen.steady = False
        if new:
            seen.new[box] = new

    def _settle(self, mirror: tuple[Box, Survey] | None) -> None:
        with self._store.read() as db:
            awaited = mirror and places.awaits_unfiled(db, mirror[1])
        if mirror and awaited:
            self._find_unfiled(*mirror)
        with self._store.write() as db:
            if places.is_refilling(db) or db.execute("SELECT settled FROM state").get:
                return
            places.mark_ghosts(db)
            surplus = mirror and len(mirror[1].uids) > places.count_filed(db)
            # The mirror lags, so the counts can agree by chance: never drop mail on them alone.
            unfiled = surplus or places.any_stranded(db)
        if mirror and unfiled:
            self._find_unfiled(*mirror)
        with self._store.write() as db:
            places.drop_doubted(db)
            if not self._settings.traits.live:
                places.record_overlap(db)

    def _find_unfiled(self, mirror: Box, survey: Survey) -> None:
        """Mail in no folder shows only in the mirror, where ids cost as much as a download.

        So only those messages are looked up whose date and size no filed message accounts for.
        """
        with self._store.read() as db:
            unplaced = places.unplaced_uids(db, mirror, survey.uids)
            filed = places.filed_marks(db, mirror)
        uids, marks = array("q"), array("q")
        for some in slices(unplaced):
            for copy in self._sessions.get(mirror.name).glance(mirror.name, mirror.validity, some):
                uids.append(copy.uid)
                marks.append(hash((copy.received, copy.size)))
        surplus = Counter(marks)
        surplus.subtract(filed)
        unknown = sorted(uid for uid, mark in zip(uids, marks, strict=True) if surplus[mark] > 0)
        self._intake.take(batches(mirror, unknown, whole=False))
