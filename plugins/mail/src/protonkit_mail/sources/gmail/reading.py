"""Gmail's labels as mailboxes, and its messages, in as few bytes as will do."""

import re
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from protonkit.plugin import ConfigError, InvalidInput, Progress
from protonkit_mail.sources.base import (
    MAX_MESSAGE_BYTES,
    Copy,
    Kind,
    Mailbox,
    MailboxChanged,
    Need,
    Role,
    Survey,
)
from protonkit_mail.sources.gmail.allowance import Allowance
from protonkit_mail.sources.gmail.outline import Outline
from protonkit_mail.sources.gmail.session import GmailSession
from protonkit_mail.sources.imap import CommandRefused, Fetched, search_windows

SMALL_MESSAGE = 50_000
"""Below this, picking out the text costs more in round trips than it saves."""
CHUNK_BYTES = 2_000_000
FRESH_SECONDS = 2 * 86_400
FOLDER_CAPS = (1_000, 2_000, 5_000, 10_000)
KINDS: dict[Role, Kind] = {"": "label", "sent": "label", "starred": "starred"}
IDS = "X-GM-MSGID X-GM-THRID"
WHOLE = f"BODY.PEEK[]<0.{MAX_MESSAGE_BYTES}>"
_IDS = [re.compile(rb"%b (\d+)" % name.encode()) for name in IDS.split()]


