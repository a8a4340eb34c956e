"""What a search says when it finds nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from protonkit.kit.fts import near_words
from protonkit.kit.query import And, Node, Term, unparse
from protonkit.kit.text import words
from protonkit.kit.values import counted
from protonkit_mail.index.operators import ANYWHERE, COLUMNS
from protonkit_mail.selection import Selection

MAX_EXPLAINED_TERMS = 8
MAX_HALVED_CHARS = 80


def explain(selection: Selection, query: And) -> list[str]:
    """Why nothing matched: what is in Spam or Trash, which terms match nothing, and near words."""

    def anywhere(*parts: Node) -> int:
        return selection.count(And((*parts, Term(ANYWHERE, "in"))))

    if elsewhere := anywhere(*query.parts):
        return [f"{counted(elsewhere, 'message')} in Spam or Trash would match: add in:anywhere."]
    counts = {part: anywhere(part) for part in query.parts[:MAX_EXPLAINED_TERMS]}
    sentences = []
    for part in (part for part, count in counts.items() if not count):
        sentences.append(f"Nothing matches {unparse(part)}.")
        if isinstance(part, Term) and part.operator in COLUMNS:
            near: dict[str, int] = {}
            for view in selection.views:
                near |= near_words(view.db, part, anywhere)
            apart = ((unparse(halves), anywhere(halves)) for halves in _halves(part))
            near |= dict(islice(((text, count) for text, count in apart if count), 1))
            sentences += [f"Near words: {_listed(list(near.items()))}."] * bool(near)
    if not sentences and len(counts) > 1:
        alone = _listed([(unparse(part), count) for part, count in counts.items()])
        sentences.append(f"No message has all of these; alone they match: {alone}.")
    return sentences


def _halves(term: Term) -> Iterator[And]:
    """Each way to cut in two a phrase, an address, or words of a script without spaces."""
    text, whole = term.text, words(term.text)
    cuts: dict[int, int] = {}
    for at in range(1, len(text)) if len(text) <= MAX_HALVED_CHARS else ():
        left, right = words(text[:at]), words(text[at:])
        if left and right and left + right == whole:
            cuts.setdefault(len(left), at)
    for at in islice(cuts.values(), MAX_EXPLAINED_TERMS):
        yield And((Term(text[:at], term.operator), replace(term, text=text[at:].strip())))


def _listed(counts: Sequence[tuple[str, int]]) -> str:
    return ", ".join(f"{term} ({count:,})" for term, count in counts)
