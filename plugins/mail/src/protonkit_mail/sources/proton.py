"""Proton Mail, through Bridge on this machine."""

import hashlib
import re
import ssl
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, get_args

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from protonkit.plugin import ConfigError, Progress, Unavailable
from protonkit_mail.settings import AccountSettings, Security
from protonkit_mail.sources.base import MAX_MESSAGE_BYTES, Copy, Kind, Mailbox, Role
from protonkit_mail.sources.imap import Fetched, ImapSession, connect

HOST = "127.0.0.1"
START_BRIDGE = "Start Proton Mail Bridge. It also closes its port while the machine is offline."
PASSWORD_FIX = (
    "Check that the account is signed in to Bridge, then run `protonkit setup mail` with the "
    "password that Bridge shows for it, not the Proton one."
)
# Where Bridge keeps a message that it failed to upload. It is no part of the account.
RECOVERED = "Recovered Messages"
# Bridge's placeholder for a message that it could not build has only the second.
ID_HEADERS = ("X-Pm-Internal-Id", "X-Pm-Gluon-Id")
_IDS = [re.compile(rb"\n%b:(.*(?:\n[ \t].*)*)" % name.encode(), re.I) for name in ID_HEADERS]


class Listener(NamedTuple):
    port: int
    security: Security
    cert_sha256: str


class ProtonSource(ImapSession):
    ids_are_cheap = False
    metered = False

    def __init__(self, settings: AccountSettings, password: str) -> None:
        client, fingerprint = _reach(settings.port, settings.security)
        super().__init__(client, "Bridge")
        if fingerprint != settings.cert_sha256:
            self.close()
            pinned = "is not the pinned one" if settings.cert_sha256 else "is not pinned yet"
            raise ConfigError(
                f"The certificate on port {settings.port} {pinned}, so no password was sent.",
                fix="If Bridge was reinstalled or reset, run `protonkit setup mail` to pin it. "
                "If not, another program has taken Bridge's port.",
            )
        self.log_in(settings.address, password, PASSWORD_FIX)

    def mailboxes(self, progress: Progress | None = None) -> list[Mailbox]:
        listed = dict(self.listed())
        listed.pop(RECOVERED, None)
        if "inbox" in listed.values() and "all" not in listed.values():
            listed["All Mail"] = "all"  # Hidden by the user, it still opens by name.
        return [Mailbox(name, _kind(name, role), role) for name, role in listed.items()]

    def remark(self) -> str:
        return ""

    def identify(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        self.open(mailbox, validity)
        for found in self.fetch_items(uids, f"BODY.PEEK[HEADER.FIELDS ({' '.join(ID_HEADERS)})]"):
            yield found.as_copy(_provider_id(found, validity))

    def fetch(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        self.open(mailbox, validity)
        for found in self.fetch_items(uids, f"BODY.PEEK[]<0.{MAX_MESSAGE_BYTES}>"):
            yield found.as_copy(_provider_id(found, validity), b"".join(found.literals))

    fetch_text = fetch

    def fetch_header(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        self.open(mailbox, validity)
        for found in self.fetch_items(uids, "BODY.PEEK[HEADER]"):
            yield found.as_copy(_provider_id(found, validity), b"".join(found.literals))

    def glance(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        self.open(mailbox, validity)
        return (found.as_copy("") for found in self.fetch_items(uids, ""))


def find_bridge(ports: Iterable[int], mode: Security | None = None) -> Listener | None:
    """The first port that speaks IMAP over TLS. No password is sent."""
    for port in ports:
        # Implicit TLS goes first: on the wrong port it fails at once, where STARTTLS would wait.
        for security in [mode] if mode else reversed(get_args(Security)):
            with suppress(Unavailable):
                client, fingerprint = _reach(port, security)
                with suppress(OSError):
                    client.shutdown()
                return Listener(port, security, fingerprint)
    return None


def _reach(port: int, security: Security) -> tuple[IMAPClient, str]:
    # The certificate is self-signed, so it is compared with the pin instead.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    try:
        client = connect(HOST, port, context, starttls=security == "starttls")
    except ConnectionRefusedError:
        raise Unavailable(f"Nothing answers at {HOST}:{port}.", fix=START_BRIDGE) from None
    except (OSError, ValueError, IMAPClientError):
        raise Unavailable(
            f"{HOST}:{port} did not answer as Bridge does in {security.upper()} mode.",
            fix="Restart Bridge. If its port or mode has changed, run `protonkit setup mail`.",
        ) from None
    return client, hashlib.sha256(client.socket().getpeercert(binary_form=True)).hexdigest()


def _kind(name: str, role: Role) -> Kind:
    if role in ("all", "starred"):
        return "mirror" if role == "all" else "starred"
    return "label" if name.startswith("Labels/") else "folder"


def _provider_id(found: Fetched, validity: int) -> str:
    raw = found.literals[0] if found.literals else b""
    end = raw.find(b"\r\n\r\n")
    header = b"\n" + (raw if end < 0 else raw[:end])
    for pattern in _IDS:
        if field := pattern.search(header):
            return b"".join(field[1].split()).decode("latin-1")
    return f"{validity}:{found.uid}"
