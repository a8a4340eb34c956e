"""The `file` table: how far each attachment has been read, and its text."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from protonkit.documents import Document
from protonkit.kit.store import Connection
from protonkit_mail.index.content import Head, files_of, unpack_body, unpack_head
from protonkit_mail.index.schema import RECEIPT
from protonkit_mail.index.writer import reindex


class FileState(IntEnum):
    NEW = 0
    READ = 1
    IGNORED = 2
    """No text is expected of it: a logo, a film, an archive."""
    SCAN = 3
    """Some or all of it waits for OCR."""
    FAILED = 4
    """Some or all of it could not be read, and will not be tried again."""


class Outcome(NamedTuple):
    number: int
    state: FileState
    document: Document | None = None


class Attached(NamedTuple):
    number: int
    name: str
    document: Document


def documents_of(db: Connection, row: int) -> Iterator[Attached]:
    """Of a message that the caller has found to be in scope."""
    found = db.execute(
        "SELECT number, name, document FROM file WHERE msg = ? AND document NOT NULL ORDER BY 1",
        (row,),
    )
    return (Attached(number, name, Document.load(dumped)) for number, name, dumped in list(found))


def known_document(db: Connection, row: int, number: int) -> Document | None:
    dumped = db.execute("SELECT document FROM file WHERE msg = ? AND number = ?", (row, number)).get
    return Document.load(dumped) if dumped else None


def record(db: Connection, row: int, outcomes: Sequence[Outcome]) -> None:
    """Keep what was read of a message's attachments, and make it searchable."""
    db.executemany(
        "UPDATE file SET state = ?, document = coalesce(?, document) WHERE msg = ? AND number = ?",
        [(state, read and read.dump(), row, number) for number, state, read in outcomes],
    )
    if not any(read and read.text.strip() for _, _, read in outcomes):
        return
    packed_head, packed_body = db.execute(
        "SELECT head, body FROM msg JOIN content c ON c.id = content WHERE msg.id = ?", (row,)
    ).get
    head, body = unpack_head(packed_head), unpack_body(packed_body)
    documents = [attached.document for attached in documents_of(db, row)]
    _complete_receipt(head, body, (one for one in documents if one.paged or one.picture))
    if head.get("receipt"):
        db.execute(f"UPDATE msg SET flags = flags | {RECEIPT} WHERE id = ?", (row,))
    reindex(db, row, head, body, "\n".join(document.text for document in documents))


def _complete_receipt(head: Head, body: str, printed: Iterable[Document]) -> None:
    """Many messages say only "your invoice is attached"."""
    from protonkit.kit.headers import parse_addresses
    from protonkit_mail.message.receipts import read_receipt

    pages = [page for document in printed for page in document.pages]
    if not pages or head.get("receipt", {}).get("total"):
        return
    sender = next(iter(parse_addresses(head.get("sender", ""))), None)
    names = [file.name for file in files_of(head)]
    with suppress(Exception):  # A failure here would stop the job at this message, on every run.
        if receipt := read_receipt(
            head.get("subject", ""), sender, "\n".join([body, *pages]), names
        ):
            head["receipt"] = receipt
