"""What a caller asks of a draft. The tools' schemas need it, so importing it is cheap."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict


# A config of its own replaces that of the call, and with it the bound on every text.
@with_config(ConfigDict(extra="forbid", str_max_length=10_000_000))
class FileSource(TypedDict, total=False):
    id: str
    index: int
    path: str
    base64: str
    name: Annotated[str, Field(max_length=255)]
    type: str


class Wishes(NamedTuple):
    """None is a field that was left out."""

    to: Sequence[str] | None
    cc: Sequence[str] | None
    bcc: Sequence[str] | None
    subject: str | None
    body: str | None
    html: str | None
    attachments: Sequence[FileSource] | None
    sender: str | None
