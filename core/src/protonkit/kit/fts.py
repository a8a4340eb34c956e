"""A query as SQL over a table and its FTS5 index, which share their rowids."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from string import ascii_lowercase, digits
from typing import Any

from protonkit.kit.errors import InvalidInput
from protonkit.kit.query import And, Node, Not, Or, Term
from protonkit.kit.store import Connection
from protonkit.kit.text import words

MAX_NEAR_WORDS = 3


@dataclass(frozen=True)
class Match:
    """An FTS5 expression. The table must hold `fold`ed text, with `tokenize=ascii`."""

    expression: str


@dataclass(frozen=True)
class Where:
    """An SQL condition that is never NULL."""

    sql: str
    values: tuple[Any, ...] = ()


Translate = Callable[[Term], Match | Where]


def match(term: Term, columns: str = "") -> Match:
    """A term as text and never as syntax, within some columns if they are given."""
    if not (parts := words(term.text)):
        raise InvalidInput(
            f"{term.text!r} holds no letter or digit, and punctuation is not searched.",
            fix="Leave it out. An empty query matches everything.",
        )
    phrase = f'"{" ".join(parts)}"{"*" * term.prefix}'
    return Match(f"{{{columns}}}:{phrase}" if columns else phrase)


def all_of(conditions: Sequence[Where], joiner: str = "AND") -> Where:
    sql = f" {joiner} ".join(f"({condition.sql})" for condition in conditions)
    return Where(sql or "1", tuple(value for c in conditions for value in c.values))


def compile_query(query: And, translate: Translate, rowid: str) -> tuple[Match | None, Where]:
    """The text that every hit matches, which should drive the query, and the other conditions.

    The FTS5 table is named `fts`, and `rowid` is the other table's column for its rowid.
    """

    def as_where(part: Match | Where) -> Where:
        if isinstance(part, Where):
            return part
        return Where(f"{rowid} IN (SELECT rowid FROM fts WHERE fts MATCH ?)", (part.expression,))

    def negation(part: Match | Where) -> Where:
        inner = as_where(part)
        return Where(f"NOT ({inner.sql})", inner.values)

    def conjunction(nodes: Sequence[Node]) -> tuple[Match | None, list[Where]]:
        wanted = [compiled(node) for node in nodes if not isinstance(node, Not)]
        unwanted = [compiled(node.part) for node in nodes if isinstance(node, Not)]
        conditions = [part for part in wanted if isinstance(part, Where)]
        if not (text := " AND ".join(_expressions(wanted))):  # FTS5's NOT needs a left side.
            return None, [*conditions, *map(negation, unwanted)]
        if without := " OR ".join(_expressions(unwanted)):
            text = f"({text}) NOT ({without})"
        return Match(text), conditions + [negation(p) for p in unwanted if isinstance(p, Where)]

    def compiled(node: Node) -> Match | Where:
        match node:
            case Term():
                return translate(node)
            case Not(part):
                return negation(compiled(part))
            case And(nodes):
                text, conditions = conjunction(nodes)
                if text and not conditions:
                    return text
                return all_of([as_where(text), *conditions] if text else conditions)
            case Or(nodes):
                parts = [compiled(node) for node in nodes]
                others = [part for part in parts if isinstance(part, Where)]
                if not (either := " OR ".join(_expressions(parts))):
                    return all_of(others, "OR")
                return all_of([as_where(Match(either)), *others], "OR") if others else Match(either)

    text, conditions = conjunction(query.parts)
    return text, all_of(conditions)


def _expressions(parts: Sequence[Match | Where]) -> list[str]:
    return [f"({part.expression})" for part in parts if isinstance(part, Match)]


def near_words(db: Connection, term: Term, count: Callable[[Term], int]) -> Mapping[str, int]:
    """Terms one slip away from one that matched nothing, with their number of hits.

    `count` applies the caller's scope, so that a word from something hidden is never offered.
    """
    parts = words(term.text)
    if len(parts) != 1 or not 3 <= len(parts[0]) <= 24 or term.prefix:
        return {}
    word = parts[0]
    probe = "SELECT 1 FROM fts WHERE fts MATCH ? LIMIT 1"
    indexed = (
        slip for slip in dict.fromkeys(_slips(word)) if db.execute(probe, (f'"{slip}"',)).get
    )
    candidates = [Term(slip, term.operator) for slip in islice(indexed, 4 * MAX_NEAR_WORDS)]
    candidates.append(Term(word, term.operator, prefix=True))
    hits = {str(candidate): total for candidate in candidates if (total := count(candidate))}
    return dict(sorted(hits.items(), key=lambda item: -item[1])[:MAX_NEAR_WORDS])


def _slips(word: str) -> Iterator[str]:
    if word.isascii():
        alphabet = digits if word.isdigit() else ascii_lowercase
    else:  # An alphabet's small letters lie together in Unicode.
        around = map(chr, range(max(0x80, ord(max(word)) - 32), ord(max(word)) + 33))
        alphabet = "".join(letter for letter in around if letter.isalpha() and not letter.isupper())
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    yield from (left + right[1:] for left, right in cuts if right)
    yield from (left + right[1] + right[0] + right[2:] for left, right in cuts if len(right) > 1)
    yield from (left + letter + right for left, right in cuts for letter in alphabet)
    yield from (left + letter + right[1:] for left, right in cuts if right for letter in alphabet)
