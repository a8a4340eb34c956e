"""What one process may see of one account's index, at one moment."""

import re
import time
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import apsw

from protonkit.kit.paging import to_json
from protonkit.kit.store import Connection
from protonkit.kit.values import ago, counted
from protonkit_mail.index.boxes import Box, excluded_names, find_box, load_boxes
from protonkit_mail.index.content import Head, unpack_body, unpack_head
from protonkit_mail.index.schema import HIDDEN, MINE, STARRED, hash_list, public_id
from protonkit_mail.settings import AccountSettings

FRESH_SECONDS = 60


class State(NamedTuple):
    checked: float | None
    problem: str | None
    backlog: int
    skipped: int
    missing: int | None
    drift: int
    remark: str | None
    overlap: int

    @classmethod
    def load(cls, db: Connection) -> "State":
        return cls(*db.execute(f"SELECT {', '.join(cls._fields)} FROM state").get)

    @property
    def behind(self) -> bool:
        """By the wall clock, which counts a laptop's sleep, and may have been set back."""
        return self.checked is None or not 0 <= time.time() - self.checked <= FRESH_SECONDS


class Stored(NamedTuple):
    """A message that may be shown."""

    view: "View"
    row: int
    key: int
    received: int
    size: int
    flags: int
    thread: int
    folder: Box | None
    labels: list[Box]
    head: Head
    packed_body: bytes

    @property
    def id(self) -> str:
        return public_id(self.key)

    def body(self, least_chars: int = 0) -> str:
        return unpack_body(self.packed_body, least_chars)


class View:
    """SQL given to `execute` reads messages from `visible`, which applies every scope."""

    def __init__(
        self,
        db: Connection,
        account: str,
        settings: AccountSettings,
        folders: Sequence[str],
        departed: Collection[int] = (),
    ) -> None:
        self.db = db
        self._folders = folders
        self.account = account
        self.settings = settings
        self.state = State.load(db)
        self.all_boxes = known = load_boxes(db)
        conditions = [f"NOT flags & {HIDDEN}"]
        # Until a sync has taken up a new `exclude`, it is applied here.
        names = excluded_names(settings.exclude, known) if known else ()
        if pending := [box for box in known if box.name in names and not box.excluded]:
            conditions.append(f"NOT {_held_by(pending)}")
        self.excluded_boxes = [box for box in known if box.excluded or box.name in names]
        shown = [box for box in known if box not in self.excluded_boxes]
        named = {name: find_box(name, shown) for name in folders}
        self.lacking = {name for name, box in named.items() if known and not box}
        """The names in `--folder` that mean nothing here."""
        chosen = [box for box in named.values() if box]
        if folders and not any(box.role == "all" for box in chosen):
            conditions.append(_within(chosen, departed))
            shown = chosen
        self.narrowed = len(conditions) > 1
        self.boxes = {box.id: box for box in shown}
        self._prefix = f"""WITH visible AS NOT MATERIALIZED
            (SELECT * FROM msg WHERE {" AND ".join(conditions)}) """

    def execute(self, sql: str, values: Sequence[Any] = ()) -> apsw.Cursor:
        return self.db.execute(self._prefix + sql, values)

    def including(self, departed: Collection[int]) -> "View":
        """With the messages of these keys too, if only `--folder` hides them."""
        if not departed:
            return self
        return View(self.db, self.account, self.settings, self._folders, departed)

    def with_role(self, *roles: str) -> list[Box]:
        """Whether in scope or not: Trash stays out of a search either way."""
        return [box for box in self.all_boxes if box.role in roles]

    @cached_property
    def me(self) -> str:
        """The user's addresses, as a `hash_list`. Few people list theirs in the config.

        So those count too that their mail was sent from, and any of them with a +tag. The average
        keeps out someone else whose message strayed into Sent.
        """
        sent_from = self.execute(
            f"""SELECT email FROM addr WHERE id IN (SELECT sender FROM visible WHERE flags & {MINE})
            AND (SELECT avg(flags & {MINE} > 0) FROM visible WHERE sender = addr.id) > 0.5"""
        )
        own = self.settings.own_addresses.union(email for (email,) in sent_from)
        tagged = self.db.execute("SELECT email FROM addr WHERE instr(email, '+')")
        return hash_list(own.union(one for (one,) in tagged if re.sub(r"\+[^@]*", "", one) in own))

    def stored(self, rows: Sequence[int]) -> list[Stored]:
        """In the order given."""
        found = self.execute(
            """SELECT m.id, m.key, ts, size, flags, thread, folder,
              (SELECT group_concat(box) FROM place WHERE msg = m.id AND box != folder), head, body
            FROM json_each(?) CROSS JOIN visible m ON m.id = value
            CROSS JOIN content c ON c.id = content""",
            (to_json(rows),),
        )
        return [
            Stored._make(
                (
                    self,
                    *facts,
                    self.boxes.get(folder),
                    self._labels(others),
                    unpack_head(head),
                    body,
                )
            )
            for *facts, folder, others, head, body in found
        ]

    def by_keys(self, keys: Sequence[int]) -> list[Stored]:
        rows = self.db.execute(
            "SELECT m.id FROM json_each(?) CROSS JOIN msg m ON m.key = value", (to_json(keys),)
        )
        return self.stored([row for (row,) in rows])

    def _labels(self, box_ids: str | None) -> list[Box]:
        if not box_ids:
            return []
        boxes = (self.boxes.get(int(number)) for number in set(box_ids.split(",")))
        return sorted((box for box in boxes if box and box.kind == "label"), key=lambda b: b.name)

    @cached_property
    def shortcomings(self) -> list[str]:
        """A sentence for each way in which an answer from this index may fall short."""
        state, live = self.state, self.settings.traits.live
        sentences = [state.remark] if state.remark else []
        if state.checked is None or state.backlog:
            left = f" ({counted(state.backlog, 'message')} to go)" if state.backlog else ""
            sentences.append(f"The index is unfinished{left}, so mail and labels may be missing.")
        if live and state.checked is not None and (state.problem or state.behind):
            sentences.append(f"The index was last brought up to date {ago(state.checked)}.")
        if state.problem:
            sentences.append(state.problem)
        elif (state.behind if live else state.checked is None) and not state.backlog:
            sentences.append("A running server updates it, and so does `protonkit sync`.")
        if state.missing and live:
            sentences.append(
                "The server is rebuilding its mailboxes, so places may be out of date."
            )
        if state.skipped:
            source = "server" if live else "export"
            sentences.append(f"The {source} could not produce {counted(state.skipped, 'message')}.")
        return sentences


def id_list(boxes: Iterable[Box]) -> str:
    return f"({','.join(str(box.id) for box in boxes)})"


def _held_by(boxes: Iterable[Box]) -> str:
    return f"EXISTS (SELECT 1 FROM place WHERE place.msg = msg.id AND +box IN {id_list(boxes)})"


def _within(boxes: Sequence[Box], departed: Collection[int]) -> str:
    ways = [_held_by(boxes)]
    if any(box.role == "starred" for box in boxes):
        ways.append(f"flags & {STARRED}")
    if departed:
        ways.append(f"key IN ({','.join(map(str, departed))})")
    return f"({' OR '.join(ways)})"
