"""`drive_info` and `drive_read`."""

import hashlib
import json
from contextlib import suppress
from functools import partial

from protonkit.documents import Document, Request, present, reader_for
from protonkit.kit.store import StoreUnwritable
from protonkit.plugin import InvalidInput, Json, NotFound, Result, Unavailable
from protonkit_drive import coverage
from protonkit_drive.jobs import load
from protonkit_drive.source import Entry, Kind, Place
from protonkit_drive.tools.finding import moment, notice, row
from protonkit_drive.visit import Visit

ONLINE_ONLY = (
    "This is a Proton Doc or Sheet, which only Proton's web app can open. To read it here, "
    "export it there as .docx or .xlsx into Drive."
)
MAX_HASHED_BYTES = 2 << 30
"""A larger file might not be done within a call, and then no call would get past it."""
_WEB_APP = "https://drive.proton.me/"


def info(visit: Visit, path: str) -> Json:
    entry, notes = visit.find(path), []
    details = json.loads(entry.details)
    details["created"] = moment(visit.drive, details.get("created", 0))
    if entry.kind == Kind.FOLDER:
        details["items"] = visit.catalogue.below(visit.enter(entry.path).path, 1, limit=0).total
        notes = coverage.gaps(visit.drive, entry.path, 1)
    elif entry.kind != Kind.FILE:
        details["link"], notes = link_to(visit, entry), [ONLINE_ONLY]
    elif entry.place == Place.LOCAL:
        try:
            details |= (found := hashes(visit, entry, "sha1", "sha256"))
            notes = [] if found else ["The file is too large to hash in one call."]
        except Unavailable as error:
            notes = [str(error)]
    elif "sha1" in details:
        notes = ["The size and SHA-1 are the uploader's word."]
    else:
        notes = ["It has no known hash, and was not downloaded to make one."]
    fields = row(visit.drive, entry) | {"media_type": entry.media_type, **details}
    return fields | {"notice": notice(visit, notes)}


def read(visit: Visit, path: str, request: Request) -> Json | Result:
    file = find_file(visit, path)
    if file.kind != Kind.FILE:
        return row(visit.drive, file) | {"link": link_to(visit, file), "notice": ONLINE_ONLY}
    result = present(
        visit.drive.context.shared(reader_for),
        request,
        name=file.name,
        media_type=file.media_type,
        load=partial(load, visit, file),
        cache_key=("drive", file.path, file.revision),
        known=visit.catalogue.document(file),
        keep=partial(_keep, visit, file),
    )
    fields = {name: value for name, value in result.data.items() if name != "name"}
    fields["notice"] = notice(visit, [fields.get("notice", "")])
    return Result({"path": file.path, **fields}, result.blobs)


def _keep(visit: Visit, file: Entry, document: Document) -> None:
    with suppress(StoreUnwritable):
        visit.catalogue.put_contents([(file, document)])


def find_file(visit: Visit, path: str) -> Entry:
    if (entry := visit.find(path)).kind == Kind.FOLDER:
        raise InvalidInput("That is a folder.", fix="`drive_list` shows the files in it.")
    return entry


def link_to(visit: Visit, online: Entry) -> str:
    """The app's folder holds only an empty stand-in, so only the CLI knows the exact address."""
    with suppress(NotFound, Unavailable):
        if remote := visit.drive.remote:
            online = remote.counterpart(online, visit.seconds_left)
    return str(json.loads(online.details).get("link", _WEB_APP))


def hashes(visit: Visit, file: Entry, *names: str) -> dict[str, str]:
    """Empty, if the file is huge or time runs out first."""
    if (file.size or 0) > MAX_HASHED_BYTES:
        return {}
    digests = [hashlib.new(name, usedforsecurity=False) for name in names]
    with visit.open(file) as stream:
        while block := stream.read(1 << 20):
            if visit.seconds_left <= 0:
                return {}
            for digest in digests:
                digest.update(block)
    return {digest.name: digest.hexdigest() for digest in digests}
