"""Making a plan from a query, or from mail in Trash."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from protonkit.kit.fts import Where
from protonkit.kit.paging import to_json
from protonkit.kit.query import And, Node, Not, Term, terms
from protonkit.plugin import Call, InvalidInput, Json, Refused, Scope
from protonkit_mail.accounts import Account, Mail
from protonkit_mail.attachments.matches import not_searched
from protonkit_mail.changes import plans
from protonkit_mail.changes.actions import check_target, resolve_target
from protonkit_mail.changes.link import is_writable, require_writable
from protonkit_mail.changes.proposal import Proposal
from protonkit_mail.changes.protection import Protection
from protonkit_mail.index.hits import Hits
from protonkit_mail.index.lists import AMONG
from protonkit_mail.index.view import View, id_list
from protonkit_mail.selection import Selection, find_messages

NEW_MAIL = 50
PARTLY_KNOWN = "`-is:known` spares only people written to in the folders that this server may see."
_LACKS = {"read": "unread", "unread": "read", "unstar": "starred"}


class Request(NamedTuple):
    query: str
    action: str
    target: str | None = None
    protect: Sequence[str] = ()
    account: str | None = None


def plan_query(
    mail: Mail, request: Request, call: Call | None, scope: Scope | None = None, rule: str = ""
) -> Json:
    """A rule's plan keeps to the rule's own scope, and to mail that it would change."""
    scope = scope or mail.context.scope
    check_target(request.action, request.target)
    proposal = Proposal(mail, request.action, request.query, Protection(request.protect))
    accounts = writable_accounts(mail, request.account, scope)
    with mail.views(request.account) as views:
        query = Selection(mail, views).parse(request.query)
    proposal.warnings += _check_exceptions(mail, query)
    with _views(accounts, scope) as views:
        selection = Selection(mail, views)
        for account, operators in zip(accounts, selection.operators, strict=True):
            if Hits.of(query, operators).execute("1", "LIMIT 1").get:
                target = resolve_target(account, request.action, request.target)
                proposal.targets[account.name] = target
            extra = _would_change(request.action, proposal.targets.get(account.name, ""))
            proposal.take(Hits.of(And((*query.parts, *extra)) if rule else query, operators))
        if len(accounts) < len(mail.choose(request.account)) and not rule:
            proposal.warnings.append("Accounts that can only be read are left out.")
        if _spares_by_attachments(query) and (missed := not_searched(views)):
            proposal.warnings.append(f"An attachment may show that one should be spared. {missed}")
        facts = proposal.describe()
    return proposal.store(facts, call, scope, rule)


def plan_destruction(mail: Mail, ids: Sequence[str], account: str | None, call: Call) -> Json:
    """With no ids, of all that is in Trash."""
    proposal = Proposal(mail, plans.DESTROY)
    accounts = writable_accounts(mail, account, mail.context.scope)
    with mail.views(account) as views:
        named = find_messages(views, ids)
        for message in named:
            require_writable(mail.accounts[message.view.account])
            if not message.folder or message.folder.role != "trash":
                raise InvalidInput(
                    f"The message {message.id} is not in Trash.",
                    fix="Only mail in Trash can be destroyed. Trash it with `mail_organize` first.",
                )
        for view in (view for view in views if mail.accounts[view.account] in accounts):
            trash = [box for box in view.boxes.values() if box.role == "trash"]
            hits = Hits(view, None, Where(f"m.folder IN {id_list(trash)}"))
            keys = to_json([message.key for message in named])
            proposal.take(hits.narrowed(f"m.key {AMONG}", keys) if ids else hits)
        facts = proposal.describe()
    return proposal.store(facts, call, mail.context.scope)


def writable_accounts(mail: Mail, name: str | None, scope: Scope) -> list[Account]:
    chosen = [one for one in mail.choose(name) if one.name in (scope.accounts or mail.accounts)]
    if chosen and not any(map(is_writable, chosen)):
        require_writable(chosen[0])
    return list(filter(is_writable, chosen))


def is_half_built(account: Account) -> bool:
    """As opposed to reading the few messages that have just arrived."""
    state = account.state()
    return state.checked is None or state.backlog > NEW_MAIL


@contextmanager
def _views(accounts: Sequence[Account], scope: Scope) -> Iterator[list[View]]:
    with ExitStack() as stack:
        yield [
            View(stack.enter_context(one.store.read()), one.name, one.settings, scope.folders)
            for one in accounts
        ]


def _check_exceptions(mail: Mail, query: And) -> list[str]:
    """Terms that spare mail by what else the index holds spare too little while it is partial."""
    sparing = [
        f"-{term}"
        for term in terms(query, negated=True)
        if term.operator in ("in", "label") or str(term).lower() in ("is:known", "has:userlabels")
    ]
    sparing += [str(term) for term in terms(query) if str(term).lower() == "has:nouserlabels"]
    if sparing and any(map(is_half_built, mail.accounts.values())):
        raise Refused(
            f"The index is unfinished, so `{sparing[0]}` could match mail that it should spare.",
            fix="Try again once `status` shows it finished, or run `protonkit sync`.",
        )
    if mail.context.scope.folders and "-is:known" in map(str.lower, sparing):
        return [PARTLY_KNOWN]
    return []


def _spares_by_attachments(query: And) -> bool:
    negated = terms(query, negated=True)
    return any(not term.operator or str(term).lower() == "is:receipt" for term in negated)


def _would_change(action: str, target: str) -> list[Node]:
    if action in _LACKS:
        return [Term(_LACKS[action], "is")]
    if action == "star":
        return [Not(Term("starred", "is"))]
    if not target:
        return []
    there = Term("archive" if action == "archive" else target, "in")
    return [there if action == "unlabel" else Not(there)]
