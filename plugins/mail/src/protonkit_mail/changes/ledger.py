"""The index's side of a write: where it has messages, and taking over what the server confirmed."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from protonkit.kit.paging import to_json
from protonkit.kit.store import Connection, Store
from protonkit_mail.changes.filing import Filing
from protonkit_mail.index.boxes import Box, load_boxes
from protonkit_mail.index.lists import AMONG, column
from protonkit_mail.index.places import LAG_SECONDS
from protonkit_mail.index.refiling import drop_text, refile
from protonkit_mail.index.schema import STARRED, UNREAD
from protonkit_mail.index.view import View

_OF_KEYS = f"msg IN (SELECT id FROM msg WHERE key {AMONG})"


@dataclass
class Located:
    folder: Box
    flags: int
    uids: dict[Box, int] = field(default_factory=dict)
    """Its folder is missing here while that place is in doubt."""
    lingering: dict[Box, int] = field(default_factory=dict)
    """Places that are over, though the server may still report them."""

    @cached_property
    def filing(self) -> Filing:
        labels = frozenset(box.name for box in self.uids if box.kind == "label")
        unread, starred = bool(self.flags & UNREAD), bool(self.flags & STARRED)
        return Filing(self.folder.name, labels, unread, starred)


def visible(view: View, keys: Iterable[int]) -> list[int]:
    sql = "SELECT m.key FROM json_each(?) CROSS JOIN visible m ON m.key = value"
    return [key for (key,) in view.execute(sql, (to_json(list(keys)),))]


def locate(db: Connection, keys: Iterable[int]) -> dict[int, Located]:
    """Whether in scope or not."""
    boxes = {box.id: box for box in load_boxes(db)}
    found: dict[int, Located] = {}
    for key, folder, flags, box, uid, ghost in db.execute(
        """SELECT m.key, folder, flags, box, uid, ghost FROM json_each(?)
        CROSS JOIN msg m ON m.key = value CROSS JOIN loc ON loc.msg = m.id WHERE folder""",
        (to_json(list(keys)),),
    ):
        message = found.get(key) or found.setdefault(key, Located(boxes[folder], flags))
        if uid > 0:
            (message.lingering if ghost else message.uids)[boxes[box]] = uid
    return found


class Edit:
    """Changes to some messages' places and flags, within one transaction."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._keys: set[int] = set()
        self._boxes: set[int] = set()

    def arrive(self, box: Box, uids: Mapping[int, int]) -> None:
        """`uids` goes by key. A message that the index does not know is left for the sync."""
        self.leave(box, uids)
        self._db.executemany(
            "INSERT OR REPLACE INTO loc SELECT ?, ?, id, NULL FROM msg WHERE key = ?",
            [(box.id, uid, key) for key, uid in uids.items()],
        )

    def leave(self, box: Box, keys: Collection[int]) -> None:
        self._places("DELETE FROM loc", [box], keys)

    def doubt(self, box: Box, keys: Collection[int]) -> None:
        """They have left, and only a sync can tell for where."""
        self._places("UPDATE OR REPLACE loc SET uid = -1 - msg", [box], keys)

    def outlive(self, boxes: Sequence[Box], keys: Collection[int]) -> None:
        """These places are over, whatever the server reports until it has caught up."""
        self._places(f"UPDATE loc SET ghost = {time.time() + LAG_SECONDS}", boxes, keys)

    def destroy(self, trash: Box, keys: Collection[int]) -> None:
        self.doubt(trash, keys)
        self.outlive([trash], keys)
        drop_text(self._db, self._rows(keys))

    def flag(self, bits: Mapping[int, int]) -> None:
        self._db.executemany(
            f"UPDATE msg SET flags = flags & ~{UNREAD | STARRED} | ? WHERE key = ?",
            [(value, key) for key, value in bits.items()],
        )
        # A survey of any mailbox that holds a message brings its flags.
        sql = f"SELECT box FROM loc WHERE {_OF_KEYS} UNION SELECT id FROM box WHERE role = 'all'"
        self._boxes.update(column(self._db, sql, to_json(list(bits))) if bits else ())

    def _places(self, statement: str, boxes: Sequence[Box], keys: Collection[int]) -> None:
        if keys and boxes:
            ids = [box.id for box in boxes]
            self._db.execute(
                f"{statement} WHERE {_OF_KEYS} AND +box {AMONG}",
                (to_json(list(keys)), to_json(ids)),
            )
            self._keys.update(keys)
            self._boxes.update(ids)

    def _rows(self, keys: Iterable[int]) -> list[int]:
        return list(column(self._db, f"SELECT id FROM msg WHERE key {AMONG}", to_json(list(keys))))

    def _finish(self) -> None:
        refile(self._db, self._rows(self._keys))
        touch(self._db, self._boxes)


@contextmanager
def editing(store: Store) -> Iterator[Edit]:
    with store.write() as db:
        yield (edit := Edit(db))
        edit._finish()


def touch(db: Connection, box_ids: Collection[int]) -> None:
    """Makes a running sync drop any survey of these mailboxes that predates our write."""
    if box_ids:
        sql = f"UPDATE box SET edits = edits + 1, digest = NULL WHERE id {AMONG}"
        db.execute(f"{sql}; UPDATE state SET settled = 0", (to_json(list(box_ids)),))
