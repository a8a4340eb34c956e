"""Long lists of rows or UIDs, into SQL and out of it."""

from array import array
from collections.abc import Iterable, Iterator, Sequence

from protonkit.kit.paging import to_json
from protonkit.kit.store import Connection

AMONG = "IN (SELECT value FROM json_each(?))"
"""Takes a `listed` value."""
AT_ONCE = 20_000
"""Numbers in one statement, so that memory does not grow with the mailbox."""


def listed(numbers: Iterable[int]) -> str:
    return to_json(list(numbers))


def slices(numbers: Sequence[int], size: int = AT_ONCE) -> Iterator[Sequence[int]]:
    return (numbers[at : at + size] for at in range(0, len(numbers), size))


def column(db: Connection, sql: str, *values: object) -> Sequence[int]:
    return array("q", (row[0] for row in db.execute(sql, values)))
