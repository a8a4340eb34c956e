"""Which attachments of a matching message a query means."""

from collections.abc import Sequence

from protonkit.kit.query import And, Term, terms
from protonkit.kit.text import words
from protonkit_mail.index.content import File

_KINDS: dict[str, tuple[str, str | tuple[str, ...]]] = {
    "pdf": ("application/pdf", ".pdf"),
    "image": ("image/", ()),
    "invitation": ("text/calendar", ".ics"),
}


def meant(query: And, files: Sequence[File]) -> list[bool]:
    """For each file, whether it fits the query's demands on files as well as any does."""
    choices = (list(terms(And((part,)))) for part in query.parts)
    demands = [either for either in choices if all(map(_is_about_files, either))]
    scores = [sum(any(_fits(t, file) for t in either) for either in demands) for file in files]
    best = max(scores, default=0)
    return [score == best for score in scores]


def _is_about_files(term: Term) -> bool:
    return term.operator == "filename" or (term.operator == "has" and term.text.lower() in _KINDS)


def _fits(term: Term, file: File) -> bool:
    if term.operator == "has":
        kind, ending = _KINDS[term.text.lower()]
        return file.type.startswith(kind) or file.name.lower().endswith(ending)
    phrase = " ".join(words(term.text)) + ("" if term.prefix else " ")
    return f" {phrase}" in f" {' '.join(words(file.name))} "
