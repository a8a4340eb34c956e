"""Changing Proton mail.

Before a COPY or MOVE, Bridge takes the message out of the target if that holds it already, and
whatever is taken out of Trash or Drafts is destroyed. The assertions are the last guard.
"""

from collections.abc import Collection, Sequence
from typing import Literal

from protonkit.plugin import InvalidInput
from protonkit_mail.sources.base import Kind, Mailbox, Role
from protonkit_mail.sources.imap_writing import ImapWriter
from protonkit_mail.sources.proton import ProtonSource
from protonkit_mail.sources.writing import Landed, Messages

ROOTS: dict[str, Kind] = {"folders": "folder", "labels": "label"}


class ProtonWriter(ImapWriter, ProtonSource):
    drops_labels: Collection[Role] = frozenset[Role](["trash"])

    def held_uids(self, mailbox: str) -> tuple[int, Sequence[int]]:
        validity = self.open(mailbox)
        (uids,) = self.search_whole(mailbox, "")
        return validity, uids

    def possible_labels(self, filed: Messages, labels: Collection[str]) -> Collection[str]:
        return labels

    def move(self, filed: Messages, folder: Mailbox) -> Landed:
        assert filed.mailbox.kind == folder.kind == "folder" and filed.mailbox.name != folder.name
        return self.transfer("move", filed, folder)

    def file(self, unfiled: Messages, folder: Mailbox) -> Landed:
        assert folder.kind == "folder" and folder.role not in ("trash", "drafts")
        return self.transfer("copy", unfiled, folder)

    def add_label(self, filed: Messages, label: Mailbox) -> Landed:
        assert label.kind == "label"
        return self.transfer("copy", filed, label)

    def remove_label(self, labelled: Messages, filed: Messages) -> None:
        assert labelled.mailbox.kind == "label"
        self.expunge(labelled)

    def name_mailbox(self, name: str, kind: Literal["folder", "label"] | None) -> Mailbox:
        path = [part.strip() for part in name.strip("/ ").split("/")]
        written = ROOTS.get(path[0].lower())
        if written and kind and written != kind:
            raise InvalidInput(
                f"{name!r} is the name of a {written}, not of a {kind}.",
                fix=f"Use a name under {kind.title()}s/. One kind cannot become the other.",
            )
        chosen, path = written or kind or "folder", path[1:] if written else path
        if not path or "" in path:
            raise InvalidInput(f"{name!r} lacks a name.", fix="Use a form such as Folders/Bills.")
        if chosen == "label" and len(path) > 1:
            raise InvalidInput("Proton's labels do not nest.", fix="Use a name without a slash.")
        return Mailbox("/".join([f"{chosen.title()}s", *path]), chosen)
