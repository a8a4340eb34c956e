"""What changing mail needs from a source. `changes.writer` decides when each verb is safe."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from protonkit_mail.sources.base import Mailbox, Role, Source

Flag = Literal["unread", "starred"]


class Messages(NamedTuple):
    """Some messages of one mailbox."""

    mailbox: Mailbox
    validity: int
    uids: Sequence[int]


class Landed(NamedTuple):
    """Where the server says that messages went. Any that it leaves out are looked for there."""

    validity: int
    uids: Mapping[int, int]
    """The new UID for each old one."""


class Writable(Source, Protocol):
    """A session that can change mail. Each verb refreshes its mailbox, then acts exactly once."""

    drops_labels: Collection[Role]
    """Mail that enters these folders loses its labels, and leaves a folder whose role is `all`."""

    def is_alive(self) -> bool: ...

    def held_uids(self, mailbox: str) -> tuple[int, Sequence[int]]:
        """A survey without the flags: the mailbox's UIDVALIDITY, and its UIDs."""

    def possible_labels(self, filed: Messages, labels: Collection[str]) -> Collection[str]:
        """Those of `labels` that these messages may have: all, where finding out is not cheap."""

    def set_flag(self, filed: Messages, flag: Flag, on: bool) -> None: ...

    def move(self, filed: Messages, folder: Mailbox) -> Landed:
        """From their own folder to another one, which does not hold them."""

    def file(self, unfiled: Messages, folder: Mailbox) -> Landed:
        """From the mirror, for mail that is in no folder. Never to Trash or Drafts."""

    def add_label(self, filed: Messages, label: Mailbox) -> Landed:
        """They may still seem to have it."""

    def remove_label(self, labelled: Messages, filed: Messages) -> None:
        """The same messages, as the label holds them and as their folder does."""

    def destroy(self, trashed: Messages) -> None:
        """For good. They have no label and no star."""

    def append_draft(self, drafts: Mailbox, raw: bytes) -> tuple[int, int]:
        """`raw` has CRLF line ends. Returns the mailbox's UIDVALIDITY and the new UID."""

    def name_mailbox(self, name: str, kind: Literal["folder", "label"] | None) -> Mailbox:
        """What a new folder or label that a person calls `name` would be, or `InvalidInput`."""

    def create_mailbox(self, name: str) -> None: ...

    def rename_mailbox(self, name: str, new_name: str) -> None:
        """Those beneath it go along."""

    def delete_mailbox(self, name: str) -> None: ...
