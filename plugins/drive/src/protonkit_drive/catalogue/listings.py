"""Making the catalogue agree with new listings."""

import time
from collections.abc import Iterable, Iterator, Sequence

from protonkit.kit.store import Connection
from protonkit_drive import paths
from protonkit_drive.catalogue.rows import (
    AT_PATH,
    COLUMNS,
    IDS_A_SECOND,
    ON_LEVEL,
    State,
    at_path,
    first_id,
    inside,
)
from protonkit_drive.catalogue.tags import name_and_tags
from protonkit_drive.source import Entry, Kind, Listing


def apply(db: Connection, listings: Iterable[tuple[Entry, Listing]]) -> None:
    """No folder may be inside another. A listing with a problem only adds."""
    new, gone = list[Entry](), list[int]()
    for folder, listing in listings:
        db.execute(
            f"UPDATE listing SET listed = ?, revision = ?, problem = ? WHERE {AT_PATH}",
            (time.time(), folder.revision, listing.problem, *at_path(folder)),
        )
        if not db.changes():  # Another process has found the folder gone.
            continue
        rows = db.execute(f"SELECT id, {COLUMNS} FROM entry WHERE {ON_LEVEL}", inside(folder.path))
        old = {path: (number, Entry(path, *fields)) for number, path, *fields in rows}
        for entry in listing.entries:
            number, was = old.pop(entry.path, (0, None))
            if was is None:
                new.append(entry)
            elif _version(was) != _version(entry):
                new.append(entry)
                gone.append(number)
                if was.kind != entry.kind:
                    gone += _drop_folder(db, was)
            elif was != entry:
                _update(db, number, entry)
        if not listing.problem:
            for number, was in old.values():
                gone += [number, *_drop_folder(db, was)]
    for table in ("entry", "fts"):
        db.executemany(f"DELETE FROM {table} WHERE rowid = ?", [(n,) for n in sorted(gone)])
    # In order, since FTS5 writes a segment each time that a rowid is lower than the last.
    db.executemany("INSERT INTO fts(rowid, name, tags) VALUES (?, ?, ?)", sorted(_add(db, new)))


def _version(entry: Entry) -> tuple[str, str, int]:
    return entry.kind, entry.revision, entry.modified


def _add(db: Connection, entries: Sequence[Entry]) -> Iterator[tuple[int, str, str]]:
    """Yields their rows for the text index, where the roots have none."""
    for entry in entries:
        first, depth = first_id(entry.modified), paths.depth_of(entry.path)
        number = db.execute(
            "SELECT coalesce(max(id) + 1, ?1) FROM entry WHERE id >= ?1 AND id < ?2",
            (first, first + IDS_A_SECOND),
        ).get
        row = (number, depth, paths.key(entry.path), int(State.before_reading(entry)), *entry)
        db.execute(f"INSERT INTO entry VALUES ({', '.join('?' * len(row))})", row)
        _note_folder(db, entry)
        if depth > 1:
            yield number, *name_and_tags(entry)


def _update(db: Connection, number: int, entry: Entry) -> None:
    """The same contents, as when the app frees a file's space, so its text stays."""
    db.execute(
        "UPDATE entry SET place = ?, address = ?, size = ?, media_type = ?, details = ?"
        " WHERE id = ?",
        (entry.place, entry.address, entry.size, entry.media_type, entry.details, number),
    )
    _note_folder(db, entry)


def _note_folder(db: Connection, entry: Entry) -> None:
    if entry.kind == Kind.FOLDER:
        db.execute(
            "INSERT INTO listing(depth, path, place) VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET place = excluded.place",
            (*at_path(entry), entry.place),
        )


def _drop_folder(db: Connection, entry: Entry) -> list[int]:
    """Forget its listings, and give the ids of all that is in it."""
    ids, level = list[int](), 1
    db.execute(f"DELETE FROM listing WHERE {AT_PATH}", at_path(entry))
    select = f"SELECT id FROM entry WHERE {ON_LEVEL}"
    while found := [number for (number,) in db.execute(select, inside(entry.path, level))]:
        db.execute(f"DELETE FROM listing WHERE {ON_LEVEL}", inside(entry.path, level))
        ids += found
        level += 1
    return ids
