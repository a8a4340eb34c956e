"""How much may still be asked of Gmail, which shuts out a client that asks too much.

It is kept apart from the index, so it holds across processes, restarts and rebuilds.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from protonkit.kit.store import Connection, Records
from protonkit.kit.values import duration
from protonkit_mail.sources.base import LoginRefused, Need, Paused

MIGRATIONS = (
    """CREATE TABLE spent(
      address TEXT, hour INT, bytes INT NOT NULL, PRIMARY KEY(address, hour)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE pause(
      address TEXT, cause TEXT, since REAL NOT NULL, seconds REAL NOT NULL,
      PRIMARY KEY(address, cause)
    ) STRICT, WITHOUT ROWID""",
)
HOUR, DAY = 3600, 86_400
SHARES: dict[Need, float] = {"attachments": 0.8, "text": 1.0, "upkeep": 1.15, "request": 1.3}
"""Of the budget. Old mail stops first, so that new mail and a person's requests still fit."""
THROTTLED, OVER_QUOTA, BUSY = "throttled", "over quota", "busy"


class Pause(NamedTuple):
    """It doubles from `first` towards `longest` while its cause keeps coming back."""

    first: float
    longest: float
    reason: str


PAUSES = {
    THROTTLED: Pause(60, HOUR, "Gmail has asked for a slower pace"),
    OVER_QUOTA: Pause(2 * HOUR, DAY, "Gmail says that this account has used its IMAP quota"),
    BUSY: Pause(60, HOUR / 2, "Gmail is busy, or has too many connections from this account"),
}
REFUSAL = Pause(6 * HOUR, 7 * DAY, "Gmail refused this password")


class Allowance:
    def __init__(self, file: Path, store_key: str, address: str, megabytes: float) -> None:
        self._store = Records(file, lambda: store_key, MIGRATIONS)
        self._address = address.lower()
        self.budget = int(megabytes * 1e6)
        self.unbilled = 0
        """Bytes received and not yet stored: negative while more was claimed than has come."""

    def claim(self, need: Need, expected: int = 0) -> None:
        """Raises `Paused`, or books bytes before they come, so that a kill cannot lose count."""
        self.check(need)
        self.book(expected)

    def check(self, need: Need) -> None:
        with self._opened() as db:
            for cause, pause in PAUSES.items():
                if (left := self._left(db, cause)) and (need != "request" or cause != THROTTLED):
                    raise Paused(f"{pause.reason}, so it is left alone for now.", _in(left))
            hours = db.execute(
                """SELECT hour, sum(bytes) OVER (ORDER BY hour DESC) FROM spent
                WHERE address = ? AND hour >= ? ORDER BY hour DESC""",
                (self._address, (time.time() - DAY) // HOUR),
            )
            limit = self.budget * SHARES[need] - self.unbilled
            full = [int(hour) for hour, since_then in hours if since_then >= limit]
        if full:
            raise Paused(
                "The day's budget for downloads from Gmail is spent.",
                _in((full[0] + 1) * HOUR + DAY - time.time()),
            )

    def back_off(self, cause: str) -> None:
        self._pause(cause, PAUSES[cause])

    def refused(self, password: str) -> None:
        self._pause(_refusal(password), REFUSAL)

    def check_password(self, password: str, fix: str) -> None:
        with self._opened() as db:
            if self._left(db, _refusal(password)):
                raise LoginRefused(f"{REFUSAL.reason}, so it is not tried again.", fix)

    def forget_refusals(self) -> None:
        with self._opened(to_write=True) as db:
            db.execute(
                "DELETE FROM pause WHERE address = ? AND cause LIKE 'refused %'", (self._address,)
            )

    def book(self, expected: int = 0) -> None:
        """Store what has been received, and what is about to be."""
        if count := self.unbilled + expected:
            with self._opened(to_write=True) as db:
                db.execute(
                    """INSERT INTO spent VALUES (?1, ?2, ?3)
                    ON CONFLICT DO UPDATE SET bytes = bytes + ?3;
                    DELETE FROM spent WHERE hour NOT BETWEEN ?1 - 48 AND ?1 + 48""",
                    (self._address, hour := int(time.time() // HOUR), count, hour),
                )
            self.unbilled -= count

    @contextmanager
    def _opened(self, *, to_write: bool = False) -> Iterator[Connection]:
        """Only for the block, since a session may sit idle for days or never be closed."""
        with closing(self._store), self._store.write() if to_write else self._store.read() as db:
            yield db

    def _last(self, db: Connection, cause: str) -> tuple[float, float]:
        """How long ago the last pause began, and its length."""
        sql = "SELECT since, seconds FROM pause WHERE (address, cause) = (?, ?)"
        since, seconds = db.execute(sql, (self._address, cause)).get or (0, 0)
        return abs(time.time() - since), seconds

    def _left(self, db: Connection, cause: str) -> float:
        age, seconds = self._last(db, cause)
        return max(0, seconds - age)

    def _pause(self, cause: str, pause: Pause) -> None:
        with self._opened(to_write=True) as db:
            age, seconds = self._last(db, cause)
            if age >= seconds:
                seconds = min(2 * seconds, pause.longest) if age < 3 * seconds else pause.first
                db.execute(
                    "INSERT OR REPLACE INTO pause VALUES (?, ?, ?, ?)",
                    (self._address, cause, time.time(), seconds),
                )


def _refusal(password: str) -> str:
    return f"refused {hashlib.sha256(password.encode(errors='replace')).hexdigest()[:8]}"


def _in(seconds: float) -> str:
    return f"Syncing goes on in about {duration(max(60, seconds))}."
