"""The sources and the catalogue, as one process holds them."""

from functools import cached_property
from typing import TYPE_CHECKING

from protonkit.plugin import Context
from protonkit_drive import paths
from protonkit_drive.catalogue import Catalogue
from protonkit_drive.exclusions import Exclusions
from protonkit_drive.folder import ROOT, Folder
from protonkit_drive.settings import settings_of
from protonkit_drive.source import Entry, Kind, Place, Source

if TYPE_CHECKING:
    from protonkit_drive.cli.remote import Remote


class Drive:
    """For `context.shared`."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.settings = settings = settings_of(context)
        self.exclusions = Exclusions(context, settings.exclude)
        hidden = sorted(map(paths.key, settings.exclude))
        self.catalogue = Catalogue(context, ascii((settings.folder, bool(settings.cli), hidden)))

    @cached_property
    def folder(self) -> Folder | None:
        if not self.settings.folder:
            return None
        ours, secrets = self.context.paths, self.context.config.settings.secrets_dir
        private = [ours.config, ours.data, ours.cache, *([secrets] if secrets else [])]
        has_exclusions = bool(self.exclusions.under(paths.MY_FILES))
        return Folder(self.settings.folder, private, has_exclusions=has_exclusions)

    @cached_property
    def remote(self) -> "Remote | None":
        if not self.settings.cli:
            return None
        from protonkit_drive.cli.remote import Remote

        return Remote(self.context, self.settings.cli, self.settings.cli_sha512)

    @cached_property
    def roots(self) -> list[Entry]:
        roots = {
            root: Entry(root, Kind.FOLDER, Place.REMOTE, root.encode())
            for root in (paths.ROOTS if self.settings.cli else ())
        }
        if self.settings.folder:
            roots[paths.MY_FILES] = ROOT
        return list(roots.values())

    def needs_cli(self, entry: Entry) -> bool:
        return entry.place != Place.LOCAL and bool(self.settings.cli)

    def source_of(self, entry: Entry) -> Source:
        source = self.remote if self.needs_cli(entry) else self.folder
        assert source  # The catalogue starts again when the sources change.
        return source

    def current(self, entry: Entry) -> Entry | None:
        """An entry of the app's folder as it is now, or None if it is gone. Any other as it was."""
        on_disk = entry.place in (Place.LOCAL, Place.PLACEHOLDER)
        return self.folder.current(entry) if self.folder and on_disk else entry
