"""Exported mail: files on a disk, which are only ever read."""

import os
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from protonkit.kit.paging import to_json
from protonkit.kit.paths import Paths
from protonkit.kit.store import BUSY_SECONDS, Cache, Connection
from protonkit.kit.values import counted
from protonkit.plugin import Progress, Unavailable
from protonkit_mail.index.boxes import excluded_names
from protonkit_mail.sources.base import Copy, Mailbox, MailboxChanged, Survey
from protonkit_mail.sources.files import mbox, proton_export
from protonkit_mail.sources.files.catalogue import SCHEMA, Scan
from protonkit_mail.sources.files.directories import stamp_of
from protonkit_mail.sources.files.messages import NotMail, read_file
from protonkit_mail.sources.files.names import parents, roles

WALK_EVERY_SECONDS = 3600
"""A message that is overwritten in place shows only to a walk over every file."""
_HELD = """SELECT uid, unread, starred FROM filed CROSS JOIN item USING (uid)
    WHERE box = ? AND uid NOT IN outranked ORDER BY uid"""
# An excluded folder also holds the copies that give way for being in Trash or Spam, and all that
# lies under its name on the disk, wherever labels have filed that.
_TO_HIDE = """SELECT uid, unread, starred FROM item
    WHERE instr(origin || '/', ?1 || '/') = 1
    OR (uid NOT IN outranked OR precedence < 0)
      AND EXISTS (SELECT 1 FROM filed WHERE box = ?1 AND filed.uid = item.uid)
    ORDER BY uid"""


class _Item(NamedTuple):
    """A copy, and where it lies."""

    copy: Copy
    directory: bytes
    file: bytes
    stamp: int
    start: int
    length: int


