"""Creating, renaming and deleting folders and labels."""

from collections.abc import Callable
from typing import Literal

from protonkit.kit.errors import suggest
from protonkit.kit.text import clean
from protonkit.plugin import Call, ConfigError, InvalidInput, Json, NotFound, Refused
from protonkit_mail.accounts import Account, Mail
from protonkit_mail.changes.actions import archive_of
from protonkit_mail.changes.journal import Journal, Operation, moved_along
from protonkit_mail.changes.ledger import touch
from protonkit_mail.changes.link import Link, linked
from protonkit_mail.changes.planning import writable_accounts
from protonkit_mail.changes.plans import DELETE
from protonkit_mail.changes.proposal import Proposal
from protonkit_mail.index import places
from protonkit_mail.index.boxes import Box, excluded_names, find_box
from protonkit_mail.index.hits import Hits
from protonkit_mail.index.lists import column
from protonkit_mail.selection import Selection
from protonkit_mail.sources.base import Mailbox
from protonkit_mail.sources.imap import CommandRefused

Kind = Literal["folder", "label"]
NAME_CHARS = 200
STILL_HOLDS = "{} still holds mail that is not covered here, so it has not been deleted."


def manage(
    mail: Mail,
    action: str,
    names: tuple[str, str | None],
    kind: Kind | None,
    account_name: str | None,
    call: Call,
) -> Json:
    name, new_name = names
    if bool(new_name) != (action == "rename"):
        raise InvalidInput("`new_name` goes with rename, and only with it.", "Correct the call.")
    account = _one_account(mail, account_name)
    journal = Journal(mail.context)
    with linked(account) as link:
        if action == "create":
            result = name = _new_mailbox(link, name, kind).name
            if name in link.boxes:
                return {"name": name, "notice": "It exists already."}
        else:
            box = existing(link, name, kind)
            result = name = box.name
        if new_name:
            result = new_name = _new_name(link, box, new_name)
        if action == DELETE and holds_mail(link, deletable(link, box)):
            return _plan_deletion(mail, link, box, call)
        operation = journal.new(action, target=name, new_name=new_name or "", account=account.name)
        carry_out(link, operation)
    return {"operation": operation.id, "name": result}


def carry_out(link: Link, operation: Operation) -> None:
    """One whose action is create, rename or delete, and whose names have been checked."""
    steps: dict[str, Callable[[], None]] = {
        "create": lambda: _create(link, operation.target),
        "rename": lambda: _rename(link, operation.target, operation.new_name),
        DELETE: lambda: _delete(link, link.boxes[operation.target]),
    }
    journal = Journal(link.account.context)
    journal.save(operation)
    try:
        steps[operation.action]()
    except CommandRefused:
        journal.forget(operation)
        raise


def reverse(link: Link, operation: Operation) -> str:
    """Undo what was done to a folder or label itself. Returns why not, if it cannot be."""
    name, journal = operation.new_name or operation.target, Journal(link.account.context)
    details = {"account": operation.account, "origin": operation.id}
    if operation.action == DELETE:
        if name not in link.boxes:
            name = _new_mailbox(link, name, None).name
            carry_out(link, journal.new("create", target=name, **details))
    elif name not in link.boxes:
        return f"{name} no longer exists."
    elif operation.new_name:
        old_name = _new_name(link, existing(link, name, None), operation.target)
        carry_out(link, journal.new("rename", target=name, new_name=old_name, **details))
    elif holds_mail(link, deletable(link, existing(link, name, None))):
        return f"{name} holds mail now, so it stays."
    else:
        carry_out(link, journal.new(DELETE, target=name, **details))
    return ""


def emptying(link: Link, name: str) -> tuple[str, str]:
    """The action and target that take mail out of a mailbox that is to go."""
    if deletable(link, existing(link, name, None)).kind == "label":
        return "unlabel", name
    with link.account.view() as view:
        if archive := archive_of(list(view.boxes.values())):
            return "archive", archive.name
    raise Refused("There is no archive to keep its mail in.", fix="Move the mail elsewhere first.")


def finish_deleting(link: Link, name: str) -> str:
    if name in link.boxes:
        if holds_mail(link, box := deletable(link, existing(link, name, None))):
            return STILL_HOLDS.format(name)
        _delete(link, box)
    return f"{name} has been deleted."


