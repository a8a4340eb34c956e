"""From a fetched message to all that the index stores of it. This is most of a sync's work."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from protonkit.kit import mime
from protonkit.kit.html import without_links
from protonkit.kit.ical import decode_calendar
from protonkit.kit.text import fold
from protonkit_mail.index import schema
from protonkit_mail.index.content import File, Head, files_of, pack_body, pack_head
from protonkit_mail.index.schema import hashed
from protonkit_mail.message.receipts import read_receipt
from protonkit_mail.message.traits import Traits, topic, traits
from protonkit_mail.sender.domains import readable_host
from protonkit_mail.sources.base import MAX_MESSAGE_BYTES, Copy

MAX_BODY_CHARS = 5_000_000
MAX_CALENDAR_BYTES = 200_000
EVIDENCE_HEADERS = ("Authentication-Results", "X-Pm-Origin", "X-Pm-Spam-Action")
# Bridge adds one of these to the References of every message.
SELF_REFERENCE = "@protonmail.internalid"
NOBODY = mime.Address("", "")

Addressed = dict[str, list[mime.Address]]
People = dict[int, tuple[str, str]]
"""By the hash of an address: the address, and a name for it."""


class Entry(NamedTuple):
    head: str
    body: bytes
    flags: int
    columns: tuple[str, ...]
    links: list[int]
    """Hashes of the ids that tie it to its thread."""
    hashes: tuple[int | None, ...]
    """For `msg`: sender, list, topic, twin and message_id."""
    people: People
    recipients: dict[int, int]
    """By the hash of an address: the bits of the fields that name it."""
    files: list[File]


def read_entry(copy: Copy, own_addresses: Collection[str]) -> Entry:
    """Never fails: one unreadable message must not hide the others."""
    try:
        too_large = len(copy.raw) >= MAX_MESSAGE_BYTES
        flaw = "The message is too large, and only its start was read." if too_large else ""
        return _entry(copy, mime.parse(copy.raw), own_addresses, flaw)
    except Exception:
        blank = mime.parse(b"Subject: (unreadable message)\r\n\r\n")
        return _entry(copy, blank, (), "The message could not be read. Open it in a mail app.")


def text_columns(head: Head, body: str, attached: str = "") -> tuple[str, ...]:
    """A row of `fts`."""
    columns = (
        without_links(body),
        head.get("subject", ""),
        _searchable([head.get("sender", "")]),
        _searchable(head.get("to", ())),
        _searchable(head.get("cc", ())),
        _searchable(head.get("bcc", ())),
        head.get("list", ""),
        "\n".join(file.name for file in files_of(head)),
        attached,
    )
    return tuple(map(fold, columns))


def _searchable(addresses: Sequence[str]) -> str:
    """With each address whose host is in Punycode once more, as a person would type it."""
    text = "\n".join(addresses)
    if "xn--" not in text:
        return text
    emails = (address.rpartition("<")[2].rstrip(">") for address in addresses if "xn--" in address)
    return "\n".join([text, *(f"{one.rpartition('@')[0]}@{readable_host(one)}" for one in emails)])


def _entry(copy: Copy, message: mime.Message, own_addresses: Collection[str], flaw: str) -> Entry:
    body = message.body[:MAX_BODY_CHARS]
    if len(message.body) > MAX_BODY_CHARS:
        flaw = f"Only the first {MAX_BODY_CHARS:,} characters of the text were kept."
    sender, kind = message.sender or NOBODY, traits(message)
    addressed = {field: message.addresses(field) for field in schema.RECIPIENT_FIELDS}
    head = _head(message, body, addressed, kind, flaw)
    people, recipients = _people(sender, addressed)
    written_here = sender.email in own_addresses and not message.header("Received")
    # Calendars send these in a person's name. The user's own do answer an invitation.
    is_rsvp = not written_here and "\nMETHOD:REPLY" in head["calendar"]
    flags = {
        schema.WRITTEN_HERE: written_here,
        schema.HAS_ATTACHMENT: not all(file.embedded for file in head["files"]),
        schema.NEWSLETTER: kind.newsletter,
        schema.AUTOMATED: kind.automated or is_rsvp,
        schema.RECEIPT: head["receipt"],
    }
    # The same words sent to two people are two letters; received at two addresses, they are one.
    sent_to = sorted(recipients) if written_here else []
    likeness = (sender.email, message.subject, head["files"], sent_to, flaw and copy.provider_id)
    return Entry(
        head=pack_head(head),
        body=pack_body(body),
        flags=sum(bit for bit, holds in flags.items() if holds),
        columns=text_columns(head, body),
        links=_links(copy, message),
        hashes=(
            hashed(sender.email),
            hashed(kind.list_id) if kind.list_id else None,
            hashed(topic(message.subject)),
            hashed(f"{likeness}{body}"),
            hashed(message.message_id),
        ),
        people=people,
        recipients=recipients,
        files=head["files"],
    )


def _head(message: mime.Message, body: str, addressed: Addressed, kind: Traits, flaw: str) -> Head:
    sender = message.sender or NOBODY
    files = [
        File(file.index, file.name, file.type, file.size, _is_embedded(file))
        for file in message.attachments
    ]
    receipt = read_receipt(message.subject, sender, body, [file.name for file in files])
    return Head(
        subject=message.subject,
        sender=str(sender),
        to=[str(address) for address in addressed["to"]],
        cc=[str(address) for address in addressed["cc"]],
        bcc=[str(address) for address in addressed["bcc"]],
        reply_to=[str(one) for one in message.addresses("Reply-To") if one.email != sender.email],
        message_id=message.message_id,
        list=kind.list_id,
        newsletter=kind.newsletter,
        unsubscribe=kind.unsubscribe,
        files=files,
        receipt=receipt or {},
        calendar=_calendar(message),
        evidence=_evidence(message),
        hidden_text=message.hidden_text,
        flaw=flaw,
    )


def _people(sender: mime.Address, addressed: Addressed) -> tuple[People, dict[int, int]]:
    people = {hashed(sender.email): (sender.email, sender.name)}
    recipients: dict[int, int] = {}
    for field, addresses in addressed.items():
        for address in addresses:
            people.setdefault(key := hashed(address.email), (address.email, address.name))
            recipients[key] = recipients.get(key, 0) | schema.RECIPIENT_FIELDS[field]
    return people, recipients


def _evidence(message: mime.Message) -> dict[str, list[str]]:
    kept = {name: found for name in EVIDENCE_HEADERS if (found := message.headers(name))}
    if len(authors := message.addresses("From")) != 1:
        kept["From"] = [str(author) for author in authors[:2]]
    return kept


def _is_embedded(file: mime.Attachment) -> bool:
    return file.inline and bool(file.content_id) and file.type.startswith("image/")


def _links(copy: Copy, message: mime.Message) -> list[int]:
    ancestors = [name for name in message.references if not name.endswith(SELF_REFERENCE)]
    # The root and the nearest ancestors suffice, as each of those links to its own.
    related = [copy.conversation] if copy.conversation else [*ancestors[:1], *ancestors[-3:]]
    names = dict.fromkeys([*related, message.message_id])
    # Some programs write <null> or <0>, which would join everything that they send.
    return [hashed(name) for name in names if "@" in name or len(name) > 10]


def _calendar(message: mime.Message) -> str:
    for file in message.attachments:
        named = file.name.lower().endswith(".ics")
        is_calendar = named or file.type in ("text/calendar", "application/ics")
        if is_calendar and file.size <= MAX_CALENDAR_BYTES:
            return decode_calendar(file.data(), file.charset)
    return ""
