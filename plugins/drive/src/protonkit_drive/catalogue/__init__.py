"""The encrypted index of names and contents. What is excluded never enters it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from protonkit.documents import READER_VERSION, Document
from protonkit.kit.text import fold
from protonkit.plugin import Context
from protonkit_drive import paths
from protonkit_drive.catalogue import contents, listings
from protonkit_drive.catalogue.rows import (
    AT_PATH,
    COLUMNS,
    ON_LEVEL,
    Listed,
    State,
    at_path,
    id_of,
    inside,
)
from protonkit_drive.catalogue.tags import name_and_tags
from protonkit_drive.source import Entry, Listing

_PAGES_A_MERGE = 500


class Page(NamedTuple):
    total: int
    entries: list[Entry]


class _Text(NamedTuple):
    file: Entry
    state: State
    parts: Sequence[contents.Part] = ()
    folded: str = ""

    @classmethod
    def of(cls, file: Entry, read: Document | State) -> "_Text":
        if isinstance(read, State):
            return cls(file, read)
        return cls(file, State.after_reading(read), list(contents.parts_of(read)), fold(read.text))


class Catalogue:
    def __init__(self, context: Context, identity: str) -> None:
        schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
        self.store = context.cache("drive", schema, f"{READER_VERSION} {identity}")

    def select(self, condition: str, values: Sequence[Any]) -> list[Entry]:
        with self.store.read() as db:
            rows = db.execute(f"SELECT {COLUMNS} FROM entry WHERE {condition}", values)
            return list(map(Entry._make, rows))

    def spelled_like(self, path: str) -> list[Entry]:
        return self.select("key = ?", (paths.key(path),))

    def below(self, folder: str, depth: int, limit: int, after: str = "") -> Page:
        """The entries within `depth` that follow `after`, shallowest first."""
        total, entries = 0, list[Entry]()
        with self.store.read() as db:
            for level in range(1, depth + 1):
                at, low, high = inside(folder, level)
                count = f"SELECT count(*) FROM entry WHERE {ON_LEVEL}"
                if not (here := db.execute(count, (at, low, high)).get):
                    break
                total += here
                if at >= paths.depth_of(after):
                    start = after if at == paths.depth_of(after) else low
                    rows = f"SELECT {COLUMNS} FROM entry WHERE {ON_LEVEL} ORDER BY path LIMIT ?"
                    values = (at, start, high, limit - len(entries))
                    entries += map(Entry._make, db.execute(rows, values))
        return Page(total, entries)

    def listed(self, folder: Entry) -> Listed:
        with self.store.read() as db:
            select = f"SELECT listed, revision, problem FROM listing WHERE {AT_PATH}"
            return Listed(*db.execute(select, at_path(folder)).get or ())

    def folders(self, top: str, level: int) -> list[tuple[Entry, Listed]]:
        with self.store.read() as db:
            rows = db.execute(
                f"SELECT listed, listing.revision, problem, {COLUMNS}"
                f" FROM listing CROSS JOIN entry USING (depth, path) WHERE {ON_LEVEL}",
                inside(top, level),
            )
            return [
                (Entry._make(entry), Listed(at, revision, problem))
                for at, revision, problem, *entry in rows
            ]

    def count_folders(self, top: str, depth: int) -> int:
        count = f"SELECT count(*) FROM listing WHERE {ON_LEVEL}"
        with self.store.read() as db:
            return sum(db.execute(count, inside(top, level)).get for level in range(1, depth))

    def put_listings(self, found: Sequence[tuple[Entry, Listing]]) -> None:
        if found:
            with self.store.write() as db:
                listings.apply(db, found)

    def put_problem(self, folder: Entry, problem: str) -> None:
        with self.store.write() as db:
            db.execute(
                f"UPDATE listing SET problem = ? WHERE {AT_PATH}", (problem, *at_path(folder))
            )

    def checked(self) -> float:
        with self.store.read() as db:
            return float(db.execute("SELECT at FROM checked").get)

    def put_checked(self, at: float) -> None:
        with self.store.write() as db:
            db.execute("UPDATE checked SET at = ?", (at,))

    def document(self, file: Entry) -> Document | None:
        with self.store.read() as db:
            return contents.whole(db, id_of(db, file))

    def put_contents(self, outcomes: Iterable[tuple[Entry, Document | State]]) -> None:
        """Each file's text, or the reason why there is none."""
        # Folded before the write begins, so that other writers do not wait for it.
        texts = [_Text.of(file, read) for file, read in outcomes]
        with self.store.write() as db:
            for file, state, parts, body in sorted(texts, key=lambda text: text.file.modified):
                if (number := id_of(db, file)) is None:
                    continue
                db.execute("UPDATE entry SET state = ? WHERE id = ?", (int(state), number))
                if parts:
                    contents.put(db, number, parts)
                    db.execute(
                        "REPLACE INTO fts(rowid, name, tags, body) VALUES (?, ?, ?, ?)",
                        (number, *name_and_tags(file), body),
                    )

    def digests(self) -> dict[str, str]:
        """The SHA-1s that have been computed, by path."""
        with self.store.read() as db:
            return dict(db.execute("SELECT path, sha1 FROM digest JOIN entry USING (id)"))

    def put_digests(self, hashed: Iterable[tuple[Entry, str]]) -> None:
        with self.store.write() as db:
            for file, sha1 in hashed:
                if (number := id_of(db, file)) is not None:
                    db.execute("REPLACE INTO digest VALUES (?, ?)", (number, sha1))

    def merge(self) -> None:
        """Speeds up searches after many changes. In steps, so that other writers get turns."""
        pages = -_PAGES_A_MERGE  # Negative, to take in every segment.
        while True:
            with self.store.write() as db:
                before = db.total_changes()
                db.execute("INSERT INTO fts(fts, rank) VALUES ('merge', ?)", (pages,))
                if db.total_changes() - before < 2:
                    return
            pages = _PAGES_A_MERGE
