"""Rules: saved searches with an action. A run only prepares a plan, which a person must approve."""

import json
import time
from contextlib import suppress
from typing import Any, NamedTuple

from protonkit.kit.errors import suggest
from protonkit.kit.paging import fitting, to_json
from protonkit.kit.query import parse, terms
from protonkit.kit.values import counted, iso
from protonkit.plugin import Call, InvalidInput, Json, NotFound, Progress, ProtonkitError, Refused
from protonkit_mail.accounts import Mail
from protonkit_mail.changes.actions import check_target, resolve_target
from protonkit_mail.changes.planning import Request, is_half_built, plan_query, writable_accounts
from protonkit_mail.changes.plans import Plans
from protonkit_mail.changes.protection import Protection
from protonkit_mail.changes.records import (
    covers,
    names_excluded,
    new_id,
    reach_of,
    records,
    scope_of,
)
from protonkit_mail.index.operators import OPERATORS
from protonkit_mail.remote import OWN_OPERATORS
from protonkit_mail.selection import Selection

MAX_RULES = 200
FEWEST_MINUTES = 15


class Rule(NamedTuple):
    id: str
    name: str
    reach: str
    query: str = ""
    action: str = ""
    target: str = ""
    protect: str = "[]"
    account: str = ""
    minutes: int = 0
    enabled: bool = False
    last_run: float = 0
    result: str = ""

    @property
    def request(self) -> Request:
        return Request(self.query, self.action, self.target, json.loads(self.protect), self.account)


