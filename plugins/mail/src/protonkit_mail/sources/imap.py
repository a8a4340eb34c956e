"""An IMAP session: imapclient, with its errors translated and a faster way to fetch."""

import re
import socket
import ssl
from array import array
from calendar import timegm
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import NamedTuple

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from protonkit.kit.text import one_line
from protonkit.plugin import Unavailable
from protonkit_mail.sources.base import (
    ConnectionLost,
    Copy,
    LoginRefused,
    MailboxChanged,
    Role,
    Stalled,
    Survey,
)

TIMEOUT = SocketTimeout(connect=8, read=30)
# imaplib refuses a line of over a million bytes, which a SEARCH reaches near 150,000 messages.
SEARCH_WINDOW = 80_000
FACTS = "UID FLAGS INTERNALDATE RFC822.SIZE"
ROLES: dict[bytes, Role] = {
    b"\\Sent": "sent",
    b"\\Drafts": "drafts",
    b"\\Archive": "archive",
    b"\\Junk": "spam",
    b"\\Trash": "trash",
    b"\\All": "all",
    b"\\Flagged": "starred",
}

_TAG = b"fetch "
_LITERAL = re.compile(rb"\{(\d+)\}\r\n")
_UID = re.compile(rb"\bUID (\d+)")
_SIZE = re.compile(rb"RFC822\.SIZE (\d+)")
_DATE = re.compile(rb'INTERNALDATE " ?(\d+)-(\w+)-(\d+) (\d+):(\d+):(\d+) ([+-]\d\d)(\d\d)"')
_MONTHS = b"JanFebMarAprMayJunJulAugSepOctNovDec"


class CommandRefused(Unavailable):
    """The server answered NO or BAD. The session goes on."""


class Fetched(NamedTuple):
    """One FETCH reply. `items` is its text, with each literal's size left in that one's place."""

    uid: int
    items: bytes
    literals: list[bytes]

    def as_copy(self, provider_id: str, raw: bytes = b"") -> Copy:
        size, date = _SIZE.search(self.items), _DATE.search(self.items)
        return Copy(
            self.uid,
            provider_id,
            received=_unix_time(*date.groups()) if date else 0,
            size=int(size[1]) if size else len(raw),
            unread=b"\\Seen" not in self.items,
            starred=b"\\Flagged" in self.items,
            raw=raw,
        )


def connect(host: str, port: int, context: ssl.SSLContext, *, starttls: bool) -> IMAPClient:
    """A connection that is encrypted, and has not logged in."""
    client = IMAPClient(host, port, ssl=not starttls, ssl_context=context, timeout=TIMEOUT)
    client._imap.debug = 0  # Else every line, the password's too, is formatted for a logger.
    try:
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if starttls:
            client.starttls(context)
    except BaseException:
        with suppress(OSError):
            client.shutdown()
        raise
    return client


