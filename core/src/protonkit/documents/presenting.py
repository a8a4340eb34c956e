"""A file as a tool's result: a page of its text, the passages with some words, or pictures."""

import textwrap
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace

from protonkit.documents.document import PAGE_BREAK, Document
from protonkit.documents.reader import Reader
from protonkit.kit.errors import InvalidInput
from protonkit.kit.paging import fitting, window
from protonkit.kit.passages import Finder
from protonkit.kit.query import parse, terms
from protonkit.kit.values import counted
from protonkit.plugin import Json, Result

DEFAULT_CHARS = 20_000
MOST_PASSAGES = 30
SCANS_AT_ONCE = 3
PICTURE_BYTES = 660_000
"""For all the pictures of a result. Hosts refuse one of over 1 MB, in base64."""


@dataclass(frozen=True)
class Request:
    offset: int = 0
    max_chars: int = DEFAULT_CHARS
    page: int | None = None
    find: str | None = None
    password: str | None = field(default=None, repr=False)


def present(
    reader: Reader,
    request: Request,
    *,
    name: str,
    media_type: str,
    load: Callable[[], bytes | tuple[bytes, str]],
    cache_key: Hashable,
    known: Document | None = None,
    keep: Callable[[Document], None] = lambda _: None,
) -> Result:
    """`cache_key` must change when the file does. `known` is what an index holds of it.

    `load` may give a media type with the bytes, where only then is the charset known. `keep`
    gets newly read text for an index, but never text that took a password to open.
    """
    file, password = reader.recent.get(cache_key), request.password or None

    def data() -> bytes:
        if file.data is None:
            loaded = load()
            file.data, file.media_type = (
                loaded if isinstance(loaded, tuple) else (loaded, media_type)
            )
        return file.data

    with file.lock:
        document = known or file.by_password.get(password)
        if document is None:
            document = reader.extract(data(), name, file.media_type, password, urgent=True)
            file.by_password = {password: document}
            if password is None:
                keep(document)
        shown = _pages_to_show(document, request)
        pictures = [
            reader.picture(data(), page, password, PICTURE_BYTES // len(shown)) for page in shown
        ]

    if request.find:
        body = _found(document, request.find, request.offset)
    else:
        body = _text(document, request, shown)
    pages = {"pages": len(document.pages)} if document.paged else {}
    notice = " ".join(_notices(document, request, shown))
    fields = {"name": name, **pages, **body, "notice": notice or None}
    return Result({key: value for key, value in fields.items() if value is not None}, pictures)


def _pages_to_show(document: Document, request: Request) -> Sequence[int]:
    count = len(document.pages)
    if request.page and (document.paged or document.picture):
        if request.page > count:
            raise InvalidInput(
                f"There is no page {request.page}.", fix=f"There are pages 1 to {count}."
            )
        return [] if document.slides else [request.page]
    only_pictures = document.picture or document.scans + len(document.recognized) == count
    if only_pictures and not request.find and not request.offset:
        return range(1, min(count, SCANS_AT_ONCE) + 1)
    return []


def _numbered(document: Document, blank: bool = False) -> Document:
    """With a label on each page, or as many spaces. Offsets in results count these."""
    if len(pages := document.pages) == 1:
        return document
    labels = (f"[page {number}]" for number in range(1, len(pages) + 1))
    labelled = (
        f"{' ' * len(label) if blank else label}\n{page}\n"
        for label, page in zip(labels, pages, strict=True)
    )
    return replace(document, text=PAGE_BREAK.join(labelled))


def _text(document: Document, request: Request, shown: Sequence[int]) -> Json:
    """A window on the whole text or, where a page was asked for, on that page's."""
    numbered = _numbered(document)
    text, offset = numbered.text, request.offset
    if shown and not document.text.strip():
        return {"page": shown[0] if document.paged else None}
    if request.page and (shown or document.slides):
        pages = numbered.pages[: request.page]
        text = PAGE_BREAK.join(pages)
        start = len(text) - len(pages[-1])
        offset = offset if start <= offset <= len(text) else start
    part, next_offset = window(text, offset, request.max_chars)
    return {
        "page": numbered.page_at(offset),
        "text": part.replace(PAGE_BREAK, "\n"),
        "next_offset": next_offset,
    }


def passages(document: Document, finder: Finder, most: int, offset: int = 0) -> list[Json]:
    """The text around each match from `offset` on, with its page and its offset."""
    numbered = _numbered(document, blank=True)
    return [
        {"page": numbered.page_at(offset + at), "offset": offset + at, "text": text}
        for at, text in finder.passages(numbered.text[offset:], most)
    ]


def _found(document: Document, find: str, offset: int) -> Json:
    if not (finder := Finder(terms(parse(find)))):
        raise InvalidInput("`find` holds no word.", fix='Give words, or a "phrase".')
    rows = passages(document, finder, MOST_PASSAGES + 1, offset)
    shown = fitting(rows[:MOST_PASSAGES])
    rest = rows[len(shown) :]
    return {
        "found": len(shown),
        "passages": shown,
        "next_offset": rest[0]["offset"] if rest else None,
    }


def _notices(document: Document, request: Request, shown: Sequence[int]) -> list[str]:
    notices = []
    if document.cut:
        notices.append("The file is too long: only its beginning was read.")
    if request.page and not shown:
        notices.append("This kind of file has no pages to show as images, so this is text.")
    if shown and not request.page and shown[-1] < len(document.pages):
        notices.append(f"The images are the first {len(shown)} pages: pass `page` for another.")
    if document.unread and (request.find or not shown):
        numbers = textwrap.shorten(", ".join(map(str, document.unread)), 80, placeholder=" …")
        notices.append(
            f"Text in {counted(document.scans, 'scanned page')} ({numbers}) was not read: "
            "pass `page` to see one."
        )
    if document.recognized and document.text.strip():
        notices.append("The text of scanned pages comes from OCR, and may be wrong.")
    if not (shown or document.unread or document.text.strip()):
        notices.append("The file holds no text.")
    return notices
