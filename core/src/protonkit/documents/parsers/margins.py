"""The text that anydoc leaves out: headers, footers, comments and some text boxes.

A letterhead is where the address and the account number are.
"""

import html
import re
import zipfile
from collections.abc import Iterator
from io import BytesIO

from protonkit.documents.document import MAX_CHARS
from protonkit.documents.parsers.word97 import WordFile
from protonkit.kit.text import clean

_PARTS = {
    "header": r"word/header\d*\.xml",
    "footer": r"word/footer\d*\.xml",
    "header or footer": r"styles\.xml",
    "comment": r"(word|xl|ppt)/(comments/)?(modernC|c)omment\w*\.xml",
    "text box": r"xl/drawings/drawing\d*\.xml",
}
_XML_TEXT = re.compile(
    r"<(?:[wa]:t|t|p:text|text:(?:p|h|span|a))(?: [^<>]*)?(?<!/)>([^<]*)|</text:(?:span|a)>([^<]*)"
    r"|(?:<text:(?:s|tab|line-break)\b[^<>]*>)([^<]*)"
    r"|</(?:[wa]:p|p:text|text|text:[ph])>|<w:(?:tab|br)/>"
)
# The stories of a Word 97 file, in the order that they follow each other ([MS-DOC] 2.3).
_STORIES = ("", "", "header or footer", "", "comment", "", "text box", "text box")


def margins(data: bytes, format: str | None) -> list[str]:
    if format == "doc":
        found = list(_of_binary_word(data))
    else:
        found = list(_of_package(data)) if data.startswith(b"PK") else []
    lines = ((label, " ".join(text.split())) for label, text in found)
    return list(dict.fromkeys(f"[{label}: {text}]" for label, text in lines if text))


def _of_package(data: bytes) -> Iterator[tuple[str, str]]:
    with zipfile.ZipFile(BytesIO(data)) as package:
        for label, pattern in _PARTS.items():
            for name in filter(re.compile(pattern).fullmatch, package.namelist()):
                with package.open(name) as part:
                    xml = part.read(MAX_CHARS).decode(errors="replace")
                yield label, html.unescape("".join(map(_run_text, _XML_TEXT.finditer(xml))))


def _run_text(run: re.Match[str]) -> str:
    """A paragraph's end, a tab or a break is a space."""
    text, after_span, after_space = run.groups()
    if text is None and after_span is None:
        return f" {after_space or ''}"
    return text or after_span or ""


def _of_binary_word(data: bytes) -> Iterator[tuple[str, str]]:
    stories = zip(_STORIES, WordFile(data).stories(), strict=True)
    return ((label, clean(story)) for label, story in stories if label)
