"""Saving a draft, by the same path as any other change."""

from typing import NamedTuple

from protonkit.plugin import NotFound, Refused, Unavailable
from protonkit_mail.accounts import Account
from protonkit_mail.changes.filing import Filing, Intent
from protonkit_mail.changes.journal import Journal, TooMuchJunked
from protonkit_mail.changes.ledger import touch
from protonkit_mail.changes.link import Link, mailbox_of
from protonkit_mail.changes.writer import writing
from protonkit_mail.index import writer as index_writer
from protonkit_mail.index.boxes import Box
from protonkit_mail.index.download import read_copies
from protonkit_mail.sources.base import ConnectionLost
from protonkit_mail.sources.imap import CommandRefused


class SavedDraft(NamedTuple):
    key: int
    operation: str = ""
    """Undoing it brings the replaced draft back from Trash."""
    notice: str = ""


def save_draft(account: Account, raw: bytes, replaces: int | None = None) -> SavedDraft:
    """Append it and index it. Only then does the draft with the key `replaces` go to Trash."""
    journal = Journal(account.context)
    with writing(account, moves_mail=replaces is not None) as writer:
        if replaces is None:
            return SavedDraft(_append_new(writer.link, raw))
        drafts, trash = _only(writer.link, "drafts"), _only(writer.link, "trash")

        def discard(_: int, now: Filing) -> Filing | str:
            if now.folder != drafts.name:
                return "It is no longer a draft."
            return writer.link.moved(now, trash.name)

        intent = Intent(discard, [trash.name])
        if reason := writer.change(None, [replaces], intent).left.get(replaces):
            raise Refused(f"That draft cannot be replaced. {reason}", fix="Save a new one.")
        if not journal.may_junk(1):
            raise TooMuchJunked
        key = _append(writer.link, drafts, raw)
        operation = journal.new("replace draft")
        try:
            reason = writer.change(operation, [replaces], intent).left.get(replaces)
        except (Unavailable, Refused) as error:
            reason = error.message
        if reason:
            return SavedDraft(key, notice=f"The earlier draft may still be there. {reason}")
        return SavedDraft(key, operation.id)


def _only(link: Link, role: str) -> Box:
    for box in link.with_role(role):
        return box
    raise NotFound(f"The index has no {role.title()} folder yet.", fix="Run `protonkit sync`.")


def _append_new(link: Link, raw: bytes) -> int:
    """Drafts may have a new name or be newly shown. Neither of these errors has saved anything."""
    try:
        return _append(link, _only(link, "drafts"), raw)
    except (NotFound, CommandRefused):
        if not link.ask_for_mailboxes():
            raise
    link.catch_up()
    return _append(link, _only(link, "drafts"), raw)


def _append(link: Link, drafts: Box, raw: bytes) -> int:
    session = link.session(drafts)
    try:
        validity, uid = session.append_draft(mailbox_of(drafts), raw)
        # Not `fetch_text`, which waits while a sync has used up its share of a daily budget.
        copies = session.fetch(drafts.name, validity, [uid])
        if not (arrivals := list(read_copies(link.account.login(), copies))):
            raise ConnectionLost("The server did not give the draft back.")
    except CommandRefused:
        raise
    except Unavailable as error:
        raise Unavailable(
            f"{error.message} The draft may have been saved.",
            fix="Search in:drafts in a minute, before saving it again.",
        ) from None
    if validity != drafts.validity:
        link.catch_up()
    else:
        with link.account.store.write() as db:
            index_writer.add(db, [(drafts, arrival) for arrival in arrivals])
            touch(db, [drafts.id])
    return arrivals[0].key
