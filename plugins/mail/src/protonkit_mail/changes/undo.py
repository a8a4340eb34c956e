"""Putting back what an operation changed, except where the user has had a say since."""

import time
from collections.abc import Mapping
from hashlib import sha256

from protonkit.kit.query import And, Term
from protonkit.kit.values import counted
from protonkit.plugin import Approval, Call, Json, Refused
from protonkit_mail.accounts import Mail
from protonkit_mail.changes import folders
from protonkit_mail.changes.actions import archive_of, destinations, junk_folders
from protonkit_mail.changes.filing import HOMES, Change, Filing, Intent, Outcome
from protonkit_mail.changes.history import departed, find_operation
from protonkit_mail.changes.journal import Journal, Operation
from protonkit_mail.changes.link import Link, linked
from protonkit_mail.changes.organizing import keeping, report
from protonkit_mail.changes.plans import DESTROY, WAITS_SECONDS, Plans
from protonkit_mail.changes.records import covers
from protonkit_mail.changes.writer import chunks, writing
from protonkit_mail.index.operators import ANYWHERE
from protonkit_mail.selection import Selection, notice

MOVED = "It has been moved since."


def undo(mail: Mail, operation_id: str, query: str, call: Call) -> Json:
    journal = Journal(mail.context)
    with mail.views() as views:
        original, entries = find_operation(mail, views, operation_id)
        keys = {entry.key for entry in entries if not entry.undone}
        beyond = {key for view in views for key in departed(mail, view, original)}
        if query.strip():
            keys &= _matching(Selection(mail, [view.including(beyond) for view in views]), query)
        junk = junk_folders(views)
        notices = [notice(views)]
    if original.action == DESTROY:
        raise Refused("Mail that was destroyed cannot be brought back.", fix="Tell the user so.")
    accounts = sorted({entry.account for entry in entries if entry.key in keys})
    junked = sum(
        key in keys and before.folder != after.folder and (name, before.folder) in junk
        for name in accounts
        for key, (before, after) in journal.to_undo(original, name).items()
    )
    needs_approval = not journal.may_junk(junked)
    if needs_approval:
        call.require(_approval(original, query, len(entries), junked))
    if not query.strip():
        Plans(mail).withdraw_rest(original.id)
    if mailbox_too := original.account and not original.undone and (keys or not query):
        with linked(mail.accounts[original.account]) as link:
            folders.reverse(link, original)
        journal.mark_undone(original)
        notices.append("The folder or label is as it was.")
    # The calls that finish one undo are one operation, so that it too can be undone whole.
    earlier = journal.operations("action = 'undo' AND origin = ? AND query = ?", original.id, query)
    operation = next(earlier, None) or journal.new("undo", query=query, origin=original.id)
    outcome, remaining = Outcome(), len(keys)
    for name in accounts:
        lock = writing(mail.accounts[name], approved=needs_approval, departed=beyond)
        with keeping(outcome, notices), lock as writer:
            changes = {
                key: one for key, one in journal.to_undo(original, name).items() if key in keys
            }
            intent = _Reverting(writer.link, original, changes).intent
            for some in chunks(sorted(changes, key=lambda key: _route(changes[key])), call):
                outcome.add(part := writer.change(operation, some, intent))
                journal.mark_undone(original, [key for key in some if key not in part.left])
                remaining -= len(some)
                call.progress(len(keys) - remaining, len(keys))
    if remaining:
        notices.append("Call `mail_undo` again, with the same arguments, for the rest.")
    elif not keys and not mailbox_too:
        notices.append(f"Nothing {'that matches ' if query else ''}is left to undo.")
    result = report(operation if outcome.changed else None, outcome)
    return result | {"remaining": remaining, "notice": " ".join(filter(None, notices))}


def _matching(selection: Selection, query: str) -> set[int]:
    anywhere = And((*selection.parse(query).parts, Term(ANYWHERE, "in")))
    return {key for hits in selection.hits(anywhere) for (key,) in hits.execute("m.key")}


def _route(change: Change) -> tuple[str, str]:
    """Mail that goes the same way is handled together, since switching mailboxes is slow."""
    return change.after.folder, change.before.folder


def _approval(original: Operation, query: str, size: int, junked: int) -> Approval:
    digest = sha256(f"{original.id} {size} {query}".encode(errors="replace")).hexdigest()
    summary = f"Undo {original.id}, which sends {counted(junked, 'message')} back to Trash or Spam."
    quotes = [f"Search: {query}"] if query else []
    return Approval(f"undo-{digest[:10]}", digest, summary, quotes, time.time() + WAITS_SECONDS)


class _Reverting:
    """Only what the operation changed is put back: a star that was added since stays."""

    def __init__(self, link: Link, original: Operation, changes: Mapping[int, Change]) -> None:
        self._link = link
        self._changes = changes
        context = link.account.context
        self._superseded = Journal(context).superseded(original, link.account.name)
        # A server that is limited to a label may have taken mail from any folder.
        own = covers(context.scope, original.reach)
        with link.account.view() as view:
            usable = [box for box in link.boxes.values() if box not in view.excluded_boxes]
            boxes = usable if own else [box for box in destinations(view) if box in usable]
        self._labels = {box.name for box in usable if box.kind == "label"}
        # Taking mail out of its folder for none is an expunge, which is not worth the risk.
        archive = archive_of(boxes)
        self._homes = {box.name: box.name for box in boxes if box.kind != "mirror"}
        self._homes |= {box.name: archive.name for box in boxes if box.kind == "mirror" and archive}
        concerns: set[str] = set()
        for before, after in set(changes.values()):
            concerns |= before.labels ^ after.labels
            concerns |= {before.folder} - {after.folder}
        self.intent = Intent(self._decide, concerns)

    def _decide(self, key: int, now: Filing) -> Filing | str:
        before, after = self._changes[key]
        added, removed = after.labels - before.labels, before.labels - after.labels
        wanted = now
        if before.folder != after.folder:
            if not (home := self._homes.get(before.folder)):
                return "The folder that it came from is gone."
            if not self._is_in(now, home):
                if not self._is_in(now, after.folder):
                    return MOVED
                wanted = self._link.moved(now, home)
                if now.labels - wanted.labels - after.labels:
                    return "It has been labelled since, and would lose that label."
        elif not self._homes.keys() >= added | removed:
            return "The label is gone."
        elif removed and now.folder != after.folder and self._strips(now.folder):
            return MOVED
        # Labels that a move took away come back with it, even on a server that does not show them.
        lost = removed | (before.labels & now.labels)
        wanted = Filing(
            wanted.folder,
            (wanted.labels - added) | (lost & self._labels),
            before.unread if before.unread != after.unread else now.unread,
            before.starred if before.starred != after.starred else now.starred,
        )
        if key in self._superseded and self._superseded[key] & Change(now, wanted).aspects:
            return "A later operation has changed it. Undo that one first."
        return wanted

    def _is_in(self, now: Filing, folder: str) -> bool:
        boxes = self._link.boxes
        at_home = folder in boxes and {boxes[folder].role, boxes[now.folder].role} <= set(HOMES)
        return now.folder == folder or at_home

    def _strips(self, folder: str) -> bool:
        return self._link.boxes[folder] in self._link.stripping
