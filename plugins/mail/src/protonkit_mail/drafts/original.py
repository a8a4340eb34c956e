"""A message that a draft or a saved file is made from, as the server holds it now."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from protonkit.kit import mime
from protonkit.kit.text import one_line
from protonkit.plugin import NotFound, Refused
from protonkit_mail.accounts import Mail
from protonkit_mail.index.schema import WRITTEN_HERE
from protonkit_mail.index.view import Stored, id_list
from protonkit_mail.originals import fetch_original
from protonkit_mail.selection import find_messages
from protonkit_mail.sources.base import MAX_MESSAGE_BYTES


def damage_notice(names: Sequence[str]) -> str:
    if not names:
        return ""
    listed = one_line(", ".join(names), 500)
    return f"Cut short or garbled in the original message, so may not open: {listed}."


class Original:
    """Its bytes are fetched when they are first needed: with `header_only`, maybe no others."""

    def __init__(self, mail: Mail, stored: Stored, *, header_only: bool = False) -> None:
        self._header_only = header_only
        self.stored = stored
        self.account = mail.accounts[stored.view.account]
        self.date = datetime.fromtimestamp(stored.received, mail.context.zone)
        self.role = stored.folder.role if stored.folder else ""

    @classmethod
    def find(cls, mail: Mail, id: str, *, header_only: bool = False) -> "Original":
        with mail.views() as views:
            return cls(mail, *find_messages(views, [id]), header_only=header_only)

    @cached_property
    def raw(self) -> bytes:
        raw = fetch_original(self.account, self.stored.key, header_only=self._header_only)
        if len(raw) >= MAX_MESSAGE_BYTES:
            raise Refused(
                f"The message is over {MAX_MESSAGE_BYTES >> 20} MB, so it cannot be read whole.",
                fix="Use a mail app for this one.",
            )
        return raw

    @cached_property
    def message(self) -> mime.Message:
        return mime.parse(self.raw)

    @cached_property
    def was_sent(self) -> bool:
        """Whether the user sent it. Anyone can put the user's address in From."""
        if self.stored.flags & WRITTEN_HERE and self.role not in ("inbox", "spam"):
            return True
        with self.account.view() as view:
            sent = f"SELECT 1 FROM place WHERE msg = ? AND box IN {id_list(view.with_role('sent'))}"
            return bool(view.execute(sent, (self.stored.row,)).get)

    def attachment(self, index: int) -> mime.Attachment:
        files = self.message.attachments
        if not 1 <= index <= len(files):
            raise NotFound(
                f"The message has no attachment {index}.",
                fix=f"Give an `index` from 1 to {len(files)}." if files else "It has none.",
            )
        return files[index - 1]
