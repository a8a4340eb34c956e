"""Encrypted SQLite files that threads and processes share."""

import time
import zlib
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import apsw

from protonkit.kit.errors import InvalidInput, ProtonkitError, Unavailable
from protonkit.kit.paths import private_folder
from protonkit.kit.text import FOLD_VERSION

Connection = apsw.Connection

READ_SECONDS = 30
BUSY_SECONDS = 30
IDLE_CONNECTIONS = 2


class StoreDamaged(Unavailable):
    """If the store is a `Cache` it has been emptied, so the same job can simply run again."""


class StoreUnwritable(Unavailable):
    """The disk is full or read-only. What the store already holds can usually still be read."""


class Store(ABC):
    """Opens on first use, and lends each block a connection of its own."""

    synchronous = "FULL"

    def __init__(self, file: Path, key: Callable[[], str]) -> None:
        self.file = file
        self._key = key
        self._idle: list[tuple[int, Connection]] = []

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view. A statement still running after `READ_SECONDS` is stopped."""
        return self._transaction("BEGIN", time.monotonic() + READ_SECONDS)

    def write(self) -> AbstractContextManager[Connection]:
        """All of the block's changes, or none."""
        return self._transaction("BEGIN IMMEDIATE", None)

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    def delete(self) -> None:
        self.close()
        for suffix in ("-wal", "-shm", ""):
            Path(f"{self.file}{suffix}").unlink(missing_ok=True)

    @abstractmethod
    def _upgrade(self, db: Connection, version: int) -> None:
        """Bring a file of this version, 0 if it is new, to the current one."""

    @abstractmethod
    def _damaged(self) -> ProtonkitError: ...

    @property
    @abstractmethod
    def _version(self) -> int: ...

    @contextmanager
    def _transaction(self, begin: str, deadline: float | None) -> Iterator[Connection]:
        inode = 0
        try:
            inode, db = self._borrow()
            try:
                if deadline:
                    db.set_progress_handler(lambda: time.monotonic() > deadline, 2_000_000)
                db.execute(begin)
                yield db
                db.execute("COMMIT")
            except BaseException:
                db.close(force=True)  # Rolls back, whatever state its cursors are in.
                raise
            db.set_progress_handler(None)
            if len(self._idle) < IDLE_CONNECTIONS:
                self._idle.append((inode, db))
        except (apsw.CorruptError, apsw.NotADBError):
            with self._alone():
                if inode not in (0, self._inode()):  # Another process has already replaced it.
                    raise StoreDamaged("The index was just replaced.", fix="Try again.") from None
                raise self._damaged() from None
        except apsw.InterruptError:
            raise InvalidInput("The query took too long.", fix="Narrow it.") from None
        except apsw.BusyError:
            raise Unavailable(f"Another process holds {self.file}.", fix="Try again.") from None
        except (apsw.FullError, apsw.IOError, apsw.CantOpenError, apsw.ReadOnlyError):
            raise self._unwritable() from None

    def _unwritable(self) -> ProtonkitError:
        return StoreUnwritable(
            f"{self.file} cannot be written.",
            fix="Check that the disk has room and the folder is writable, then try again.",
        )

    def _inode(self) -> int:
        try:
            return self.file.stat().st_ino
        except FileNotFoundError:
            return 0

    def _borrow(self) -> tuple[int, Connection]:
        while True:
            try:
                inode, db = self._idle.pop()
            except IndexError:
                key = self._key()
                with self._alone():
                    return self._open(key)
            if inode == self._inode():
                return inode, db
            db.close()

    def _open(self, key: str) -> tuple[int, Connection]:
        if not hasattr(apsw, "mc_version"):  # Plain apsw would ignore the key.
            raise Unavailable(
                "The installed apsw cannot encrypt.",
                fix="Uninstall apsw, then reinstall apsw-sqlite3mc.",
            )
        try:
            if not self.file.exists():
                self.file.touch(mode=0o600)
        except OSError:
            raise self._unwritable() from None
        inode, db = self._inode(), Connection(str(self.file))
        try:
            db.pragma("cipher", "aegis")
            db.pragma("key", f"raw:{key}")
            # Rows of text leave a quarter of smaller pages empty. It is set before the first read:
            # one that finds the file empty cannot decrypt pages of another size afterwards.
            db.pragma("page_size", 8192)
            db.set_busy_timeout(BUSY_SECONDS * 1000)
            db.pragma("synchronous", self.synchronous)
            db.pragma("temp_store", "MEMORY")
            db.pragma("cache_size", -32_768)
            db.pragma("journal_size_limit", 8 << 20)
            _keep_wal_files(db)
            if db.pragma("user_version") != self._version:
                self._prepare(db)
        except BaseException:
            db.close(force=True)
            raise
        return inode, db

    def _prepare(self, db: Connection) -> None:
        db.pragma("journal_mode", "WAL")
        db.execute("BEGIN IMMEDIATE")
        self._upgrade(db, db.pragma("user_version"))
        db.pragma("user_version", self._version)
        db.execute("COMMIT")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """For opening or replacing the file.

        SQLite does not wait for its turn to switch a new file to WAL, and a connection that opens
        while the file is replaced pairs the old file with the new one's log.
        """
        from filelock import FileLock

        with ExitStack() as held:
            with suppress(OSError):  # Nothing can replace a file in a read-only folder either.
                file = private_folder(self.file.parent) / f"{self.file.name}.lock"
                held.enter_context(FileLock(file, mode=0o600).acquire(poll_interval=0.002))
            yield


