"""mail_folders and mail_stats."""

from typing import Annotated

from pydantic import Field

from protonkit.kit.paging import fitting, make_cursor, read_cursor
from protonkit.kit.values import iso
from protonkit.plugin import Json
from protonkit_mail.accounts import Mail
from protonkit_mail.index.hits import Hits
from protonkit_mail.index.schema import UNREAD
from protonkit_mail.index.stats import By, Group, top_groups
from protonkit_mail.selection import Selection, notice
from protonkit_mail.tools.parameters import AccountName, Cursor, Query
from protonkit_mail.tools.rows import bounded

ROLE_ORDER = ("inbox", "drafts", "sent", "starred", "archive", "spam", "trash", "all", "")


def folders(mail: Mail, account: AccountName = None, cursor: Cursor = None) -> Json:
    """List folders and labels, with their total and unread counts."""
    start = read_cursor(cursor, account)[0] if cursor else 0
    rows = []
    with mail.views(account) as views:
        for operators in Selection(mail, views).operators:
            view = operators.view
            for box in sorted(
                view.boxes.values(), key=lambda b: (ROLE_ORDER.index(b.role), b.name)
            ):
                held = Hits(view, None, operators.held_by(box))
                row = {
                    "name": box.name,
                    "kind": box.role or box.kind,
                    "total": held.count(),
                    "unread": held.narrowed(f"m.flags & {UNREAD}").count(),
                }
                rows.append(row | {"account": view.account} if len(mail.accounts) > 1 else row)
    page = fitting(rows[start:])
    end = start + len(page)
    more = make_cursor([end], account) if end < len(rows) else None
    return {"folders": page, "next_cursor": more, "notice": notice(views)}


def stats(
    mail: Mail,
    query: Query = "",
    by: By = "sender",
    account: AccountName = None,
    limit: Annotated[int, Field(ge=1, le=250)] = 25,
) -> Json:
    """Count all matching mail exactly, in groups, largest first (months: latest first).

    By sender it adds `known` (I wrote to them) and unsubscribe options, only to show the user.
    """
    with mail.views(account) as views:
        selection = Selection(mail, views)
        every = selection.hits(selection.parse(query))
        groups, group_count, total = top_groups(every, by, mail.context.zone, limit)
        rows = fitting(_described(mail, selection, group, by) for group in groups)
    cut = f"These are {len(rows)} of {group_count:,} groups." if len(rows) < group_count else ""
    return {"total": total, "groups": rows, "notice": notice(views, cut)}


def _described(mail: Mail, selection: Selection, group: Group, by: By) -> Json:
    row: Json = {
        "key": group.key or "(none)",
        "count": group.count,
        "unread": group.unread,
        "bytes": group.bytes,
    }
    row |= {
        "first": iso(group.first, mail.context.zone),
        "last": iso(group.last, mail.context.zone),
    }
    if isinstance(group.key, str):
        return row
    head = group.newest().head
    if by in ("sender", "list"):
        row["unsubscribe"] = head.get("unsubscribe")
    if by in ("list", "subject"):
        return row | {
            "key": bounded(head["list"] if by == "list" else head.get("subject", "(none)"))
        }
    email = group.view.db.execute("SELECT email FROM addr WHERE id = ?", (group.key,)).get
    # The name comes from a message that may be shown, which `addr.name` need not.
    named = (head.get("sender", ""), *head.get("to", ()), *head.get("cc", ()), *head.get("bcc", ()))
    name = next((text.rpartition(" <")[0] for text in named if text.endswith(f"<{email}>")), "")
    known = by != "recipient" and selection.has_written_to(group.key)
    return row | {
        "key": bounded(email) or "(none)",
        "name": bounded(name.strip('"')),
        "known": known,
    }
