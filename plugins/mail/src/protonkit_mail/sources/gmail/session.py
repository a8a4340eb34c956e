"""A connection to Gmail that counts what it receives, and heeds every sign to slow down."""

import re
import ssl
from importlib.metadata import version

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from protonkit.plugin import Unavailable
from protonkit_mail.sources.base import LoginRefused
from protonkit_mail.sources.gmail.allowance import BUSY, OVER_QUOTA, THROTTLED, Allowance
from protonkit_mail.sources.imap import ImapSession, connect

HOST, PORT = "imap.gmail.com", 993
PASSWORD_FIX = (
    "Make an app password at myaccount.google.com/apppasswords, which needs 2-Step Verification, "
    "and give it to `protonkit setup mail`. The Google password does not work."
)
_STATUS = re.compile(rb"\S+ +(?:OK|NO|BAD|BYE) ")
_SIGNS = {
    OVER_QUOTA: re.compile(rb"\[OVERQUOTA\]|exceeded command or bandwidth"),
    THROTTLED: re.compile(rb"\[THROTTLED\]"),
    BUSY: re.compile(rb"\[UNAVAILABLE\]|Too many simultaneous"),
}


class GmailSession(ImapSession):
    reconnect_fix = "Check the network, and try again."

    def __init__(self, address: str, password: str, allowance: Allowance) -> None:
        self.allowance = allowance
        password = "".join(password.split())  # Google shows it in groups of four.
        allowance.check("request")
        allowance.check_password(password, PASSWORD_FIX)
        super().__init__(_reach(), "Gmail")
        self._watch_the_wire()
        try:
            self.log_in(address, password, PASSWORD_FIX)
        except LoginRefused:
            allowance.refused(password)
            raise
        with self.talking() as client:
            # Those given before the login are fewer.
            self.capabilities = b" ".join(client._imap.capability()[1]).upper().split()
            client.id_({"name": "protonkit", "version": version("protonkit-mail")})

    def _watch_the_wire(self) -> None:
        wire = self._client._imap
        read, readline = wire.read, wire.readline

        def counted_read(size: int) -> bytes:
            self.allowance.unbilled += size
            return bytes(read(size))

        def watched_line() -> bytes:
            line: bytes = readline()
            self.allowance.unbilled += len(line)
            if _STATUS.match(line):
                self._heed(line)
            return line

        wire.read, wire.readline = counted_read, watched_line

    def _heed(self, status: bytes) -> None:
        for cause, sign in _SIGNS.items():
            if sign.search(status):
                self.allowance.back_off(cause)
                # A throttled command that is carried out may finish.
                if cause != THROTTLED or status.split()[1] != b"OK":
                    self.close()
                    self.allowance.check("upkeep")

    def close(self) -> None:
        super().close()
        self.allowance.book()


def _reach() -> IMAPClient:
    try:
        return connect(HOST, PORT, ssl.create_default_context(), starttls=False)
    except ssl.SSLCertVerificationError as error:
        raise Unavailable(
            f"The certificate of {HOST} is not trusted ({error.verify_message}), "
            "so no password was sent.",
            fix="Check the clock, this Python's root certificates, and whether a proxy or a "
            "virus scanner intercepts mail.",
        ) from None
    except (OSError, ValueError, IMAPClientError):
        raise Unavailable(
            f"{HOST}:{PORT} cannot be reached.", fix=GmailSession.reconnect_fix
        ) from None
