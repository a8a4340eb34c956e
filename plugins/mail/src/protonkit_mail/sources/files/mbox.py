"""Messages in an mbox file of any size, as Google Takeout, Thunderbird and Unix tools write it."""

import codecs
import csv
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO

from protonkit.kit.headers import readable
from protonkit.kit.text import decode
from protonkit_mail.sources.base import MAX_MESSAGE_BYTES
from protonkit_mail.sources.files.messages import (
    BARE_CR,
    MOZILLA_DELETED,
    Found,
    describe,
    mozilla_flags,
    with_line_feeds,
)
from protonkit_mail.sources.files.names import role_of

CHUNK = 1 << 20
LONGEST_DIVIDER = 512
# Some programs leave "From " in a body unquoted, so a divider needs an envelope and a header.
_DIVIDER = re.compile(
    rb"\nFrom (?:[^\n]{0,200}?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [^\n]{4,20} \d\d?:\d\d[^\n]{0,40}"
    rb"|[^\n]{1,200}? \d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[^\n]{0,20}"
    rb"|(?:[^\s@]{1,99}@\S{1,99}(?: [^\n]{0,20}\d:\d\d[^\n]{0,20})?|-|MAILER-DAEMON)? {0,9}\r?)"
    rb"\n(?=[!-9;-~]{1,99}:|>From )"
)
_QUOTED = re.compile(rb"\n>(>*+From )")
_TAKEOUT_FOLDERS = {
    "trash": "Trash",
    "spam": "Spam",
    "drafts": "Drafts",
    "inbox": "INBOX",
    "sent": "Sent",
}
# Takeout writes these in the account's language.
_UNREAD = {"unread", "ungelesen", "non lus", "no leídos", "da leggere", "não lida", "ongelezen"}
_STARRED = {"starred", "markiert", "favoris", "suivis", "destacados", "speciali", "com estrela"}
_OPENED = {"opened", "geöffnet", "ouvert", "abierto", "aperti", "aberto", "geopend"}


def is_mbox(path: Path) -> bool:
    with path.open("rb") as stream:
        return _DIVIDER.match(b"\n" + with_line_feeds(_opening(stream))) is not None


def messages(path: Path, folder: str, after: int, *, labelled: bool) -> Iterator[Found]:
    """Those beyond the offset `after`. With `labelled`, Takeout's labels replace `folder`."""
    status = path.stat()
    with path.open("rb") as scanned, path.open("rb") as stream:
        dividers = chain(_dividers(scanned, after), [(status.st_size, 0, b"")])
        for (_, start, envelope), (end, *_) in pairwise(dividers):
            length = max(0, min(end - start, MAX_MESSAGE_BYTES))
            if not length:
                continue
            found, notes = describe(read(stream, start, length), folder, status.st_mtime, envelope)
            found.start, found.length = start, length
            mozilla = mozilla_flags(notes)
            if mozilla and mozilla & MOZILLA_DELETED:  # It stays until the folder is compacted.
                continue
            if b"D" in notes.get(b"x-status", b""):
                found.folders = ["Trash", folder]
            if labelled and mozilla is None and notes.keys() & {b"x-gmail-labels", b"x-gm-thrid"}:
                marks = _takeout(notes.get(b"x-gmail-labels", b""))
                found.folders, found.labels, found.unread, found.starred = marks
                found.origin = folder
                found.conversation = notes.get(b"x-gm-thrid", b"").decode("latin-1")
            yield found


def read(stream: BinaryIO, start: int, length: int) -> bytes:
    stream.seek(start)
    raw = with_line_feeds(stream.read(length))
    if raw.endswith((b"\n\n", b"\n\r\n")):  # The empty line before a divider.
        raw = raw[:-1].removesuffix(b"\r")
    return _QUOTED.sub(rb"\n\1", raw) if b">From " in raw else raw


def _opening(stream: BinaryIO) -> bytes:
    return stream.read(2 * LONGEST_DIVIDER).removeprefix(codecs.BOM_UTF8).lstrip()


def _dividers(stream: BinaryIO, after: int) -> Iterator[tuple[int, int, bytes]]:
    """Where each starts and ends, and what it says."""
    window = b"\n" + _opening(stream)
    bare_cr = BARE_CR.match(window, 1)
    if after:
        stream.seek(after)
        window = b""
    while True:
        more = stream.read(CHUNK)
        window += more
        if bare_cr:
            window = window.replace(b"\r", b"\n")
        offset = stream.tell() - len(window)
        sure = max(0, len(window) - LONGEST_DIVIDER) if more else len(window)
        for divider in _DIVIDER.finditer(window):
            if divider.start() < sure:
                yield offset + divider.start() + 1, offset + divider.end(), divider[0]
        if not more:
            return
        window = window[sure:]


@lru_cache(maxsize=4096)
def _takeout(field: bytes) -> tuple[list[str], list[str], bool, bool]:
    """Folders, labels, and whether it is unread and starred."""
    text = readable(decode(field[:20_000].replace(b"\n", b""), "utf-8"))
    row = next(csv.reader([" ".join(text.split())], skipinitialspace=True), [])
    names = {name.casefold(): name for one in row if (name := unicodedata.normalize("NFC", one))}
    held = set(map(role_of, names))
    folders = [name for role, name in _TAKEOUT_FOLDERS.items() if role in held]
    marks = _UNREAD | _STARRED | _OPENED
    labels = [name for key, name in names.items() if key not in marks and not role_of(key)]
    return (
        folders[:1] if held & {"trash", "spam"} else folders or ["Archive"],
        labels,
        not _UNREAD.isdisjoint(names),
        not _STARRED.isdisjoint(names),
    )
