"""The text of a file, and the reasons why there may be none."""

import json
import zlib
from dataclasses import dataclass

from protonkit.kit.errors import ProtonkitError

READER_VERSION = 2
"""Raise it when the text of some files changes, so that the indexes which hold it rebuild."""

MAX_BYTES = 100 << 20
MAX_CHARS = 5_000_000
MAX_PAGES = 10_000
PAGE_BREAK = "\f"
OPEN_ELSEWHERE = "Open it in an app for its kind."


class Unreadable(ProtonkitError):
    """The file is at fault, so trying it again will not help."""


class Protected(Unreadable):
    """It needs a password, or another one."""


class Unsupported(Unreadable):
    """It is of a kind that has no reader."""


class TooLarge(Unreadable):
    """It is past a limit of size, time or memory."""


@dataclass(frozen=True)
class Document:
    text: str
    """If `paged`, form feeds separate the pages."""
    paged: bool = False
    cut: bool = False
    """Whether the file goes on past the end of `text`."""
    picture: bool = False
    unread: tuple[int, ...] = ()
    """The pages that are pictures without text, and that OCR has not read."""
    recognized: tuple[int, ...] = ()
    """The pages whose text comes from OCR."""
    slides: bool = False
    """Whether its pages are slides, which cannot be drawn."""

    @property
    def scans(self) -> int:
        return len(self.unread)

    @property
    def pages(self) -> list[str]:
        return self.text.split(PAGE_BREAK)

    def page_at(self, offset: int) -> int | None:
        return self.text.count(PAGE_BREAK, 0, offset) + 1 if self.paged else None

    def dump(self) -> bytes:
        facts = json.dumps(
            [self.paged, self.cut, self.picture, self.unread, self.recognized, self.slides]
        )
        return zlib.compress(f"{facts}\n{self.text}".encode(), level=3)

    @classmethod
    def load(cls, dumped: bytes) -> "Document":
        facts, _, text = zlib.decompress(dumped).decode().partition("\n")
        paged, cut, picture, unread, recognized, slides = json.loads(facts)
        return cls(text, paged, cut, picture, tuple(unread), tuple(recognized), slides)
