"""A person's approval: how the question reads, and the record of the answer."""

import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from protonkit.host.failures import printable
from protonkit.kit.text import clean, one_line
from protonkit.plugin import Approval, Context, NotFound, Refused

MAX_QUOTES = 20
QUOTE_CHARS = 150

Ask = Callable[[Approval], bool | None]
"""Puts the question to a person. None means that nobody answered it."""

_MIGRATIONS = (
    """CREATE TABLE approvals (
        id TEXT PRIMARY KEY, digest TEXT NOT NULL, summary TEXT NOT NULL, quotes TEXT NOT NULL,
        expires REAL NOT NULL, given INTEGER NOT NULL)""",
)
# Dialogs and hosts variously read HTML, Markdown and backslash escapes.
_NO_MARKUP = str.maketrans("<>[]`\\", "‹›()'∖")
_NO_QUOTE_MARKS = str.maketrans(dict.fromkeys('"“”„‟〝〞＂', "'"))


def question(approval: Approval) -> str:
    """Plain text for every channel. A quote can leave neither its line nor its quotation marks."""
    lines = [printable(approval.summary)]
    if approval.quotes:
        lines += ["", "Examples, in other people's words:"]
    for quote in approval.quotes[:MAX_QUOTES]:
        lines.append(f"│ “{one_line(clean(quote), QUOTE_CHARS).translate(_NO_QUOTE_MARKS)}”")
    return "\n".join(lines).translate(_NO_MARKUP)


class Approvals:
    """Shared with every other process through an encrypted file."""

    def __init__(self, context: Context) -> None:
        self._store = context.records("approvals", _MIGRATIONS)
        self._asking: dict[tuple[str, str], Future[bool | None]] = {}

    def propose(self, approval: Approval, *, given: bool = False) -> None:
        row = (approval.id, approval.digest, clean(approval.summary), json.dumps(approval.quotes))
        with self._store.write() as db:
            db.execute("DELETE FROM approvals WHERE expires < ?", (time.time(),))
            db.execute(
                """INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                    given = excluded.given OR (given AND digest = excluded.digest),
                    digest = excluded.digest, summary = excluded.summary,
                    quotes = excluded.quotes, expires = excluded.expires""",
                (*row, approval.expires, given),
            )

    def find(self, id: str) -> Approval:
        sql = "SELECT digest, summary, quotes, expires FROM approvals WHERE id = ? AND expires > ?"
        with self._store.read() as db:
            if row := db.execute(sql, (id, time.time())).get:
                digest, summary, quotes, expires = row
                return Approval(id, digest, summary, json.loads(quotes), expires)
        raise NotFound(
            f"Nothing named {id!r} waits for approval.",
            fix="Check the name. If the plan has expired, ask for a new one.",
        )

    def forget(self) -> None:
        self._store.delete()

    def is_given(self, approval: Approval) -> bool:
        sql = "SELECT given FROM approvals WHERE id = ? AND digest = ?"
        with self._store.read() as db:
            return bool(db.execute(sql, (approval.id, approval.digest)).get)

    def require(self, approval: Approval, ask: Ask, seconds: float | None) -> None:
        """Waits that long for an answer. The question then stays open for the next call."""
        if approval.expires < time.time():
            raise Refused(f"{approval.id} has expired.", fix="Make a new plan.")
        if self.is_given(approval):
            return
        self.propose(approval)
        way_out = f"run `protonkit approve {approval.id}` in their own terminal; then call again."
        try:
            if seconds is None:
                answer = self._ask(approval, ask)
            else:
                answer = self._ask_aside(approval, ask).result(seconds)
        except TimeoutError:
            if self.is_given(approval):
                return
            raise Refused(
                "The user has not answered yet, so nothing was changed.",
                fix=f"They can answer the open question, or {way_out}",
            ) from None
        if answer is False:
            raise Refused(
                "The user declined, so nothing was changed.",
                fix=f"Do not ask again. If they saw no question, they can {way_out}",
            )
        if not answer:
            raise Refused(
                "This needs the user's approval, so nothing was changed.",
                fix=f"Ask them to {way_out}",
            )

    def _ask(self, approval: Approval, ask: Ask) -> bool | None:
        if answer := ask(approval):
            self.propose(approval, given=True)
        return answer

    def _ask_aside(self, approval: Approval, ask: Ask) -> Future[bool | None]:
        key = (approval.id, approval.digest)
        answer: Future[bool | None] = Future()
        if (earlier := self._asking.setdefault(key, answer)) is not answer:
            return earlier

        def wait() -> None:
            try:
                try:
                    outcome = self._ask(approval, ask)
                finally:
                    del self._asking[key]
            except BaseException as error:
                answer.set_exception(error)
            else:
                answer.set_result(outcome)

        threading.Thread(target=wait, daemon=True).start()
        return answer
