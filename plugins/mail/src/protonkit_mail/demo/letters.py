"""Invented messages, for the demo and the tests."""

import hashlib
import mimetypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr

ME = "me@example.test"


@dataclass(frozen=True)
class Letter:
    """A message and its place. Folders and labels go by Bridge's names, on any provider."""

    subject: str
    body: str = "Nothing to add."
    html: str = ""
    """An alternative to `body`, and the only one that Bridge keeps."""
    sender: str = "Ana Lopez <ana@post.example>"
    to: str = ME
    date: datetime = datetime(2025, 6, 1, 10, tzinfo=UTC)
    headers: Sequence[str] = ()
    """Whole lines, written above the others as they are."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    answers: "Letter | None" = None
    given_id: str = ""
    source: bytes = b""
    """The whole message, in place of one made from the fields above."""
    keep_mime: bool = False
    """Served with its own MIME tree, as Bridge serves PGP/MIME mail."""
    account: str = ME
    folder: str = "INBOX"
    """`All Mail` is no folder at all."""
    labels: Sequence[str] = ()
    unread: bool = False
    starred: bool = False

    @property
    def message_id(self) -> str:
        digest = hashlib.sha256(f"{self.subject}\n{self.body}".encode()).hexdigest()[:20]
        return self.given_id or f"<{digest}@post.example>"

    @property
    def references(self) -> list[str]:
        return [*self.answers.references, self.answers.message_id] if self.answers else []

    @property
    def flags(self) -> list[str]:
        held = {"\\Seen": not self.unread, "\\Flagged": self.starred}
        return [flag for flag, is_set in held.items() if is_set]

    def raw(self) -> bytes:
        if self.source:
            return self.source
        message = EmailMessage(SMTP)
        message["From"], message["To"], message["Subject"] = self.sender, self.to, self.subject
        message.set_content(self.body)
        if self.html:
            message.add_alternative(self.html, subtype="html")
        for name, data in self.files.items():
            kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
            message.add_attachment(data, *kind.split("/"), filename=name, cte=_encoding(kind))
        date = format_datetime(self.date)
        lines = [*self.headers, f"Date: {date}", f"Message-ID: {self.message_id}"]
        if parseaddr(self.sender)[1] != self.account and self.folder not in ("Sent", "Drafts"):
            lines.append(f"Received: by mx.example.test; {date}")
        if self.answers:
            lines.append(f"In-Reply-To: {self.answers.message_id}")
            lines.append(f"References: {' '.join(self.references)}")
        return "".join(f"{line}\r\n" for line in lines).encode() + bytes(message)


def _encoding(kind: str) -> str:
    return "8bit" if kind == "message/rfc822" else "base64"


def pdf(*lines: str) -> bytes:
    """One page that shows these lines of Western European text."""
    shown = b" ".join(b"<%b> '" % line.encode("cp1252").hex().encode() for line in lines)
    content = b"BT /Plain 11 Tf 16 TL 60 790 Td %b ET" % shown
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]/MediaBox[0 0 595 842]>>",
        b"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</Plain %b>>>>>>" % font,
        b"<</Length %d>>stream\n%b\nendstream" % (len(content), content),
    ]
    document, offsets = b"%PDF-1.4\n", []
    for number, body in enumerate(objects, 1):
        offsets.append(b"%010d 00000 n \n" % len(document))
        document += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    table = b"xref\n0 5\n0000000000 65535 f \n" + b"".join(offsets)
    trailer = b"trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(document)
    return document + table + trailer
