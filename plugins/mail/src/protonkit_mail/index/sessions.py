"""The sessions that a sync keeps from one pass to the next."""

from protonkit_mail.sources import Login
from protonkit_mail.sources.base import Source

KEPT_OPEN = 3
LARGE_MAILBOX = 5_000


class Sessions:
    """One for each of a few large mailboxes, which are slow to select, and one for the rest."""

    def __init__(self, login: Login) -> None:
        self.login = login
        self._shared: Source | None = None
        self._kept: dict[str, Source] = {}

    def get(self, mailbox: str = "") -> Source:
        if mailbox in self._kept:
            return self._kept[mailbox]
        self._shared = self._shared or self.login.open()
        return self._shared

    def keep_if_large(self, mailbox: str, messages: int) -> None:
        """Set aside the session that has just selected this mailbox."""
        source = self.get(mailbox)
        has_room = len(self._kept) < KEPT_OPEN and not source.metered
        if source is self._shared and messages > LARGE_MAILBOX and has_room:
            self._kept[mailbox], self._shared = source, None

    def close(self) -> None:
        while self._kept:
            self._kept.popitem()[1].close()
        if self._shared:
            self._shared.close()
            self._shared = None