class ExportSource:
    ids_are_cheap = False
    metered = False

    def __init__(
        self, account: str, root: Path, exclude: Sequence[str], paths: Paths, store_key: str
    ) -> None:
        self._name, self._paths = f"mail-{account}.files", paths
        self._exclude = exclude
        self._root = _real(root)
        self._given = root
        self._store = Cache(paths.cache / f"{self._name}.db", lambda: store_key, SCHEMA)
        self._watched: dict[Path, int] = {}
        self._walked = 0.0
        self._surveys: dict[str, tuple[tuple[int, int], Survey]] = {}

    def mailboxes(self, progress: Progress | None = None) -> list[Mailbox]:
        if self._may_have_changed():
            self._scan(progress)
        with self._store.read() as db:
            return _listed(db)

    def _scan(self, progress: Progress | None) -> None:
        """It saves as it goes, so the store's own lock would not keep a second scan out."""
        self._root = _real(self._given)
        try:
            turn = self._paths.lock(self._name).acquire(timeout=BUSY_SECONDS)
        except TimeoutError:
            raise Unavailable(
                "Another process is looking through the export.", fix="Try again when it is done."
            ) from None
        with turn, self._reading(), self._store.write() as db:
            (scan := Scan(db, self._root, progress)).run()
        self._watched, self._walked = scan.watched, time.monotonic()

    def _may_have_changed(self) -> bool:
        if not self._watched or time.monotonic() - self._walked > WALK_EVERY_SECONDS:
            return True
        try:
            moved = _real(self._given) != self._root
            return moved or any(stamp_of(path) != old for path, old in self._watched.items())
        except OSError:
            return True

    def remark(self) -> str:
        with self._store.read() as db:
            written, unreadable, shut = db.execute(
                "SELECT max(written), sum(unreadable), sum(shut) FROM dir"
            ).get
        day = time.strftime("%Y-%m-%d", time.localtime(written))
        notes = [f"This is an export of {day}, so later mail is not in it."]
        if unreadable:
            notes.append(f"{counted(unreadable, 'file')} in it could not be read as mail.")
        if shut:
            notes.append(f"{shut:,} of its directories or links could not be opened.")
        return " ".join(notes)

    def survey(self, mailbox: str) -> Survey:
        with self._store.read() as db:
            validity, _ = state = db.execute("SELECT validity, edition FROM state").get
            if mailbox not in self._surveys or self._surveys[mailbox][0] != state:
                excluded = self._exclude and mailbox in excluded_names(self._exclude, _listed(db))
                uids, unread, starred = array("Q"), array("Q"), array("Q")
                for uid, is_unread, is_starred in db.execute(
                    _TO_HIDE if excluded else _HELD, (mailbox,)
                ):
                    uids.append(uid)
                    if is_unread:
                        unread.append(uid)
                    if is_starred:
                        starred.append(uid)
                self._surveys[mailbox] = state, Survey(validity, uids, unread, starred)
                _forget_pages(db)
        return self._surveys[mailbox][1]

    def identify(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        return (item.copy for item in self._items(validity, uids))

    glance = identify

    def fetch(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        top = self._root if self._root.is_dir() else self._root.parent
        with self._reading(), ExitStack() as stack:

            @cache
            def located(directory: bytes, file: bytes, stamp: int) -> Path:
                path = top / os.fsdecode(directory) / os.fsdecode(file)
                if not path.name.endswith(proton_export.METADATA) and stamp_of(path) != stamp:
                    raise FileNotFoundError
                return path

            opened: dict[Path, BinaryIO] = {}
            for copy, directory, file, stamp, start, length in self._items(validity, uids):
                path = located(directory, file, stamp)
                if length:
                    if path not in opened:
                        stack.close()
                        opened = {path: stack.enter_context(path.open("rb"))}
                    copy.raw = mbox.read(opened[path], start, length)
                elif path.name.endswith(proton_export.METADATA):
                    copy.raw = proton_export.read_message(path)
                else:
                    copy.raw = read_file(path)
                yield copy

    fetch_text = fetch_header = fetch

    def _items(self, validity: int, uids: Sequence[int]) -> list[_Item]:
        with self._store.read() as db:
            current = db.execute("SELECT validity FROM state").get
            rows: list[Any] = db.execute(
                """SELECT uid, i.id, received, size, unread, starred, conversation,
                  dir.path, file, i.stamp, start, length
                FROM json_each(?) CROSS JOIN item i ON uid = value
                CROSS JOIN dir ON dir.id = dir""",
                (to_json(list(uids)),),
            ).fetchall()
            _forget_pages(db)
        if current != validity:
            raise _changed()
        return [
            _Item(Copy(uid, id, received, size, bool(unread), bool(starred), b"", thread), *where)
            for uid, id, received, size, unread, starred, thread, *where in rows
        ]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except NotMail:  # It was mail when the scan read it.
            raise _changed() from None
        except OSError as error:
            if isinstance(error, FileNotFoundError) and self._root.exists():
                raise _changed() from None
            raise Unavailable(
                f"The export at {self._given} cannot be read: {error.strerror or 'it is gone'}.",
                fix="Connect its disk, check its permissions, or correct `path` in the config.",
            ) from None

    def close(self) -> None:
        self._store.close()


def _listed(db: Connection) -> list[Mailbox]:
    # A name that is a folder anywhere is a folder.
    kinds: dict[str, Any] = dict(db.execute("SELECT name, min(kind) FROM box GROUP BY 1"))
    role = roles([name for name, kind in kinds.items() if kind == "folder"])
    # One that holds only others is listed too, so that `exclude` can name it.
    kinds = {above: kind for name, kind in kinds.items() for above in parents(name)} | kinds
    boxes = [Mailbox(name, kind, role.get(name, "")) for name, kind in kinds.items()]
    return boxes if "Starred" in kinds else [*boxes, Mailbox("Starred", "starred", "starred")]


def _forget_pages(db: Connection) -> None:
    """A sync reads each of them once, so keeping them would only cost memory in every process."""
    db.release_memory()


def _real(path: Path) -> Path:
    """Before Python 3.13, `Path.resolve` raises RuntimeError on a loop of links."""
    return Path(os.path.realpath(path))


def _changed() -> MailboxChanged:
    return MailboxChanged("The export has just changed.", fix="Try again in a moment.")
