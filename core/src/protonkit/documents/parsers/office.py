"""Word processor files, spreadsheets, slides and books, by anydoc, as plain text.

Not as its Markdown, whose marks and escapes split the words and phrases that people search for.
"""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO

import anydoc

from protonkit.documents.document import (
    OPEN_ELSEWHERE,
    PAGE_BREAK,
    Document,
    TooLarge,
    Unsupported,
)
from protonkit.documents.parsers.amending import HIDDEN_TEXT, SLIDE_START, amended
from protonkit.documents.parsers.margins import margins
from protonkit.documents.parsers.passwords import protected
from protonkit.documents.parsers.word97 import WordFile

_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def extract(data: bytes, password: str | None) -> Document:
    try:
        return _extract(data)
    except anydoc.EncryptedError:
        return _extract(_decrypt(data, password))


def _extract(data: bytes) -> Document:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    format = anydoc.format_from_bytes(data)
    with suppress(Exception):  # anydoc may still make something of a damaged file.
        data = amended(data, format)
    parsed = _parse(data)
    notes = (f"[{note.kind}: {_flat(note.blocks)}]" for note in parsed.notes)
    parts = [*_blocks(parsed.blocks), *notes]
    hides_text = any(HIDDEN_TEXT in part for part in parts)
    with suppress(Exception):  # Damage to a margin must not cost the body.
        parts += margins(data, format)
        hides_text |= format == "doc" and WordFile(data).has_hidden_marks()
    text = "\n\n".join(parts)
    if format in ("pptx", "odp") and SLIDE_START in text:
        before, first, *others = re.split(f"(?:#+ )?{SLIDE_START}", text)
        slides = map(str.strip, (before + first, *others))
        return Document(PAGE_BREAK.join(slides), paged=True, slides=True)
    if hides_text:
        text = f"{text.replace(HIDDEN_TEXT, '')}\n\n[Hidden text was left out.]"
    return Document(text)


def _parse(data: bytes) -> anydoc.Document:
    try:
        return anydoc.to_document(data)
    except anydoc.ResourceLimitError:
        raise TooLarge("The file unpacks to too much to read.", fix=OPEN_ELSEWHERE) from None
    except anydoc.UnsupportedError:
        if data.startswith(b"PK"):
            zipfile.ZipFile(BytesIO(data))  # Raises if it is a document that was cut short.
            raise Unsupported("Archives are not read.", fix="Unpack it first.") from None
        if _ENCRYPTED_PACKAGE in data:
            raise anydoc.EncryptedError from None
        raise Unsupported("There is no reader for this kind of file.", fix=OPEN_ELSEWHERE) from None


def _decrypt(data: bytes, password: str | None) -> bytes:
    if not password:
        raise protected(None)
    import msoffcrypto
    from msoffcrypto.exceptions import DecryptionError, FileFormatError, InvalidKeyError

    try:
        file = msoffcrypto.OfficeFile(BytesIO(data))
        file.load_key(password=password)
        file.decrypt(plain := BytesIO())
    except InvalidKeyError:
        raise protected(password) from None
    except (DecryptionError, FileFormatError):
        raise Unsupported(
            "A password opens only PDF and Microsoft Office files here.",
            fix="Save a copy without the password.",
        ) from None
    return plain.getvalue()


def _blocks(blocks: Sequence[anydoc.Block] | None) -> Iterator[str]:
    for block in blocks or ():
        if (content := block.content) is not None:
            text = _inlines(content).strip()
            text = f"{'#' * level} {text}" if text and (level := block.level) else text
        elif items := block.list:
            text = "\n".join(_items(items))
        elif table := block.table:
            text = "\n".join(_rows(table))
        else:
            text = block.text or "\n".join(_blocks(block.blocks))
        if text:
            yield text


def _items(items: anydoc.List) -> Iterator[str]:
    for number, item in enumerate(items.items, items.start):
        marker = item.marker_label or ("-" if items.marker == "bullet" else f"{number}.")
        yield f"{marker} " + "\n".join(_blocks(item.blocks)).replace("\n", "\n  ")


def _rows(table: anydoc.Table) -> Iterator[str]:
    for row in table.grid:
        cells = (_flat(cell.blocks) if (cell := slot.cell) else "" for slot in row)
        if line := " | ".join(cells).rstrip(" |"):
            yield line


def _flat(blocks: Sequence[anydoc.Block]) -> str:
    return " ".join(_blocks(blocks)).replace("\n", " ")


def _inlines(inlines: Sequence[anydoc.Inline]) -> str:
    """With the addresses of links at the end, where they break up no phrase."""
    parts, addresses = [], []
    for inline in inlines:
        match inline.kind:
            case "link":
                parts.append(text := _inlines(inline.content or ()))
                target = inline.target
                if target and target.kind == "external" and not target.value.endswith(text or " "):
                    addresses.append(f" <{target.value}>")
            case "image":
                parts.append(f"[picture: {inline.alt}]" if inline.alt else "[picture]")
            case "line_break":
                parts.append("\n")
            case "checkbox":
                parts.append("☒ " if inline.checked else "☐ ")
            case _:
                parts.append(inline.text or "")
    return "".join(parts + addresses)
