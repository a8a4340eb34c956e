"""What the index keeps of a message for showing it."""

from typing import Any, NamedTuple, TypedDict, cast

from isal import isal_zlib
from pydantic_core import from_json

from protonkit.kit.paging import to_json


class File(NamedTuple):
    number: int
    """What tools call its `index`."""
    name: str
    type: str
    size: int
    embedded: bool
    """A picture that the body shows."""


class Head(TypedDict, total=False):
    """Empty fields are absent."""

    subject: str
    sender: str
    to: list[str]
    cc: list[str]
    bcc: list[str]
    reply_to: list[str]
    message_id: str
    list: str
    newsletter: str
    unsubscribe: Any
    files: Any
    """Read it with `files_of`."""
    receipt: dict[str, Any]
    calendar: str
    evidence: Any
    """Headers that bear on who sent it, by name."""
    hidden_text: bool
    flaw: str
    """What could not be read, in a sentence."""


def files_of(head: Head) -> list[File]:
    return [File(*file) for file in head.get("files", ())]


def attachment_names(head: Head) -> list[str]:
    """As a mail app lists them: without the pictures that the body shows."""
    return [file.name for file in files_of(head) if not file.embedded]


def pack_head(head: Head) -> str:
    return to_json({name: value for name, value in head.items() if value})


def unpack_head(packed: str) -> Head:
    return cast(Head, from_json(packed))


def pack_body(text: str) -> bytes:
    return isal_zlib.compress(text.encode(errors="replace"), 1)


def unpack_body(packed: bytes, least_chars: int = 0) -> str:
    """All of the text or, more quickly, only a start that holds `least_chars`."""
    return isal_zlib.decompressobj().decompress(packed, 4 * least_chars).decode(errors="ignore")
