"""`drive_search` and `drive_list`."""

import math
import time
from collections.abc import Iterable
from contextlib import suppress

from protonkit.kit.paging import fitting, make_cursor, read_cursor
from protonkit.kit.store import StoreUnwritable
from protonkit.kit.values import iso
from protonkit.plugin import Json
from protonkit_drive import coverage, paths
from protonkit_drive.catalogue.rows import LAST_SECOND
from protonkit_drive.catalogue.search import Search
from protonkit_drive.drive import Drive
from protonkit_drive.source import Entry, Kind, Place
from protonkit_drive.visit import KEPT_UP, MAX_DEPTH, TOP, Ages, Visit

_BEHIND_SECONDS = 60
_CATCH_UP_SECONDS = 2
_DEEP_LISTING_SECONDS = 10
_FOLDERS_CHECKED_AT_ONCE = 200
_SEARCH_ATTEMPTS = 3
"""A search runs again if one of its hits turns out to have changed on disk."""
_LAST_CHANGES = "The latest changes in the Drive folder may be missing."


def row(drive: Drive, entry: Entry) -> Json:
    return {
        "path": entry.path,
        "kind": str(entry.kind),
        "size": entry.size,
        "modified": moment(drive, entry.modified),
        "cloud_only": entry.place == Place.PLACEHOLDER,
    }


def moment(drive: Drive, seconds: int) -> str | None:
    """A file may claim any time at all."""
    return iso(seconds, drive.context.zone) if 0 < seconds < LAST_SECOND else None


def notice(visit: Visit, *more: Iterable[str]) -> str:
    return " ".join(filter(None, (visit.notice, *(line for lines in more for line in lines))))


def search(visit: Visit, query: str, path: str, limit: int, cursor: str | None, sort: str) -> Json:
    drive, request = visit.drive, (query, path, sort)
    offset = read_cursor(cursor, request)[0] if cursor else 0
    top = _known_folder(visit, path)
    everything = top == "/" or [top] == [root.path for root in drive.roots]
    plan = Search(query, None if everything else top, drive.context.zone)
    late = [] if cursor or _catch_up(drive) else [_LAST_CHANGES]
    for attempt in range(1, _SEARCH_ATTEMPTS + 1):
        with drive.catalogue.store.read() as db:
            total, hits = plan.page(db, sort, offset, limit)
            advice = "" if total else plan.help(db)
        if attempt == _SEARCH_ATTEMPTS or not visit.settle(entry for entry, _ in hits):
            break
    files = fitting(row(drive, entry) | snippet for entry, snippet in hits)
    end = offset + len(files)
    unsearched = coverage.unsearched(drive) if plan.reads_contents else []
    return {
        "total": total,
        "files": files,
        "help": advice,
        "next_cursor": make_cursor([end], request) if end < total else None,
        "notice": notice(visit, coverage.gaps(drive, top), late, coverage.ages(drive), unsearched),
    }


def list_folder(visit: Visit, path: str, depth: int, limit: int, cursor: str | None) -> Json:
    drive, request = visit.drive, (path, depth)
    after = read_cursor(cursor, request)[0] if cursor else ""
    folder = visit.enter(path)
    late = [] if depth == 1 or cursor or _look_deeper(visit, folder, depth) else [_LAST_CHANGES]
    total, entries = drive.catalogue.below(folder.path, depth, limit + 1, after)
    if visit.settle(entries):
        total, entries = drive.catalogue.below(folder.path, depth, limit + 1, after)
    files = fitting(row(drive, entry) for entry in entries[:limit])
    more = len(files) < len(entries)
    gaps = [] if visit.notice and depth == 1 else coverage.gaps(drive, folder.path, depth)
    return {
        "total": total,
        "files": files,
        "next_cursor": make_cursor([files[-1]["path"]], request) if more else None,
        "notice": notice(visit, gaps, late, coverage.ages(drive) if depth > 1 else []),
    }


def _known_folder(visit: Visit, path: str) -> str:
    """From the catalogue where it can be, so that a search does not wait for the CLI."""
    if (plain := paths.parse(path)) == "/":
        return plain
    known = [entry for entry in visit.catalogue.spelled_like(plain) if entry.path == plain]
    return plain if known and known[0].kind == Kind.FOLDER else visit.enter(path).path


def _catch_up(drive: Drive) -> bool:
    """Look over the app's folder if no job has lately. False if that was cut short."""
    started, checked = time.time(), drive.catalogue.checked()
    first_sync_running = drive.context.serving and not checked
    if not drive.folder or 0 <= started - checked < _BEHIND_SECONDS or first_sync_running:
        return True
    quick = Visit(drive, _CATCH_UP_SECONDS)
    quick.confirm_exclusions(paths.MY_FILES)
    with suppress(StoreUnwritable):
        if quick.walk(TOP, MAX_DEPTH, Ages(local=math.inf, remote=None)):
            drive.catalogue.put_checked(started)
            return True
    return False


def _look_deeper(visit: Visit, folder: Entry, depth: int) -> bool:
    drive = visit.drive
    many = drive.catalogue.count_folders(folder.path, depth) > _FOLDERS_CHECKED_AT_ONCE
    if many and not coverage.gaps(drive, folder.path, depth):
        return _catch_up(drive)
    quick = Visit(drive, min(visit.seconds_left, _DEEP_LISTING_SECONDS))
    try:
        return quick.walk(folder, depth, KEPT_UP)
    except StoreUnwritable:
        return False
