"""`drive_save` and `drive_manifest`."""

import csv
import io
import json
import mimetypes
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from protonkit.kit.saving import MAX_INLINE_BYTES, for_inline, require_document, require_inline_size
from protonkit.kit.values import counted
from protonkit.plugin import Blob, Call, Json, NotFound, Refused, Result, Unavailable
from protonkit_drive import coverage
from protonkit_drive.source import Entry, Kind, Place
from protonkit_drive.tools.finding import notice, row
from protonkit_drive.tools.reading import MAX_HASHED_BYTES, ONLINE_ONLY, find_file, hashes, link_to
from protonkit_drive.visit import KEPT_UP, MAX_DEPTH, Ages, Visit

_COLUMNS = ("path", "kind", "size", "modified", "sha1", "sha1_from")
_SECONDS_TO_WRITE = 5


def save(visit: Visit, call: Call, path: str, name: str | None, inline: bool) -> Json | Result:
    file = find_file(visit, path)
    if file.kind != Kind.FILE:
        raise Refused(ONLINE_ONLY, fix=f"It is at {link_to(visit, file)}")
    require_document(io.BytesIO(), file.name)  # By its name, before any download.
    if inline:
        require_inline_size(file.size or 0)
        with visit.open(file) as stream:
            data = stream.read(MAX_INLINE_BYTES + 1)
        name = for_inline(data, name or file.name)
        media_type = file.media_type or mimetypes.guess_type(name)[0] or "application/octet-stream"
        fields = {"name": name, "size": len(data), "notice": visit.notice}
        return Result(fields, [Blob(data, media_type, name)])
    call.save_folder.check()
    with visit.open(file) as stream:
        saved = call.save_folder.save(stream, file.name, name=name)
    return saved.fields() | {"notice": visit.notice}


def manifest(visit: Visit, call: Call, path: str) -> Json:
    drive, top = visit.drive, visit.enter(path)
    call.save_folder.check()
    work = Visit(drive, visit.seconds_left - _SECONDS_TO_WRITE)
    if not work.walk(top, MAX_DEPTH, Ages(local=0, remote=KEPT_UP.remote), call.progress):
        return {"notice": "Nothing is saved yet: folders are still being listed. Call again."}
    entries = drive.catalogue.below(top.path, MAX_DEPTH, limit=sys.maxsize).entries
    entries.sort(key=lambda entry: entry.path)
    computed, remaining = _hash_local_files(work, entries)
    if remaining:
        return {"remaining": remaining, "notice": "Nothing is saved yet: hashing. Call again."}
    rows = [row(drive, entry) | _sha1_columns(entry, computed) for entry in entries]
    table = csv.DictWriter(text := io.StringIO(), _COLUMNS, extrasaction="ignore")
    table.writeheader()
    table.writerows(rows)
    gaps, files = coverage.gaps(drive, top.path), [r for r in rows if r["kind"] == Kind.FILE]
    day = datetime.now(drive.context.zone).date()
    name = f"{top.name or 'Drive'} manifest {day}{' (incomplete)' if gaps else ''}.csv"
    if unhashed := sum("sha1" not in file for file in files):
        gaps.append(f"No hash for {counted(unhashed, 'file')}: cloud-only, huge or unreadable.")
    return {
        "path": str(call.save_folder.save(text.getvalue().encode(), name).path),
        "files": len(files),
        "bytes": sum(file["size"] or 0 for file in files),
        "notice": notice(visit, gaps, coverage.ages(drive)),
    }


def _sha1_columns(entry: Entry, computed: Mapping[str, str]) -> Json:
    if sha1 := computed.get(entry.path):
        return {"sha1": sha1, "sha1_from": "computed"}
    claimed = json.loads(entry.details).get("sha1", "")
    # Anything else could be a formula for a spreadsheet.
    return {"sha1": claimed, "sha1_from": "uploader"} if claimed.isalnum() else {}


def _hash_local_files(visit: Visit, entries: Sequence[Entry]) -> tuple[dict[str, str], int]:
    """SHA-1s by path, and how many there was no time for. They are kept for the next call."""
    known = visit.catalogue.digests()
    local = [e for e in entries if (e.kind, e.place) == (Kind.FILE, Place.LOCAL)]
    waiting = [e for e in local if e.path not in known and (e.size or 0) <= MAX_HASHED_BYTES]
    hashed = []
    while waiting and visit.seconds_left > 0:
        with suppress(NotFound, Unavailable):
            if not (found := hashes(visit, waiting[-1], "sha1")):
                break
            hashed.append((waiting[-1], found["sha1"]))
        waiting.pop()
    visit.catalogue.put_digests(hashed)
    return known | {file.path: sha1 for file, sha1 in hashed}, len(waiting)
