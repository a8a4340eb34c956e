"""`exclude`, applied to each listing before anything else sees it.

A rule may name a folder that is yet to be made. Reading stops, though, where a rule has lost its
folder or looks like a slip, since what it was meant to hide may then be in view.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import count

from protonkit.plugin import ConfigError, Context, Unavailable
from protonkit_drive import paths
from protonkit_drive.source import Entry, Listing

# Not in the catalogue, which starts again whenever the rules change.
_MIGRATIONS = ("CREATE TABLE rule(key TEXT PRIMARY KEY, found INT NOT NULL) STRICT",)
_LIKENESS = 0.8


class Exclusions:
    def __init__(self, context: Context, rules: Sequence[str]) -> None:
        self.rules = rules
        self.store = context.records("drive-exclusions", _MIGRATIONS)
        self._keys = [paths.key(rule) for rule in rules]
        self._config = context.paths.config

    def under(self, root: str) -> list[str]:
        return [rule for rule in self.rules if root in ("/", paths.root_of(paths.key(rule)))]

    def visible(self, entries: Sequence[Entry]) -> list[Entry]:
        """What is not excluded, with a number added where several entries have one name."""
        return [
            entry if path == entry.path else entry._replace(path=path)
            for path, entry in _told_apart(entries)
            if not self._keys or {paths.key(path), paths.key(entry.path)}.isdisjoint(self._keys)
        ]

    def waiting(self) -> list[int]:
        """The numbers of the rules whose paths have never existed."""
        found = self._found() if self._keys else {}
        return [number for number, key in enumerate(self._keys, 1) if found.get(key) == 0]

    def forget_others(self) -> None:
        """So that a rule that was taken out can be put back before its folder is."""
        if self.store.file.exists() and (gone := self._found().keys() - self._keys):
            with self.store.write() as db:
                db.executemany("DELETE FROM rule WHERE key = ?", [(key,) for key in gone])

    def check(self, folder: Entry, listing: Listing, *, has_twin: bool) -> None:
        """Raise if this listing may show what a rule was meant to hide.

        Of folders that differ only in letter case, any might be the one that a rule means.
        """
        prefix = paths.key(paths.join(folder.path, ""))
        for number, key in enumerate(self._keys, 1):
            if not key.startswith(prefix):
                continue
            step, _, rest = key.removeprefix(prefix).partition("/")
            here = {
                paths.key(path).removeprefix(prefix) for path, _ in _told_apart(listing.entries)
            }
            if step in here and not rest:
                self._note(key, found=True)
            elif step not in here and not has_twin:
                if listing.problem:
                    raise Unavailable(listing.problem)
                if self._found().get(key):
                    raise self._stop(number, "no longer exists. It may have been renamed or moved")
                if _is_slip(step, self._names(listing.entries)):
                    raise self._stop(number, "does not exist, but a name very like it does")
                self._note(key, found=False)
        for number in self.waiting():
            # It may have the wrong parent, be a path on the disk, or be meant as a pattern.
            leaf = re.split(r"[/\\]", self._keys[number - 1])[-1]
            names = [paths.key(folder.name), *self._names(listing.entries)]
            if any(name == leaf or fnmatchcase(name, leaf) for name in names):
                raise self._stop(number, "does not exist, but its last name fits something else")

    def _names(self, entries: Sequence[Entry]) -> list[str]:
        return [paths.key(entry.name) for entry in self.visible(entries)]

    def _found(self) -> dict[str, int]:
        with self.store.read() as db:
            return dict(db.execute("SELECT key, found FROM rule"))

    def _note(self, key: str, *, found: bool) -> None:
        if self._found().get(key) != found:
            with self.store.write() as db:
                db.execute("REPLACE INTO rule VALUES (?, ?)", (key, found))

    def _stop(self, number: int, why: str) -> ConfigError:
        return ConfigError(
            f"A path in Drive's `exclude` {why}, so nothing more is read.",
            fix=f"Correct or remove rule {number} in {self._config}, or make its folder. "
            "A rule is one whole path, such as /my-files/Taxes.",
        )


def _is_slip(name: str, others: Sequence[str]) -> bool:
    """A name that differs by its numbers is no slip: it is next year's folder."""
    numbers = re.findall(r"\d+", name)
    alike = [other for other in others if re.findall(r"\d+", other) == numbers]
    return bool(get_close_matches(name, alike, 1, _LIKENESS))


def _told_apart(entries: Sequence[Entry]) -> Iterator[tuple[str, Entry]]:
    taken, numbers = {entry.path for entry in entries}, dict[str, Iterator[int]]()
    for entry in sorted(entries, key=lambda entry: entry.address):
        if entry.path in numbers:
            others = (f"{entry.path} [{number}]" for number in numbers[entry.path])
            yield next(path for path in others if path not in taken), entry
        else:
            numbers[entry.path] = count(2)
            yield entry.path, entry
