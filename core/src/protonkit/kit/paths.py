"""Where our own files live, and how they are written."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from protonkit.kit.errors import InvalidInput

if TYPE_CHECKING:
    from filelock import BaseFileLock


@dataclass(frozen=True)
class Paths:
    config: Path
    """The config file."""
    data: Path
    """What cannot be rebuilt: the journal, plans and rules."""
    cache: Path
    """Indexes."""

    @classmethod
    def under(cls, home: Path) -> "Paths":
        return cls(home / "config.toml", home / "data", home / "cache")

    @classmethod
    def locate(cls) -> "Paths":
        if home := os.environ.get("PROTONKIT_HOME"):
            return cls.under(expanded(home).absolute())
        from platformdirs import PlatformDirs

        dirs = PlatformDirs("protonkit", appauthor=False)
        return cls(
            dirs.user_config_path / "config.toml",
            dirs.user_data_path / "data",
            dirs.user_cache_path,
        )

    def lock(self, name: str) -> "BaseFileLock":
        """A lock across processes and threads, freed when its holder dies."""
        from filelock import FileLock

        return FileLock(private_folder(self.data / "locks") / f"{name}.lock", mode=0o600)


def expanded(path: str | Path) -> Path:
    """A path as a person typed it, with the home folder in place of a leading ~."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InvalidInput(
            f"The ~ of {str(path)!r} is nobody's home folder.", fix="Put a slash after it."
        ) from None


def private_folder(folder: Path) -> Path:
    """Make a folder, and any missing parents, that only the user can enter."""
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_private(file: Path, data: bytes) -> None:
    """Replace a file whole or not at all. Only the user can read the new one."""
    from tempfile import mkstemp

    file = file.resolve()  # People keep their config in a dotfiles repository, behind a link.
    descriptor, name = mkstemp(dir=private_folder(file.parent), prefix=f".{file.name}.")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)
