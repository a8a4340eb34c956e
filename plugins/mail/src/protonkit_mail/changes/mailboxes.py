"""Changing a mailbox itself: on the server, and then in the index."""

from collections.abc import Callable

from protonkit_mail.changes.journal import Journal, Operation, moved_along
from protonkit_mail.changes.ledger import touch
from protonkit_mail.changes.link import Link
from protonkit_mail.changes.plans import DELETE
from protonkit_mail.index import places
from protonkit_mail.index.boxes import Box, excluded_names
from protonkit_mail.index.lists import column
from protonkit_mail.sources.imap import CommandRefused


def carry_out(link: Link, operation: Operation) -> None:
    """One whose action is create, rename or delete, and whose names have been checked."""
    steps: dict[str, Callable[[], None]] = {
        "create": lambda: _create(link, operation.target),
        "rename": lambda: _rename(link, operation.target, operation.new_name),
        DELETE: lambda: delete(link, link.boxes[operation.target]),
    }
    journal = Journal(link.account.context)
    journal.save(operation)
    try:
        steps[operation.action]()
    except CommandRefused:
        journal.forget(operation)
        raise


def holds_mail(link: Link, box: Box) -> bool:
    """By the server's word, since the index may be behind and does not show everything."""
    _, uids = link.session().held_uids(box.name)
    with link.account.store.read() as db:
        over = column(db, "SELECT uid FROM loc WHERE box = ? AND ghost NOT NULL", box.id)
    return not set(over).issuperset(uids)


def _create(link: Link, name: str) -> None:
    link.session().create_mailbox(name)
    _take_over_list(link)


def _rename(link: Link, name: str, new_name: str) -> None:
    link.session().rename_mailbox(name, new_name)
    with link.account.store.write() as db:
        for box in link.boxes.values():
            if (renamed := moved_along(box.name, name, new_name)) != box.name:
                db.execute("UPDATE OR IGNORE box SET name = ? WHERE id = ?", (renamed, box.id))
                touch(db, [box.id])
    _take_over_list(link)


def delete(link: Link, box: Box) -> None:
    link.session().delete_mailbox(box.name)
    with link.account.store.write() as db:
        # A place in doubt is all that the index may have of mail that has gone elsewhere.
        if not db.execute("SELECT 1 FROM msg WHERE folder = ? LIMIT 1", (box.id,)).get:
            db.execute("DELETE FROM loc WHERE box = ?", (box.id,))
            db.execute("DELETE FROM box WHERE id = ?", (box.id,))
    _take_over_list(link)


def _take_over_list(link: Link) -> None:
    """The server may have made parents too. Each new mailbox is surveyed, to learn its validity."""
    listed = link.session().mailboxes()
    excluded = excluded_names(link.account.login().settings.exclude, listed)
    with link.account.store.write() as db:
        places.record_mailboxes(db, listed, excluded)
    link.listed = {mailbox.name: mailbox for mailbox in listed}
    link.load_boxes()
    for box in [box for box in link.boxes.values() if not box.validity and not box.role]:
        survey = link.session().survey(box.name)
        with link.account.store.write() as db:
            places.record_survey(db, box, survey)
    link.load_boxes()
