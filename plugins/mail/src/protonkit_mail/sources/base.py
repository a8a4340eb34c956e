"""What the index needs from any source of mail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from protonkit.plugin import Progress, Unavailable

MAX_MESSAGE_BYTES = 100 << 20

Kind = Literal["folder", "label", "mirror", "starred"]
"""A mirror holds every message, so it is read only for mail that is in no folder."""
Role = Literal["", "inbox", "sent", "drafts", "archive", "spam", "trash", "all", "starred"]
Need = Literal["attachments", "text", "upkeep", "request"]
"""What a download is for, from the most patient to the least."""


class ConnectionLost(Unavailable):
    """The outcome of the last command is unknown, and the session is closed."""


class Stalled(ConnectionLost):
    """No answer came in time, so trying again at once would only wait as long."""


class MailboxChanged(Unavailable):
    """The mailbox is gone, or its UIDs no longer mean what they did."""


class LoginRefused(Unavailable):
    pass


class Paused(Unavailable):
    """The provider must be left alone for a while. For a job this is a notice, not a failure."""


@dataclass(frozen=True)
class Mailbox:
    name: str
    kind: Kind
    role: Role = ""


@dataclass(frozen=True)
class Survey:
    """A mailbox's UIDs at one moment, each sequence in ascending order."""

    validity: int
    uids: Sequence[int]
    unread: Sequence[int]
    starred: Sequence[int]


@dataclass(slots=True)
class Copy:
    """A message as one mailbox holds it."""

    uid: int
    provider_id: str
    """The same in every mailbox, and after a resync."""
    received: int
    size: int
    unread: bool
    starred: bool
    raw: bytes = b""
    conversation: str = ""
    """The provider's own id for the thread, where it has one."""


class Source(Protocol):
    """One session. It serves one thread at a time, and reading leaves no trace."""

    ids_are_cheap: bool
    """False where learning a message's id costs about as much as fetching it."""

    metered: bool
    """True where connections and bytes are limited, so that one session must do all the work."""

    def mailboxes(self, progress: Progress | None = None) -> list[Mailbox]:
        """`progress` is for a source that must go through its mail to learn them."""

    def remark(self) -> str:
        """What every answer should say about this mail, as of the last surveys. Mostly nothing."""

    def survey(self, mailbox: str) -> Survey: ...

    def identify(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        """Without `raw`, in any order. A UID that is gone or cannot be read is left out."""

    def fetch(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        """As `identify`, with `raw`."""

    def fetch_text(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        """As `fetch`, but attachments may be blank: only their headers and sizes are true."""

    def fetch_header(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        """As `fetch`, but `raw` may end after the message's header."""

    def glance(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        """As `identify`, but `provider_id` may be empty where that is cheaper."""

    def close(self) -> None: ...


class Searchable(Source, Protocol):
    """A source whose own search is worth asking."""

    def search(self, mailbox: str, validity: int, query: str) -> list[int]:
        """The UIDs that match a query in Gmail's syntax, in ascending order."""

    def fetch_now(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        """As `fetch_text`, for a person who is waiting."""
