"""The IMAP commands that change mail, for each provider to build its verbs from."""

import re
from typing import Literal

from protonkit.plugin import Unavailable
from protonkit_mail.sources.base import ConnectionLost, Mailbox
from protonkit_mail.sources.imap import ImapSession, uid_set
from protonkit_mail.sources.writing import Flag, Landed, Messages


class ImapWriter(ImapSession):
    _just_appended: tuple[str, int] | None = None
    """The open mailbox and its UIDVALIDITY, if the last APPEND's answer has refreshed it."""

    def open(self, mailbox: str, validity: int | None = None, *, writable: bool = True) -> int:
        """Always for writing, so that a look and the write that follows it share one SELECT."""
        fresh, self._just_appended = self._just_appended, None
        if fresh and fresh == (mailbox, validity):
            return fresh[1]
        return super().open(mailbox, validity, writable=True)

    def is_alive(self) -> bool:
        try:
            with self.talking() as client:
                client._imap.noop()
        except Unavailable:
            self.close()
            return False
        return True

    def set_flag(self, filed: Messages, flag: Flag, on: bool) -> None:
        name, present = ("\\Seen", not on) if flag == "unread" else ("\\Flagged", on)
        self.store(filed, f"{'+' if present else '-'}FLAGS.SILENT", f"({name})")

    def store(self, messages: Messages, item: str, value: str | bytes) -> None:
        self.open(messages.mailbox.name, messages.validity)
        with self.talking() as client:
            client._command_and_check("store", uid_set(messages.uids), item, value, uid=True)

    def transfer(self, verb: Literal["move", "copy"], held: Messages, target: Mailbox) -> Landed:
        self.open(held.mailbox.name, held.validity)
        with self.talking() as client:
            replies = client._imap.untagged_responses
            replies.clear()
            getattr(client, verb)(uid_set(held.uids), target.name)
            codes = [code.split() for code in replies.get("COPYUID", ())]
            replies.clear()
        validity, pairs = 0, dict[int, int]()
        for reported, *sets in codes:
            old, new = map(_numbers, sets)
            if len(old) == len(new):  # Else some left meanwhile, and there is no telling which.
                validity = int(reported)
                pairs.update(zip(old, new, strict=True))
        return Landed(validity, pairs)

    def expunge(self, messages: Messages) -> None:
        """By UID, since a bare EXPUNGE also takes what other clients have marked."""
        self.store(messages, "+FLAGS.SILENT", "(\\Deleted)")
        with self.talking() as client:
            client._command_and_check("expunge", uid_set(messages.uids), uid=True)

    def destroy(self, trashed: Messages) -> None:
        assert trashed.mailbox.role == "trash"
        self.expunge(trashed)

    def append_draft(self, drafts: Mailbox, raw: bytes) -> tuple[int, int]:
        with self.talking() as client:
            # imaplib's `append` rewrites every line end, in five times the message's memory.
            name = client._normalise_folder(drafts.name)
            client._imap.literal = raw
            client._imap.untagged_responses.clear()
            status, (reply,) = client._imap._simple_command("APPEND", name, "(\\Seen \\Draft)")
            client._checkok("append", status, [reply])
        if not (code := re.search(rb"APPENDUID (\d+) (\d+)", reply)):
            raise ConnectionLost(f"{self._server} did not say where the draft went.")
        validity, announced = int(code[1]), "EXISTS" in client._imap.untagged_responses
        if announced and self._opened == (drafts.name, True, validity):
            self._just_appended = drafts.name, validity
        return validity, int(code[2])

    def create_mailbox(self, name: str) -> None:
        with self.talking() as client:
            client.create_folder(name)

    def rename_mailbox(self, name: str, new_name: str) -> None:
        with self.talking() as client:
            client.rename_folder(name, new_name)

    def delete_mailbox(self, name: str) -> None:
        with self.talking() as client:
            if self._opened:  # A server hangs up on a session whose mailbox goes.
                self._opened = None
                client.unselect_folder()
            client.delete_folder(name)


def _numbers(written: bytes) -> list[int]:
    spans = ([int(end) for end in span.split(b":")] for span in written.split(b","))
    return [uid for ends in spans for uid in range(min(ends), max(ends) + 1)]
