"""The user's calendars: each one's source, its encrypted copy and how fresh that is."""

import hashlib
import json
import math
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from protonkit.kit.errors import suggest
from protonkit.kit.paging import to_json
from protonkit.plugin import Context, NotFound, Progress, ProtonkitError
from protonkit_calendar.model import Reader, digest, stamp
from protonkit_calendar.settings import own_addresses, settings_of

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from protonkit.kit.store import Connection

READING_VERSION = 4
"""Raise it when a feed would be read differently: every series is then read again."""
YEARS_STORED = 5
REFRESH_SECONDS = 15 * 60
RETRY_SECONDS = 5 * 60


@dataclass(frozen=True)
class State:
    tried: float = 0
    error: str = ""
    """Why the last refresh failed."""
    fix: str = ""
    as_of: float | None = None
    """When the copy was downloaded, or its file saved. None until a refresh has succeeded."""
    digest: str = ""
    reader: str = ""
    """A digest of the settings under which the copy was read."""
    proton: bool = False
    limited: bool = False
    garbled: bool = False

    @classmethod
    def load(cls, db: "Connection") -> "State":
        return cls(**json.loads(db.execute("SELECT value FROM state").get or "{}"))

    def save(self, db: "Connection") -> None:
        db.execute("REPLACE INTO state VALUES (1, ?)", (to_json(asdict(self)),))


class Calendar:
    def __init__(self, context: Context, name: str, file: Path | None) -> None:
        self.context = context
        self.name = name
        self.file = file
        self.secret = f"calendar/{name}"
        schema = Path(__file__).with_name("index.sql").read_text("utf-8")
        self.cache = context.cache(f"calendar-{name}", schema, identity=str(file or ""))

    @cached_property
    def reader(self) -> Reader:
        addresses = tuple(sorted(own_addresses(self.context.config)))
        return Reader(self.name, self.context.zone, addresses, READING_VERSION)

    def read_otherwise(self, state: State) -> bool:
        """Whether the copy was made for another time zone, other addresses or another release."""
        return state.reader != digest(self.reader)

    def state(self) -> State:
        with self.cache.read() as db:
            return State.load(db)

    def keep_fresh(self, progress: Progress) -> None:
        """A server calls this often and the wall clock decides, as it alone runs during sleep."""
        state = self.state()
        pause = RETRY_SECONDS if state.error else REFRESH_SECONDS
        lately = 0 <= time.time() - state.tried < pause
        outdated = self.read_otherwise(state) and not state.error
        if self.file or not self.context.serving or not lately or outdated:
            with self._lock():
                self._attempt(progress, math.inf)

    def read_once(self, seconds: float) -> None:
        """Make the first copy, or wait for whoever is making it. A failure stays in the state."""
        with suppress(ProtonkitError, TimeoutError), self._lock().acquire(timeout=seconds):
            if not self.state().tried:
                self._attempt(lambda done, total: None, seconds)

    def _lock(self) -> "BaseFileLock":
        return self.context.paths.lock(f"calendar-{self.name}.refresh")

    def _attempt(self, progress: Progress, seconds: float) -> None:
        """If it fails, the last good copy stays."""
        before = self.state()
        try:
            self._take(*self.fetch(seconds), before, progress)
        except ProtonkitError as error:
            with self.cache.write() as db:
                now = replace(State.load(db), tried=time.time())
                replace(now, error=error.message, fix=error.fix).save(db)
            message = f"The calendar {self.name!r} was not refreshed. {error.message}"
            raise type(error)(message, error.fix) from None

    def fetch(self, seconds: float = math.inf) -> tuple[bytes, State]:
        from protonkit_calendar import feed
        from protonkit_calendar.link import Link

        now = time.time()
        if self.file:
            saved = self.saved() or now  # Before reading, so that a later change shows as one.
            return feed.read_file(self.file), State(now, as_of=saved)
        fix = f"Run `protonkit setup calendar --name {self.name}`."
        link = Link.read(self.context.secrets.require(self.secret, fix))
        data = feed.download(link, min(seconds, settings_of(self.context).download_seconds))
        return data, State(now, as_of=now, proton=link.proton, limited=link.limited)

    def saved(self) -> float | None:
        """When its file was last written."""
        try:
            return self.file.stat().st_mtime if self.file else None
        except OSError:
            return None

    def _take(self, data: bytes, state: State, before: State, progress: Progress) -> None:
        horizon = stamp(date(date.today().year + YEARS_STORED + 1, 1, 1))
        content = digest(self.reader, horizon, hashlib.sha256(data).digest())
        state = replace(state, digest=content, reader=digest(self.reader))
        if state.digest == before.digest:
            with self.cache.write() as db:
                replace(state, garbled=before.garbled).save(db)
            return
        from protonkit_calendar.feed import whole_calendar
        from protonkit_calendar.indexing import update

        document = whole_calendar(data)
        with self.cache.write() as db:
            update(db, document, self.reader, horizon, progress)
            replace(state, garbled=any("\ufffd" in block for block in document.events)).save(db)


def calendars_of(context: Context) -> list[Calendar]:
    return context.shared(_calendars)


def named(context: Context, name: str) -> Calendar:
    calendars = calendars_of(context)
    exact = [calendar for calendar in calendars if calendar.name == name]
    for calendar in exact or calendars:
        if calendar.name.casefold() == name.strip().casefold():
            return calendar
    names = [calendar.name for calendar in calendars]
    raise NotFound(f"There is no calendar named {name!r}.", fix=suggest(name, names))


def _calendars(context: Context) -> list[Calendar]:
    sources = settings_of(context).calendars
    return [Calendar(context, name, source.file) for name, source in sources.items()]
