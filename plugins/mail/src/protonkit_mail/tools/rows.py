"""A message as results show it."""

from collections.abc import Sequence

from protonkit.kit.text import one_line
from protonkit.kit.values import iso
from protonkit.plugin import Json
from protonkit_mail.accounts import Mail
from protonkit_mail.index.schema import STARRED, UNREAD
from protonkit_mail.index.view import Stored

FIELD_CHARS = 300


def summary(mail: Mail, message: Stored) -> Json:
    """What every row starts with. Its size is bounded, whatever the sender wrote."""
    head = message.head
    row: Json = {
        "id": message.id,
        "date": iso(message.received, mail.context.zone),
        "from": bounded(head.get("sender", "")),
        "subject": bounded(head.get("subject", "")),
    }
    if message.folder:
        row["folder"] = message.folder.name
    if message.labels:
        row["labels"] = [box.name for box in message.labels]
    if message.flags & UNREAD:
        row["unread"] = True
    if message.flags & STARRED:
        row["starred"] = True
    if len(mail.accounts) > 1:
        row["account"] = message.view.account
    return row


def bounded(text: str) -> str:
    """Cut in the middle, so that a long display name cannot push the address out of sight."""
    if len(text) <= FIELD_CHARS:
        return text
    return one_line(text, FIELD_CHARS - 100) + text[-100:]


def first_of(items: Sequence[str], most: int) -> list[str]:
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return [*map(bounded, items[:most]), *rest]
