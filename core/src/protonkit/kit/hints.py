"""The `help` of a search that found nothing."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from protonkit.kit.fts import near_words
from protonkit.kit.query import And, Term, unparse
from protonkit.kit.store import Connection
from protonkit.kit.text import words

MAX_EXPLAINED_TERMS = 8
MAX_HALVED_CHARS = 80
MAX_CUTS_TRIED = 8

Count = Callable[..., int]
"""The number of hits for the query nodes that it is given, in all that the caller may see."""


def why_nothing(
    query: And, count: Count, indexes: Sequence[Connection], text_operators: Collection[str]
) -> str:
    """Which parts match nothing, with near words, or else what each part matches alone.

    `text_operators` are those that look for words in the indexes, with "" for a plain word.
    """
    counts = {part: count(part) for part in query.parts[:MAX_EXPLAINED_TERMS]}
    sentences = []
    for part in (part for part, hits in counts.items() if not hits):
        sentences.append(f"Nothing matches {unparse(part)}.")
        if not isinstance(part, Term) or part.operator not in text_operators:
            continue
        if near := _near(part, count, indexes):
            sentences.append(f"Near words: {_listed(near)}.")
    if not sentences and len(counts) > 1:
        alone = _listed({unparse(part): hits for part, hits in counts.items()})
        return f"Nothing has all of these; alone they match: {alone}."
    return " ".join(sentences)


def _near(term: Term, count: Count, indexes: Sequence[Connection]) -> dict[str, int]:
    near: dict[str, int] = {}
    for db in indexes:
        near |= near_words(db, term, count)
    for halves in _halves(term):
        if hits := count(halves):
            return near | {unparse(halves): hits}
    return near


def _halves(term: Term) -> Iterator[And]:
    """Each way to cut in two a phrase, an address, or words of a script without spaces."""
    text, whole = term.text, words(term.text)
    if len(text) > MAX_HALVED_CHARS:
        return
    cuts: dict[int, int] = {}
    for at in range(1, len(text)):
        left, right = words(text[:at]), words(text[at:])
        if left and right and left + right == whole:
            cuts.setdefault(len(left), at)
    for at in islice(cuts.values(), MAX_CUTS_TRIED):
        yield And((Term(text[:at], term.operator), replace(term, text=text[at:].strip())))


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{text} ({hits:,})" for text, hits in counts.items())
