"""The one folder where tools write the user's files, and read them."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePath
from typing import BinaryIO

from protonkit.kit.errors import ConfigError, InvalidInput, NotFound, Refused, Unavailable
from protonkit.kit.held_folder import HeldFolder, Saved, not_plain, split_name
from protonkit.kit.ical import holds_secret
from protonkit.kit.paths import private_folder
from protonkit.kit.programs import holds_program, named_as_program
from protonkit.kit.text import clean

MAX_INLINE_BYTES = 5 << 20
MAX_NAME_BYTES = 180
MAX_DEPTH = 10

_UNFIT = re.compile(r'[/\\:*?"<>|\t\n\r\x0c\u2028\u2029]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def safe_name(text: str) -> str:
    """A file name, on any system, from other people's text."""
    name = _UNFIT.sub("_", clean(text)).strip(". ")
    if _WINDOWS_DEVICE.match(name):
        name = f"_{name}"
    if len(name.encode()) > MAX_NAME_BYTES:
        stem, ending = split_name(name)
        room = MAX_NAME_BYTES - len(ending.encode())
        name = (stem.encode()[:room].decode(errors="ignore") + ending).rstrip(". ")
    return name or "unnamed"


def require_document(file: BinaryIO, *names: str) -> None:
    """Raise `Refused` for a program, or what could hide one. Leaves `file` at its start."""
    if any(map(named_as_program, names)) or holds_program(file):
        raise Refused(
            "This is not saved: by its name or its content it is a program, or could hide one, as "
            "macros, embedded objects, archives, web pages and old or locked Office files can.",
            fix="If you trust it, download it in the service's own app.",
        )
    file.seek(0)


def for_inline(data: bytes, name: str) -> str:
    """The name under which a result may embed `data`, if its size and kind allow that."""
    require_inline_size(len(data))
    require_document(io.BytesIO(data), name, safe_name(name))
    if holds_secret(data):
        raise Refused(
            "The file holds the key to a calendar event, so it is not returned.",
            fix="Read it as text, which leaves the key out, or leave out `inline` to save it.",
        )
    return safe_name(name)


def require_inline_size(size: int) -> None:
    if size > MAX_INLINE_BYTES:
        raise InvalidInput(
            f"The file is over {MAX_INLINE_BYTES >> 20} MB, the most that `inline` returns.",
            fix="Leave out `inline` to save it to disk.",
        )


class SaveFolder:
    """Never outside `root`, over a file, through a link, or in a `forbidden` folder.

    Each step starts from a held descriptor, so a link swapped in meanwhile leads nowhere.
    """

    def __init__(self, root: Path, forbidden: Sequence[Path] = ()) -> None:
        self.root = Path(os.path.realpath(root))
        self._spellings = (self.root, root)
        self._forbidden = forbidden

    def check(self) -> None:
        """Raise `ConfigError` if nothing could ever be saved here."""
        if place := self._forbidden_around(self.root):
            raise ConfigError(
                f"The save folder {self.root} is inside {place}, which is synced or private.",
                fix="Set `save_dir` in the config to a folder outside it.",
            )

    def save(
        self, data: bytes | BinaryIO, suggested: str, *, name: str | None = None, folder: str = ""
    ) -> Saved:
        """Save as `name`, which must be free, or else as `suggested`, cleaned and numbered.

        `suggested` may be anyone's text. `name` and `folder` are the caller's, and may hold
        subfolders; a `name` that ends with a slash is a folder.
        """
        folders = self._parts(folder, fit=True)
        if name and name.endswith("/"):
            folders, name = folders + self._parts(name, fit=True), None
        if name:
            *inner, leaf = self._parts(name, fit=True) or [""]
            folders += inner
        else:
            leaf = safe_name(suggested)
        if not leaf:
            raise InvalidInput(f"{name!r} is not a file name.", fix="Give one, or leave it out.")
        source = io.BytesIO(data) if isinstance(data, bytes) else data
        require_document(source, suggested, leaf)
        try:
            with self._enter(folders, create=True) as place:
                return place.write(source, leaf, numbered=not name)
        except OSError as error:
            raise Unavailable(
                f"Nothing can be saved in {self.root}: {error.strerror}.",
                fix="Check that the disk has room and the folder is writable.",
            ) from None

    def read(self, name: str, most: int) -> bytes:
        """A plain file of up to `most` bytes, by its full path or its path within the folder."""
        *folders, leaf = self._parts(name, fit=False) or ["."]
        try:
            with self._enter(folders, create=False) as place, place.open(leaf) as file:
                if self._forbidden_around(place.path / leaf):
                    raise self._outside(name)
                data = file.read(most + 1)
        except FileNotFoundError:
            raise NotFound(
                f"There is no file {name!r} in {self.root}.", fix="Save it there first."
            ) from None
        except OSError as error:
            raise Unavailable(
                f"{name!r} cannot be read: {error.strerror}.", fix="Check its permissions."
            ) from None
        if len(data) > most:
            raise InvalidInput(f"{name!r} is over {most:,} bytes.", fix="Use a smaller file.")
        return data

    def _parts(self, name: str, *, fit: bool) -> list[str]:
        """Judged as text alone: on Windows, merely resolving a path can log in to a share."""
        path = PurePath(Path.home(), name[2:]) if name.startswith("~/") else PurePath(name)
        if path.anchor:
            inside = [path.relative_to(r) for r in self._spellings if path.is_relative_to(r)]
            if not inside:
                raise self._outside(name)
            path = inside[0]
        if ".." in path.parts:
            raise self._outside(name)
        if len(path.parts) > MAX_DEPTH:
            raise InvalidInput(f"The path is over {MAX_DEPTH} folders deep.", fix="Shorten it.")
        for part in path.parts:
            unseen = part.startswith(".") or part != clean(part)
            if unseen or (fit and part != safe_name(part)):
                raise InvalidInput(
                    f"{part[:200]!r} is hidden, too long, or not allowed as a file name.",
                    fix=f"Use a name such as {safe_name(part)!r}.",
                )
        return list(path.parts)

    def _outside(self, name: str) -> Refused:
        return Refused(
            f"{name[:200]!r} is outside what may be used of the save folder.",
            fix=f"Give a plain name, or a path within {self.root}. "
            "A file from elsewhere has to be saved there first.",
        )

    def _forbidden_around(self, path: Path) -> Path | None:
        """By name, for folders yet to be made, and by identity, for their other names."""
        real = Path(os.path.realpath(path))
        for place in self._forbidden:
            if PurePath(str(real).lower()).is_relative_to(os.path.realpath(place).lower()):
                return place
            for around in (real, *real.parents):
                with suppress(OSError):
                    if around.samefile(place):
                        return place
        return None

    @contextmanager
    def _enter(self, folders: Sequence[str], *, create: bool) -> Iterator[HeldFolder]:
        self.check()
        if Path(os.path.realpath(self.root)) != self.root:
            raise not_plain(self.root.name)
        if create:
            private_folder(self.root)
        with ExitStack() as held:
            place = HeldFolder(self.root.parent, None).enter(self.root.name, held)
            for folder in folders:
                if self._forbidden_around(place.path / folder):
                    raise self._outside(folder)
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(place.at(folder), 0o700, dir_fd=place.descriptor)
                place = place.enter(folder, held)
            yield place
