"""What a stored message says of itself: its identity, its date and its flags."""

import codecs
import hashlib
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path

from protonkit.kit.text import decode
from protonkit_mail.sources.base import MAX_MESSAGE_BYTES

MOZILLA_READ, MOZILLA_STARRED, MOZILLA_DELETED = 1, 4, 8
_VALUE = rb":(.*+(?:\n[ \t].*+)*+)"
# What mail programs add to a stored message, and change as it is read or filed.
_NOTES = re.compile(
    rb"\n(status|content-length|lines|x-(?:status|mozilla-\w+|gmail-labels|gm-thrid|keywords"
    rb"|uidl?|tuid|imap(?:base)?|label|account-key|evolution[\w-]*))" + _VALUE,
    re.IGNORECASE,
)
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rb"\ndate" + _VALUE,
        rb"\nreceived:(?:.|\n[ \t]){0,2000};((?:.|\n[ \t])*+)",
        rb"\nFrom \S++ (.*)",
    )
]
BARE_CR = re.compile(rb"[^\r\n]*+\r(?!\n)")
"""A first line that ends as on the old Mac OS."""
_FIELD = re.compile(rb"^[\w-]++[ \t]*+:", re.MULTILINE)


class NotMail(ValueError):
    """A file that is named as mail holds something else."""


@dataclass(slots=True)
class Found:
    provider_id: str
    received: int
    size: int
    folders: Sequence[str]
    labels: Sequence[str] = ()
    unread: bool = False
    starred: bool = False
    conversation: str = ""
    start: int = 0
    """Where it lies in an mbox, for `length` bytes."""
    length: int = 0
    precedence: int = 0
    """Of the copies of one message, only those with the highest count."""
    origin: str = ""
    """The folder that its path names, where its own labels have filed it elsewhere."""


def read_file(path: Path) -> bytes:
    with path.open("rb") as stream:
        raw = stream.read(min(path.stat().st_size, MAX_MESSAGE_BYTES))
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = decode(raw).encode()
    raw = with_line_feeds(raw.removeprefix(codecs.BOM_UTF8).lstrip())
    return raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw


def with_line_feeds(raw: bytes) -> bytes:
    return re.sub(rb"\r\n?", b"\n", raw) if BARE_CR.match(raw) else raw


def describe_file(path: Path, folder: str) -> tuple[Found, dict[bytes, bytes]]:
    if not _FIELD.search(raw := read_file(path), 0, 4096):
        raise NotMail
    return describe(raw, folder, path.stat().st_mtime)


def describe(
    raw: bytes, folder: str, written: float, envelope: bytes = b""
) -> tuple[Found, dict[bytes, bytes]]:
    """The message, and the headers that mail programs added to it, by lower-case name.

    Its id is a hash of all else, so it is the same in any export, and a Message-ID can repeat.
    """
    lines = raw.replace(b"\r", b"")
    head, _, body = (b"\n" + lines).partition(b"\n\n")
    notes = {name.lower(): value.strip() for name, value in reversed(_NOTES.findall(head))}
    digest = hashlib.sha256(_NOTES.sub(b"", head.rstrip()) if notes else head.rstrip())
    digest.update(body.rstrip())
    received = _date(head + envelope) or int(min(written, time.time()))
    found = Found(digest.hexdigest()[:24], received, len(raw), [folder])
    if (mozilla := mozilla_flags(notes)) is not None:
        found.unread, found.starred = not mozilla & MOZILLA_READ, bool(mozilla & MOZILLA_STARRED)
    else:
        status = notes.get(b"status", b"R")
        found.unread = b"R" not in status and not status.strip(b"OUN")
        found.starred = b"F" in notes.get(b"x-status", b"")
    return found, notes


def mozilla_flags(notes: dict[bytes, bytes]) -> int | None:
    digits = notes.get(b"x-mozilla-status")
    return int(digits, 16) if digits and re.fullmatch(rb"[0-9a-fA-F]{4}", digits) else None


def _date(head: bytes) -> int | None:
    """A date in the future would keep a message at the top of every search."""
    latest = time.time() + 86_400
    for pattern in _DATES:
        if (field := pattern.search(head)) and 0 < (moment := _moment(field[1])) < latest:
            return moment
    return None


def _moment(value: bytes) -> int:
    text = value[:200].decode("latin-1").strip()
    with suppress(ValueError, OverflowError, IndexError, OSError):
        if parts := parsedate_tz(text) or parsedate_tz(f"{text} 12:00"):
            return mktime_tz(parts)
        return int(datetime.fromisoformat(text).timestamp())
    return 0
