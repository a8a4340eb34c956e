"""Which names a new or renamed folder or label may have."""

from typing import Literal

from protonkit.kit.text import clean
from protonkit.plugin import ConfigError, InvalidInput, Refused
from protonkit_mail.changes.journal import moved_along
from protonkit_mail.changes.link import Link
from protonkit_mail.index.boxes import Box, excluded_names
from protonkit_mail.sources.base import Mailbox

Kind = Literal["folder", "label"]
NAME_CHARS = 200


def new_mailbox(link: Link, name: str, kind: Kind | None) -> Mailbox:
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


def renamed_to(link: Link, box: Box, name: str) -> str:
    kind: Kind = "label" if box.kind == "label" else "folder"
    taken = new_mailbox(link, name, kind).name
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
