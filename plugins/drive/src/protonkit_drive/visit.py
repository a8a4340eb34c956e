"""Finding entries by their paths, and bringing the catalogue up to date on the way."""

import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import BinaryIO

from protonkit.kit.errors import suggest
from protonkit.kit.values import ago
from protonkit.plugin import InvalidInput, NotFound, Progress, Unavailable
from protonkit_drive import paths
from protonkit_drive.catalogue.rows import Listed
from protonkit_drive.drive import Drive
from protonkit_drive.source import Entry, Kind, Listing, SourceDown

TOP = Entry("/", Kind.FOLDER, place="")
MAX_DEPTH = 100
# A folder may change again within one tick of its file system's clock.
_CLOCK_TICK_SECONDS = 2
_RETRY_SECONDS = 2
_SAVE_SECONDS = 0.5
_FOLDERS_A_SAVE = 200
_NAMES_COMPARED = 2000


@dataclass(frozen=True)
class Ages:
    """How old a listing may be, in seconds. None leaves that source alone."""

    local: float | None
    """Even if the folder's own time has not changed, as it does not when a file is edited."""
    remote: float | None


ASKED_FOR = Ages(local=60, remote=30)
KEPT_UP = Ages(local=600, remote=6 * 3600)


class Visit:
    """One call's or job's use of the Drive. Each request to a source may take `patience`."""

    def __init__(self, drive: Drive, seconds: float, patience: float | None = None) -> None:
        self.drive = drive
        self.catalogue = drive.catalogue
        self.notice = ""
        """Why an answer is from the catalogue as it stood."""
        self.problem = ""
        """Why the last folder that could not be listed whole was not."""
        self._deadline = time.monotonic() + seconds
        self._patience = patience or drive.settings.cli_timeout
        self._down: dict[bool, SourceDown] = {}
        """The sources that have failed, by whether each is the CLI."""
        self._fresh: set[str] = set()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def find(self, path: str) -> Entry:
        path = paths.parse(path)
        self.confirm_exclusions(paths.root_of(paths.key(path)))
        entry = self._resolve(path)
        if entry.kind != Kind.FOLDER and self.drive.current(entry) != entry:
            self._freshen(self._resolve(paths.parent_of(entry.path)), force=True)
            entry = self._resolve(entry.path)
            # They still differ if the catalogue cannot be written.
            return self.drive.current(entry) or entry
        return entry

    def enter(self, path: str) -> Entry:
        """A folder, whose children in the catalogue are now current."""
        if (folder := self.find(path)).kind != Kind.FOLDER:
            raise InvalidInput("That is a file.", fix="Use `drive_info` or `drive_read` on it.")
        self._freshen(folder)
        return folder

    def open(self, file: Entry) -> AbstractContextManager[BinaryIO]:
        seconds = max(1, min(self.seconds_left, 10 * self.drive.settings.cli_timeout))
        return self.drive.source_of(file).open(file, seconds)

    def settle(self, entries: Iterable[Entry]) -> bool:
        """Look again at those that have changed on disk, and say whether there were any."""
        changed = {
            paths.parent_of(entry.path)
            for entry in entries
            if paths.depth_of(entry.path) > 1 and self.drive.current(entry) != entry
        }
        for path in changed:
            with suppress(NotFound, InvalidInput, Unavailable):
                self._freshen(self.find(path), force=True)
        return bool(changed)

    def confirm_exclusions(self, root: str) -> None:
        """Raise if an excluded name is gone: it may be somewhere else now, and not excluded."""
        self._freshen(TOP)
        for rule in self.drive.exclusions.under(root):
            with suppress(NotFound, InvalidInput, Unavailable):
                self._freshen(self._resolve(paths.parent_of(rule)))

    def walk(
        self, top: Entry, depth: int, ages: Ages, progress: Progress = lambda *_: None
    ) -> bool:
        """List the folders down to `depth` that are due. False if time ran out first."""
        done = 0
        for level in range(1, depth):
            if not (folders := self.catalogue.folders(top.path, level)):
                break
            found: list[tuple[Entry, Listing]] = []
            saved, known = time.monotonic(), done + len(folders)
            for folder, listed in folders:
                progress(done := done + 1, known)
                by_cli = self.drive.needs_cli(folder)
                age = ages.remote if by_cli else ages.local
                if age is None or by_cli in self._down or not self._due(folder, listed, age):
                    continue
                if self.seconds_left <= 0:
                    self.catalogue.put_listings(found)
                    return False
                with suppress(NotFound, Unavailable):
                    found.append(self._list(folder, listed))
                if len(found) >= _FOLDERS_A_SAVE or time.monotonic() - saved > _SAVE_SECONDS:
                    self.catalogue.put_listings(found)
                    found, saved = [], time.monotonic()
            self.catalogue.put_listings(found)
        return True

    def raise_if_down(self) -> None:
        for error in self._down.values():
            raise error

    def _resolve(self, path: str) -> Entry:
        entry = TOP
        for name in filter(None, path.split("/")):
            if entry.kind != Kind.FOLDER:
                raise NotFound(f"{entry.path!r} is not a folder.", fix="Check the path.")
            self._freshen(entry)
            entry = self._child(entry, name)
        return entry

    def _child(self, folder: Entry, name: str) -> Entry:
        path = paths.join(folder.path, name)

        def named() -> list[Entry]:
            alike = self.catalogue.spelled_like(path)
            here = [entry for entry in alike if paths.parent_of(entry.path) == folder.path]
            return [entry for entry in here if entry.path == path] or here

        if not (found := named()):
            self._freshen(folder, age=_RETRY_SECONDS)
            found = named()
        if len(found) == 1:
            return found[0]
        if found:
            names = " or ".join(repr(entry.name) for entry in found)
            raise InvalidInput(f"Several names are spelt like {name!r}.", fix=f"Use {names}.")
        if folder is TOP:
            raise NotFound(
                f"{path} is excluded, or needs the CLI.", fix="List `/` to see the roots."
            )
        if problem := self.catalogue.listed(folder).problem or self.notice:
            raise Unavailable(f"{name!r} was not found, but may be there.", fix=problem)
        siblings = self.catalogue.below(folder.path, 1, _NAMES_COMPARED).entries
        hint = suggest(name, (entry.name for entry in siblings))
        raise NotFound(
            f"There is no {name!r} in {folder.path!r}.",
            fix=hint if hint.endswith("?") else "`drive_search` finds a file by its name.",
        )

    def _freshen(self, folder: Entry, *, age: float | None = None, force: bool = False) -> None:
        """If its source is down, what is known of the folder will do, with a notice."""
        if folder.path in self._fresh and age is None and not force:
            return
        self._fresh.add(folder.path)
        listed = self.catalogue.listed(folder)
        age = age or (ASKED_FOR.remote if self.drive.needs_cli(folder) else ASKED_FOR.local)
        try:
            if force or self._due(folder, listed, age or 0):
                self.catalogue.put_listings([self._list(folder, listed)])
        except Unavailable as error:
            if not listed.at:
                self._fresh.remove(folder.path)
                raise
            self.notice = f"This is as it was {ago(listed.at)}. {error}"

    def _due(self, folder: Entry, listed: Listed, age: float) -> bool:
        if folder is TOP:
            return not listed.at
        if listed.problem or not 0 <= time.time() - listed.at < age:
            return True
        if self.drive.needs_cli(folder):
            return False
        now = self.drive.current(folder)
        return not now or now.revision != listed.revision

    def _list(self, folder: Entry, listed: Listed) -> tuple[Entry, Listing]:
        if folder is TOP:  # The catalogue is new, as it is after each change to the rules.
            self.drive.exclusions.forget_others()
        now = self.drive.current(folder) or folder
        by_cli = self.drive.needs_cli(now)
        try:
            listing = Listing(self.drive.roots) if folder is TOP else self._children(now, by_cli)
        except (NotFound, Unavailable) as error:
            if isinstance(error, SourceDown):
                self._down[by_cli] = error
            self.problem = str(error)
            if self.problem != listed.problem:
                self.catalogue.put_problem(folder, self.problem)
            raise
        self.problem = listing.problem or self.problem
        settled = abs(time.time() - now.modified) > _CLOCK_TICK_SECONDS
        visible = Listing(self.drive.exclusions.visible(listing.entries), listing.problem)
        return now if settled else now._replace(revision=""), visible

    def _children(self, folder: Entry, by_cli: bool) -> Listing:
        if by_cli in self._down:
            raise self._down[by_cli]
        seconds = max(1, min(self._patience, self.seconds_left))
        listing = self.drive.source_of(folder).children(folder, seconds)
        if self.drive.exclusions.rules:
            has_twin = len(self.catalogue.spelled_like(folder.path)) > 1
            self.drive.exclusions.check(folder, listing, has_twin=has_twin)
        return listing
