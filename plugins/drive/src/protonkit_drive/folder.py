"""The desktop app's folder, or any local mount. Symbolic links are neither listed nor followed."""

import os
import stat
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from protonkit.plugin import NotFound, Unavailable
from protonkit_drive import paths
from protonkit_drive.source import Entry, Kind, Listing, Place, SourceDown

ROOT = Entry(paths.MY_FILES, Kind.FOLDER, Place.LOCAL)

_SF_DATALESS = 0x40000000
_WINDOWS_RECALL_OR_OFFLINE = 0x400000 | 0x40000 | 0x1000
_WINDOWS_LINK = 0x20000000
_READ = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_ONLINE_KINDS = {"protondoc": Kind.DOC, "protonsheet": Kind.SHEET}
_CLUTTER = (".DS_Store", "desktop.ini")


def is_cloud_only(found: os.stat_result) -> bool:
    return bool(
        getattr(found, "st_flags", 0) & _SF_DATALESS
        or getattr(found, "st_file_attributes", 0) & _WINDOWS_RECALL_OR_OFFLINE
    )


class Folder:
    """An entry's address is its path within the folder, with a slash before each name."""

    def __init__(
        self, root: Path, private: Collection[Path] = (), *, has_exclusions: bool = False
    ) -> None:
        self._has_exclusions = has_exclusions
        self._root = os.path.realpath(root)
        self._private = {os.path.realpath(path) for path in private}

    def current(self, entry: Entry) -> Entry | None:
        """The entry as it is now, or None if it is gone. Downloads nothing."""
        try:
            return _entry(entry.path, entry.address, os.lstat(self._on_disk(entry)))
        except OSError:
            return None

    def children(self, folder: Entry, seconds: float) -> Listing:
        if folder.place == Place.PLACEHOLDER:  # It would list as empty.
            raise Unavailable(
                "This folder is only in the cloud.",
                fix="Open it once in the file manager, or add the CLI: `protonkit setup drive`.",
            )
        entries, problem = [], ""
        with self._errors(), os.scandir(self._without_links(folder)) as listing:
            for child in listing:
                if child.name in _CLUTTER or child.path in self._private:
                    continue
                path = paths.join(folder.path, paths.shown(child.name))
                address = b"%s/%s" % (folder.address, os.fsencode(child.name))
                try:
                    entries.append(_entry(path, address, child.stat(follow_symlinks=False)))
                except FileNotFoundError:
                    continue
                except OSError as error:
                    problem = f"Some files cannot be looked at: {error.strerror}."
        return Listing([entry for entry in entries if entry], problem)

    @contextmanager
    def open(self, file: Entry, seconds: float) -> Iterator[BinaryIO]:
        with self._errors():
            path = self._without_links(file)
            if file.place == Place.PLACEHOLDER:
                _await_download(path, seconds)
            elif is_cloud_only(path.lstat()):
                raise Unavailable("The file has just left this computer.", fix="Try again.")
            stream = os.fdopen(os.open(path, _READ), "rb")
        with stream, self._errors():
            # Checked again now that it is open, in case a link was swapped in meanwhile.
            opened, named = os.fstat(stream.fileno()), self._without_links(file).lstat()
            if not stat.S_ISREG(opened.st_mode) or not os.path.samestat(opened, named):
                raise FileNotFoundError
            if self._has_exclusions and opened.st_nlink > 1:
                raise Unavailable(
                    "This file is a hard link, and its other name may be in an excluded folder.",
                    fix="To have it read, put a copy in its place.",
                )
            yield stream

    def _on_disk(self, entry: Entry) -> str:
        return self._root + os.fsdecode(entry.address)

    def _without_links(self, entry: Entry) -> Path:
        path = Path(self._on_disk(entry))
        if Path(os.path.realpath(path)) != path:
            raise FileNotFoundError
        return path

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not os.path.isdir(self._root):  # noqa: PTH112 (pathlib raises on a dead mount)
                raise SourceDown(
                    f"The Drive folder {self._root} is not there.",
                    fix="Start the Proton Drive app or mount it, or run `protonkit setup drive`.",
                ) from None
            if isinstance(error, FileNotFoundError | NotADirectoryError):
                raise NotFound("It is no longer there.", fix="List its folder again.") from None
            raise Unavailable(
                f"It cannot be read: {error.strerror}.",
                fix="Check its permissions, and that this program may use the Drive folder.",
            ) from None


def _entry(path: str, address: bytes, found: os.stat_result) -> Entry | None:
    place = Place.PLACEHOLDER if is_cloud_only(found) else Place.LOCAL
    modified, revision = int(found.st_mtime), f"{found.st_mtime_ns}:{found.st_size}"
    if getattr(found, "st_reparse_tag", 0) & _WINDOWS_LINK:
        return None
    if stat.S_ISDIR(found.st_mode):
        return Entry(path, Kind.FOLDER, place, address, None, modified, revision)
    if stat.S_ISREG(found.st_mode):
        if found.st_nlink > 1:  # So that it is read again when a link is made or removed.
            revision += ":linked"
        kind = _ONLINE_KINDS.get(path.rpartition(".")[2], Kind.FILE)
        return Entry(path, kind, place, address, found.st_size, modified, revision)
    return None


def _await_download(path: Path, seconds: float) -> None:
    """Reading makes the app fetch a file, and can stall for good, so a thread does it."""

    def read() -> None:
        with suppress(OSError), path.open("rb") as stream:
            while stream.read(1 << 20):
                pass

    reading = threading.Thread(target=read, daemon=True)
    reading.start()
    reading.join(seconds)
    if reading.is_alive():
        raise SourceDown(
            "The Proton Drive app is still downloading this file.",
            fix="Check that the app is running and online, then try again.",
        )
