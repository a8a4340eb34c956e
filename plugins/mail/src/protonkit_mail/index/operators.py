"""What each search operator means, as a condition on a message `m`."""

import re
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import tzinfo

from protonkit.kit.errors import suggest
from protonkit.kit.fts import Match, Where, match
from protonkit.kit.paging import to_json
from protonkit.kit.query import Term
from protonkit.kit.values import parse_age, parse_size, parse_time
from protonkit.plugin import InvalidInput
from protonkit_mail.index import schema
from protonkit_mail.index.boxes import JUNK, Box, find_box
from protonkit_mail.index.schema import MINE, RECIPIENT_FIELDS, hash_list, hashed
from protonkit_mail.index.view import View, id_list
from protonkit_mail.sender.domains import spellings

ANYWHERE = "anywhere"
EVERYTHING, NOTHING = Where("1"), Where("0")
COLUMNS = {
    "": "",
    "subject": "subject",
    "body": "body",
    "filename": "filename",
    "list": "list",
    "from": "sender",
    "to": "to_",
    "cc": "cc",
    "bcc": "bcc",
}
OPERATORS = (
    *filter(None, COLUMNS),
    *("rfc822msgid", "in", "label", "is", "has"),
    *("after", "before", "newer_than", "older_than", "larger", "smaller"),
)
MACHINE = schema.AUTOMATED | schema.NEWSLETTER
_ADDRESS = re.compile(r"[^\s@<*]+@[^\s@.*]+(?:\.[^\s@.*]+)+")
_HAS_FILE = "m.id IN (SELECT msg FROM file WHERE NOT embedded AND ({}))"
_HAS = {
    "attachment": f"m.flags & {schema.HAS_ATTACHMENT}",
    "pdf": _HAS_FILE.format("type = 'application/pdf' OR name LIKE '%.pdf'"),
    "image": _HAS_FILE.format("type LIKE 'image/%'"),
    "invitation": _HAS_FILE.format("type = 'text/calendar' OR name LIKE '%.ics'"),
}


