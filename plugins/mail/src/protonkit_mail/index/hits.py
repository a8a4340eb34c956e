"""The messages of one account that match a query: counting them, and a page of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import apsw

from protonkit.kit.fts import Match, Where, all_of, compile_query
from protonkit.kit.query import And, terms
from protonkit_mail.index.boxes import JUNK
from protonkit_mail.index.operators import ANYWHERE, Operators
from protonkit_mail.index.schema import ASIDE, HIDDEN, LAST_ROW
from protonkit_mail.index.view import View, id_list

Sort = Literal["newest", "oldest", "relevance", "size"]
_ASCENDING: dict[Sort, str] = {
    "newest": "-m.ts",
    "oldest": "m.ts",
    "size": "-m.size",
    "relevance": "rank",
}
_MATCHES = "(SELECT rowid AS id, rank FROM fts WHERE fts MATCH ?)"
_COLUMN = re.compile(r"\bm\.\w+|\bid\b")
"""How conditions name a message's columns. They hold no text of a query: that is bound."""


class Hit(NamedTuple):
    """Hits of any accounts sort by their first two fields, which is also what a cursor holds."""

    order: float
    key: int
    row: int


@dataclass(frozen=True)
class Hits:
    view: View
    text: Match | None
    where: Where
    left_out: str = "()"
    """Spam and Trash, as an SQL list, unless the query names them."""

    @classmethod
    def of(cls, query: And, operators: Operators) -> "Hits":
        view = operators.view
        text, where = compile_query(query, operators, "m.id")
        named = [term for term in terms(query) if term.operator in ("in", "label")]
        if any(term.text.lower() == ANYWHERE for term in named):
            return cls(view, text, where)
        junk = set(view.with_role(*JUNK)).difference(map(operators.box, named))
        return cls(view, text, where, id_list(sorted(junk)))

    def narrowed(self, sql: str, *values: object) -> "Hits":
        return replace(self, where=all_of([self.where, Where(sql, values)]))

    def select(self, columns: str, rest: str = "", join: str = "") -> Where:
        """SQL over the hits, each of which is `m`."""
        tables = f"{_MATCHES} CROSS JOIN visible m USING (id)" if self.text else "visible m"
        where = f"{self.where.sql} AND m.folder NOT IN {self.left_out}"
        return Where(f"SELECT {columns} FROM {tables} {join} WHERE {where} {rest}", self._values)

    @property
    def _values(self) -> tuple[Any, ...]:
        return (self.text.expression, *self.where.values) if self.text else self.where.values

    def execute(self, columns: str, rest: str = "", join: str = "") -> apsw.Cursor:
        statement = self.select(columns, rest, join)
        return self.view.execute(statement.sql, statement.values)

    def count(self, *, threads: bool = False) -> int:
        if threads:
            return int(self.execute("count(DISTINCT m.thread)").get)
        if not self.view.narrowed:
            columns = set(_COLUMN.findall(self.where.sql))
            if not self.text and columns <= {"m.folder", "m.flags"}:
                return self._count_from_tally()
            if columns <= {"id"}:
                return self._count_by_subtraction()
        return int(self.execute("count(*)").get)

    def _count_from_tally(self) -> int:
        sql = f"""SELECT total(n) FROM tally m
            WHERE NOT flags & {HIDDEN} AND folder NOT IN {self.left_out} AND {self.where.sql}"""
        return int(self.view.db.execute(sql, self.where.values).get)

    def _count_by_subtraction(self) -> int:
        """For text and dates alone: several times faster than looking up each hit's folder."""
        aside = f"""FROM msg WHERE flags & {ASIDE} AND {self.where.sql}
            AND (flags & {HIDDEN} OR +folder IN {self.left_out})"""
        if self.text:
            rest = f"SELECT id FROM {_MATCHES} WHERE {self.where.sql} EXCEPT SELECT id {aside}"
            sql = f"SELECT count(*) FROM ({rest} ORDER BY 1)"
        else:
            sql = f"SELECT (SELECT count(*) FROM msg WHERE {self.where.sql}) - count(*) {aside}"
        return int(self.view.db.execute(sql, (*self._values, *self.where.values)).get)

    def page(
        self, sort: Sort, after: Sequence[float], limit: int, *, threads: bool = False
    ) -> list[Hit]:
        """The hits that follow a cursor. With `threads`, only the first of each conversation."""
        sort = "newest" if sort == "relevance" and self.text is None else sort
        if sort in ("newest", "oldest"):
            return self._by_date(sort, after, limit, threads)
        order = _ASCENDING[sort]
        later = Where("(position, key) > (?, ?)", tuple(after)) if after else Where("1")
        position, grouping = (f"min({order})", "GROUP BY m.thread") if threads else (order, "")
        every = self.select(f"{position} AS position, m.key, m.id", grouping)
        sql = f"SELECT * FROM ({every.sql}) WHERE {later.sql} ORDER BY 1, 2 LIMIT {limit}"
        return [Hit(*row) for row in self.view.execute(sql, every.values + later.values)]

    def _by_date(self, sort: Sort, after: Sequence[float], limit: int, threads: bool) -> list[Hit]:
        """Walks the hits in the order of their ids, and so stops as soon as the page is sure.

        An id is a message's time or at most `drift` later, so a few more hits are read than shown.
        """
        drift, order, hits = self.view.state.drift, _ASCENDING[sort], self
        if after and not threads:  # A conversation may have been shown on any earlier page.
            bound = ("id <= ?", drift - after[0]) if sort == "newest" else ("id >= ?", after[0])
            hits = self.narrowed(*bound)
        cursor = hits.execute(
            f"{order}, m.key, id, {'m.thread' if threads else 'id'}",
            f"ORDER BY id {'DESC' if sort == 'newest' else ''}",
        )
        firsts: dict[int, tuple[float, int, int]] = {}
        start = (*after, LAST_ROW) if after else (float("-inf"),)
        page: list[tuple[float, int, int]] = []
        enough = limit
        for position, key, row, group in cursor:
            best_possible = -row if sort == "newest" else row - drift
            if len(firsts) >= enough:
                page = sorted(hit for hit in firsts.values() if hit > start)[:limit]
                if len(page) == limit and page[-1][0] < best_possible:
                    break
                enough = len(firsts) * 5 // 4 + 1
            hit = position, key, row
            firsts[group] = min(hit, firsts.get(group, hit))
        else:
            page = sorted(hit for hit in firsts.values() if hit > start)[:limit]
        cursor.close(force=True)
        return [Hit(*hit) for hit in page]
