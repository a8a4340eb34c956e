"""The journal as one process may see it: nothing about mail or folders outside its scope."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from protonkit.kit.paging import fitting, make_cursor, read_cursor, to_json
from protonkit.kit.text import one_line
from protonkit.kit.values import iso
from protonkit.plugin import Json, NotFound
from protonkit_mail.accounts import Mail
from protonkit_mail.changes.journal import Entry, Journal, Operation, Share
from protonkit_mail.changes.ledger import locate, visible
from protonkit_mail.changes.plans import DESTROY
from protonkit_mail.changes.records import covers, names_excluded
from protonkit_mail.index.schema import HIDDEN
from protonkit_mail.index.view import View
from protonkit_mail.tools.rows import summary

SAMPLES = 2


def history(mail: Mail, limit: int, cursor: str | None) -> Json:
    journal = Journal(mail.context)
    if cursor:
        earlier = "number < (SELECT number FROM operation WHERE id = ?)"
        operations = journal.operations(earlier, *read_cursor(cursor, "history"))
    else:
        operations = journal.operations()
    with mail.views() as views:
        found = list(islice(_rows(mail, views, operations), limit + 1))
    rows = fitting(found[:limit])
    more = make_cursor([rows[-1]["operation"]], "history") if len(found) > len(rows) else None
    return {"operations": rows, "next_cursor": more}


def find_operation(mail: Mail, views: Sequence[View], given: str) -> tuple[Operation, list[Entry]]:
    """With those of its entries that are in scope."""
    journal = Journal(mail.context)
    for operation in journal.operations("id = ?", given.strip()):
        if share := _shown(mail, views, operation):
            return operation, journal.entries(share)
    raise NotFound(
        f"There is no operation {one_line(given, 40)!r}.", fix="`mail_history` lists them."
    )


def departed(mail: Mail, view: View, operation: Operation) -> set[int]:
    """Mail that a server may have put out of its own `--folder` scope, and that is still there.

    It stays within reach of that operation's undo, and of nothing else.
    """
    scope = mail.context.scope
    if not scope.folders or not covers(scope, operation.reach):
        return set()
    changes = Journal(mail.context).to_undo(operation, view.account)
    now = locate(view.db, changes)
    return {
        key
        for key, (before, after) in changes.items()
        if before.folder != after.folder or before.labels - after.labels
        if key in now and now[key].folder.name == after.folder
    }


def _shown(mail: Mail, views: Sequence[View], operation: Operation) -> Share | None:
    """None if the whole operation is out of sight."""
    scope = mail.context.scope
    if operation.account and (operation.account not in mail.accounts or scope.folders):
        return None
    names = {operation.target, operation.new_name}
    concerned = [view for view in views if view.account == operation.account]
    if any(box.name in names for view in concerned for box in view.excluded_boxes):
        return None
    journal = Journal(mail.context)
    hidden = [key for view in views for key in _hidden(mail, view, operation)]
    share = Share(operation, [view.account for view in views], hidden)
    if operation.account or journal.entries(share, limit=1):
        return share
    # A plan that found nothing to change.
    unneeded = operation.origin and covers(scope, operation.reach) and journal.is_empty(operation)
    return share if unneeded else None


def _hidden(mail: Mail, view: View, operation: Operation) -> set[int]:
    scope = mail.context.scope
    # Mail that has been deleted since is not hidden from a process that could have seen it.
    sees_deleted = covers(scope, operation.reach) and not scope.folders
    if sees_deleted and _shows_all_filed(view):
        return set()
    keys = Journal(mail.context).keys(operation, view.account)
    unseen = set(keys).difference(visible(view.including(departed(mail, view, operation)), keys))
    return _still_filed(view, unseen) if sees_deleted else unseen


def _shows_all_filed(view: View) -> bool:
    sql = f"SELECT 1 FROM tally WHERE folder AND flags & {HIDDEN} AND n"
    return not view.narrowed and not view.db.execute(sql).fetchall()


def _still_filed(view: View, keys: set[int]) -> set[int]:
    sql = "SELECT m.key FROM json_each(?) CROSS JOIN msg m ON m.key = value WHERE folder"
    return {key for (key,) in view.db.execute(sql, (to_json(list(keys)),))}


def _rows(mail: Mail, views: Sequence[View], operations: Iterable[Operation]) -> Iterator[Json]:
    journal = Journal(mail.context)
    in_scope = {box.name for view in views for box in view.boxes.values()}
    for operation in operations:
        if not (share := _shown(mail, views, operation)):
            continue
        wide = covers(mail.context.scope, operation.reach)
        words = operation.query, operation.target
        plain = bool(operation.account) or (wide and not names_excluded(views, *words))
        origin_field = "plan" if operation.origin.startswith("plan") else "undoes"
        some = [entry.key for entry in journal.entries(share, SAMPLES)]
        tally = journal.tally(share)
        yield {
            "operation": operation.id,
            "date": iso(operation.at, mail.context.zone),
            "action": operation.action,
            "target": operation.target if plain or operation.target in in_scope else "",
            "new_name": operation.new_name,
            "account": operation.account if len(mail.accounts) > 1 else "",
            "query": one_line(operation.query, 300) if plain else "",
            origin_field: operation.origin if wide else "",
            "changed": tally.done,
            "unconfirmed": tally.unconfirmed or None,
            "undone": tally.undone or bool(operation.undone),
            "permanent": operation.action == DESTROY,
            "samples": [summary(mail, one) for view in views for one in view.by_keys(some)],
        }
