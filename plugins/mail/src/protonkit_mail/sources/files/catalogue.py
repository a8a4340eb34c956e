"""Where each message of an export lies, kept so that a UID means the same in every process."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from protonkit.kit.paging import to_json
from protonkit.kit.store import Connection
from protonkit.plugin import Progress, Unavailable
from protonkit_mail.sources.files import proton_export
from protonkit_mail.sources.files.directories import (
    Directory,
    MaildirPart,
    is_maildir_part,
    stamp_of,
)
from protonkit_mail.sources.files.messages import Found, NotMail

SCHEMA = Path(__file__).with_suffix(".sql").read_text("utf-8")
SAVE_EVERY_MESSAGES = 1_000
MOST_WATCHED = 2_000
"""A directory with more files than this holds single messages, which do not grow."""


class _File(NamedTuple):
    directory: int
    name: bytes
    stamp: int


class Scan:
    """One walk over an export. It reads only what has changed, or what a stopped scan left."""

    def __init__(self, db: Connection, root: Path, progress: Progress | None) -> None:
        self._db = db
        self._progress = progress
        self._added = self._bytes_passed = self._bytes = 0
        self._root = root
        self._changed = False
        self._trees = [root]
        self._boxes: set[tuple[int, str, str]] = set()
        self.watched: dict[Path, int] = {}
        """The stamps of the few paths through which any usual change shows."""

    def run(self) -> None:
        db = self._db
        walked = list(self._walk())  # First, so that the size of the job is known.
        present = [self._visit(*visited) for visited in walked]
        db.execute(
            "DELETE FROM dir WHERE id NOT IN (SELECT value FROM json_each(?))", (to_json(present),)
        )
        if self._changed or db.changes():
            db.execute(
                """DELETE FROM box WHERE dir NOT IN (SELECT id FROM dir);
                DELETE FROM item WHERE dir NOT IN (SELECT id FROM dir);
                DELETE FROM filed WHERE NOT EXISTS (SELECT 1 FROM item WHERE uid = filed.uid);
                DELETE FROM outranked;
                INSERT INTO outranked SELECT uid FROM item JOIN (
                  SELECT id, max(precedence) AS top FROM item WHERE id IN
                    (SELECT id FROM item WHERE precedence < (SELECT max(precedence) FROM item))
                  GROUP BY id) USING (id) WHERE precedence < top;
                UPDATE state SET edition = edition + 1"""
            )
        # An unmounted disk leaves an empty directory, which must not empty the index.
        if not db.execute("SELECT EXISTS (SELECT 1 FROM item)").get:
            raise Unavailable(
                f"There is no mail that can be read in {self._root}.",
                fix="Connect its disk, or unpack it if it is an archive. It may be the folder of "
                "Proton's Export Tool, a folder of .eml files, a Maildir or an mbox in UTF-8.",
            )

    def _walk(self) -> Iterator[tuple[Directory, int]]:
        """Each directory, with one stamp for all its files."""
        waiting: list[tuple[str, ...]] = [()]
        top = self._root if self._root.is_dir() else self._root.parent
        self.watched[self._root] = stamp_of(self._root)
        while waiting:
            steps = waiting.pop()
            directory = self._open(top.joinpath(*steps), steps)
            self.watched[directory.path] = stamp_of(directory.path)
            total, growing = directory.basis, dict[Path, int]()
            for entry in self._entries(directory):
                if entry.is_file():
                    stamp = stamp_of(entry)
                    directory.size += entry.stat().st_size
                    total += stamp * (1 + crc32(os.fsencode(entry.name)))
                    if directory.may_grow(entry.name) and len(growing) <= MOST_WATCHED:
                        growing[Path(entry)] = stamp
                elif entry.is_dir() and directory.leads_to(entry.name) and self._is_new(entry):
                    waiting.append((*steps, entry.name))
            if len(growing) <= MOST_WATCHED:
                self.watched |= growing
            self._bytes += directory.size
            yield directory, (total + len(directory.shut)) % (2**61 - 1)

    def _is_new(self, entry: os.DirEntry[str]) -> bool:
        """A link is followed unless it leads to what is walked anyway, or above the export."""
        if not entry.is_symlink():
            return True
        target = Path(entry).resolve()
        if self._root.is_relative_to(target) or any(map(target.is_relative_to, self._trees)):
            return False
        self._trees.append(target)
        return True

    def _open(self, path: Path, steps: tuple[str, ...]) -> Directory:
        if self._root.is_dir() and proton_export.is_export(path):
            return proton_export.ExportDirectory(path, steps)
        return (MaildirPart if is_maildir_part(path, steps) else Directory)(path, steps)

    def _entries(self, directory: Directory) -> Iterator[os.DirEntry[str]]:
        return directory.entries(only=None if self._root.is_dir() else self._root.name)

    def _visit(self, directory: Directory, stamp: int) -> int:
        db, path = self._db, os.fsencode("/".join(directory.steps))
        db.execute("INSERT OR IGNORE INTO dir(path) VALUES (?)", (path,))
        number, old = db.execute("SELECT id, stamp FROM dir WHERE path = ?", (path,)).get
        if old != stamp:
            self._changed = True
            db.execute("UPDATE dir SET stamp = NULL WHERE id = ?", (number,))
            db.execute(
                "UPDATE dir SET written = ?, unreadable = ?, shut = ?, stamp = ? WHERE id = ?",
                (*self._read(directory, number), len(directory.shut), stamp, number),
            )
            db.execute(
                """DELETE FROM box WHERE dir = ?1 AND NOT EXISTS (SELECT 1 FROM filed
                CROSS JOIN item USING (uid) WHERE filed.box = box.name AND +item.dir = ?1)""",
                (number,),
            )
            boxes = [(number, *box) for box in directory.boxes.items()]
            db.executemany("INSERT OR IGNORE INTO box VALUES (?, ?, ?)", boxes)
        else:
            self._bytes -= directory.size
        return int(number)

    def _read(self, directory: Directory, number: int) -> tuple[float | None, int]:
        """When its mail was written, and how many files could not be read."""
        db, unreadable = self._db, 0
        newest: float | None = None
        db.execute("DELETE FROM seen")
        is_new = not db.execute("SELECT EXISTS (SELECT 1 FROM item WHERE dir = ?)", (number,)).get
        for entry in filter(os.DirEntry.is_file, self._entries(directory)):
            file = _File(number, os.fsencode(entry.name), directory.stamp(entry))
            if not is_new:
                db.execute("INSERT INTO seen VALUES (?, ?)", (file.name, file.stamp))
            try:
                if self._read_file(directory, entry, file):
                    newest = max(newest or 0, entry.stat().st_mtime)
            except (NotMail, PermissionError):
                unreadable += 1
        if not is_new:
            db.execute(
                """DELETE FROM item WHERE dir = ? AND NOT EXISTS
                  (SELECT 1 FROM seen WHERE file = item.file AND stamp = item.stamp);
                DELETE FROM seen""",
                (number,),
            )
        return None if newest is None else directory.written(newest), unreadable

    def _read_file(self, directory: Directory, entry: os.DirEntry[str], file: _File) -> bool:
        """Adds what the catalogue lacks of it. Returns whether it holds mail."""
        after = self._db.execute(
            "SELECT start FROM item WHERE (dir, file, stamp) = (?, ?, ?) ORDER BY uid DESC LIMIT 1",
            file,
        ).get
        size, holds_mail = entry.stat().st_size, after is not None
        if after == 0:  # Only in an mbox does a message start later.
            self._bytes -= size
            return True
        skipped = after or 0
        self._bytes -= skipped
        for found in directory.read(entry.name, skipped):
            self._add(file, found)
            holds_mail = True
            if not self._added % SAVE_EVERY_MESSAGES:
                self._save(self._bytes_passed + found.start - skipped)
        self._bytes_passed += size - skipped
        return holds_mail

    def _add(self, file: _File, found: Found) -> None:
        where = found.start, found.length, found.precedence
        facts = found.provider_id, found.received, found.size, found.unread, found.starred
        self._db.execute(
            "INSERT INTO item VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*file, *where, *facts, found.conversation, found.origin),
        )
        uid = self._db.last_insert_rowid()
        for kind, names in (("label", found.labels), ("folder", found.folders)):
            for name in names:
                self._db.execute("INSERT OR IGNORE INTO filed VALUES (?, ?)", (name, uid))
                if (box := (file.directory, name, kind)) not in self._boxes:
                    self._boxes.add(box)
                    self._db.execute("INSERT OR IGNORE INTO box VALUES (?, ?, ?)", box)
        self._added += 1

    def _save(self, bytes_passed: int) -> None:
        """A scan that is stopped goes on from here."""
        self._db.execute("COMMIT; BEGIN IMMEDIATE")
        if self._progress:
            share = min((bytes_passed + 1) / (self._bytes + 1), 1)
            self._progress(self._added, round(self._added / share))
