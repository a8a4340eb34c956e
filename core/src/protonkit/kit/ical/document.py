"""Calendar text, rid of its secret and cut into blocks."""

import re
from base64 import b64encode
from dataclasses import dataclass

from protonkit.kit.text import decode

_FOLD = r"(?:[\r\n]{1,3}[ \t])"
# A writer may fold a line anywhere, even inside the name. Pasted in HTML, it ends at a tag.
_SESSION_KEY = re.compile(
    f"{_FOLD}?".join("X-PM-SESSION-KEY") + rf"{_FOLD}?[ \t]*[:;](?:[^\r\n<]++|{_FOLD})*+(\r?\n?)",
    re.IGNORECASE,
)
# One fold leaves one of these whole, and they are far quicker to look for.
_SESSION_KEY_HINT = re.compile("-(?:[Pp][Mm]-|[Kk][Ee][Yy])")
_END_PADDING = "\0\x1a"  # Old Windows programs end a file with Ctrl-Z.
_BOUNDARY = re.compile(
    r"\n((?:BEGIN|END):V(?:CALENDAR|EVENT|TIMEZONE|TODO|JOURNAL|FREEBUSY))[ \t]*(?=\n)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Document:
    """A calendar cut into unfolded blocks, so that a fault in one cannot spoil another."""

    head: str
    zones: list[str]
    events: list[str]
    begun: bool = True
    ended: bool = True


def decode_calendar(data: bytes, charset: str | None) -> str:
    # Some writers fold a line in the middle of a letter, so that is undone before decoding.
    return without_secrets(decode(re.sub(rb"\r?\n[ \t](?=[\x80-\xbf])", b"", data), charset))


def without_secrets(text: str) -> str:
    """The text without X-PM-SESSION-KEY, which decrypts the event that Proton stores."""
    return _SESSION_KEY.sub(_remainder, text) if _SESSION_KEY_HINT.search(text) else text


def holds_secret(data: bytes) -> bool:
    """Whether a file has X-PM-SESSION-KEY, as a calendar does or in base64 as a message does."""
    flat = data.translate(None, b"\r\n\0")
    # Base64 spells a word in one of three ways, by where in a group of three bytes it begins.
    spellings = (b64encode(b"X-PM-SESSION-KEY"[skip : skip + 12]) for skip in range(3))
    return any(s in flat for s in spellings) or bool(_SESSION_KEY.search(flat.decode("latin-1")))


def _remainder(key: re.Match[str]) -> str:
    """A line that only quotes the key keeps its end, or it would swallow the next."""
    return "" if key.string[key.start() - 1 : key.start()] in "\r\n" else key[1]


def split(text: str) -> Document:
    text = re.sub(r"\r+\n?", "\n", text) if "\r" in text else text
    text = without_secrets(re.sub(r"\n[ \t]", "", text.lstrip("\ufeff \t\n")))
    pieces = _BOUNDARY.split(f"\n{text.rstrip(_END_PADDING)}\n")
    marks = [mark.upper() for mark in pieces[1::2]]
    head, zones, events = [], [], []
    for before, block, after in zip(marks, pieces[2::2], [*marks[1:], ""], strict=False):
        if before == "BEGIN:VEVENT" or after == "END:VEVENT":
            events.append(block)
        elif before == "BEGIN:VTIMEZONE":
            zones.append(block)
        elif before == "BEGIN:VCALENDAR" or before.startswith("END:"):
            head.append(block)
    begun, ended = "BEGIN:VCALENDAR" in marks, marks[-1:] == ["END:VCALENDAR"]
    return Document("".join(head), zones, events, begun, ended)