class Rules:
    """Those that this process may see."""

    def __init__(self, mail: Mail) -> None:
        self._mail = mail
        self._store = records(mail.context)

    def describe(self, *rules: Rule) -> Json:
        """These, or all."""
        rows = [self._row(rule) for rule in rules or self._all()]
        page = fitting(rows)
        cut = f"These are {len(page)} of {len(rows)} rules." if len(page) < len(rows) else ""
        return {"rules": page, "notice": cut}

    def find(self, name: str) -> Rule:
        rules = self._all()
        for rule in rules:
            if name.casefold() == rule.name.casefold():
                return rule
        fix = suggest(name, [rule.name for rule in rules]) or 'Use action="create".'
        raise NotFound(f"There is no rule {name!r}.", fix=fix)

    def create(self, name: str, settings: Json) -> Rule:
        rules = self._all()
        if any(name.casefold() == rule.name.casefold() for rule in rules):
            raise InvalidInput(f"There is a rule {name!r} already.", fix='Use action="update".')
        if len(rules) >= MAX_RULES:
            raise Refused(f"There can be {MAX_RULES} rules.", fix="Delete one first.")
        return self.update(Rule(new_id("rule"), name, reach_of(self._mail.context.scope)), settings)

    def update(self, rule: Rule, settings: Json) -> Rule:
        """An enabled one only if `settings` says that it is to stay so."""
        if not settings.get("enabled"):
            self._require_disabled(rule, " Or give `enable`.")
        if "protect" in settings:
            settings = settings | {"protect": to_json(settings["protect"])}
        if settings.get("action", rule.action) != rule.action:
            settings = {"target": ""} | settings
        self._check(rule := rule._replace(last_run=0, result="", **settings))
        with self._store.write() as db:
            db.execute(f"INSERT OR REPLACE INTO rule VALUES ({', '.join('?' * len(rule))})", rule)
        Plans(self._mail).withdraw_from_rule(rule.id)
        return rule

    def switch(self, rule: Rule, *, on: bool) -> Rule:
        return self._set(rule, enabled=on)

    def delete(self, rule: Rule) -> None:
        self._require_disabled(rule)
        Plans(self._mail).withdraw_from_rule(rule.id)
        with self._store.write() as db:
            db.execute("DELETE FROM rule WHERE id = ?", (rule.id,))

    def run(self, rule: Rule, call: Call | None) -> Json:
        if not rule.enabled:
            raise Refused(f"The rule {rule.name!r} is disabled.", fix='Use action="enable" first.')
        try:
            result = plan_query(self._mail, rule.request, call, scope_of(rule.reach), rule.id)
        except ProtonkitError as error:
            self._set(rule, last_run=time.time(), result=f"Failed: {error.message}")
            raise
        self._set(rule, last_run=time.time(), result=f"{counted(result['count'], 'message')}.")
        return result

    def first_run(self, rule: Rule, call: Call) -> Json:
        """A failure is a notice, since an error would hide that the rule has been saved."""
        saved = self.describe(rule)
        try:
            return saved | self.run(rule, call)
        except ProtonkitError as error:
            return saved | {"notice": f"The rule is saved, but could not run. {error}"}

    def run_due(self, progress: Progress) -> None:
        """The job. One that fails records why, and does not hold up the others."""
        if not self._store.file.exists():
            return
        due = [
            rule
            for rule in self._all()
            if rule.enabled
            and rule.minutes
            and abs(time.time() - rule.last_run) >= 60 * rule.minutes
        ]
        for number, rule in enumerate(due, 1):
            with suppress(ProtonkitError):
                if not any(map(is_half_built, self._mail.choose(rule.account))):
                    self.run(rule, None)
            progress(number, len(due))

    def _all(self) -> list[Rule]:
        with self._store.read() as db:
            rules = [Rule(*row) for row in db.execute("SELECT * FROM rule ORDER BY name")]
        with self._mail.views() as views:
            return [
                rule
                for rule in rules
                if covers(self._mail.context.scope, rule.reach)
                and not names_excluded(views, rule.target, *_places_in(rule.query))
            ]

    def _check(self, rule: Rule) -> None:
        mail, request = self._mail, rule.request
        if not rule.query.strip() or not rule.action:
            raise InvalidInput("A rule needs a `query` and what to do `then`.", fix="Give both.")
        if 0 < rule.minutes < FEWEST_MINUTES:
            fix = f"Give {FEWEST_MINUTES} or more, or 0 for no schedule."
            raise InvalidInput("`every_minutes` is too small.", fix=fix)
        check_target(rule.action, rule.target)
        Protection(request.protect)
        with mail.views(rule.account) as views:
            selection = Selection(mail, views)
            selection.hits(selection.parse(rule.query))
        for account in writable_accounts(mail, rule.account, scope_of(rule.reach)):
            resolve_target(account, rule.action, rule.target)

    def _require_disabled(self, rule: Rule, otherwise: str = "") -> None:
        if rule.enabled:
            fix = f'Use action="disable" first.{otherwise}'
            raise Refused(f"The rule {rule.name!r} is enabled.", fix=fix)

    def _set(self, rule: Rule, **values: Any) -> Rule:
        columns = ", ".join(f"{name} = ?" for name in values)
        with self._store.write() as db:
            db.execute(f"UPDATE rule SET {columns} WHERE id = ?", (*values.values(), rule.id))
        return rule._replace(**values)

    def _row(self, rule: Rule) -> Json:
        plan = Plans(self._mail).of_rule(rule.id)
        return {
            "name": rule.name,
            "state": "enabled" if rule.enabled else "disabled",
            "enabled": bool(rule.enabled),
            "query": rule.query,
            "then": rule.action,
            "target": rule.target,
            "protect": rule.request.protect,
            "account": rule.account,
            "every_minutes": rule.minutes or None,
            "last_run": iso(rule.last_run, self._mail.context.zone) if rule.last_run else None,
            "last_result": rule.result,
            "plan": plan and plan.id,
            "summary": plan and plan.summary,
        }


def _places_in(query: str) -> list[str]:
    parsed = parse(query, (*OPERATORS, *OWN_OPERATORS))
    every = (*terms(parsed), *terms(parsed, negated=True))
    return [term.text for term in every if term.operator in ("in", "label")]
