"""A query over the catalogue."""

import time
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from protonkit.kit.errors import InvalidInput
from protonkit.kit.fts import Match, Translate, Where, compile_query, match
from protonkit.kit.hints import why_nothing
from protonkit.kit.query import And, Node, Term, parse, terms
from protonkit.kit.store import Connection
from protonkit.kit.values import counted, parse_age, parse_size, parse_time
from protonkit.plugin import Json
from protonkit_drive.catalogue import tags
from protonkit_drive.catalogue.contents import Snippets
from protonkit_drive.catalogue.rows import AUDIO, COLUMNS, VIDEO, first_id
from protonkit_drive.source import Entry, Kind

OPERATORS = ("name", "type", "after", "before", "newer_than", "older_than", "larger", "smaller")
MOST_RANKED = 500
"""Ranking costs time for each hit. Past this, matching names come first, then the newest."""
_TEXT_OPERATORS = ("", "name")
_ENDINGS = {
    "document": "pdf doc docx odt rtf pages epub",
    "spreadsheet": "xls xlsx xlsm ods csv tsv numbers",
    "presentation": "ppt pptx odp key",
    "image": "jpg jpeg png gif webp heic heif tif tiff bmp avif svg dng",
    "audio": AUDIO,
    "video": VIDEO,
    "archive": "zip 7z rar tar gz xz",
    "text": "txt md",
    "jpg": "jpg jpeg",
}
_KINDS = {str(kind): [kind] for kind in Kind}
_KINDS |= {"document": [Kind.DOC], "spreadsheet": [Kind.SHEET]}
_ORDERS = {"newest": "{id} DESC", "oldest": "{id}", "size": "size DESC, {id} DESC"}


@dataclass(frozen=True)
class _Hits:
    """A query's FROM and WHERE. In `where` and in an order, `{id}` stands for the entry's id."""

    text: Match | None
    where: Where

    def count(self, db: Connection) -> int:
        total: int = self._select(db, "count(*)").get
        # The roots are no hits. Leaving them out by a condition would rule out the best index.
        roots = "AND {id} IN (SELECT id FROM entry WHERE depth = 1)"
        return total if self.text else total - int(self._select(db, "count(*)", roots).get)

    def ids(self, db: Connection, order: str, limit: int, offset: int = 0) -> list[int]:
        no_roots = "" if self.text else "AND +depth > 1"
        rest = f"{no_roots} ORDER BY {order} LIMIT {offset:d}, {limit:d}"
        return [found for (found,) in self._select(db, "{id}", rest)]

    def _select(self, db: Connection, what: str, rest: str = "") -> Any:
        rest, values = f"({self.where.sql}) {rest}", self.where.values
        if not self.text:
            return db.execute(f"SELECT {what} FROM entry WHERE {rest}".format(id="id"), values)
        join = "CROSS JOIN entry ON id = fts.rowid" if "size" in rest else ""
        sql = f"SELECT {what} FROM fts {join} WHERE fts MATCH ? AND {rest}"
        return db.execute(sql.format(id="fts.rowid"), (self.text.expression, *values))


class Search:
    def __init__(self, query: str, folder: str | None, zone: tzinfo) -> None:
        self._query = parse(query, OPERATORS)
        self._folder = folder
        self._zone = zone
        self._hits = _compile(self._query, self._translate, folder)
        self._snippets = Snippets(term for term in terms(self._query) if not term.operator)
        self._ranked = any(term.operator in _TEXT_OPERATORS for term in terms(self._query))

    @property
    def reads_contents(self) -> bool:
        every = (*terms(self._query), *terms(self._query, negated=True))
        return any(not term.operator for term in every)

    def page(
        self, db: Connection, sort: str, offset: int, limit: int
    ) -> tuple[int, list[tuple[Entry, Json]]]:
        """The number of hits, and some of them, each with its snippet."""
        total = self._hits.count(db)
        numbers = self._ids(db, sort, total, offset, limit) if total else []
        select = f"SELECT {COLUMNS} FROM entry WHERE id = ?"
        entries = [Entry._make(db.execute(select, (number,)).get) for number in numbers]
        return total, list(zip(entries, self._snippets.of(db, numbers), strict=True))

    def help(self, db: Connection) -> str:
        """Why nothing matched."""

        def in_all_of_drive(*parts: Node) -> int:
            return _compile(And(parts), self._translate, None).count(db)

        if self._folder and (elsewhere := in_all_of_drive(*self._query.parts)):
            return (
                f"{counted(elsewhere, 'item')} outside this folder would match: leave out `path`."
            )
        return why_nothing(self._query, in_all_of_drive, [db], _TEXT_OPERATORS)

    def _ids(self, db: Connection, sort: str, total: int, offset: int, limit: int) -> list[int]:
        hits, newest = self._hits, _ORDERS["newest"]
        if sort != "relevance" or not hits.text or not self._ranked:
            return hits.ids(db, _ORDERS.get(sort, newest), limit, offset)
        if total <= MOST_RANKED:
            return hits.ids(db, f"bm25(fts, 20, 1, 1), {newest}", limit, offset)
        unwanted, end = set(terms(self._query, negated=True)), offset + limit

        def by_name(term: Term) -> Match | Where:
            if term.operator or term in unwanted:
                return self._translate(term)
            return tags.in_name(term)

        first = _compile(self._query, by_name, self._folder).ids(db, newest, end)
        rest = hits.ids(db, newest, end + len(first)) if len(first) < end else []
        return list(dict.fromkeys(first + rest))[offset:end]

    def _translate(self, term: Term) -> Match | Where:
        match term.operator:
            case "name":
                return tags.in_name(term)
            case "type":
                return tags.of_type(_types(term.text.lower().lstrip("*.")))
            case "after" | "before":
                moment = parse_time(term.text, self._zone).timestamp()
                return _changed(moment, since=term.operator == "after")
            case "newer_than" | "older_than":
                moment = time.time() - parse_age(term.text)
                return _changed(moment, since=term.operator == "newer_than")
            case "larger" | "smaller":
                sign = ">" if term.operator == "larger" else "<"
                return Where(f"size NOT NULL AND size {sign} ?", (parse_size(term.text),))
            case _:
                return match(term)


def _compile(query: And, translate: Translate, folder: str | None) -> _Hits:
    text, where = compile_query(query, translate, "{id}")
    if folder:
        within = tags.under(folder)
        text = Match(f"({text.expression}) AND {within.expression}") if text else within
    return _Hits(text, where)


def _changed(moment: float, *, since: bool) -> Where:
    return Where("{id} >= ?" if since else "{id} < ?", (first_id(moment),))


def _types(name: str) -> list[str]:
    if name not in _KINDS and not name.isalnum():
        known = ", ".join(_KINDS | _ENDINGS)
        raise InvalidInput(f"{name!r} is not a type.", fix=f"Use an ending, or one of: {known}.")
    return [*_KINDS.get(name, ()), *(f".{end}" for end in _ENDINGS.get(name, name).split())]
