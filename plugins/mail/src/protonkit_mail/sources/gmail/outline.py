"""A message's text without downloading its attachments.

Each large attachment is replaced by as many zero bytes, under its own headers, so that the message
parses to the same text and the same list of attachments. Whatever is in doubt raises `ValueError`.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from imapclient import exceptions, response_parser

from protonkit.kit import mime
from protonkit.kit.mime.parts import Part
from protonkit_mail.sources.imap import Fetched

SMALL_PART = 8_000
TAIL = 400
MOST_PARTS = 150
_VERBATIM = (b"7bit", b"8bit", b"binary")
_SECTION = re.compile(rb'BODY\[([\w.]+)\](?:<\d+>)? (?:(\{\d+\})|""|NIL)')


@dataclass(frozen=True)
class Outline:
    """One MIME part, from BODYSTRUCTURE."""

    path: str
    children: tuple["Outline", ...] = ()
    size: int = 0
    encoding: bytes = b""
    left_out: bool = False

    @classmethod
    def of(cls, reply: Fetched) -> "Outline":
        *texts, last = re.split(rb"(?<=\d\})", reply.items) if reply.literals else [reply.items]
        try:
            items: Any = response_parser.parse_response(
                [*zip(texts, reply.literals, strict=True), last]
            )[-1]
            root = _outline(items[items.index(b"BODYSTRUCTURE") + 1], "")
        except (exceptions.ProtocolError, LookupError, TypeError, AttributeError, RecursionError):
            raise ValueError from None
        parts = list(root.walk())
        if len(parts) > MOST_PARTS or not any(part.left_out for part in parts):
            raise ValueError
        return root

    def walk(self) -> Iterator["Outline"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def _header(self) -> str:
        return f"{self.path}.MIME" if self.path else "HEADER"

    def download_size(self) -> int:
        return sum(TAIL if part.left_out else part.size for part in self.walk())

    def sections(self) -> str:
        """What to FETCH for `assemble`."""
        items = []
        for part in self.walk():
            items.append(f"BODY.PEEK[{part._header}]")
            if not part.children:
                tail = f"<{part.size - TAIL}.{TAIL + 1}>" if part.left_out else ""
                items.append(f"BODY.PEEK[{part.path}]{tail}")
        return " ".join(items)

    def assemble(self, reply: Fetched) -> bytes:
        found = _SECTION.findall(reply.items)
        filled = (name.decode() for name, literal in found if literal)
        sections = {name.decode(): b"" for name, _ in found}
        try:
            return self._written(sections | dict(zip(filled, reply.literals, strict=True)))
        except KeyError:
            raise ValueError from None

    def _written(self, sections: Mapping[str, bytes]) -> bytes:
        header = sections[self._header].rstrip(b"\r\n")
        header += b"\r\n" * (2 if header else 1)
        if not self.children:
            body = sections[self.path]
            return header + (self._blank(header, body) if self.left_out else body)
        boundary = Part(header, 0, len(header)).parameters["boundary"].rstrip()
        divider = b"\r\n--" + boundary.encode()
        parts = (b"%b\r\n%b" % (divider, child._written(sections)) for child in self.children)
        return header + b"".join(parts) + divider + b"--\r\n"

    def _blank(self, header: bytes, tail: bytes) -> bytes:
        files = mime.parse(header + b"0").attachments
        if len(tail) != TAIL or not files or files[0].name.lower().endswith(".ics"):
            raise ValueError
        if self.encoding in _VERBATIM:
            return bytes(self.size)
        letters, padding = _base64_length(self.size, tail)
        return b"A" * (letters - padding) + b"=" * padding


def _outline(body: tuple[Any, ...], path: str) -> Outline:
    if isinstance(body[0], tuple):
        count = [isinstance(item, tuple) for item in body].index(False)
        paths = (f"{path}.{number}".lstrip(".") for number in range(1, count + 1))
        return Outline(path, tuple(map(_outline, body[:count], paths)))
    kind, encoding, size = b"/".join(body[:2]).lower(), body[5].lower(), int(body[6])
    attached = any(isinstance(item, tuple) and _says_attached(item) for item in body[7:])
    is_text = kind in (b"text/plain", b"text/html") and not attached
    is_read = is_text or kind in (b"text/calendar", b"application/ics")
    measurable = encoding == b"base64" or encoding in _VERBATIM
    left_out = bool(path) and size > SMALL_PART and measurable and not is_read
    return Outline(path, (), size, encoding, left_out)


def _says_attached(disposition: tuple[Any, ...]) -> bool:
    return str(disposition[:1]).lower() == "(b'attachment',)"


def _base64_length(size: int, tail: bytes) -> tuple[int, int]:
    """Its letters and its padding, from its size and its last lines, if all lines are alike."""
    text = tail.rstrip()
    _, *full, last = text.split(b"\n")
    (width,) = {len(line) + 1 for line in full}
    lines, rest = divmod(size - (len(tail) - len(text)) - len(last), width)
    letters = lines * len(full[0].rstrip()) + len(last)
    if rest or letters % 4 or not re.fullmatch(rb"[A-Za-z0-9+/\r\n]+={0,2}", text):
        raise ValueError
    return letters, len(last) - len(last.rstrip(b"="))
