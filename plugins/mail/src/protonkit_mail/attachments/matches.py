"""What a search says about attachments: which one matched, and which it could not look into."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from protonkit.documents import can_ocr, passages
from protonkit.kit.passages import Finder
from protonkit.kit.query import Node, terms
from protonkit.kit.text import one_line
from protonkit.kit.values import counted
from protonkit.plugin import Json
from protonkit_mail.attachments.files import Attached, FileState, documents_of
from protonkit_mail.index.view import Stored, View

NAME_CHARS = 200
MOST_COUNTED = 1_000
"""Counting ten years of photographs would take longer than the search."""


class Matcher:
    """Finds the attachment that holds a word of the query which the message itself lacks."""

    def __init__(self, query: Node) -> None:
        self._words = [term for term in terms(query) if not term.operator]
        self.applies = any(
            not term.operator for term in (*self._words, *terms(query, negated=True))
        )
        """Whether what attachments say bears on the query."""

    @cached_property
    def _finders(self) -> list[Finder]:
        return [finder for term in self._words if (finder := Finder([term]))]

    def fields(self, message: Stored, body: str) -> Json:
        """`matched` and `snippet` for a row, or nothing."""
        if not message.head.get("files"):
            return {}
        text = f"{message.head.get('subject', '')}\n{body}"
        missing = [finder for finder in self._finders if next(finder.offsets(text), None) is None]
        for file in documents_of(message.view.db, message.row) if missing else ():
            # By the page, so that an early match spares the rest of a long document.
            for number, page in enumerate(file.document.pages, 1):
                if snippet := next(filter(None, (one.snippet(page) for one in missing)), None):
                    where = {"page": number} if file.document.paged else {}
                    return {"matched": _named(file) | where, "snippet": snippet}
        return {}


def attached_passages(message: Stored, finder: Finder, most: int) -> list[Json]:
    """Each has the `index` and `offset` that `mail_attachment` takes."""

    def every() -> Iterator[Json]:
        for file in documents_of(message.view.db, message.row):
            yield from (_named(file) | row for row in passages(file.document, finder, most))

    return list(islice(every(), most))


def not_searched(views: Sequence[View]) -> str:
    """Sentences for a notice: the attachments whose words a search would miss."""
    sentences = []
    if waiting := _count(views, FileState.NEW, "attachment"):
        sentences.append(f"Not searched, as not read yet: {waiting}.")
    if scans := _count(views, FileState.SCAN, "scan"):
        why = "OCR has yet to run" if can_ocr() else "tesseract is not installed"
        sentences.append(f"Not searched, as {why}: {scans}.")
    if failed := _count(views, FileState.FAILED, "attachment"):
        sentences.append(f"Not searched in full, as protected, damaged or too long: {failed}.")
    return " ".join(sentences)


def _count(views: Sequence[View], state: FileState, noun: str) -> str:
    sql = f"""SELECT count(*) FROM (SELECT 1 FROM file CROSS JOIN visible m ON m.id = file.msg
        WHERE state = ? AND NOT embedded LIMIT {MOST_COUNTED + 1})"""
    count = sum(view.execute(sql, (state,)).get for view in views)
    if count > MOST_COUNTED:
        return f"over {counted(MOST_COUNTED, noun)}"
    return counted(count, noun) if count else ""


def _named(file: Attached) -> Json:
    return {"attachment": one_line(file.name, NAME_CHARS), "index": file.number}
