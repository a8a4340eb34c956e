"""One sandboxed reader for attachments and files. Importing it loads no parser."""

from typing import TYPE_CHECKING

from protonkit.documents.doctor import sandbox_check
from protonkit.documents.document import (
    MAX_BYTES,
    READER_VERSION,
    Document,
    Protected,
    TooLarge,
    Unreadable,
    Unsupported,
)
from protonkit.documents.kinds import can_read, claimed_kind, is_picture, labelled
from protonkit.documents.ocr import can_ocr
from protonkit.documents.presenting import DEFAULT_CHARS, Request, passages, present
from protonkit.documents.reader import Reader, reader_for

if TYPE_CHECKING:
    from protonkit.documents.parameters import Find, MaxChars, Offset, Page, Password

__all__ = [
    "DEFAULT_CHARS",
    "MAX_BYTES",
    "READER_VERSION",
    "Document",
    "Find",
    "MaxChars",
    "Offset",
    "Page",
    "Password",
    "Protected",
    "Reader",
    "Request",
    "TooLarge",
    "Unreadable",
    "Unsupported",
    "can_ocr",
    "can_read",
    "claimed_kind",
    "is_picture",
    "labelled",
    "passages",
    "present",
    "reader_for",
    "sandbox_check",
]


def __getattr__(name: str) -> object:
    """The parameters need pydantic, which the worker and the jobs should not wait for."""
    if name not in __all__:
        raise AttributeError(name)
    from protonkit.documents import parameters

    return getattr(parameters, name)