def existing(link: Link, name: str, kind: Kind | None) -> Box:
    """One of the user's own, that is in scope and has nothing excluded beneath it."""
    with link.account.view() as view:
        boxes = [b for b in view.boxes.values() if b.name in link.boxes and kind in (None, b.kind)]
        excluded = view.excluded_boxes
    if not (box := find_box(name, boxes)):
        own = sorted(box.name for box in boxes if not box.role)
        raise NotFound(f"There is no {kind or 'folder or label'} {name!r}.", suggest(name, own))
    if box.role or any(other.name.startswith(f"{box.name}/") for other in excluded):
        raise Refused(
            f"{box.name} cannot be renamed or deleted from here.",
            fix="If the provider allows it, the user can do so in their mail app.",
        )
    return box


def deletable(link: Link, box: Box) -> Box:
    if beneath := sorted(name for name in link.listed if name.startswith(f"{box.name}/")):
        raise Refused(
            f"{box.name} has others beneath it.", fix=f"Delete or rename {beneath[-1]} first."
        )
    return box


def holds_mail(link: Link, box: Box) -> bool:
    """By the server's word, since the index may be behind and does not show everything."""
    uids = link.session().survey(box.name).uids
    with link.account.store.read() as db:
        over = column(db, "SELECT uid FROM loc WHERE box = ? AND ghost NOT NULL", box.id)
    return not set(over).issuperset(uids)


def _one_account(mail: Mail, name: str | None) -> Account:
    if mail.context.scope.folders:
        raise Refused(
            "This server is limited to some folders, so it cannot manage folders.",
            fix="The user can run `protonkit mail manage-folder` in a terminal.",
        )
    first, *others = writable_accounts(mail, name, mail.context.scope)
    if others:
        names = ", ".join(one.name for one in (first, *others))
        raise InvalidInput("There are several accounts.", fix=f"Give `account`: one of {names}.")
    return first


def _new_mailbox(link: Link, name: str, kind: Kind | None) -> Mailbox:
    """One that differs only in letter case from what exists is that one."""
    if len(name) > NAME_CHARS or clean(name) != name or any(c < " " for c in name):
        raise InvalidInput(
            "That cannot be a name.", fix=f"Use up to {NAME_CHARS} visible characters on one line."
        )
    mailbox = link.session().name_mailbox(name, kind)
    same = [one for one in link.listed.values() if one.name.casefold() == mailbox.name.casefold()]
    chosen = same[0] if same else mailbox
    _refuse_excluded(link, [*link.listed.values(), mailbox], chosen.name)
    return chosen


def _new_name(link: Link, box: Box, name: str) -> str:
    kind: Kind = "label" if box.kind == "label" else "folder"
    taken = _new_mailbox(link, name, kind).name
    name = link.session().name_mailbox(name, kind).name
    if name == box.name or (taken != box.name and taken in link.listed):
        raise InvalidInput(f"{taken} exists already.", fix="Choose another name.")
    if name.startswith(f"{box.name}/"):
        raise InvalidInput("A folder cannot go beneath itself.", fix="Choose another name.")
    renamed = [
        Mailbox(moved_along(one.name, box.name, name), one.kind, one.role)
        for one in link.listed.values()
    ]
    for mailbox in renamed:
        if mailbox.name not in link.listed:
            _refuse_excluded(link, renamed, mailbox.name)
    return name


def _refuse_excluded(link: Link, mailboxes: list[Mailbox], name: str) -> None:
    """Nor may a new name draw an entry of `exclude` away from the folder that it means now."""
    exclude = link.account.settings.exclude
    try:
        then = excluded_names(exclude, mailboxes)
    except ConfigError:
        then = {name}
    if name in then or then != excluded_names(exclude, list(link.listed.values())):
        raise Refused("That name cannot be used.", fix="Choose another.")


def _plan_deletion(mail: Mail, link: Link, box: Box, call: Call) -> Json:
    link.catch_up()
    emptying(link, box.name)
    proposal = Proposal(mail, DELETE, targets={link.account.name: box.name})
    with link.account.view() as view:
        (operators,) = Selection(mail, [view]).operators
        if not proposal.take(Hits(view, None, operators.held_by(box))):
            raise Refused(STILL_HOLDS.format(box.name), "The user can delete it in their mail app.")
        facts = proposal.describe()
    proposal.warnings.append("It holds mail, so nothing happens until `mail_apply` is approved.")
    return proposal.store(facts, call, mail.context.scope)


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


def _delete(link: Link, box: Box) -> None:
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
