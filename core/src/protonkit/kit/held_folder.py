"""Reading and writing in one folder, never through a link and never over a file."""

import errno
import os
import re
import stat
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from protonkit.kit.errors import Refused

_HOLDS_FOLDERS = os.open in os.supports_dir_fd
_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _FLAGS
_LINK_OR_JUNCTION = 0x20000000
"""The bit of a Windows reparse tag that OneDrive's ordinary files lack."""


@dataclass(frozen=True)
class Saved:
    path: Path
    size: int
    quarantined: bool
    """Whether macOS or Windows will treat it as a download."""

    def fields(self) -> dict[str, Any]:
        """For a tool's result."""
        return {"path": str(self.path), "size": self.size, "quarantined": self.quarantined}


@dataclass(frozen=True)
class HeldFolder:
    """A folder, held open where the system can do that."""

    path: Path
    descriptor: int | None

    def at(self, name: str) -> Path:
        return self.path / name if self.descriptor is None else Path(name)

    def enter(self, name: str, held: ExitStack) -> "HeldFolder":
        self._require(name, stat.S_IFDIR)
        if not _HOLDS_FOLDERS:
            return HeldFolder(self.path / name, None)
        descriptor = os.open(self.at(name), os.O_DIRECTORY | _FLAGS, dir_fd=self.descriptor)
        held.callback(os.close, descriptor)
        return HeldFolder(self.path / name, descriptor)

    def open(self, name: str) -> BinaryIO:
        seen = self._require(name, stat.S_IFREG)
        file = os.fdopen(os.open(self.at(name), _FLAGS, dir_fd=self.descriptor), "rb")
        if not os.path.samestat(seen, os.fstat(file.fileno())):
            file.close()
            raise OSError(errno.EAGAIN, "It changed while being opened")
        return file

    def write(self, source: BinaryIO, name: str, *, numbered: bool) -> Saved:
        """The file takes its name only once it is whole."""
        draft = f".{os.urandom(8).hex()}.part"
        try:
            with os.fdopen(self._create(draft), "wb") as file:
                while block := source.read(1 << 20):
                    file.write(block)
                size, marked = file.tell(), _quarantine(file.fileno(), self.path / draft)
            name = self._claim(name, numbered)
            held = self.descriptor
            os.replace(self.at(draft), self.at(name), src_dir_fd=held, dst_dir_fd=held)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(self.at(draft), dir_fd=self.descriptor)
        return Saved(self.path / name, size, marked)

    def _claim(self, name: str, numbered: bool) -> str:
        """Make an empty file. A hard link would do both steps, but exFAT and shares have none."""
        stem, ending = split_name(name)
        for number in count(2):
            try:
                os.close(self._create(name))
                break
            except FileExistsError:
                if not numbered:
                    raise Refused(
                        f"{self.path / name} already exists, and nothing is overwritten.",
                        fix="Give another name, or leave it out.",
                    ) from None
            name = f"{stem} ({number}){ending}"
        return name

    def _create(self, name: str) -> int:
        return os.open(self.at(name), _NEW, 0o600, dir_fd=self.descriptor)

    def _require(self, name: str, kind: int) -> os.stat_result:
        seen = os.lstat(self.at(name), dir_fd=self.descriptor)
        redirects = getattr(seen, "st_reparse_tag", 0) & _LINK_OR_JUNCTION
        if stat.S_IFMT(seen.st_mode) != kind or redirects:
            raise not_plain(name)
        return seen


def not_plain(name: str) -> Refused:
    return Refused(
        f"{name!r} is a link, or not the kind of thing that this path needs.",
        fix="Use plain files and folders within the save folder.",
    )


def split_name(name: str) -> tuple[str, str]:
    ending = re.search(r"(\.tar)?\.\w{1,10}\Z", name[-15:])
    return (name.removesuffix(ending[0]), ending[0]) if ending else (name, "")


def _quarantine(descriptor: int, path: Path) -> bool:
    marked = False
    if sys.platform == "darwin":
        import ctypes

        mark = f"0081;{int(time.time()):x};protonkit;".encode()
        size = ctypes.c_size_t(len(mark))
        setter = ctypes.CDLL(None).fsetxattr
        marked = setter(descriptor, b"com.apple.quarantine", mark, size, 0, 0) == 0
    elif sys.platform == "win32":
        with suppress(OSError):
            marked = Path(f"{path}:Zone.Identifier").write_text("[ZoneTransfer]\nZoneId=3\n") > 0
    return marked
