"""Stored plans: a frozen set of messages, one action, and the words that a person approves."""

import json
import time
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from protonkit.kit.paging import to_json
from protonkit.kit.text import one_line
from protonkit.kit.values import iso
from protonkit.plugin import Approval, Json, NotFound
from protonkit_mail.accounts import Mail
from protonkit_mail.changes.records import covers, records

WAITS_SECONDS = 3600
RULE_WAITS_SECONDS = 7 * 86_400
RESUMES_SECONDS = 86_400
DESTROY, DELETE = "destroy", "delete"
"""The actions that only a plan has: on mail in Trash, and on a folder or label that holds mail."""


class Plan(NamedTuple):
    id: str
    action: str
    reach: str
    query: str
    rule: str
    count: int  # type: ignore[assignment]
    digest: str
    summary: str
    quotes: str
    expires: float
    operation: str = ""

    @property
    def approval(self) -> Approval:
        return Approval(self.id, self.digest, self.summary, json.loads(self.quotes), self.expires)


class Part(NamedTuple):
    account: str
    target: str
    messages: dict[str, list[int]]
    """Keys, by the folder that they were in."""

    @property
    def folders(self) -> dict[int, str]:
        return {key: folder for folder, keys in self.messages.items() for key in keys}


def digest_of(action: str, parts: Sequence[Part]) -> str:
    return sha256(to_json([action, parts]).encode()).hexdigest()


class Plans:
    """Those that this process may see."""

    def __init__(self, mail: Mail) -> None:
        self._mail = mail
        self._store = records(mail.context)

    def save(self, plan: Plan, parts: Sequence[Part]) -> None:
        self._drop("expires < ?", time.time())
        with self._store.write() as db:
            db.execute(f"INSERT INTO plan VALUES ({', '.join('?' * len(plan))})", plan)
            for account, target, messages in parts:
                exclude = self._mail.accounts[account].settings.exclude
                row = plan.id, account, target, to_json(messages), to_json(exclude)
                db.execute("INSERT INTO part VALUES (?, ?, ?, 0, ?, ?)", row)

    def find(self, plan_id: str) -> Plan:
        for plan in self._select("id = ?", plan_id.strip()):
            return plan
        raise NotFound(
            f"There is no plan {one_line(plan_id, 40)!r}.",
            fix="It may have expired or been withdrawn. Make a new one.",
        )

    def parts(self, plan: Plan) -> list[Part]:
        with self._store.read() as db:
            rows = db.execute(
                "SELECT account, target, messages FROM part WHERE plan = ?", [plan.id]
            )
            return [Part(account, target, json.loads(keys)) for account, target, keys in rows]

    def of_rule(self, rule_id: str) -> Plan | None:
        """The one that waits for review."""
        return next(iter(self._select("rule = ? AND operation = ''", rule_id)), None)

    def of_rules(self) -> list[Plan]:
        return self._select("rule != '' AND operation = ''")

    def begin(self, plan: Plan, operation_id: str) -> Plan:
        """Once approved. Of two callers, the first names the operation."""
        with self._store.write() as db:
            db.execute(
                "UPDATE plan SET operation = ?, expires = ? WHERE id = ? AND operation = ''",
                (operation_id, time.time() + RESUMES_SECONDS, plan.id),
            )
        return self.find(plan.id)

    def done(self, plan: Plan, account: str | None = None) -> int:
        sql = "SELECT total(done) FROM part WHERE plan = ? AND account = coalesce(?, account)"
        with self._store.read() as db:
            return int(db.execute(sql, (plan.id, account)).get)

    def advance(self, plan: Plan, account: str, count: int) -> None:
        sql = "UPDATE part SET done = done + ? WHERE plan = ? AND account = ?"
        with self._store.write() as db:
            db.execute(sql, (count, plan.id, account))

    def withdraw_from_rule(self, rule_id: str) -> None:
        self._drop("rule = ? AND operation = ''", rule_id)

    def withdraw_rest(self, operation_id: str) -> None:
        self._drop("operation = ?", operation_id)

    def waiting(self) -> list[Json]:
        """For `status`: those that await approval, or were approved and are unfinished."""
        return [
            {
                "plan": plan.id,
                "action": plan.action,
                "remaining" if plan.operation else "count": remaining,
                "from_rule": bool(plan.rule),
                "expires": iso(plan.expires, self._mail.context.zone),
            }
            for plan in self._select("1")
            if (remaining := plan.count - self.done(plan))
        ]

    def _select(self, where: str, *values: str) -> list[Plan]:
        if not self._store.file.exists():
            return []
        sql = f"SELECT * FROM plan WHERE {where} AND expires > ? ORDER BY rowid DESC"
        with self._store.read() as db:
            plans = [Plan(*row) for row in db.execute(sql, (*values, time.time()))]
            # One made before a folder was excluded would count and describe hidden mail.
            void = {
                plan
                for plan, name, exclude in db.execute("SELECT plan, account, exclude FROM part")
                if not (account := self._mail.accounts.get(name))
                or set(account.settings.exclude).difference(json.loads(exclude))
            }
        scope = self._mail.context.scope
        return [plan for plan in plans if plan.id not in void and covers(scope, plan.reach)]

    def _drop(self, where: str, value: str | float) -> None:
        with self._store.write() as db:
            db.execute(f"DELETE FROM plan WHERE {where}", (value,))
            db.execute("DELETE FROM part WHERE plan NOT IN (SELECT id FROM plan)")
