"""What Proton's Export Tool writes: labels.json, and ID.metadata.json beside each ID.eml.

A message that the tool could not build is a directory ID instead, with its body and attachments.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from protonkit.kit.text import decode, one_line
from protonkit.plugin import Unavailable
from protonkit_mail.sources.base import Kind
from protonkit_mail.sources.files.directories import Directory, stamp_of
from protonkit_mail.sources.files.messages import Found, NotMail, read_file

LABELS = "labels.json"
METADATA = ".metadata.json"
SYSTEM_FOLDERS = {
    "0": "INBOX",
    "3": "Trash",
    "4": "Spam",
    "6": "Archive",
    "7": "Sent",
    "8": "Drafts",
}
STARRED = "10"
# By a label's Type, and named as Bridge names them.
OWN_PLACES: dict[int, tuple[str, Kind]] = {1: ("Labels", "label"), 3: ("Folders", "folder")}
UNFILED = "All Mail"
NOT_DECRYPTED = "[The export holds no readable text for this message. Open it in Proton Mail.]"
_MIME_FIELDS = re.compile(r"^(?:content-[\w-]+|mime-version):.*\n(?:[ \t].*\n)*", re.I | re.M)
# The tool is written in Go, which writes null for an empty list.
_Text = Annotated[str, BeforeValidator(lambda given: given or "")]
_NULL_IS_EMPTY = BeforeValidator(lambda given: given or ())


class _Attachment(BaseModel):
    ID: str
    MIMEType: _Text = ""


class _Metadata(BaseModel, coerce_numbers_to_str=True):
    ID: Annotated[str, Field(min_length=1)]
    LabelIDs: Annotated[tuple[str, ...], _NULL_IS_EMPTY]
    Time: Annotated[int, Field(gt=-(2**62), lt=2**62)]
    Size: Annotated[int, Field(ge=0, lt=2**62)] = 0
    Unread: bool | None = None
    Subject: _Text = ""
    Headers: _Text = ""
    MIMEType: _Text = ""
    Attachments: Annotated[tuple[_Attachment, ...], _NULL_IS_EMPTY] = ()


def is_export(path: Path) -> bool:
    if not (path / LABELS).is_file() and not re.fullmatch(r"mail_\d{8}_\d{6}", path.name):
        return False
    with os.scandir(path) as entries:
        return any(entry.name.endswith(METADATA) for entry in entries)


class ExportDirectory(Directory):
    def __init__(self, path: Path, steps: tuple[str, ...]) -> None:
        super().__init__(path, steps)
        # A folder goes by its latest name, or `exclude` could match the old one and miss its mail.
        beside = sorted(path.parent.glob(f"mail_*/{LABELS}")) if steps else []
        later = [file for file in beside if file.parent.name > path.name]
        lists = [path / LABELS, *later] if (path / LABELS).is_file() else beside
        self.basis = sum(map(stamp_of, lists)) % 2**61
        self._names = dict(SYSTEM_FOLDERS)
        self.boxes = dict.fromkeys(SYSTEM_FOLDERS.values(), "folder")
        try:
            latest = {label["ID"]: label for file in lists for label in _payload(file) or ()}
            for label in latest.values():
                if label["Type"] in OWN_PLACES and not label["ID"].isdigit():
                    parent, kind = OWN_PLACES[label["Type"]]
                    given = (label.get("Path") or label["Name"]).encode(errors="replace").decode()
                    name = f"{parent}/{one_line(given, 500)}"
                    self._names[label["ID"]], self.boxes[name] = name, kind
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Unavailable(
                f"The export's {LABELS} is damaged, so its folders are unknown.",
                fix="Run Proton's Export Tool again.",
            ) from None

    def leads_to(self, name: str) -> bool:
        return False

    def may_grow(self, name: str) -> bool:
        return False

    def stamp(self, entry: os.DirEntry[str]) -> int:
        if not entry.name.endswith(METADATA):
            return 0  # It is no item, though it may have been one before its metadata came.
        built = _beside(Path(entry), ".eml")
        return stamp_of(entry) ^ self.basis ^ (built.exists() and stamp_of(built) // 4)

    def written(self, newest_file: float) -> float:
        return self._started

    @cached_property
    def _started(self) -> float:
        """The directory's name outlasts copying, which the times of its files may not."""
        with suppress(ValueError):
            return datetime.strptime(self.path.name, "mail_%Y%m%d_%H%M%S").astimezone().timestamp()
        return (self.path / LABELS).stat().st_mtime

    def read(self, name: str, after: int = 0) -> Iterator[Found]:
        path = self.path / name
        if name.endswith(METADATA):
            yield self._found(_metadata(path), _beside(path, ".eml"))
        elif name.endswith(".eml") and not path.with_suffix(METADATA).exists():
            raise NotMail  # Its folder is unknown, and may be an excluded one.

    def _found(self, facts: _Metadata, built: Path) -> Found:
        if built.exists() and not os.access(built, os.R_OK):
            raise NotMail
        names = [self._names[one] for one in facts.LabelIDs if one in self._names]
        return Found(
            facts.ID,
            received=facts.Time,
            size=built.stat().st_size if built.exists() else facts.Size,
            folders=[name for name in names if self.boxes[name] == "folder"] or [UNFILED],
            labels=[name for name in names if self.boxes[name] == "label"],
            unread=bool(facts.Unread),
            starred=STARRED in facts.LabelIDs,
            precedence=int(self._started),
            origin=self.folder if self.steps else "",
        )


def read_message(metadata: Path) -> bytes:
    if (built := _beside(metadata, ".eml")).exists() and (raw := read_file(built)):
        return raw
    facts, pieces = _metadata(metadata), _beside(metadata, "")
    body, kind = pieces / "body.txt", facts.MIMEType
    text = decode(body.read_bytes(), "utf-8") if body.exists() else NOT_DECRYPTED
    head = _MIME_FIELDS.sub("", f"{facts.Headers.strip()}\n").lstrip()
    if not re.search(r"^subject:", head, re.I | re.M):
        head += f"Subject: {one_line(facts.Subject, 900)}\n"
    if kind.startswith("multipart/") and body.exists():  # PGP/MIME: the body has its own headers.
        return head.encode(errors="replace") + body.read_bytes()
    message = EmailMessage(SMTP)
    message.set_content(text, subtype="html" if kind == "text/html" else "plain")
    files = sorted(pieces.iterdir()) if pieces.is_dir() else []
    for attachment in facts.Attachments:
        prefix = f"{attachment.ID}_"
        for file in (file for file in files if file.name.startswith(prefix) and file.is_file()):
            name = one_line(file.name.removeprefix(prefix), 255)
            given = re.fullmatch(r"([\w.+-]+)/([\w.+-]+)", attachment.MIMEType, re.ASCII)
            is_plain = given and given[1] not in ("message", "multipart") and file.suffix != ".pgp"
            types = given.groups() if given and is_plain else ("application", "octet-stream")
            message.add_attachment(file.read_bytes(), *types, filename=name)
    return head.encode(errors="replace") + bytes(message)


def _beside(metadata: Path, suffix: str) -> Path:
    return metadata.with_name(metadata.name.removesuffix(METADATA) + suffix)


def _metadata(path: Path) -> _Metadata:
    try:
        return _Metadata.model_validate(_payload(path))
    except (ValueError, RecursionError):
        raise NotMail from None


def _payload(path: Path) -> Any:
    """The earliest versions wrote no envelope."""
    data = json.loads(path.read_bytes())
    return data["Payload"] if isinstance(data, dict) and "Payload" in data else data
