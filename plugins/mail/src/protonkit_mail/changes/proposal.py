"""A plan in the making: the messages that it freezes, and their description for a person."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import ceil
from typing import NamedTuple

from protonkit.kit.paging import to_json
from protonkit.kit.text import one_line
from protonkit.kit.values import counted, iso
from protonkit.plugin import Call, Json, Scope
from protonkit_mail.accounts import Mail
from protonkit_mail.changes import plans
from protonkit_mail.changes.actions import junk_folders
from protonkit_mail.changes.plans import Part, Plan, Plans
from protonkit_mail.changes.protection import Protection
from protonkit_mail.changes.records import new_id, reach_of
from protonkit_mail.index.hits import Hits
from protonkit_mail.index.schema import MINE, RECEIPT, STARRED
from protonkit_mail.index.view import View
from protonkit_mail.selection import notice
from protonkit_mail.tools.rows import bounded, summary

TOP_SENDERS, SAMPLES = 8, 5
_WORDING = {
    "read": "Mark {} as read",
    "unread": "Mark {} as unread",
    "star": "Star {}",
    "unstar": "Take the star off {}",
    "label": "Put the label {1} on {0}",
    "unlabel": "Take the label {1} off {0}",
    "restore": "Restore {} to their earlier folders, or else to the inbox",
    plans.DESTROY: "Delete FOR GOOD {} in Trash",
    plans.DELETE: "Delete {1}, keeping its {0} (a folder's go to the archive)",
}
_NOTEWORTHY = {STARRED: "starred", RECEIPT: "likely receipts", MINE: "written by the user"}


class _Row(NamedTuple):
    received: int
    key: int
    row: int
    folder: int
    flags: int
    sender: str
    account: str


@dataclass
class Proposal:
    """A plan that has not been stored yet."""

    mail: Mail
    action: str
    query: str = ""
    protection: Protection = field(default_factory=lambda: Protection(()))
    targets: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    _rows: list[_Row] = field(default_factory=list)
    _views: dict[str, View] = field(default_factory=dict)
    _protected: int = 0

    def take(self, hits: Hits) -> int:
        """Add these messages, less the protected ones. Returns how many that is."""
        view, protection, before = hits.view, self.protection, len(self._rows)
        self._views[view.account] = view
        subject = "(SELECT head ->> 'subject' FROM content WHERE content.id = m.content)"
        columns = f"""m.ts, m.key, m.id, m.folder, m.flags,
            coalesce((SELECT email FROM addr WHERE addr.id = m.sender), ''),
            {subject if protection.reads_subjects else "NULL"}"""
        of_sender = cache(protection.of_sender)
        for received, key, row, folder, flags, sender, words in hits.execute(columns):
            if entries := of_sender(sender) + (protection.of_subject(words) if words else []):
                protection.spared.update(entries)
                self._protected += 1
            else:
                self._rows.append(_Row(received, key, row, folder, flags, sender, view.account))
        return len(self._rows) - before

    def describe(self) -> Json:
        """While the views that it took from are open."""
        self._rows.sort(reverse=True)
        rows, zone = self._rows, self.mail.context.zone
        idle = [repr(entry) for entry, count in self.protection.spared.items() if not count]
        self.warnings.append(notice(list(self._views.values())))
        unused = f"Nothing matched has {one_line(', '.join(idle), 500)} to protect."
        result: Json = {
            "count": len(rows),
            "protected": self._protected or None,
            "notice": unused if idle else "",
        }
        if not rows:
            return result
        spread = range(0, len(rows), ceil(len(rows) / SAMPLES))
        samples = (self._views[rows[at].account].stored([rows[at].row])[0] for at in spread)
        senders = Counter(row.sender for row in rows)
        return result | {
            "first": iso(rows[-1].received, zone),
            "last": iso(rows[0].received, zone),
            "senders": len(senders),
            "top_senders": [
                {"sender": bounded(sender), "count": count}
                for sender, count in senders.most_common(TOP_SENDERS)
            ],
            "samples": [summary(self.mail, message) for message in samples],
        }

    def store(self, facts: Json, call: Call | None, scope: Scope, rule: str = "") -> Json:
        """`facts` are from `describe`. A rule keeps its waiting plan if nothing has changed."""
        warnings = " ".join(filter(None, (*self._cautions(), *self.warnings)))
        result = facts | {"notice": f"{warnings} {facts['notice']}".strip()}
        stored, parts = Plans(self.mail), self._parts()
        digest = plans.digest_of(self.action, parts)
        plan = stored.of_rule(rule) if rule else None
        if plan and plan.digest != digest:
            stored.withdraw_from_rule(rule)
            plan = None
        if not parts:
            return result | {"summary": "Nothing matches, so there is no plan."}
        if not plan:
            quotes = [f"Search: {self.query}"] if self.query else []
            quotes += [f"{s['count']:,} from {s['sender']}" for s in facts["top_senders"]]
            quotes += [f"{s['date'][:10]} {s['subject']}" for s in facts["samples"]]
            plan = Plan(
                id=new_id("plan"),
                action=self.action,
                reach=reach_of(scope),
                query=self.query,
                rule=rule,
                count=len(self._rows),
                digest=digest,
                summary=f"{self._sentences(facts, parts)}\n{warnings}".strip(),
                quotes=to_json(quotes),
                expires=time.time() + (plans.RULE_WAITS_SECONDS if rule else plans.WAITS_SECONDS),
            )
            stored.save(plan, parts)
        if call:
            call.propose(plan.approval)
        expires = iso(plan.expires, self.mail.context.zone)
        return {
            "plan": plan.id,
            "summary": self._sentences(facts, parts),
            "expires": expires,
        } | result

    def _parts(self) -> list[Part]:
        keys: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
        for row in self._rows:
            keys[row.account, row.folder].append(row.key)
        parts: dict[str, Part] = {}
        for (name, folder), some in sorted(keys.items()):
            box = next(box for box in self._views[name].all_boxes if box.id == folder)
            part = parts.setdefault(name, Part(name, self.targets.get(name, ""), {}))
            part.messages[box.name] = some
        return list(parts.values())

    def _sentences(self, facts: Json, parts: Sequence[Part]) -> str:
        targets = " or ".join(dict.fromkeys(repr(one_line(part.target, 80)) for part in parts))
        wording = _WORDING.get(self.action, "Move {} to {}")
        deed = wording.format(counted(facts["count"], "message"), targets)
        sentences = [
            f"{deed}, in {' and '.join(part.account for part in parts)}.",
            f"From {counted(facts['senders'], 'sender')}, "
            f"dated {facts['first'][:10]} to {facts['last'][:10]}.",
            f"{self._protected:,} more matched and are protected." if self._protected else "",
            "This cannot be undone." if self.action == plans.DESTROY else "It can be undone.",
        ]
        return " ".join(filter(None, sentences))

    def _cautions(self) -> Iterator[str]:
        """For a plan that throws mail away."""
        views = self._views.values()
        if self.action != plans.DESTROY and junk_folders(views).isdisjoint(self.targets.items()):
            return
        flags = Counter(row.flags for row in self._rows)
        counts = {
            words: sum(count for bits, count in flags.items() if bits & bit)
            for bit, words in _NOTEWORTHY.items()
        }
        if notable := [f"{count:,} {words}" for words, count in counts.items() if count]:
            yield f"Among them: {', '.join(notable)}."
        spam = {(view.account, box.id) for view in views for box in view.with_role("spam")}
        if count := sum((row.account, row.folder) in spam for row in self._rows):
            yield (
                f"Spam holds {count:,} of them. Real mail that is forwarded from another address "
                "often lands there, so look through it first."
            )
