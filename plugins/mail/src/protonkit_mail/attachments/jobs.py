"""Reading attachments into the index: documents once the messages are in, and scans last.

Each attachment's state is stored with its text, so a run that is killed loses only moments.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from protonkit.documents import (
    Unreadable,
    Unsupported,
    can_ocr,
    can_read,
    claimed_kind,
    is_picture,
    labelled,
    reader_for,
)
from protonkit.plugin import Job, Progress, Stage
from protonkit_mail.accounts import Account
from protonkit_mail.attachments.files import FileState, Outcome, record
from protonkit_mail.index.compaction import compact
from protonkit_mail.index.schema import HIDDEN, LAST_ROW, message_key
from protonkit_mail.sources.base import MailboxChanged, Paused, Source

if TYPE_CHECKING:
    from protonkit.kit.mime import Attachment

EVERY_SECONDS = 5
WINDOW = 500
"""Messages taken at a time, and fetched a mailbox at a time, since switching is slow."""
FETCH_BYTES = 16 << 20
WRITE_EVERY_SECONDS = 1
MAX_CHARS_A_MESSAGE = 20_000_000
ICON_BYTES = 30_000
"""A larger picture is taken for a scan without being fetched. A smaller one is looked at."""


class _Message(NamedTuple):
    row: int
    key: int
    size: int
    uid: int
    numbers: list[int]
    """Of the attachments to read."""


def jobs(account: Account) -> Iterator[Job]:
    name = account.name
    documents, scans = partial(_read_documents, account), partial(_read_scans, account)
    yield Job(
        f"attachments-{name}", f"Attachments ({name})", documents, EVERY_SECONDS, Stage.DOCUMENTS
    )
    yield Job(f"scans-{name}", f"Scans ({name})", scans, EVERY_SECONDS, Stage.SCANS)


def _read_documents(account: Account, progress: Progress) -> None:
    if _messages_are_in(account):
        _sort_by_name(account)
        _Run(account, FileState.NEW).to_the_end(progress)
        compact(account.store)  # Only now, as each document has rewritten its message's row.


def _read_scans(account: Account, progress: Progress) -> None:
    def after_documents(done: int, total: int) -> None:
        # A server runs every job at once, and this one must not slow the other.
        with account.context.paths.lock(f"attachments-{account.name}"):
            progress(done, total)

    if can_ocr() and _messages_are_in(account):
        _Run(account, FileState.SCAN).to_the_end(after_documents)


def _messages_are_in(account: Account) -> bool:
    state = account.state()
    return state.checked is not None and not state.backlog and not state.problem


def _sort_by_name(account: Account) -> None:
    """Settles the attachments that there is no need to fetch yet."""
    changes = []
    with account.store.read() as db:
        for row, number, name, type, size, embedded in db.execute(
            "SELECT msg, number, name, type, size, embedded FROM file WHERE state = ?",
            (FileState.NEW,),
        ):
            if embedded or not can_read(name, type):
                changes.append((FileState.IGNORED, row, number, name, size))
            elif size > ICON_BYTES and is_picture(name, type):
                changes.append((FileState.SCAN, row, number, name, size))
    if changes:
        with account.store.write() as db:
            db.executemany(
                "UPDATE file SET state = ? WHERE (msg, number, name, size) = (?, ?, ?, ?)", changes
            )


class _Run:
    """Reads, newest first, every attachment in one state. Those it cannot fetch stay in it."""

    def __init__(self, account: Account, state: FileState) -> None:
        self._account = account
        self._state = state
        self._ocr = state is FileState.SCAN
        self._paused = False
        self._held: list[tuple[_Message, list[Outcome]]] = []
        self._written = time.monotonic()

    def to_the_end(self, progress: Progress) -> None:
        with self._account.store.read() as db:
            total = db.execute("SELECT count(*) FROM file WHERE state = ?", (self._state,)).get
        done, before = 0, LAST_ROW
        while not self._paused and (window := self._window(before)):
            before = min(messages[-1].row for messages in window.values())
            for message, raw in self._fetch(window):
                progress(done, max(done, total))
                self._held.append((message, self._read(message, raw)))
                done += len(message.numbers)
                if self._ocr or time.monotonic() - self._written > WRITE_EVERY_SECONDS:
                    self._write()
            self._write()
        if done:
            progress(done, max(done, total))

    def _window(self, before: int) -> dict[tuple[str, int], list[_Message]]:
        """The newest messages before that row, by their mailbox and its validity."""
        window = defaultdict(list)
        with self._account.store.read() as db:
            for mailbox, validity, *facts, numbers in db.execute(
                f"""SELECT b.name, b.validity, m.id, m.key, m.size, uid,
                  group_concat(DISTINCT number)
                FROM file f CROSS JOIN msg m ON m.id = f.msg
                CROSS JOIN place p ON p.msg = m.id AND +p.box = m.folder JOIN box b ON b.id = p.box
                WHERE state = ? AND f.msg < ? AND NOT embedded AND uid > 0 AND NOT flags & {HIDDEN}
                GROUP BY f.msg ORDER BY f.msg DESC LIMIT {WINDOW}""",
                (self._state, before),
            ):
                message = _Message._make((*facts, sorted(map(int, numbers.split(",")))))
                window[mailbox, validity].append(message)
        return window

    def _fetch(
        self, window: dict[tuple[str, int], list[_Message]]
    ) -> Iterator[tuple[_Message, bytes]]:
        """A batch is in before any of it is read, so the server never waits for a parser."""
        for (mailbox, validity), messages in window.items():
            for batch in _batches(messages):
                try:
                    self._account.login().admit("attachments")
                    raws = self._account.ask(partial(self._raws, mailbox, validity, batch))
                except Paused:
                    self._paused = True
                    return
                yield from ((one, raws.pop(one.key)) for one in batch if one.key in raws)
                self._write()

    def _raws(
        self, mailbox: str, validity: int, batch: Sequence[_Message], source: Source
    ) -> dict[int, bytes]:
        try:
            copies = source.fetch(mailbox, validity, sorted(message.uid for message in batch))
            return {message_key(self._account.name, copy.provider_id): copy.raw for copy in copies}
        except MailboxChanged:
            return {}

    def _read(self, message: _Message, raw: bytes) -> list[Outcome]:
        from protonkit.kit import mime

        files = {file.index: file for file in mime.parse(raw).attachments}
        outcomes, room = [], MAX_CHARS_A_MESSAGE
        for number in message.numbers:
            readable = number in files and room > 0
            outcome = (
                self._outcome(files[number]) if readable else Outcome(number, FileState.FAILED)
            )
            room -= len(outcome.document.text) if outcome.document else 0
            outcomes.append(outcome)
        return outcomes

    def _outcome(self, file: "Attachment") -> Outcome:
        reader = self._account.context.shared(reader_for)
        media_type = labelled(file.type, file.charset)
        try:
            document = reader.extract(file.data(), file.name, media_type, ocr=self._ocr)
        except Unreadable as error:
            no_document = isinstance(error, Unsupported) and not claimed_kind(file.name, file.type)
            return Outcome(file.index, FileState.IGNORED if no_document else FileState.FAILED)
        if document.scans and not self._ocr:
            return Outcome(file.index, FileState.SCAN, document)
        whole = not document.scans and not document.cut
        return Outcome(file.index, FileState.READ if whole else FileState.FAILED, document)

    def _write(self) -> None:
        if self._held:
            with self._account.store.write() as db:
                # FTS5 starts a new segment whenever a rowid goes backwards.
                for message, outcomes in sorted(self._held, key=lambda held: held[0].row):
                    # Meanwhile it may have been deleted, excluded or, as a draft, rewritten.
                    if db.execute(
                        "SELECT content FROM msg WHERE (id, key, size) = (?, ?, ?)", message[:3]
                    ).get:
                        record(db, message.row, outcomes)
        self._held.clear()
        self._written = time.monotonic()


def _batches(messages: Sequence[_Message]) -> Iterator[list[_Message]]:
    batch: list[_Message] = []
    size = 0
    for message in messages:
        if batch and size + message.size > FETCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(message)
        size += message.size
    yield batch
