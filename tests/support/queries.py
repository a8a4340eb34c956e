"""Queries run on a few texts, as an index would run them."""

import apsw

from protonkit.kit.fts import Where, compile_query, match
from protonkit.kit.text import fold


def indexed(documents):
    db = apsw.Connection(":memory:")
    db.execute("CREATE TABLE t (body); CREATE VIRTUAL TABLE fts USING fts5(body, tokenize=ascii)")
    for table in ("t", "fts"):
        rows = [(number, fold(text)) for number, text in enumerate(documents)]
        db.executemany(f"INSERT INTO {table} (rowid, body) VALUES (?, ?)", rows)
    return db


def hits(db, query):
    def translate(term):
        return Where("instr(t.body, ?) > 0", (term.text,)) if term.operator else match(term)

    text, where = compile_query(query, translate, "t.rowid")
    sql, values = f"SELECT rowid FROM t WHERE ({where.sql})", where.values
    if text:
        sql += " AND rowid IN (SELECT rowid FROM fts WHERE fts MATCH ?)"
        values += (text.expression,)
    return {number for (number,) in db.execute(sql, values)}
