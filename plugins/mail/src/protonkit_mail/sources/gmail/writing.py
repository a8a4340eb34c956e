"""Changing mail on Gmail.

What `\\Deleted` does outside Trash hangs on settings that IMAP cannot read, and may be to delete
for good. So a message leaves the inbox or a label only by losing that label.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Literal

from imapclient import imap_utf7

from protonkit.plugin import InvalidInput
from protonkit_mail.sources.base import Copy, Mailbox, Role
from protonkit_mail.sources.gmail.reading import GmailSource
from protonkit_mail.sources.imap import CommandRefused
from protonkit_mail.sources.imap_writing import ImapWriter
from protonkit_mail.sources.writing import Landed, Messages

IDS_A_SEARCH = 100
RESERVED = ("inbox", "[gmail]", "[google mail]", "[googlemail]")


class GmailWriter(ImapWriter, GmailSource):
    drops_labels: Collection[Role] = ("trash", "spam")

    @cached_property
    def _special(self) -> dict[Role, Mailbox]:
        return {box.role: box for box in self.mailboxes()}

    def held_uids(self, mailbox: str) -> tuple[int, Sequence[int]]:
        survey = self.survey(mailbox)
        return survey.validity, survey.uids

    def possible_labels(self, filed: Messages, labels: Collection[str]) -> Collection[str]:
        self.open(filed.mailbox.name, filed.validity)
        with self.talking() as client:
            found = {name for some in client.get_gmail_labels(filed.uids).values() for name in some}
        if "\\Sent" in found and "sent" in self._special:
            found.add(self._special["sent"].name)
        # All Mail holds the inbox too, so finding a message there does not show it archived.
        unarchived = "\\Inbox" in found and filed.mailbox.role == "all"
        return found.intersection(labels).union([self._special["inbox"].name] if unarchived else ())

    def move(self, filed: Messages, folder: Mailbox) -> Landed:
        source = filed.mailbox
        assert source.kind == folder.kind == "folder" and source.name != folder.name
        if source.role in self.drops_labels or folder.role == "trash":
            return self.transfer("move", filed, folder)
        if "drafts" in (source.role, folder.role):
            raise CommandRefused("On Gmail, a draft moves only to Trash and back.")
        if folder.role == "spam":
            return self.transfer("move", filed, folder)
        if folder.role == "inbox":
            return self.transfer("copy", filed, folder)
        return self._archive(filed, folder)

    def _archive(self, inbox: Messages, all_mail: Mailbox) -> Landed:
        """From All Mail, as the open mailbox's own label cannot be changed."""
        landed = self._find(inbox, all_mail)
        if landed.uids:
            self._unlabel(
                Messages(all_mail, landed.validity, list(landed.uids.values())), "\\Inbox"
            )
        stayed = {copy.uid for copy in self._identify(inbox)}
        moved = {old: new for old, new in landed.uids.items() if old not in stayed}
        return Landed(landed.validity, moved)

    def _identify(self, held: Messages) -> Iterator[Copy]:
        return self.identify(held.mailbox.name, held.validity, held.uids)

    def _find(self, held: Messages, other: Mailbox) -> Landed:
        """The same messages in another mailbox."""
        uids = {copy.provider_id: copy.uid for copy in self._identify(held)}
        ids, found = list(uids), list[int]()
        validity = self.open(other.name)
        for start in range(0, len(ids), IDS_A_SEARCH):
            keys = [f"X-GM-MSGID {one}" for one in ids[start : start + IDS_A_SEARCH]]
            found += self._search("OR " * (len(keys) - 1) + " ".join(keys))
        copies = self.identify(other.name, validity, found)
        return Landed(
            validity, {uids[c.provider_id]: c.uid for c in copies if c.provider_id in uids}
        )

    def file(self, unfiled: Messages, folder: Mailbox) -> Landed:
        return self.move(unfiled, folder)

    def add_label(self, filed: Messages, label: Mailbox) -> Landed:
        assert label.kind == "label" and filed.mailbox.role not in self.drops_labels
        if label.role == "sent":  # It comes back by itself with mail that leaves Trash.
            return self._find(filed, label)
        return self.transfer("copy", filed, label)

    def remove_label(self, labelled: Messages, filed: Messages) -> None:
        assert labelled.mailbox.kind == "label"
        if not labelled.mailbox.role:
            self._unlabel(filed, labelled.mailbox.name)

    def _unlabel(self, filed: Messages, label: str) -> None:
        name = imap_utf7.encode(label).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
        self.store(filed, "-X-GM-LABELS", b'("%b")' % name)

    def name_mailbox(self, name: str, kind: Literal["folder", "label"] | None) -> Mailbox:
        """Gmail has only labels."""
        path = [part.strip() for part in name.strip("/ ").split("/")]
        if "" in path or path[0].lower() in RESERVED or name.startswith("\\"):
            raise InvalidInput(
                f"{name!r} cannot name a label.", fix="Use a form such as Bills/2026."
            )
        return Mailbox("/".join(path), "label")
