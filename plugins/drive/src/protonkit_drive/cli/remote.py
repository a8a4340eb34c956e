"""Files on Proton's servers. An entry's address is a path that the CLI takes."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from protonkit.plugin import Context, NotFound, Unavailable
from protonkit_drive import paths
from protonkit_drive.cli import nodes
from protonkit_drive.cli.downloads import Downloads
from protonkit_drive.cli.session import Session, failure, state_folder
from protonkit_drive.source import Entry, Kind, Listing, Place, SourceDown


class Remote:
    def __init__(self, context: Context, program: Path, sha512: str) -> None:
        self._session = Session(context, program, sha512)
        self.downloads = Downloads(state_folder(context))

    def prove(self, seconds: float) -> str:
        """Launch the CLI afresh and use its login. Returns how badly it wants an update, if so."""
        reply = self._session.ask("info", paths.MY_FILES, seconds=seconds, restart=True)
        if reply.parsed() is None:
            raise failure(reply)
        update = re.search(r"^Update (needed|required|recommended):", reply.err, re.MULTILINE)
        return update[1] if update else ""

    def children(self, folder: Entry, seconds: float) -> Listing:
        folder = self.counterpart(folder, seconds)
        reply = self._session.ask("list", folder.address.decode(), seconds=seconds)
        if isinstance(found := reply.parsed(), list):
            return nodes.listing(folder, found)
        error, some = failure(reply), list(reply.rows())
        if not some or isinstance(error, SourceDown):
            raise error
        return nodes.listing(folder, some, str(error))

    @contextmanager
    def open(self, file: Entry, seconds: float) -> Iterator[BinaryIO]:
        address = self.counterpart(file, seconds).address.decode()
        with self.downloads.fresh() as folder:
            # By its bare name, from where the CLI runs: it takes some full paths for patterns.
            reply = self._session.ask("download", address, folder.name, seconds=seconds)
            summary = next(reply.rows(), {})
            counts = [summary.get(f"{what}Items") for what in ("transferred", "skipped", "failed")]
            arrived = list(folder.iterdir())
            if not any(counts):
                raise failure(reply)
            if counts != [1, 0, 0] or len(arrived) != 1 or not arrived[0].is_file():
                raise Unavailable(
                    "The Drive CLI could not download this file.",
                    fix="Try again, or download it in the Proton Drive web app.",
                )
            with arrived[0].open("rb") as stream:
                yield stream

    def counterpart(self, entry: Entry, seconds: float) -> Entry:
        """An entry of the app's folder, with its address on the server."""
        if entry.place == Place.REMOTE:
            return entry
        names = os.fsdecode(entry.address).split("/")[1:]
        if entry.kind in (Kind.FILE, Kind.FOLDER) and all(map(nodes.goes_by_name, names)):
            address = "/".join((paths.MY_FILES, *names)).encode()
            return entry._replace(place=Place.REMOTE, address=address)
        parent_address, _, _ = entry.address.rpartition(b"/")
        parent = Entry(paths.parent_of(entry.path), Kind.FOLDER, entry.place, parent_address)
        # The app adds an ending to the name of a Doc or Sheet.
        wanted = (entry.path, re.sub(r"\.proton(doc|sheet)$", "", entry.path))
        for sibling in self.children(parent, seconds).entries:
            if sibling.path in wanted and sibling.kind == entry.kind:
                return sibling
        raise NotFound("It is not on Proton's servers.", fix="Let the app finish syncing.")
