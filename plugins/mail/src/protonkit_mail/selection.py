"""From a tool's arguments to messages: by query, or by id."""

from collections.abc import Sequence
from functools import cache, cached_property, partial

from protonkit.kit.errors import suggest
from protonkit.kit.fts import Where
from protonkit.kit.query import And, Term, parse, terms
from protonkit.kit.text import one_line
from protonkit.plugin import InvalidInput, NotFound
from protonkit_mail import remote
from protonkit_mail.accounts import Mail
from protonkit_mail.index.hits import Hits
from protonkit_mail.index.operators import ANYWHERE, NOTHING, OPERATORS, Operators, addressees
from protonkit_mail.index.schema import key_of
from protonkit_mail.index.view import Stored, View

WITH_GMAILS = (*OPERATORS, *remote.OWN_OPERATORS)


class Selection:
    """Runs queries on some accounts' views."""

    def __init__(self, mail: Mail, views: Sequence[View]) -> None:
        self._mail = mail
        self.views = views
        self.operators = [
            Operators(
                view, mail.context.zone, lambda: self.written_to, cache(partial(self._ask, view))
            )
            for view in views
        ]
        self._searchable = [view for view in views if view.settings.traits.searchable]

    def _is_remote(self, term: Term) -> bool:
        return bool(self._searchable) and remote.is_own(term)

    def _ask(self, view: View, term: Term) -> Where | None:
        if not self._is_remote(term):
            return None
        account = self._mail.accounts[view.account]
        return remote.matching(account, view, term) if view in self._searchable else NOTHING

    @cached_property
    def written_to(self) -> set[int]:
        """The hashed addresses that the user has written to, from any account in scope."""
        with self._mail.views() as views:
            return set().union(*map(addressees, views))

    def has_written_to(self, address: int) -> bool:
        """As a look in `written_to`, without gathering them all."""
        if len(self.views) < len(self._mail.accounts):
            return address in self.written_to
        return any(addressees(view, only=address) for view in self.views)

    def parse(self, query: str) -> And:
        """Refuses a folder that no account has: a misspelt `-in:` would spare nothing."""
        parsed = parse(query, WITH_GMAILS if self._searchable else OPERATORS)
        for term in filter(self._is_remote, terms(parsed, negated=True)):
            if len(self._searchable) < len(self.views):  # It would match all of the others' mail.
                raise InvalidInput(
                    f"Only Gmail can tell what lacks {str(term)!r}.",
                    fix=f"Give `account`: {self._searchable[0].account}.",
                )
        for term in (*terms(parsed), *terms(parsed, negated=True)):
            is_place = term.operator in ("in", "label") and term.text.lower() != ANYWHERE
            if is_place and not any(
                one.box(term) or not one.view.all_boxes for one in self.operators
            ):
                names = {box.name for view in self.views for box in view.boxes.values()}
                raise NotFound(
                    f"There is no folder or label {term.text!r}.",
                    fix=f"{suggest(term.text, sorted(names))} `mail_folders` shows them all.",
                )
        return parsed

    def hits(self, query: And) -> list[Hits]:
        return [Hits.of(query, operators) for operators in self.operators]

    def count(self, query: And) -> int:
        return sum(hits.count() for hits in self.hits(query))


def read_ahead(mail: Mail, account: str | None, query: str, *, oldest: bool) -> str:
    """Where an index is unfinished and its provider can search, add the matches that it lacks."""
    notices = set()
    for one in mail.choose(account):
        if one.settings.traits.searchable and one.state().backlog:
            parsed = parse(query, WITH_GMAILS)
            notices.add(remote.read_ahead(one, parsed, oldest=oldest))
    return " ".join(sorted(notices))


def find_messages(views: Sequence[View], ids: Sequence[str]) -> list[Stored]:
    """In the order given. One out of scope is reported just as one that does not exist."""
    keys = [key_of(given) for given in ids]
    wanted = [key for key in keys if key is not None]
    found = {message.key: message for view in views for message in view.by_keys(wanted)}
    for given, key in zip(ids, keys, strict=True):
        if key not in found:
            raise NotFound(
                f"There is no message with the id {one_line(given, 40)!r}.",
                fix=f"Use an `id` from `mail_search`. {notice(views)}".strip(),
            )
    return [found[key] for key in wanted]


def notice(views: Sequence[View], *more: str) -> str:
    """What is stale, unfinished or skipped, naming the account where there are several."""
    sentences = [
        (f"{view.account}: " if len(views) > 1 else "") + " ".join(view.shortcomings)
        for view in views
        if view.shortcomings
    ]
    if views and set.intersection(*(view.lacking for view in views)):
        sentences.append("The server's `--folder` names a folder that is not here: check its name.")
    return " ".join(filter(None, (*sentences, *more)))
