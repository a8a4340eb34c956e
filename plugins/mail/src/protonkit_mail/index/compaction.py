"""Merging the text index into one segment, in which a search takes a third less time."""

import time

from protonkit.kit.store import Store

FEWEST_LOOSE = 1_000
PAGES_A_STEP = 2_000
PAUSE_SECONDS = 0.02
"""Between steps, so that a change to mail gets its turn to write."""


def compact(store: Store) -> None:
    """It rewrites the whole text index, so it waits until a tenth of that is new."""
    with store.read() as db:
        loose, total = db.execute("SELECT loose, (SELECT total(n) FROM tally) FROM state").get
    if loose < max(FEWEST_LOOSE, total / 10):
        return
    pages = -PAGES_A_STEP  # A negative number starts a merge of all segments; a positive goes on.
    while _merge(store, pages):
        pages = PAGES_A_STEP
        time.sleep(PAUSE_SECONDS)
    with store.write() as db:
        db.execute("INSERT INTO fts(fts, rank) VALUES ('automerge', 4); UPDATE state SET loose = 0")


def _merge(store: Store, pages: int) -> bool:
    """Whether there was work to do, which FTS5 shows as two changes or more."""
    with store.write() as db:
        before = db.total_changes()
        db.execute("INSERT INTO fts(fts, rank) VALUES ('merge', ?)", (pages,))
        return db.total_changes() - before > 1
