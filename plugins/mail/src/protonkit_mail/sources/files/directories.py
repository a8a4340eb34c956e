"""The directories of an export, and the mail in each."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

from protonkit_mail.sources.base import Kind
from protonkit_mail.sources.files import mbox
from protonkit_mail.sources.files.messages import Found, NotMail, describe_file, with_line_feeds
from protonkit_mail.sources.files.names import LOOSE, folder_name, role_of

NO_MAIL = (".git", ".notmuch", "__MACOSX", "lost+found", "System Volume Information", ".Trashes")
UNREADABLE = re.compile(r"\.(?:mbox|mbx|emlx|msg|pst|ost|olm|mbox\.gz|eml\.gz)\Z", re.IGNORECASE)
SAVED_PAGES = (".mht", ".mhtml")
"""Browsers write these in the form of a message."""
OPENING_BYTES = 64 << 10
_ENVELOPE = re.compile(rb"From [^\n]{0,300}\n[\w-]++:")
_HEADERS = re.compile(rb"(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)*+")
_MAILDIR_NAME = re.compile(r"\d{9,}\.(?!eml$)")
# Windows allows no colon in a name.
_MAILDIR_FLAGS = re.compile(r"[:;!_\uf022\uf03a]2,([A-Za-z]*)(?:\.eml)?$")


def stamp_of(path: Path | os.DirEntry[str]) -> int:
    """It changes when the file does."""
    status = path.stat()
    marks = b"%d %d %d" % (status.st_mtime_ns, status.st_mode, status.st_uid)
    return crc32(marks) << 31 ^ status.st_size


class Directory:
    """One that may hold mbox files, and messages under any name."""

    def __init__(self, path: Path, steps: tuple[str, ...]) -> None:
        self.path = path
        self.steps = steps
        self.folder = folder_name(steps) or LOOSE
        self.boxes: dict[str, Kind] = {}
        """Those that exist even if no message is in them."""
        self.basis = 0
        """A stamp of whatever else its messages' places depend on."""
        self.size = 0
        self.shut: set[str] = set()
        """The directories and links in it that cannot be opened."""

    def entries(self, only: str | None) -> Iterator[os.DirEntry[str]]:
        with os.scandir(self.path) as entries:
            for entry in entries:
                # macOS puts a "._" file beside each that it copies to a foreign disk.
                if entry.name.startswith("._") or only not in (None, entry.name):
                    continue
                if _can_be_followed(entry):
                    yield entry
                elif self.leads_to(entry.name) and entry.name != "lock":  # Thunderbird's link.
                    self.shut.add(entry.name)

    def leads_to(self, name: str) -> bool:
        if name == "tmp":
            return not any((self.path / part).is_dir() for part in ("cur", "new"))
        return name not in NO_MAIL

    def may_grow(self, name: str) -> bool:
        """Whether a file can gain mail without its directory changing."""
        return not name.lower().endswith(".eml")

    def stamp(self, entry: os.DirEntry[str]) -> int:
        return stamp_of(entry)

    def written(self, newest_file: float) -> float:
        return newest_file

    def read(self, name: str, after: int = 0) -> Iterator[Found]:
        """`after` is for an mbox: the start of the last message that has been read."""
        path, suffix = self.path / name, name[name.rfind(".") :].lower()
        # Apple Mail exports a folder as Name.mbox/mbox.
        nameless = suffix == ".eml" or (name == "mbox" and self.steps)
        folder = self.folder if nameless else folder_name((*self.steps, name))
        if mbox.is_mbox(path):
            labelled = suffix == ".mbox" or not (self.steps or nameless)
            yield from map(_ranked, mbox.messages(path, folder or LOOSE, after, labelled=labelled))
        elif suffix == ".eml":
            yield _ranked(describe_file(path, folder)[0])
        elif opening := _opening(path):
            if _starts_as_mail(opening) and suffix not in SAVED_PAGES:
                yield _ranked(describe_file(path, self.folder)[0])
            elif UNREADABLE.search(name) or _ENVELOPE.match(opening):
                raise NotMail
        elif suffix == ".mbox" or path.with_name(f"{name}.msf").exists():
            self.boxes[folder] = "folder"


class MaildirPart(Directory):
    """A Maildir's `cur` or `new`."""

    def __init__(self, path: Path, steps: tuple[str, ...]) -> None:
        super().__init__(path, steps)
        self.folder = folder_name(steps[:-1]) or "INBOX"
        self.boxes[self.folder] = "folder"

    def may_grow(self, name: str) -> bool:
        return False

    def read(self, name: str, after: int = 0) -> Iterator[Found]:
        if name.startswith("."):
            return
        found, notes = describe_file(self.path / name, self.folder)
        marked = _MAILDIR_FLAGS.search(name)
        if marked or b"x-mozilla-status" not in notes:  # Thunderbird keeps flags in the file.
            flags = marked[1] if marked else ""
            found.unread, found.starred = "S" not in flags, "F" in flags
            found.folders = ["Trash", self.folder] if "T" in flags else found.folders
        yield _ranked(found)


def is_maildir_part(path: Path, steps: tuple[str, ...]) -> bool:
    """Archives drop empty directories, so any of the three may be missing."""
    if not steps or path.name != "new":
        return bool(steps) and path.name == "cur"
    beside = any(path.with_name(one).is_dir() for one in ("cur", "tmp"))
    return beside or any(_MAILDIR_NAME.match(file.name) for file in path.iterdir())


def _opening(path: Path) -> bytes:
    """Its ASCII reads the same in UTF-16."""
    with path.open("rb") as stream:
        start = stream.read(OPENING_BYTES)
    return with_line_feeds(start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe"))


def _starts_as_mail(opening: bytes) -> bool:
    head = b"\n" + found[0].lower() if (found := _HEADERS.match(opening)) else b""
    return b"\nfrom:" in head and (b"\nmessage-id:" in head or b"\nreceived:" in head)


def _can_be_followed(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink() and not os.access(entry, os.F_OK):
        return False
    return not entry.is_dir() or os.access(entry, os.R_OK | os.X_OK)


def _ranked(found: Found) -> Found:
    """A message is not in Trash or Spam while another copy of it is elsewhere."""
    if role_of(found.folders[0].rpartition("/")[2]) in ("trash", "spam"):
        found.precedence = -1
    return found
