"""What the catalogue lacks, in sentences for a `notice`."""

import math
import time
from collections import Counter
from typing import Any

from protonkit.documents import can_ocr
from protonkit.kit.values import ago, counted
from protonkit_drive import paths
from protonkit_drive.catalogue.rows import State
from protonkit_drive.drive import Drive
from protonkit_drive.source import Place
from protonkit_drive.visit import MAX_DEPTH

_STALE_SECONDS = {Place.LOCAL: 3600, Place.REMOTE: 900, Place.PLACEHOLDER: 900}
_TOO_DEEP = f"too deep to index, at {MAX_DEPTH} levels. Move them nearer the top."


def gaps(drive: Drive, top: str, depth: float = math.inf) -> list[str]:
    """The folders at or under `top` whose names are missing, or may be."""
    with drive.catalogue.store.read() as db:
        rows: list[Any] = db.execute(
            "SELECT iif(problem = '' AND depth >= ?, ?, problem) AS why, count(*)"
            " FROM listing INDEXED BY listing_gap"
            " WHERE (listed = 0 OR problem != '') AND depth < ?"
            " AND (path = ? OR path > ? AND path < ?) GROUP BY why LIMIT 3",
            (MAX_DEPTH, _TOO_DEEP, paths.depth_of(top) + depth, top, *paths.bounds(top)),
        ).fetchall()
    return [
        f"Files in {counted(folders, 'folder')} may be missing: "
        + (why or f"not listed yet. {_later(drive)}")
        for why, folders in rows
    ]


def ages(drive: Drive) -> list[str]:
    oldest: dict[str, float] = {}
    with drive.catalogue.store.read() as db:
        for place, stale in _STALE_SECONDS.items():
            query = "SELECT min(listed) FROM listing WHERE place = ? AND listed > 0"
            if (listed := db.execute(query, (place,)).get) and abs(time.time() - listed) > stale:
                oldest.setdefault(
                    "The Drive folder" if place == Place.LOCAL else "The cloud", listed
                )
    return [f"{name} was last read in full {ago(listed)}." for name, listed in oldest.items()]


def tally(drive: Drive) -> Counter[str]:
    """The number of entries by what a search can see of them."""
    counts = Counter[str]()
    with drive.catalogue.store.read() as db:
        for state, place, files in db.execute("SELECT * FROM tally WHERE files"):
            in_cloud = place != Place.LOCAL and state in (State.UNREAD, State.PICTURE)
            counts["cloud_only" if in_cloud else State(state).name.lower()] += files
    return counts


def unsearched(drive: Drive) -> list[str]:
    """The files, in all of Drive, that only their names can find."""
    counts, notices = tally(drive), []
    if files := counts["unread"]:
        notices.append(f"The text of {counted(files, 'file')} is not read yet. {_later(drive)}")
    if files := counts["cloud_only"]:
        notices.append(
            f"Only names were searched for {counted(files, 'cloud-only file')}: "
            "`drive_read`, or `download` in the config, adds their text."
        )
    if scans := [counted(counts[kind], kind) for kind in ("scan", "picture") if counts[kind]]:
        why = "OCR has not read them" if can_ocr() else "tesseract is not installed"
        notices.append(f"Could not look into {' and '.join(scans)}: {why}.")
    if files := counts["unreadable"] + counts["out_of_reach"] + counts["online"]:
        notices.append(
            f"Could not look into {counted(files, 'file')} "
            "(locked, damaged, huge, hard-linked, or Proton Docs)."
        )
    if files := counts["no_reader"]:
        notices.append(f"Only names were searched for {counted(files, 'file')} with no reader.")
    if files := counts["cut"]:
        notices.append(f"Only part of the text of {counted(files, 'file')} was searched.")
    return notices


def _later(drive: Drive) -> str:
    return "Indexing is under way." if drive.context.serving else "Run `protonkit sync`."