def uid_set(uids: Sequence[int]) -> str:
    """Ascending and without repeats, as Bridge needs them."""
    runs = groupby(enumerate(sorted(set(uids))), key=lambda pair: pair[1] - pair[0])
    spans = ([uid for _, uid in run] for _, run in runs)
    return ",".join(f"{span[0]}:{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)


def search_windows(status: Mapping[bytes, int]) -> list[str]:
    """Criteria that together cover a mailbox, each with an answer that imaplib will take."""
    if status[b"MESSAGES"] <= SEARCH_WINDOW:
        return ["ALL"]
    starts = range(1, status[b"UIDNEXT"], SEARCH_WINDOW)
    return [f"UID {start}:{start + SEARCH_WINDOW - 1}" for start in starts]


class ImapSession:
    unlisted: Sequence[bytes] = (b"\\Noselect",)
    reconnect_fix = "Check that it is running, and try again."

    def __init__(self, client: IMAPClient, server: str) -> None:
        self._client = client
        self._server = server
        self._opened: tuple[str, bool, int] | None = None

    @contextmanager
    def talking(self) -> Iterator[IMAPClient]:
        """The client, with its failures turned into `ConnectionLost` and `CommandRefused`."""
        try:
            yield self._client
        except (OSError, ValueError, IMAPClientAbortError) as error:
            self.close()
            fix = self.reconnect_fix
            if isinstance(error, TimeoutError):
                raise Stalled(f"{self._server} stopped answering.", fix) from None
            raise ConnectionLost(f"{self._server} hung up.", fix) from None
        except IMAPClientError as error:
            raise CommandRefused(
                f"{self._server} refused a command: {one_line(str(error), 160)}", fix="Try again."
            ) from None

    def log_in(self, user: str, password: str, fix: str) -> None:
        reason = "it holds a character that IMAP cannot carry"
        if password.isascii() and password.isprintable():
            with self.talking() as client:
                # imapclient's own `login` reports a dropped line as a wrong password.
                try:
                    client._imap.login(user, password)
                    return
                except IMAPClientAbortError:
                    raise
                except IMAPClientError as error:
                    reason = one_line(str(error).removeprefix("b").strip("'\""), 120)
        self.close()
        raise LoginRefused(f"{self._server} refused the password for {user} ({reason}).", fix=fix)

    def listed(self) -> Iterator[tuple[str, Role]]:
        with self.talking() as client:
            rows = client.list_folders()
        for attributes, _, name in rows:
            if set(attributes).isdisjoint(self.unlisted):
                role: Role = next((ROLES[known] for known in attributes if known in ROLES), "")
                yield name, "inbox" if name.upper() == "INBOX" else role

    def open(self, mailbox: str, validity: int | None = None, *, writable: bool = False) -> int:
        """Bring the session's view of a mailbox up to date, and return its UIDVALIDITY."""
        try:
            with self.talking() as client:
                now = self._refreshed(client, mailbox, writable) or self._selected(
                    client, mailbox, writable
                )
        except CommandRefused:
            now = None
        if now is None or validity not in (None, now):
            self._opened = None
            raise MailboxChanged(
                f"A mailbox has just changed on {self._server}.", fix="Try again in a moment."
            )
        return now

    def _refreshed(self, client: IMAPClient, mailbox: str, writable: bool) -> int | None:
        """Bridge takes a second to select a large mailbox, and a moment to refresh one."""
        if not self._opened or self._opened[:2] != (mailbox, writable):
            return None
        client._imap.noop()
        client._imap.untagged_responses.clear()
        # A selection follows its mailbox through a rename, so the name may now mean another.
        validity = client.folder_status(mailbox, ["UIDVALIDITY"])[b"UIDVALIDITY"]
        return self._opened[2] if validity == self._opened[2] else None

    def _selected(self, client: IMAPClient, mailbox: str, writable: bool) -> int:
        self._opened = None
        reply = client.select_folder(mailbox, readonly=not writable)
        if b"READ-WRITE" in reply and not writable:
            raise IMAPClientAbortError
        self._opened = mailbox, writable, int(reply[b"UIDVALIDITY"])
        return self._opened[2]

    def survey(self, mailbox: str) -> Survey:
        return Survey(self.open(mailbox), *self.search_whole(mailbox, "", " UNSEEN", " FLAGGED"))

    def search_whole(self, mailbox: str, *criteria: str) -> Sequence[Sequence[int]]:
        """For each criterion, the ascending UIDs that meet it in the open mailbox."""
        with self.talking() as client:
            windows = search_windows(client.folder_status(mailbox, ["MESSAGES", "UIDNEXT"]))
            found = [array("I") for _ in criteria]
            for uids, criterion in zip(found, criteria, strict=True):
                for window in windows:
                    lines = client._command_and_check("search", window + criterion, uid=True)
                    uids.extend(sorted(map(int, b" ".join(filter(None, lines)).split())))
            client._imap.untagged_responses.clear()
        return found

    def fetch_items(self, uids: Sequence[int], items: str) -> Iterator[Fetched]:
        """From the open mailbox. A message that the server cannot produce costs only itself."""
        missing = set(uids)
        try:
            for fetched in self._replies(uids, items) if uids else ():
                # A flag changed elsewhere also arrives as a FETCH, without what was asked for.
                if fetched.uid in missing and b"INTERNALDATE" in fetched.items:
                    missing.remove(fetched.uid)
                    yield fetched
        except CommandRefused:
            if len(uids) > 1:
                rest = sorted(missing)
                yield from self.fetch_items(rest[: len(rest) // 2], items)
                yield from self.fetch_items(rest[len(rest) // 2 :], items)

    def _replies(self, uids: Sequence[int], items: str) -> Iterator[Fetched]:
        """Straight from the socket: imapclient's parser costs four times as much, and buffers."""
        with self.talking() as client:
            wire = client._imap
            wire.send(
                _TAG + f"UID FETCH {uid_set(uids)} ({f'{FACTS} {items}'.strip()})\r\n".encode()
            )
            try:
                while not (line := wire.readline()).startswith(_TAG):
                    literals = []
                    while line.endswith(b"}\r\n") and (
                        size := _LITERAL.search(line, len(line) - 16)
                    ):
                        literals.append(wire.read(int(size[1])))
                        line = line[:-2] + wire.readline()
                    if not line.endswith(b"\n"):
                        raise IMAPClientAbortError
                    if uid := _UID.search(line):
                        yield Fetched(int(uid[1]), line, literals)
            except GeneratorExit:  # The rest of the reply would be taken for the next one.
                self.close()
                raise
            if not line.startswith(_TAG + b"OK"):
                raise IMAPClientError(line[len(_TAG) :].decode(errors="replace"))

    def close(self) -> None:
        self._opened = None
        with suppress(OSError):
            self._client.shutdown()


def _unix_time(*parts: bytes) -> int:
    day, month, year, hour, minute, second, zone_hours, zone_minutes = parts
    date = max(1970, int(year)), _MONTHS.find(month.title()) // 3 + 1, int(day)
    offset = int(zone_hours) * 3600 + int(zone_hours[:1] + zone_minutes) * 60
    return timegm((*date, int(hour), int(minute), int(second))) - offset
