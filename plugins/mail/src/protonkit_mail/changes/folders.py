"""Requests to create, rename and delete folders and labels, and undoing them."""

from protonkit.kit.errors import suggest
from protonkit.plugin import Call, InvalidInput, Json, NotFound, Refused
from protonkit_mail.accounts import Account, Mail
from protonkit_mail.changes.actions import archive_of
from protonkit_mail.changes.journal import Journal, Operation
from protonkit_mail.changes.link import Link, linked
from protonkit_mail.changes.mailboxes import carry_out, delete, holds_mail
from protonkit_mail.changes.naming import Kind, new_mailbox, renamed_to
from protonkit_mail.changes.planning import writable_accounts
from protonkit_mail.changes.plans import DELETE
from protonkit_mail.changes.proposal import Proposal
from protonkit_mail.index.boxes import Box, find_box
from protonkit_mail.index.hits import Hits
from protonkit_mail.selection import Selection

STILL_HOLDS = "{} still holds mail that is not covered here, so it has not been deleted."
_SEE_FOLDERS = "`mail_folders` shows what there is now."


def manage(
    mail: Mail,
    action: str,
    name: str,
    new_name: str | None,
    kind: Kind | None,
    account_name: str | None,
    call: Call,
) -> Json:
    if bool(new_name) != (action == "rename"):
        raise InvalidInput("`new_name` goes with rename, and only with it.", "Correct the call.")
    account = _one_account(mail, account_name)
    journal = Journal(mail.context)
    with linked(account) as link:
        if action == "create":
            result = name = new_mailbox(link, name, kind).name
            if name in link.boxes:
                return {"name": name, "notice": "It exists already."}
        else:
            box = existing(link, name, kind)
            result = name = box.name
        if new_name:
            result = new_name = renamed_to(link, box, new_name)
        if action == DELETE and holds_mail(link, deletable(link, box)):
            return _plan_deletion(mail, link, box, call)
        operation = journal.new(action, target=name, new_name=new_name or "", account=account.name)
        carry_out(link, operation)
    return {"operation": operation.id, "name": result}


def reverse(link: Link, operation: Operation) -> None:
    """Undo what was done to a folder or label itself."""
    name, journal = operation.new_name or operation.target, Journal(link.account.context)
    details = {"account": operation.account, "origin": operation.id}
    if operation.action == DELETE:
        if name not in link.boxes:
            name = new_mailbox(link, name, None).name
            carry_out(link, journal.new("create", target=name, **details))
    elif name not in link.boxes:
        raise Refused(f"{name} no longer exists.", fix=_SEE_FOLDERS)
    elif operation.new_name:
        old_name = renamed_to(link, existing(link, name, None), operation.target)
        carry_out(link, journal.new("rename", target=name, new_name=old_name, **details))
    elif holds_mail(link, deletable(link, existing(link, name, None))):
        raise Refused(f"{name} holds mail now, so it stays.", fix=_SEE_FOLDERS)
    else:
        carry_out(link, journal.new(DELETE, target=name, **details))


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
        delete(link, box)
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
