"""One account's write lock, and what its holder can learn from the server."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from protonkit.plugin import Context, Refused, Unavailable
from protonkit_mail.accounts import Account
from protonkit_mail.changes.filing import Filing
from protonkit_mail.changes.ledger import Located, editing, locate
from protonkit_mail.index.boxes import Box, load_boxes
from protonkit_mail.index.lists import column
from protonkit_mail.index.schema import STARRED, UNREAD, message_key
from protonkit_mail.sources import WRITABLE_PROVIDERS
from protonkit_mail.sources.base import ConnectionLost, Mailbox, MailboxChanged
from protonkit_mail.sources.imap import CommandRefused
from protonkit_mail.sources.writing import Messages, Writable

LOCK_SECONDS = 25
GRACE_SECONDS = 0.5
KEPT_SESSIONS = 3
FEW = 50
MOST_UNKNOWN = 20_000
_SPARE = "*"
"""In place of a mailbox's name, for a session that has opened none."""


def is_writable(account: Account) -> bool:
    return account.settings.provider in WRITABLE_PROVIDERS


def require_writable(account: Account) -> None:
    if not is_writable(account):
        raise Refused(f"The account {account.name!r} can only be read.", fix="Leave its mail out.")


@contextmanager
def linked(account: Account, *, moves_mail: bool = True) -> Iterator["Link"]:
    """No other thread or process changes the account's mail during the block.

    One that only sets flags or adds a draft need not wait for the server's list of mailboxes.
    """
    require_writable(account)
    lock = account.context.paths.lock(f"{account.job_name}.write")
    try:
        lock.acquire(timeout=LOCK_SECONDS, poll_interval=0.01)
    except TimeoutError:
        raise Unavailable("Another change to this account is under way.", "Try again.") from None
    sessions = account.context.shared(_sessions)[account.name]
    try:
        link = Link(account, sessions)
        if moves_mail and link.ask_for_mailboxes():
            link.catch_up()
        yield link
    except BaseException as error:
        if not isinstance(error, Refused):
            _close(sessions)
        raise
    finally:
        lock.release()


def _close(sessions: dict[str, Writable]) -> None:
    while sessions:
        sessions.popitem()[1].close()


def _sessions(_: Context) -> defaultdict[str, dict[str, Writable]]:
    return defaultdict(dict)


