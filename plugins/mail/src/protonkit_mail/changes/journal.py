"""What was changed, and how it was before. It holds no subject, sender or text."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from protonkit.kit.paging import to_json
from protonkit.kit.store import Connection
from protonkit.plugin import Context, Refused
from protonkit_mail.changes.filing import Change, Filing, pack, unpack
from protonkit_mail.changes.records import new_id, reach_of, records
from protonkit_mail.index.lists import AMONG

JUNKED_AN_HOUR = 500
_ITS = "operation = (SELECT number FROM operation WHERE id = ?)"
_IN_SHARE = f"{_ITS} AND account {AMONG} AND key NOT {AMONG}"
_OPERATIONS_AT_ONCE = 200


class Operation(NamedTuple):
    id: str
    at: float
    action: str
    reach: str
    target: str = ""
    query: str = ""
    origin: str = ""
    account: str = ""
    new_name: str = ""
    undone: bool = False


class Entry(NamedTuple):
    key: int
    account: str
    undone: bool


class Share(NamedTuple):
    """An operation's changes in some accounts, without those to the `hidden` keys."""

    operation: Operation
    accounts: Sequence[str]
    hidden: Sequence[int]

    @property
    def values(self) -> tuple[str, str, str]:
        return self.operation.id, to_json(self.accounts), to_json(self.hidden)


class Tally(NamedTuple):
    done: int
    unconfirmed: int
    undone: int


class TooMuchJunked(Refused):
    def __init__(self) -> None:
        super().__init__(
            f"More than {JUNKED_AN_HOUR} messages an hour go to Trash or Spam only with the "
            "user's approval.",
            fix="Use `mail_plan`, then `mail_apply`.",
        )