class GmailSource(GmailSession):
    ids_are_cheap = True
    metered = True
    unlisted = (b"\\Noselect", b"\\Important")

    def __init__(self, address: str, password: str, allowance: Allowance) -> None:
        super().__init__(address, password, allowance)
        self._surveys: dict[str, tuple[dict[bytes, int], Survey]] = {}
        self._fresh: set[tuple[str, int]] = set()
        """New mail, which is still read when the budget for old mail is spent."""
        self._all_mail = ""

    def mailboxes(self, progress: Progress | None = None) -> list[Mailbox]:
        self.allowance.claim("request")
        boxes = [Mailbox(name, KINDS.get(role, "folder"), role) for name, role in self.listed()]
        self._all_mail = next((box.name for box in boxes if box.role == "all"), "")
        if not self._all_mail:
            raise ConfigError(
                "Gmail hides All Mail from IMAP, so archived mail cannot be read.",
                fix="In Gmail's settings, under Labels, turn on Show in IMAP for All Mail.",
            )
        return boxes

    def remark(self) -> str:
        _, survey = self._surveys.get(self._all_mail, ({}, None))
        if not survey or len(survey.uids) not in FOLDER_CAPS:
            return ""
        return (
            "Gmail may be holding back older mail: see the folder size limit in its IMAP settings."
        )

    def survey(self, mailbox: str) -> Survey:
        """A list of every UID can be a megabyte, so a poll asks only what has changed."""
        status = self._status(mailbox)
        before, survey = self._surveys.get(mailbox, ({}, None))
        comparable = b"HIGHESTMODSEQ" in before and before[b"UIDVALIDITY"] == status[b"UIDVALIDITY"]
        if survey and comparable and status != before:
            survey = self._updated(mailbox, survey, before[b"HIGHESTMODSEQ"])
        if not survey or not comparable or len(survey.uids) != status[b"MESSAGES"]:
            self.allowance.claim("request")
            survey = super().survey(mailbox)
        self._surveys[mailbox] = status, survey
        return survey

    def _status(self, mailbox: str) -> dict[bytes, int]:
        items = ["MESSAGES", "UIDNEXT", "UIDVALIDITY"]
        if b"CONDSTORE" in self.capabilities:
            items.append("HIGHESTMODSEQ")
        try:
            with self.talking() as client:
                if self._opened and self._opened[0] == mailbox:  # Its status may be a stale view's.
                    self._opened = None
                    client.unselect_folder()
                return dict(client.folder_status(mailbox, items))
        except CommandRefused:
            raise MailboxChanged("A label has just changed on Gmail.", fix="Try again.") from None

    def _updated(self, mailbox: str, old: Survey, since: int) -> Survey:
        """With arrivals and new flags. Gmail reports no departures: only the count shows them."""
        self.open(mailbox, old.validity)
        with self.talking() as client:
            arguments = "1:*", "(FLAGS)", f"(CHANGEDSINCE {since})"
            lines = client._command_and_check("fetch", *arguments, uid=True)
        flags = {
            int(uid[1]): line for line in lines if (uid := re.search(rb"UID (\d+)", line or b""))
        }
        if not flags:
            return old

        def merged(uids: Sequence[int], now: Sequence[int]) -> Sequence[int]:
            return array("I", sorted(set(uids).difference(flags).union(now)))

        return Survey(
            old.validity,
            merged(old.uids, list(flags)),
            merged(old.unread, [uid for uid, line in flags.items() if b"\\Seen" not in line]),
            merged(old.starred, [uid for uid, line in flags.items() if b"\\Flagged" in line]),
        )

    def identify(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        self.allowance.claim("request")
        self.open(mailbox, validity)
        copies = [_copy(found) for found in self.fetch_items(uids, IDS)]
        for copy in copies:
            if time.time() - copy.received < FRESH_SECONDS:
                self._fresh.add((mailbox, copy.uid))
        return iter(copies)

    glance = identify

    def fetch(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        copies = list(self.identify(mailbox, validity, uids))
        yield from self._whole(copies, "request")

    def fetch_header(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        self.allowance.claim("request")
        self.open(mailbox, validity)
        for found in self.fetch_items(uids, f"{IDS} BODY.PEEK[HEADER]"):
            yield replace(_copy(found), raw=b"".join(found.literals))

    def fetch_text(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        fresh = [uid for uid in uids if (mailbox, uid) in self._fresh]
        old = [uid for uid in uids if (mailbox, uid) not in self._fresh]
        yield from self._texts(mailbox, validity, fresh, "upkeep")
        yield from self._texts(mailbox, validity, old, "text")

    def _texts(self, mailbox: str, validity: int, uids: list[int], need: Need) -> Iterator[Copy]:
        if not uids:
            return
        self.allowance.check(need)
        known = {copy.uid: copy for copy in self.identify(mailbox, validity, uids)}
        chunk: list[Copy] = []
        room = most = min(CHUNK_BYTES, self.allowance.budget // 20)
        for uid in filter(known.__contains__, uids):
            chunk.append(known[uid])
            if (room := room - min(known[uid].size, SMALL_MESSAGE)) <= 0:
                yield from self._chunk(chunk, need)
                chunk, room = [], most
        yield from self._chunk(chunk, need)

    def _chunk(self, copies: Sequence[Copy], need: Need) -> Iterator[Copy]:
        yield from self._whole([copy for copy in copies if copy.size < SMALL_MESSAGE], need)
        large = {copy.uid: copy for copy in copies if copy.size >= SMALL_MESSAGE}
        structures = {found.uid: found for found in self.fetch_items(list(large), "BODYSTRUCTURE")}
        for uid, copy in large.items():
            raw = self._without_files(structures[uid], need) if uid in structures else None
            yield from [replace(copy, raw=raw)] if raw else self._whole([copy], need)

    def _without_files(self, structure: Fetched, need: Need) -> bytes | None:
        with suppress(ValueError):
            outline = Outline.of(structure)
            self.allowance.claim(need, outline.download_size())
            (reply,) = self.fetch_items([structure.uid], outline.sections())
            return outline.assemble(reply)
        return None

    def _whole(self, copies: Sequence[Copy], need: Need) -> list[Copy]:
        if not copies:
            return []
        self.allowance.claim(need, sum(copy.size for copy in copies))
        known = {copy.uid: copy for copy in copies}
        replies = self.fetch_items(list(known), WHOLE)
        return [replace(known[found.uid], raw=b"".join(found.literals)) for found in replies]

    def search(self, mailbox: str, validity: int, query: str) -> list[int]:
        self.allowance.claim("request")
        status = self._status(mailbox)
        self.open(mailbox, validity)
        literal = query.encode(errors="replace")
        try:
            return [
                uid
                for window in search_windows(status)
                for uid in self._search(f"CHARSET UTF-8 {window} X-GM-RAW", literal)
            ]
        except CommandRefused:
            raise InvalidInput("Gmail refused this search.", fix="Simplify the query.") from None

    def _search(self, criteria: str, literal: bytes | None = None) -> list[int]:
        """Only a literal may hold any character."""
        with self.talking() as client:
            client._imap.literal = literal
            lines = client._command_and_check("search", criteria, uid=True)
        return sorted(map(int, b" ".join(filter(None, lines)).split()))

    def fetch_now(self, mailbox: str, validity: int, uids: Sequence[int]) -> Iterator[Copy]:
        return self._texts(mailbox, validity, list(uids), "request")


def _copy(found: Fetched) -> Copy:
    message, thread = (pattern.search(found.items) for pattern in _IDS)
    if not message or not thread:
        raise CommandRefused("Gmail gave a message no id.", fix="Try again.")
    return replace(found.as_copy(message[1].decode()), conversation=thread[1].decode())