def _keep_wal_files(db: Connection) -> None:
    """SQLite can read a file in a read-only folder only if its -wal and -shm files are there."""
    on = array("i", [1])
    address, _ = on.buffer_info()
    db.file_control("main", apsw.SQLITE_FCNTL_PERSIST_WAL, address)


class Carry(NamedTuple):
    """Rows that a rebuild could not find again, and takes over from an outdated index."""

    select: str
    """It must work on every earlier schema."""
    insert: str


class Cache(Store):
    """An index. Damaged, or made for another schema or `identity`, it starts again empty."""

    synchronous = "NORMAL"

    def __init__(
        self,
        file: Path,
        key: Callable[[], str],
        schema: str,
        identity: str = "",
        carry: Carry | None = None,
    ) -> None:
        super().__init__(file, key)
        self._schema = schema
        self._carry = carry
        self._carried: list[apsw.SQLiteValues] = []
        self._checksum = zlib.crc32(f"{FOLD_VERSION}{schema}{identity}".encode()) >> 1 or 1

    @property
    def _version(self) -> int:
        return self._checksum

    def _upgrade(self, db: Connection, version: int) -> None:
        if version:
            self._carried = db.execute(self._carry.select).fetchall() if self._carry else []
            raise _Outdated
        db.execute(self._schema).fetchall()
        if self._carry:
            db.executemany(self._carry.insert, self._carried)
            self._carried = []

    def _open(self, key: str) -> tuple[int, Connection]:
        try:
            return super()._open(key)
        except (_Outdated, apsw.CorruptError, apsw.NotADBError):
            self.delete()
            return super()._open(key)

    def _damaged(self) -> ProtonkitError:
        self.delete()
        return StoreDamaged(
            "The index was damaged, and has been emptied.",
            fix="A running server rebuilds it, and so does `protonkit sync`.",
        )


class _Outdated(Exception):
    pass


class Records(Store):
    """The user's own data, never discarded. `migrations` only ever grows at its end."""

    def __init__(self, file: Path, key: Callable[[], str], migrations: Sequence[str]) -> None:
        super().__init__(file, key)
        self._migrations = migrations

    @property
    def _version(self) -> int:
        return len(self._migrations)

    def _upgrade(self, db: Connection, version: int) -> None:
        if version > self._version:
            raise Unavailable(f"A newer protonkit wrote {self.file}.", fix="Upgrade protonkit.")
        for script in self._migrations[version:]:
            db.execute(script).fetchall()

    def _damaged(self) -> ProtonkitError:
        return StoreDamaged(
            f"{self.file} is damaged, and has been left as it is.",
            fix="Move it aside with its -wal and -shm files. Then restore a backup, "
            "or go on with a new, empty one.",
        )
