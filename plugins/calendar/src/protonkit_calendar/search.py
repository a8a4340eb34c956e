"""A query as a condition on the index's events."""

from collections.abc import Sequence

from protonkit.kit import fts
from protonkit.kit.errors import suggest
from protonkit.kit.fts import Match, Where
from protonkit.kit.hints import why_nothing
from protonkit.kit.query import And, Node, Term, parse, terms
from protonkit.kit.values import counted
from protonkit.plugin import InvalidInput
from protonkit_calendar.snapshot import Snapshot

COLUMNS = {
    "": "",
    "title": "title",
    "location": "location",
    "description": "description",
    "with": "people",
    "attendee": "people",
}
_STATES = {
    "recurring": "recurring",
    "allday": "all_day",
    "busy": "busy",
    "declined": "declined",
    "cancelled": "cancelled",
}
_HAPPENS = Where("EXISTS (SELECT 1 FROM occurrences WHERE event = events.id)")


def read_query(text: str) -> And:
    return parse(text, [*filter(None, COLUMNS), "is"])


def shown_for(query: And) -> Where:
    """A search finds declined events, an agenda does not. Cancelled ones must be asked for."""
    if not query.parts:
        return Where("NOT cancelled AND NOT declined")
    if any(term.operator == "is" and term.text.lower() == "cancelled" for term in terms(query)):
        return _matching(query)
    return fts.all_of([_matching(query), Where("NOT cancelled")])


def help_for(query: And, snapshots: Sequence[Snapshot]) -> str:
    """Why nothing matched."""

    def count(where: Where) -> int:
        return sum(snapshot.count(fts.all_of([where, _HAPPENS])) for snapshot in snapshots)

    def count_with_cancelled(*parts: Node) -> int:
        return count(_matching(And(parts)))

    if elsewhere := count(shown_for(query)):
        return f"{counted(elsewhere, 'event')} on other dates would match: leave out the dates."
    if cancelled := count_with_cancelled(*query.parts):
        return f"{counted(cancelled, 'cancelled event')} would match: add is:cancelled."
    return why_nothing(query, count_with_cancelled, [one.db for one in snapshots], COLUMNS)


def _matching(query: And) -> Where:
    text, condition = fts.compile_query(query, _translate, "events.id")
    if not text:
        return condition
    has_text = Where("events.id IN (SELECT rowid FROM fts WHERE fts MATCH ?)", (text.expression,))
    return fts.all_of([condition, has_text])


def _translate(term: Term) -> Match | Where:
    if term.operator != "is":
        return fts.match(term, COLUMNS[term.operator])
    if column := _STATES.get(term.text.lower()):
        return Where(column)
    raise InvalidInput(f"There is no {str(term)!r}.", fix=suggest(term.text, _STATES))