class Journal:
    def __init__(self, context: Context) -> None:
        self._store = records(context)
        self._reach = reach_of(context.scope)

    def new(self, action: str, **details: Any) -> Operation:
        """It is stored along with its first change."""
        return Operation(new_id("op"), time.time(), action, self._reach, **details)

    def save(self, operation: Operation) -> None:
        with self._store.write() as db:
            _insert(db, operation)

    def forget(self, operation: Operation) -> None:
        """For one that the server refused whole."""
        with self._store.write() as db:
            db.execute("DELETE FROM operation WHERE id = ?", (operation.id,))

    def operations(self, where: str = "1", *values: str) -> Iterator[Operation]:
        """Newest first, and read only as far as they are asked for."""
        sql = f"""SELECT number, {", ".join(Operation._fields)} FROM operation
            WHERE {where} AND number < ? ORDER BY number DESC LIMIT {_OPERATIONS_AT_ONCE}"""
        before = sys.maxsize
        while True:
            with self._store.read() as db:
                rows: list[Any] = db.execute(sql, (*values, before)).fetchall()
            yield from (Operation(*row[1:]) for row in rows)
            if len(rows) < _OPERATIONS_AT_ONCE:
                return
            before = rows[-1][0]

    def may_junk(self, count: int) -> bool:
        with self._store.read() as db:
            return _may_junk(db, count)

    def intend(
        self,
        operation: Operation,
        account: str,
        changes: Mapping[int, Change],
        junked: Collection[int],
    ) -> None:
        """An earlier attempt keeps its `before`, since it may have got part of the way."""
        now = time.time()
        with self._store.write() as db:
            if not _may_junk(db, len(junked)):
                raise TooMuchJunked
            number = _insert(db, operation)
            db.executemany(
                """INSERT INTO change(operation, key, account, before, after, junked)
                VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET after = excluded.after""",
                [
                    (number, key, account, pack(old), pack(new), now if key in junked else None)
                    for key, (old, new) in changes.items()
                ],
            )

    def settle(self, operation: Operation, done: Sequence[int], void: Sequence[int]) -> None:
        """What is in neither list stays unconfirmed, and an undo looks at it too."""
        with self._store.write() as db:
            for statement, keys in (
                ("UPDATE change SET done = 1", done),
                ("DELETE FROM change", void),
            ):
                db.execute(
                    f"{statement} WHERE {_ITS} AND NOT done AND key {AMONG}",
                    (operation.id, to_json(keys)),
                )

    def mark_undone(self, operation: Operation, keys: Sequence[int] | None = None) -> None:
        """These messages or, for None, what was done to the folder or label itself."""
        with self._store.write() as db:
            if keys is None:
                db.execute("UPDATE operation SET undone = 1 WHERE id = ?", (operation.id,))
            else:
                sql = f"UPDATE change SET undone = 1 WHERE {_ITS} AND key {AMONG}"
                db.execute(sql, (operation.id, to_json(keys)))

    def is_empty(self, operation: Operation) -> bool:
        sql = f"SELECT NOT EXISTS (SELECT 1 FROM change WHERE {_ITS})"
        with self._store.read() as db:
            return bool(db.execute(sql, (operation.id,)).get)

    def keys(self, operation: Operation, account: str) -> list[int]:
        sql = f"SELECT json_group_array(key) FROM change WHERE {_ITS} AND account = ?"
        with self._store.read() as db:
            return list(json.loads(db.execute(sql, (operation.id, account)).get))

    def entries(self, share: Share, limit: int = -1) -> list[Entry]:
        sql = f"SELECT key, account, undone FROM change WHERE {_IN_SHARE} LIMIT ?"
        with self._store.read() as db:
            return [Entry(*row) for row in db.execute(sql, (*share.values, limit))]

    def tally(self, share: Share) -> Tally:
        sql = f"SELECT total(done), total(NOT done), total(undone) FROM change WHERE {_IN_SHARE}"
        with self._store.read() as db:
            return Tally(*map(int, db.execute(sql, share.values).get))

    def unconfirmed(self, operation: Operation, keys: Sequence[int]) -> dict[int, Filing]:
        """What an interrupted attempt wanted for any of these messages."""
        sql = f"SELECT key, after FROM change WHERE {_ITS} AND NOT done AND key {AMONG}"
        with self._store.read() as db:
            rows = db.execute(sql, (operation.id, to_json(keys)))
            return {key: unpack(after) for key, after in rows}

    def to_undo(self, operation: Operation, account: str) -> dict[int, Change]:
        sql = f"""SELECT key, operation, before, after FROM change
            WHERE {_ITS} AND account = ? AND NOT undone"""
        with self._store.read() as db:
            change = _change_reader(db, account)
            return {key: change(*row) for key, *row in db.execute(sql, (operation.id, account))}

    def superseded(self, operation: Operation, account: str) -> dict[int, set[str]]:
        """For its messages, the `aspects` that a later operation has set, and that still stand."""
        sql = """SELECT key, action, number, later.before, later.after
            FROM change own JOIN change later USING (key)
            JOIN operation ON number = later.operation
            WHERE own.operation = (SELECT number FROM operation WHERE id = ?) AND own.account = ?
            AND number > own.operation AND later.done AND NOT later.undone AND action != 'undo'
            ORDER BY number"""
        found: defaultdict[int, set[str]] = defaultdict(set)
        with self._store.read() as db:
            change = _change_reader(db, account)
            for key, action, *row in db.execute(sql, (operation.id, account)):
                aspects = change(*row).aspects
                if action == "restore":
                    found[key].discard("folder")
                else:  # The labels that a move takes away were not its aim.
                    found[key] |= {"folder"} if "folder" in aspects else aspects
        return found

    def last_moves(self, account: str, keys: Sequence[int]) -> dict[int, tuple[str, Change]]:
        """For each message that we have moved: the action that last did, and its change."""
        sql = f"""SELECT key, action, max(operation), before, after
            FROM change JOIN operation ON number = operation
            WHERE key {AMONG} AND before ->> 'folder' != after ->> 'folder' GROUP BY key"""
        with self._store.read() as db:
            change, rows = _change_reader(db, account), db.execute(sql, (to_json(keys),))
            return {key: (action, change(*row)) for key, action, *row in rows}


def moved_along(name: str, old: str, new: str) -> str:
    """A mailbox's name once `old`, which may be above it, has been renamed."""
    return new + name[len(old) :] if f"{name}/".startswith(f"{old}/") else name


def _change_reader(db: Connection, account: str) -> Callable[..., Change]:
    """From an operation's number and two packed filings to the change, in today's names."""
    renames: list[Any] = db.execute(
        """SELECT number, target, new_name FROM operation
        WHERE action = 'rename' AND account = ? ORDER BY number""",
        (account,),
    ).fetchall()

    @cache
    def today(since: int, packed: str) -> Filing:
        filing = unpack(packed)
        for old, new in (names for number, *names in renames if number > since):
            labels = frozenset(moved_along(label, old, new) for label in filing.labels)
            filing = filing._replace(folder=moved_along(filing.folder, old, new), labels=labels)
        return filing

    return lambda since, before, after: Change(today(since, before), today(since, after))


def _insert(db: Connection, operation: Operation) -> int:
    marks = ", ".join("?" * len(operation))
    db.execute(
        f"INSERT OR IGNORE INTO operation({', '.join(operation._fields)}) VALUES ({marks})",
        operation,
    )
    return int(db.execute("SELECT number FROM operation WHERE id = ?", (operation.id,)).get)


def _may_junk(db: Connection, count: int) -> bool:
    sql = "SELECT count(*) FROM change WHERE junked > ?"
    return not count or count + db.execute(sql, (time.time() - 3600,)).get <= JUNKED_AN_HOUR
