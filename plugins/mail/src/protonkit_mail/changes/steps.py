"""The steps of a change. Each tells the server once, and the index only what is confirmed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from protonkit_mail.changes.filing import Filing
from protonkit_mail.changes.ledger import Located, editing
from protonkit_mail.changes.link import Link, by_folder, held, mailbox_of
from protonkit_mail.index.boxes import Box
from protonkit_mail.sources.imap import CommandRefused
from protonkit_mail.sources.writing import Flag, Landed

FLAGS: tuple[Flag, ...] = ("unread", "starred")

T = TypeVar("T")


class Steps:
    """Takes messages whose places have just been confirmed to the filings wanted."""

    def __init__(
        self, link: Link, messages: Mapping[int, Located], wanted: Mapping[int, Filing]
    ) -> None:
        self._link = link
        self._wanted = wanted
        self.messages = {key: messages[key] for key in wanted}
        self.refusals: dict[int, str] = {}

    def take(self) -> None:
        """Labels are added last, since a move may drop them."""
        for step in (self._flag, self._unlabel, self._file, self._move, self._label):
            if step():
                self.messages = self._link.locate(self._wanted)

    def destroy(self) -> list[int]:
        """Returns those that are gone. A star or a label would keep one alive, in no folder."""
        self._unlabel(lingering=True)
        self.messages = self._link.locate(self._wanted)
        self.take()
        destroyed: list[int] = []
        bare = [key for key, now in self.messages.items() if now.filing == self._wanted[key]]
        for trash, uids in by_folder(self.messages, bare).items():
            with self._attempt(uids):
                self._link.session(trash).destroy(held(trash, uids.values()))
                gone = uids.keys() - self._link.standing(trash, uids).keys()
                with editing(self._link.account.store) as edit:
                    edit.destroy(trash, gone)
                destroyed += gone
        return destroyed

    def _flag(self) -> bool:
        def differing(now: Located, wanted: Filing) -> list[tuple[Flag, bool]]:
            settings = ((flag, getattr(wanted, flag)) for flag in FLAGS)
            return [(flag, on) for flag, on in settings if getattr(now.filing, flag) != on]

        for (flag, on), folder, uids in (groups := self._groups(differing)):
            with self._attempt(uids):
                self._link.session(folder).set_flag(held(folder, uids.values()), flag, on)
                self._link.take_flags(self.messages, self._link.standing(folder, uids))
        return bool(groups)

    def _unlabel(self, *, lingering: bool = False) -> bool:
        def unwanted(now: Located, wanted: Filing) -> list[Box]:
            # A move that drops labels needs no help, and if it fails they should stay.
            if now.folder.name != wanted.folder and self._folder(wanted) in self._link.stripping:
                return []
            places = now.lingering if lingering else now.uids
            return [box for box in places if box.kind == "label" and box.name not in wanted.labels]

        for label, folder, filed in (groups := self._groups(unwanted)):
            places = {key: self.messages[key].lingering | self.messages[key].uids for key in filed}
            uids = {key: place[label] for key, place in places.items()}
            with self._attempt(uids):
                both = held(label, uids.values()), held(folder, filed.values())
                self._link.session(label).remove_label(*both)
                gone = uids.keys() - self._link.standing(label, uids).keys()
                with editing(self._link.account.store) as edit:
                    edit.leave(label, gone)
        return bool(groups)

    def _file(self) -> bool:
        def first_folder(now: Located, wanted: Filing) -> list[Box]:
            if now.folder.kind != "mirror" or now.folder.name == wanted.folder:
                return []
            # Filing is a COPY, and a COPY to either of these can destroy the message.
            direct = self._folder(wanted).role not in ("trash", "drafts")
            return [self._folder(wanted)] if direct else self._link.with_role("archive")

        for target, mirror, uids in (groups := self._groups(first_folder)):
            with self._attempt(uids):
                session = self._link.sender(mirror, target, len(uids))
                landed = session.file(held(mirror, uids.values()), mailbox_of(target))
                self._land(target, uids, landed)
        return bool(groups)

    def _move(self) -> bool:
        def destination(now: Located, wanted: Filing) -> list[Box]:
            stays = now.folder.kind == "mirror" or now.folder.name == wanted.folder
            return [] if stays else [self._folder(wanted)]

        for target, source, uids in (groups := self._groups(destination)):
            if source in self._link.stripping:
                # Any label that still shows may be about to go, and has to be put on again.
                with editing(self._link.account.store) as edit:
                    edit.outlive(self._link.labels, uids)
            with self._attempt(uids):
                session = self._link.sender(source, target, len(uids))
                landed = session.move(held(source, uids.values()), mailbox_of(target))
                self._land(target, uids, landed, source)
        return bool(groups)

    def _label(self) -> bool:
        def lacking(now: Located, wanted: Filing) -> list[Box]:
            missing = wanted.labels - now.filing.labels
            return [self._link.boxes[name] for name in missing if name in self._link.boxes]

        for label, folder, uids in (groups := self._groups(lacking)):
            with self._attempt(uids):
                session = self._link.sender(folder, label, len(uids))
                landed = session.add_label(held(folder, uids.values()), mailbox_of(label))
                self._land(label, uids, landed)
        return bool(groups)

    def _land(
        self, target: Box, uids: Mapping[int, int], landed: Landed, source: Box | None = None
    ) -> None:
        link = self._link
        reported = landed.uids if landed.validity == target.validity else {}
        new = {key: reported[uid] for key, uid in uids.items() if uid in reported}
        arrived = set(new)
        if unsure := {key: uid for key, uid in uids.items() if key not in new}:
            link.look(target)
            arrived |= {key for key, now in link.locate(unsure).items() if target in now.uids}
            if source and source.role != "all":
                arrived -= link.standing(source, unsure).keys()
        with editing(link.account.store) as edit:
            edit.arrive(target, new)
            if source:
                ended = self._ended_by(target)
                edit.leave(source, arrived if source in ended else ())
                touched = {box for key in arrived for box in self.messages[key].uids}
                edit.outlive([box for box in ended if box in touched], arrived)

    def _ended_by(self, target: Box) -> list[Box]:
        """The mailboxes that a message is no longer in once it has entered this folder."""
        others = [box for box in self._link.boxes.values() if box != target]
        if target in self._link.stripping:
            return [box for box in others if box.kind in ("folder", "label")]
        return [box for box in others if box.kind == "folder" and box.role != "all"]

    def _groups(
        self, needs: Callable[[Located, Filing], Collection[T]]
    ) -> list[tuple[T, Box, dict[int, int]]]:
        """Each thing to do, with a folder and the UIDs there that it is to be done to."""
        keys: defaultdict[T, list[int]] = defaultdict(list)
        for key, now in self.messages.items():
            for need in () if key in self.refusals else needs(now, self._wanted[key]):
                keys[need].append(key)
        return [
            (need, folder, uids)
            for need, some in keys.items()
            for folder, uids in by_folder(self.messages, some).items()
        ]

    def _folder(self, filing: Filing) -> Box:
        return self._link.boxes[filing.folder]

    @contextmanager
    def _attempt(self, keys: Collection[int]) -> Iterator[None]:
        """A refusal, as of scheduled mail, stops only these messages."""
        try:
            yield
        except CommandRefused as refusal:
            self.refusals |= dict.fromkeys(keys, refusal.message)
