"""A host's settings file: read with care, changed in one place, and backed up first."""

import json
import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from protonkit.kit.paths import write_private
from protonkit.plugin import ConfigError, Json
from protonkit.registration import jsonc, toml

_BOM = "\ufeff"


class HostFile:
    """Changes stay in memory until `save`. `comments` is whether the host takes them in JSON."""

    def __init__(self, path: Path, comments: bool = False) -> None:
        self.path, self._comments, self._is_toml = path, comments, path.suffix == ".toml"
        self.backup = path.with_name(f"{path.name}.protonkit-backup")
        self._changes: list[tuple[Sequence[str], object]] = []
        self.refresh()

    def refresh(self) -> None:
        """A running host writes its file often, so our changes are made again on what is there."""
        try:
            self._original = self.path.read_bytes().decode() if self.path.exists() else ""
            self._text = self._original.removeprefix(_BOM).replace("\r\n", "\n")
            self._as_read, self._values = self._text, self._parse()
        except OSError as error:
            raise self._unusable(f"cannot be read: {error.strerror}") from None
        except UnicodeError:
            raise self._unusable("is not saved as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise self._unusable(f"cannot be parsed: {error}") from None
        changes, self._changes = self._changes, []
        for path, value in changes:
            if value is None:
                self.drop(path)
            else:
                self.put(path, value)

    @property
    def changed(self) -> bool:
        return self._text != self._as_read

    def table(self, *path: str) -> Json:
        """Empty if it is missing."""
        table = self._values
        for key in path:
            table = (table.get(key) or {}) if isinstance(table, dict) else None
        if not isinstance(table, dict):
            raise self._unusable(f"has no table of settings at {'.'.join(path) or 'its top'}")
        return table

    def strings(self, *path: str) -> list[str]:
        items = self.table(*path[:-1]).get(path[-1]) or []
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise self._unusable(f"has no list of strings at {'.'.join(path)}")
        return items

    def put(self, path: Sequence[str], value: object) -> None:
        if self.table(*path[:-1]).get(path[-1]) != value:
            self._change(path, value)

    def drop(self, path: Sequence[str]) -> None:
        if path[-1] in self.table(*path[:-1]):
            self._change(path, None)

    def back_up(self) -> None:
        if self._original:
            self._write(self.backup, self._original)

    def save(self) -> None:
        """Through a link, and with the same mark, line ends and permissions."""
        if not self.changed:
            return
        mode = self.path.stat().st_mode if self.path.exists() else None
        if mode and not os.access(self.path, os.W_OK):
            raise self._unusable("is read-only")
        self.back_up()
        text = self._text.replace("\n", "\r\n") if "\r\n" in self._original else self._text
        self._write(self.path, _BOM + text if self._original.startswith(_BOM) else text)
        if mode:
            self.path.chmod(mode)

    def _parse(self) -> Any:
        if self._is_toml:
            return tomllib.loads(self._text)
        return jsonc.parse(self._text) if self._comments else json.loads(self._text.strip() or "{}")

    def _change(self, path: Sequence[str], value: object) -> None:
        self._changes.append((path, value))
        try:
            if self._is_toml:
                self._text = toml.change(self._text, path, value)
            elif value is None:
                self._text = jsonc.drop(self._text, path)
            else:
                self._text = jsonc.put(self._text, path, value)
            self._values = self._parse()  # What no longer parses is never saved.
        except (ValueError, RecursionError):
            raise self._unusable(f"has {path[0]} in a form that is not safe to edit") from None

    def _write(self, file: Path, text: str) -> None:
        try:
            write_private(file, text.encode())
        except OSError as error:
            raise self._unusable(f"cannot be written: {error.strerror}") from None

    def _unusable(self, reason: str) -> ConfigError:
        fix = "It was left untouched. Mend it and try again."
        return ConfigError(f"{self.path} {reason}.", fix=fix)