class Link:
    def __init__(self, account: Account, sessions: dict[str, Writable]) -> None:
        self.account = account
        self._sessions = sessions
        self._keys: defaultdict[Box, dict[int, int]] = defaultdict(dict)
        self._unanswered = account.context.paths.data / f"{account.job_name}.unanswered"
        if self._unanswered.exists():
            # The last holder died or lost its line, and its command may not have begun yet. Once
            # it has, Bridge holds up our questions until it is done.
            time.sleep(GRACE_SECONDS)
            self._unanswered.unlink()
        self._alive: set[Writable] = set()
        if not sessions:
            self._alive.add(sessions.setdefault(_SPARE, account.login().open_for_writing()))
        self._drops_labels = next(iter(sessions.values())).drops_labels
        self.listed: dict[str, Mailbox] = {}
        """By the server's word, once it has been asked."""
        self.load_boxes()

    def ask_for_mailboxes(self) -> bool:
        """Returns whether the server has any that the index lacks."""
        session = next(reversed(self._sessions.values()))
        try:
            mailboxes = session.mailboxes()
        except (ConnectionLost, CommandRefused):  # It has not outlived its pause.
            _close(self._sessions)
            session = self._sessions[_SPARE] = self.account.login().open_for_writing()
            mailboxes = session.mailboxes()
        self._alive.add(session)
        self.listed = {mailbox.name: mailbox for mailbox in mailboxes}
        self.load_boxes()
        return self.boxes.keys() != self.listed.keys()

    @contextmanager
    def commanding(self) -> Iterator[None]:
        """Unless the block ends well, the next holder of the lock waits before it looks."""
        self._unanswered.touch(mode=0o600)
        yield
        self._unanswered.unlink()

    def load_boxes(self) -> None:
        with self.account.store.read() as db:
            names = self.listed or {
                name for (name,) in db.execute("SELECT name FROM box WHERE listed")
            }
            self.boxes = {box.name: box for box in load_boxes(db) if box.name in names}
        self.labels = [box for box in self.boxes.values() if box.kind == "label"]
        self.stripping = self.with_role(*self._drops_labels)
        """The folders that take a message's labels away."""

    def catch_up(self) -> None:
        self.account.catch_up()
        self.load_boxes()

    def with_role(self, *roles: str) -> list[Box]:
        return [box for box in self.boxes.values() if box.role in roles]

    def moved(self, now: Filing, folder: str) -> Filing:
        """How a message would be filed after a move."""
        strips = folder != now.folder and self.boxes.get(folder) in self.stripping
        return Filing(folder, frozenset() if strips else now.labels, now.unread, now.starred)

    def session(self, box: Box | None = None) -> Writable:
        """A large folder is slow to select, so the last few keep a session. Labels share one."""
        name = _session_name(box)
        kept = self._sessions
        session = kept.pop(name, None) or kept.pop(_SPARE, None)
        if not session and len(kept) == KEPT_SESSIONS:
            session = kept.pop(next(iter(kept)))
        if not session or not (session in self._alive or session.is_alive()):
            session = self.account.login().open_for_writing()
        self._alive.add(session)
        kept[name] = session
        return session

    def sender(self, source: Box, target: Box, count: int) -> Writable:
        """The session for putting messages into `target`.

        Bridge takes three times as long to announce them to a session that has `target` open as to
        move them, so for many that session is closed first.
        """
        if count > FEW and (watching := self._sessions.pop(_session_name(target), None)):
            watching.close()
        return self.session(source)

    def locate(self, keys: Iterable[int]) -> dict[int, Located]:
        with self.account.store.read() as db:
            return locate(db, keys)

    def standing(self, box: Box, uids: Mapping[int, int], *, by_id: bool = False) -> dict[int, int]:
        """The flags of those messages that the mailbox still holds under these UIDs, by key.

        Under one UIDVALIDITY a UID never comes to mean another message, and the index has each
        from the message's own id or from the server's report of our move. So finding it in a fresh
        survey proves as much as reading the id again, which on Bridge costs more than the move.
        Ids are read where that is quicker than a survey, and before anything permanent.
        """
        if by_id or len(uids) <= FEW:
            copies = self.session(box).identify(box.name, box.validity, list(uids.values()))
            found = {message_key(self.account.name, copy.provider_id): copy for copy in copies}
            return {
                key: _bits(copy.unread, copy.starred)
                for key, copy in found.items()
                if uids.get(key) == copy.uid
            }
        survey = self.session(box).survey(box.name)
        _require_same(box, survey.validity)
        held, unread, starred = set(survey.uids), set(survey.unread), set(survey.starred)
        return {
            key: _bits(uid in unread, uid in starred) for key, uid in uids.items() if uid in held
        }

    def confirm(self, messages: Mapping[int, Located], *, by_id: bool = False) -> set[int]:
        """Those that are in the folder where the index has them. It takes over their flags."""
        flags: dict[int, int] = {}
        for folder, uids in by_folder(messages).items():
            if folder.name in self.boxes:
                flags |= self.standing(folder, uids, by_id=by_id)
        self.take_flags(messages, flags)
        return set(flags)

    def take_flags(self, messages: Mapping[int, Located], flags: Mapping[int, int]) -> None:
        mask = UNREAD | STARRED
        if news := {key: new for key, new in flags.items() if messages[key].flags & mask != new}:
            with editing(self.account.store) as edit:
                edit.flag(news)

    def look(self, box: Box) -> None:
        """Tell the index of known mail that has entered or left a mailbox since the last sync."""
        session = self.session(box)
        validity, uids = session.held_uids(box.name)
        _require_same(box, validity)
        with self.account.store.read() as db:
            placed = set(column(db, "SELECT uid FROM loc WHERE box = ? AND uid > 0", box.id))
            sql = "SELECT key FROM loc JOIN msg ON id = msg WHERE box = ? AND uid = ?"
            gone = [db.execute(sql, (box.id, uid)).get for uid in placed.difference(uids)]
        keys, new = self._keys[box], set(uids) - placed
        if len(unknown := [uid for uid in new if uid not in keys]) > MOST_UNKNOWN:
            raise Unavailable(
                "The index is too far behind for this to be safe.",
                fix="Try again once it has caught up, or run `protonkit sync`.",
            )
        for copy in session.identify(box.name, box.validity, unknown) if unknown else ():
            keys[copy.uid] = message_key(self.account.name, copy.provider_id)
        if gone or unknown:
            with editing(self.account.store) as edit:
                (edit.leave if box.kind == "label" else edit.doubt)(box, gone)
                edit.arrive(box, {keys[uid]: uid for uid in unknown if uid in keys})


def _bits(unread: bool, starred: bool) -> int:
    return (UNREAD if unread else 0) | (STARRED if starred else 0)


def _session_name(box: Box | None) -> str:
    return box.name if box and box.kind != "label" else ""


def by_folder(
    messages: Mapping[int, Located], keys: Collection[int] | None = None
) -> dict[Box, dict[int, int]]:
    """For each folder, the UIDs that it has these messages under, by key."""
    groups: defaultdict[Box, dict[int, int]] = defaultdict(dict)
    for key in messages if keys is None else keys:
        if (message := messages.get(key)) and (uid := message.uids.get(message.folder)):
            groups[message.folder][key] = uid
    return groups


def mailbox_of(box: Box) -> Mailbox:
    return Mailbox(box.name, box.kind, box.role)


def held(box: Box, uids: Iterable[int]) -> Messages:
    return Messages(mailbox_of(box), box.validity, sorted(uids))


def _require_same(box: Box, validity: int) -> None:
    if validity != box.validity:
        raise MailboxChanged("A mailbox has just changed on the server.", "Try again in a moment.")
