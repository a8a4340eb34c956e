"""Asking a provider's own search: for its own operators, and for mail that is not indexed yet.

Its answers only ever choose among rows of the index, so every scope still applies.
"""

import time
from collections.abc import Sequence
from datetime import tzinfo
from functools import partial
from itertools import takewhile
from typing import cast

from protonkit.kit.fts import Where
from protonkit.kit.paging import to_json
from protonkit.kit.query import And, Node, Not, Or, Term, terms, unparse
from protonkit.kit.values import parse_age, parse_size, parse_time
from protonkit.plugin import Unavailable
from protonkit_mail.accounts import Account
from protonkit_mail.index import writer
from protonkit_mail.index.boxes import JUNK, Box, load_boxes
from protonkit_mail.index.lists import AMONG
from protonkit_mail.index.schema import WANTED
from protonkit_mail.index.view import View
from protonkit_mail.sources.base import Searchable, Source

OWN_OPERATORS = ("category", "deliveredto", "size", "older", "newer")
OWN_VALUES = {
    "is": ("important", "muted", "snoozed"),
    "has": ("drive", "document", "spreadsheet", "presentation", "youtube"),
}
OWN_STARS = ("-star", "-bang", "-check", "-guillemet", "-info", "-question")
SHARED = ("", "from", "to", "cc", "bcc", "subject", "filename", "list", "rfc822msgid")
SHARED_VALUES = ("is:read", "is:unread", "is:starred", "has:attachment")
MOST_FETCHED = 120
"""More than the longest page, so that a page is complete."""
FETCH_SECONDS = 15
ASKED = (
    f"Gmail was asked too, and up to {MOST_FETCHED} of its matches were added to the index, so "
    "`total` may grow with the next search."
)


def is_own(term: Term) -> bool:
    """Whether only Gmail knows what it means."""
    value = term.text.lower()
    is_star = term.operator == "has" and value.endswith(OWN_STARS)
    return term.operator in OWN_OPERATORS or value in OWN_VALUES.get(term.operator, ()) or is_star


def matching(account: Account, view: View, term: Term) -> Where:
    """The provider's answer to one term, as a condition on a message `m`."""
    rows: list[int] = []
    for box in view.with_role("all", *JUNK):
        uids = to_json(account.ask(partial(_search, box, str(term))))
        sql = f"SELECT msg FROM place WHERE box = ? AND uid {AMONG}"
        rows += (row for (row,) in view.db.execute(sql, (box.id, uids)))
    return Where(f"m.id {AMONG}", (to_json(rows),))


def read_ahead(account: Account, query: And, *, oldest: bool) -> str:
    """Index the provider's first few matches out of their turn. Returns a notice."""
    parts = [one for part in query.parts if (one := _translated(part, account.context.zone))]
    if not parts:
        return ""
    names_a_place = any(term.operator in ("in", "label") for term in terms(query))
    roles = ("all", *JUNK) if names_a_place else ("all",)
    with account.view() as view:
        boxes = [box for box in view.with_role(*roles) if box.validity]
    deadline = time.monotonic() + FETCH_SECONDS
    try:
        for box in boxes:
            found = account.ask(partial(_search, box, " ".join(map(unparse, parts))))
            if uids := _unread(account, box, found if oldest else found[::-1]):
                account.ask(partial(_index, account, box, uids, deadline))
    except Unavailable as error:
        return f"Gmail could not be asked for the rest. {error.message}"
    return ASKED if boxes else ""


def _search(box: Box, query: str, source: Source) -> list[int]:
    return cast(Searchable, source).search(box.name, box.validity, query)


def _unread(account: Account, box: Box, uids: Sequence[int]) -> list[int]:
    """Mail whose place is not known yet may be in an excluded label, if there is any."""
    unplaced_too = not account.login().settings.exclude
    with account.store.read() as db:
        rows = db.execute(
            f"""SELECT value FROM json_each(?) LEFT JOIN loc ON box = ? AND uid = value
            LEFT JOIN msg m ON m.id = msg WHERE coalesce(flags & {WANTED}, ?) LIMIT ?""",
            (to_json(uids), box.id, unplaced_too, MOST_FETCHED),
        )
        return [uid for (uid,) in rows]


def _index(account: Account, box: Box, uids: list[int], deadline: float, source: Source) -> None:
    from protonkit_mail.index.download import read_copies

    copies = cast(Searchable, source).fetch_now(box.name, box.validity, uids)
    in_time = takewhile(lambda _: time.monotonic() < deadline, copies)
    arrivals = [(box, arrival) for arrival in read_copies(account.login(), in_time)]
    with account.store.write() as db:
        if box in load_boxes(db):
            writer.add(db, arrivals)


def _translated(node: Node, zone: tzinfo) -> Node | None:
    """In the provider's terms, or None if it has no such thing."""
    match node:
        case Term():
            return _translated_term(node, zone)
        case Not(part):
            return (inner := _translated(part, zone)) and Not(inner)
        case And(parts) | Or(parts):
            known = tuple(one for part in parts if (one := _translated(part, zone)))
            return type(node)(known) if len(known) == len(parts) else None


def _translated_term(term: Term, zone: tzinfo) -> Term | None:
    text, operator = term.text, term.operator
    match operator:
        case "after" | "before":  # Gmail's own days are those of California.
            return Term(str(max(0, int(parse_time(text, zone).timestamp()))), operator)
        case "newer_than" | "older_than":
            moment = max(0, int(time.time() - parse_age(text)))
            return Term(str(moment), "after" if operator == "newer_than" else "before")
        case "larger" | "smaller":
            return Term(str(parse_size(text)), operator)
        case "body":
            return None if term.prefix else Term(text)
    is_shared = operator in SHARED or str(term).lower() in SHARED_VALUES
    return term if (is_shared or is_own(term)) and not term.prefix else None
