"""Gmail's search syntax, parsed to a tree. Each plugin brings its own operators."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from protonkit.kit.errors import InvalidInput, suggest
from protonkit.kit.text import words

MAX_CHARS = 10_000
MAX_TERMS = 300
MAX_DEPTH = 20

_READS_AS_SYNTAX = re.compile(r"[\s(){}]|\*$|^-|^(OR|AND|NOT|\||&&?)$|^\w+:(?!//)")
_AS_A_SPACE = ("AND", "&", "&&", "-")


@dataclass(frozen=True)
class Term:
    """A word or phrase, with the operator it follows, if any."""

    text: str
    operator: str = ""
    prefix: bool = False

    def __str__(self) -> str:
        text = f'"{self.text}"' if _READS_AS_SYNTAX.search(self.text) else self.text
        text = f"{text}*" if self.prefix else text
        return f"{self.operator}:{text}" if self.operator else text


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class And:
    """With no parts, it matches everything."""

    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Node", ...]


Node = Term | Not | And | Or

_QUOTES = '"“”„«»'  # Phones and word processors curl them.
_TOKEN = re.compile(
    rf"""(?P<close>[)}}])
    | (?P<minus>-)?
      (?:(?P<operator>[A-Za-z][A-Za-z0-9_]*):(?!//))?
      (?: (?P<open>[({{])
        | [{_QUOTES}](?P<phrase>[^{_QUOTES}]*)(?:[{_QUOTES}]|$)(?P<star>\*)?
        | (?P<word>[^\s(){{}}{_QUOTES}]+)
        | (?(operator)|(?!)) )  # Only an operator may have nothing after it.""",
    re.VERBOSE,
)


def parse(query: str, operators: Collection[str] = ()) -> And:
    """`OR` binds tighter than a space. An open quote or bracket ends with the query."""
    if len(query) > MAX_CHARS:
        raise InvalidInput(f"The query is over {MAX_CHARS:,} characters.", fix="Shorten it.")
    tokens = list(_TOKEN.finditer(query))
    if len(tokens) > MAX_TERMS:
        raise InvalidInput(f"The query has over {MAX_TERMS} terms.", fix="Split it in several.")
    parts = _Parser(tokens, operators).sequence("", depth=0)
    if query.strip() and not parts:
        raise InvalidInput(
            "The query holds nothing to search for.",
            fix='Give a word, or leave it empty to match everything. Quote a word such as "OR".',
        )
    return And(tuple(parts))


def terms(node: Node, *, negated: bool = False) -> Iterator[Term]:
    """The terms that a match has, or with `negated` those that it lacks."""
    match node:
        case Term():
            if not negated:
                yield node
        case Not(part):
            yield from terms(part, negated=not negated)
        case And(parts) | Or(parts):
            for part in parts:
                yield from terms(part, negated=negated)


def unparse(node: Node) -> str:
    match node:
        case Term():
            return str(node)
        case Not(Not(part)):
            return unparse(part)
        case Not(part):
            return f"-{unparse(part)}"
        case And(parts):
            return f"({' '.join(map(unparse, parts))})" if parts else ""
        case Or(parts):
            return f"({' OR '.join(map(unparse, parts))})"


class _Parser:
    def __init__(self, tokens: list[re.Match[str]], operators: Collection[str]) -> None:
        self._tokens = iter(tokens)
        self._operators = operators

    def sequence(self, operator: str, depth: int) -> list[Node]:
        """Up to the closing bracket. `operator` is the one before the opening bracket."""
        if depth > MAX_DEPTH:
            raise InvalidInput(f"Brackets nest over {MAX_DEPTH} deep.", fix="Simplify the query.")
        choices: list[list[Node]] = []
        either = negate = False
        for token in self._tokens:
            if token["close"]:
                if depth:
                    break
            elif token[0] in ("OR", "|"):
                either = bool(choices)
            elif token[0] == "NOT":
                negate = not negate
            elif token[0] not in _AS_A_SPACE:
                node = self._node(token, operator, depth)
                node = Not(node) if negate != bool(token["minus"]) else node
                choices.append([*(choices.pop() if either else ()), node])
                either = negate = False
        nodes = [group[0] if len(group) == 1 else Or(tuple(group)) for group in choices]
        parts = [part for n in nodes for part in (n.parts if isinstance(n, And) else (n,))]
        return _without_punctuation(parts, operator)

    def _node(self, token: re.Match[str], inherited: str, depth: int) -> Node:
        """Empty brackets or quotes, and a bare star, are terms of punctuation."""
        operator = (token["operator"] or "").lower()
        text = token["word"] or token["phrase"] or ""
        if operator and operator not in self._operators:
            if not text and not token["open"]:  # Punctuation, as in a pasted "Re: lease".
                return Term(operator, inherited)
            hint = suggest(f"{operator}:", [f"{name}:" for name in self._operators], 0.7)
            raise InvalidInput(
                f"There is no operator {operator + ':'!r}.",
                fix=f"{hint} To search for it as text, put it in quotes.".lstrip(),
            )
        if token["open"]:
            parts = tuple(self.sequence(operator or inherited, depth + 1))
            if len(parts) < 2:
                return parts[0] if parts else Term("()", operator or inherited)
            return And(parts) if token["open"] == "(" else Or(parts)
        prefix = bool(token["star"]) or (bool(token["word"]) and text.endswith("*"))
        text = (text.rstrip("*") if token["word"] else text).strip()
        if text:
            return Term(text, operator or inherited, prefix)
        if prefix and not operator:
            return Term("*", inherited)
        if name := operator or inherited:
            raise InvalidInput(
                f"{name + ':'!r} has no value.", fix="Put one right after it, with no space."
            )
        return Term('""')


def _without_punctuation(parts: list[Node], operator: str) -> list[Node]:
    """Beside a word, as in a pasted "Lease / rent", punctuation is no term.

    Elsewhere it stays, to be refused: without it, `in:inbox $$$` would match the whole inbox.
    """
    plain = [part for part in parts if isinstance(part, Term) and part.operator == operator]
    punctuation = [term for term in plain if not words(term.text)]
    if punctuation == plain:
        return parts
    return [part for part in parts if part not in punctuation]