@dataclass(frozen=True)
class Operators:
    view: View
    zone: tzinfo
    written_to: Callable[[], Collection[int]]
    """The hashed addresses that the user has written to, from any account."""
    provider: Callable[[Term], Where | None] = lambda term: None
    """The meaning of a term that only a provider knows."""

    def __call__(self, term: Term) -> Match | Where:
        if answer := self.provider(term):
            return answer
        text = term.text
        match term.operator:
            case "from" | "to" | "cc" | "bcc":
                return self._person(term)
            case "in" | "label":
                return self.held_by(self.box(term)) if text.lower() != ANYWHERE else EVERYTHING
            case "is":
                return _chosen(term, self._states())
            case "has":
                return _chosen(term, {**_HAS, **self._labelled()})
            case "rfc822msgid":
                wanted = "m.thread = (SELECT thread FROM ref WHERE id = ?) AND m.message_id = ?"
                return Where(wanted, 2 * (hashed(text.strip("<>")),))
            case "after":
                return self._dated(">=", parse_time(text, self.zone).timestamp())
            case "before":
                return self._dated("<", parse_time(text, self.zone).timestamp())
            case "newer_than":
                return self._dated(">=", time.time() - parse_age(text))
            case "older_than":
                return self._dated("<", time.time() - parse_age(text))
            case "larger":
                return Where("m.size > ?", (parse_size(text),))
            case "smaller":
                return Where("m.size < ?", (parse_size(text),))
        return match(term, COLUMNS[term.operator])

    def box(self, term: Term) -> Box | None:
        """The mailbox that an `in:` or `label:` term names in this account."""
        boxes = list(self.view.boxes.values())
        labels = [box for box in boxes if box.kind == "label" and term.operator == "label"]
        box = find_box(term.text, labels) or find_box(term.text, boxes)
        if not box and term.text.lower() == "archive":  # Gmail has no such folder.
            unfiled = (box for box in boxes if (box.kind, box.role) == ("folder", "all"))
            return next((box._replace(role="archive") for box in unfiled), None)
        return box

    def held_by(self, box: Box | None) -> Where:
        if box is None:
            return NOTHING
        if box.role == "all":
            return EVERYTHING
        if box.role == "starred":
            return Where(f"m.flags & {schema.STARRED}")
        if box.role == "sent":  # Mail to oneself is in Sent and in INBOX.
            placed = f"EXISTS (SELECT 1 FROM place WHERE msg = m.id AND +box = {box.id})"
            return Where(f"m.flags & {MINE} AND (m.folder = {box.id} OR {placed})")
        if box.role == "archive" and box not in self.view.all_boxes:  # All Mail stands for it.
            return Where(f"m.folder = {box.id} AND NOT m.flags & {MINE}")
        if box.kind == "label" or self.view.state.overlap:
            return Where(f"m.id IN (SELECT msg FROM place WHERE box = {box.id})")
        return Where(f"m.folder = {box.id}")

    def _person(self, term: Term) -> Match | Where:
        """A whole address matches only itself; anything else matches words of a name or address."""
        if term.text.lower() == "me":
            if term.operator == "from":
                return Where(f"m.flags & {MINE}")
            keys = self.view.me
        elif not term.prefix and (addresses := _whole_addresses(term.text)):
            keys = hash_list(one for address in addresses for one in spellings(address))
        else:
            return match(term, COLUMNS[term.operator])
        if term.operator == "from":
            return Where(f"m.sender IN {keys}")
        field = RECIPIENT_FIELDS[term.operator]
        return Where(f"m.id IN (SELECT msg FROM rcpt WHERE addr IN {keys} AND fields & {field})")

    def _dated(self, comparison: str, moment: float) -> Where:
        """By id alone, unless a message from just before the moment has drifted past it.

        The bare `id` is that of whichever table drives the query, so FTS5 can skip the rest.
        """
        start, drift = int(moment), self.view.state.drift
        astride = "SELECT 1 FROM msg WHERE id >= ?1 AND id < ?1 + ?2 AND ts < ?1 LIMIT 1"
        column = "m.ts" if self.view.db.execute(astride, (start, drift)).get else "id"
        return Where(f"{column} {comparison} ?", (start,))

    def _labelled(self) -> dict[str, str]:
        labels = (box for box in self.view.boxes.values() if box.kind == "label" and not box.role)
        labelled = f"m.id IN (SELECT msg FROM place WHERE box IN {id_list(labels)})"
        return {"userlabels": labelled, "nouserlabels": f"NOT {labelled}"}

    def _states(self) -> dict[str, str | Callable[[], Where]]:
        drafts, junk = (id_list(self.view.with_role(*r)) for r in (["drafts"], JUNK))
        last_word = f"""m.folder NOT IN {drafts} AND NOT EXISTS (SELECT 1 FROM visible later
            WHERE later.thread = m.thread AND (later.ts, later.id) > (m.ts, m.id)
            AND NOT later.flags & {schema.AUTOMATED} AND later.folder NOT IN {drafts})"""
        return {
            "unread": f"m.flags & {schema.UNREAD}",
            "read": f"NOT m.flags & {schema.UNREAD}",
            "starred": f"m.flags & {schema.STARRED}",
            "newsletter": f"m.flags & {schema.NEWSLETTER}",
            "receipt": f"m.flags & {schema.RECEIPT}",
            # Every copy but the oldest, so that cleaning up the matches leaves one.
            "duplicate": f"""m.id IN (SELECT copy.id
                FROM (SELECT twin FROM msg GROUP BY twin HAVING count(*) > 1) AS repeated
                CROSS JOIN msg copy ON copy.twin = repeated.twin
                WHERE copy.id > (SELECT id FROM visible WHERE twin = repeated.twin
                  AND folder NOT IN {junk} AND folder NOT IN {drafts} ORDER BY id LIMIT 1))""",
            "known": lambda: Where(
                "m.sender IN (SELECT value FROM json_each(?))", (to_json(list(self.written_to())),)
            ),
            "awaiting": lambda: Where(
                f"""m.flags & {MINE} AND NOT m.flags & {schema.AUTOMATED} AND {last_word}
                AND EXISTS (SELECT 1 FROM rcpt WHERE msg = m.id AND addr NOT IN {self.view.me})"""
            ),
            "unanswered": lambda: Where(
                f"""NOT m.flags & {MINE | MACHINE | schema.RECEIPT}
                AND m.sender NOT IN {self.view.me} AND {last_word}
                AND coalesce((SELECT max(fields & {RECIPIENT_FIELDS["to"]}) FROM rcpt
                  WHERE msg = m.id AND +addr IN {self.view.me}), 1)"""
            ),
        }


def addressees(view: View, only: int | None = None) -> set[int]:
    """The hashed addresses that this account has written to. A draft has not been sent."""
    sent = f"""flags & {MINE} AND NOT flags & {schema.AUTOMATED}
        AND folder NOT IN {id_list(view.with_role("drafts"))}"""
    own = set(map(hashed, view.settings.own_addresses))
    if only in own:
        return set()
    if only is None:
        rows = view.execute(
            f"SELECT DISTINCT addr FROM visible CROSS JOIN rcpt ON msg = id WHERE {sent}"
        )
    else:
        tables = "rcpt CROSS JOIN visible ON msg = id"
        rows = view.execute(f"SELECT addr FROM {tables} WHERE addr = ? AND {sent} LIMIT 1", (only,))
    return {key for (key,) in rows} - own


def _whole_addresses(text: str) -> list[str]:
    """One address or a list of them, however it was pasted. Nothing for any other text."""
    items = re.findall("[^,;|]+", text.lower().replace("mailto:", ""))
    bare = [item.strip("<>'‘’ ").rstrip(".") for item in items]
    return bare if all(map(_ADDRESS.fullmatch, bare)) else []


def _chosen(term: Term, choices: Mapping[str, str | Callable[[], Where]]) -> Where:
    if (choice := choices.get(term.text.lower())) is None:
        listed = [f"{term.operator}:{name}" for name in choices]
        raise InvalidInput(f"There is no {str(term)!r}.", fix=suggest(str(term), listed))
    return Where(choice) if isinstance(choice, str) else choice()
