"""The one path that every change to a message takes: lock, confirm, journal, act, verify.

On Bridge, a move to Trash of a message that is already there destroys it and answers OK. So nothing
here trusts the index, and nothing whose outcome is unknown is ever sent again.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from protonkit.plugin import Call, Unavailable
from protonkit_mail.accounts import Account
from protonkit_mail.changes.filing import HOMES, Change, Filing, Intent, Outcome
from protonkit_mail.changes.journal import Journal, Operation
from protonkit_mail.changes.ledger import Located, locate, visible
from protonkit_mail.changes.link import Link, by_folder, held, linked
from protonkit_mail.changes.steps import Steps
from protonkit_mail.index.boxes import JUNK
from protonkit_mail.sources.base import MailboxChanged

FIRST_CHUNK, SMALLEST_CHUNK, LARGEST_CHUNK = 250, 50, 20_000
CHUNK_SECONDS = 3
GONE = "It is gone, or no longer where the index saw it."
UNCONFIRMED = "The server did not confirm the change."


@contextmanager
def writing(
    account: Account,
    *,
    approved: bool = False,
    departed: Collection[int] = (),
    moves_mail: bool = True,
) -> Iterator["Writer"]:
    """`approved` says that a person has allowed all that the block does.

    It may change the messages in `departed` although they have left the `--folder` scope.
    """
    with linked(account, moves_mail=moves_mail) as link:
        yield Writer(link, approved, departed)


def chunks(keys: Sequence[int], call: Call) -> Iterator[Sequence[int]]:
    """As many as the call has time for, each sized by how long the last one took."""
    start, size = 0, FIRST_CHUNK
    while start < len(keys) and call.seconds_left:
        began = time.monotonic()
        yield keys[start : start + size]
        start += size
        fitting = int(size * CHUNK_SECONDS / max(0.001, time.monotonic() - began))
        size = max(SMALLEST_CHUNK, min(fitting, LARGEST_CHUNK))


class Writer:
    def __init__(self, link: Link, approved: bool, departed: Collection[int]) -> None:
        self.link = link
        self._approved = approved
        self._departed = departed
        self._journal = Journal(link.account.context)
        self._labels_seen: set[str] = set()

    def change(self, operation: Operation | None, keys: Sequence[int], intent: Intent) -> Outcome:
        """Without an operation it is a dry run, which makes every check and stops there."""
        messages = self._confirmed(keys, intent.concerns)
        begun = self._journal.unconfirmed(operation, keys) if operation else {}
        outcome, changes = self._decide(keys, messages, intent, begun)
        if not operation:
            outcome.changed = list(changes)
            return outcome
        # What an interrupted call turns out to have done is reported by this one.
        outcome.changed = [key for key in outcome.already if key in begun]
        outcome.already = [key for key in outcome.already if key not in begun]
        void = []
        if changes:
            steps = Steps(self.link, messages, {key: new for key, (_, new) in changes.items()})
            with self._journaled(operation, changes):
                steps.take()
            for key, (before, wanted) in changes.items():
                now = steps.messages[key].filing if key in steps.messages else before
                if now != before:
                    outcome.changed.append(key)
                elif key not in begun and key not in steps.refusals:
                    void.append(key)
                if now != wanted:
                    outcome.left[key] = steps.refusals.get(key, UNCONFIRMED)
        if outcome.changed or void:
            self._journal.settle(operation, outcome.changed, void)
        return outcome

    def destroy(self, operation: Operation, keys: Sequence[int]) -> Outcome:
        assert self._approved
        trash = [box.name for box in self.link.with_role("trash")]
        messages = self._confirmed(keys, trash, by_id=True)
        outcome, changes = Outcome(), {}
        for key in keys:
            if not (message := messages.get(key)):
                outcome.left[key] = GONE
            elif [box.name for box in message.uids if box.kind == "folder"] != trash:
                outcome.left[key] = "It is no longer in Trash."
            else:
                now = message.filing
                changes[key] = Change(now, now._replace(labels=frozenset(), starred=False))
        if changes:
            steps = Steps(self.link, messages, {key: new for key, (_, new) in changes.items()})
            with self._journaled(operation, changes):
                outcome.changed = steps.destroy()
            self._journal.settle(operation, outcome.changed, ())
            for key in changes.keys() - outcome.changed:
                outcome.left[key] = steps.refusals.get(key, UNCONFIRMED)
        return outcome

    def _decide(
        self,
        keys: Sequence[int],
        messages: dict[int, Located],
        intent: Intent,
        begun: dict[int, Filing],
    ) -> tuple[Outcome, dict[int, Change]]:
        outcome, changes = Outcome(), {}
        for key in keys:
            if key not in messages:
                outcome.left[key] = GONE
                continue
            now = messages[key].filing
            if key in begun and begun[key].folder == now.folder and begun[key].labels - now.labels:
                wanted: Filing | str = now._replace(labels=now.labels | begun[key].labels)
            else:
                wanted = intent.decide(key, now)
            if isinstance(wanted, str):
                outcome.left[key] = wanted
            elif wanted == now:
                outcome.already.append(key)
            elif obstacle := self._obstacle(messages[key], wanted):
                outcome.left[key] = obstacle
            else:
                changes[key] = Change(now, wanted)
        return outcome, changes

    def _obstacle(self, message: Located, wanted: Filing) -> str:
        if not self.link.boxes.keys() >= {wanted.folder, *wanted.labels}:
            return "The folder or label no longer exists."
        source, target = message.folder, self.link.boxes[wanted.folder]
        if source != target and source.role in HOMES and target.role in HOMES:
            return "Mail cannot move between the inbox, Sent and Drafts."
        lingers = target in message.uids or target in message.lingering
        if source != target and target.role in ("trash", "drafts") and lingers:
            return "Another client is moving it."
        return ""

    @contextmanager
    def _journaled(self, operation: Operation, changes: dict[int, Change]) -> Iterator[None]:
        junk = set() if self._approved else {box.name for box in self.link.with_role(*JUNK)}
        junked = {key for key, (old, new) in changes.items() if new.folder in junk - {old.folder}}
        self._journal.intend(operation, self.link.account.name, changes, junked)
        try:
            with self.link.commanding():
                yield
        except Unavailable as error:
            raise Unavailable(
                f"{error.message} Some of {operation.id} may have been carried out.",
                fix="It is safe to make the same call again, or to undo it with `mail_undo`.",
            ) from None

    def _confirmed(
        self, keys: Sequence[int], concerns: Collection[str], *, by_id: bool = False
    ) -> dict[int, Located]:
        """Those in scope whose place the server confirms, as they are at this moment."""
        try:
            messages, doubtful = self._ask_server(keys, concerns, by_id)
        except MailboxChanged:
            doubtful = True
        if doubtful:
            self.link.catch_up()
            messages, _ = self._ask_server(keys, concerns, by_id)
        if len(messages) < len(keys) and self.link.account.state().missing:
            raise Unavailable(
                "The server is rebuilding its mailboxes, and some of this mail is not back yet.",
                fix="Try again when it has finished.",
            )
        return messages

    def _ask_server(
        self, keys: Sequence[int], concerns: Collection[str], by_id: bool
    ) -> tuple[dict[int, Located], bool]:
        link = self.link
        link.load_boxes()
        believed = self._in_scope(keys)
        concerned = [link.boxes[name] for name in concerns if name in link.boxes]
        labels = {box.name for box in concerned if box.kind == "label"}
        if any(box in link.stripping for box in concerned):
            every = {box.name for box in link.labels}
            labels.update(*(every & message.filing.labels for message in believed.values()))
            for folder, uids in by_folder(believed).items():
                filed = held(folder, uids.values())
                labels.update(link.session(folder).possible_labels(filed, every))
        for name in labels - self._labels_seen:
            link.look(link.boxes[name])
            self._labels_seen.add(name)
        present = link.confirm(believed, by_id=by_id)
        # Mail that another client has copied to one of these still shows in its old folder.
        for box in concerned:
            if box.role in ("trash", "drafts"):
                link.look(box)
        messages = self._in_scope(keys)
        elsewhere = {
            key: now
            for key, now in messages.items()
            if key not in believed or _place(now) != _place(believed[key])
        }
        present = (present - elsewhere.keys()) | link.confirm(elsewhere, by_id=by_id)
        messages = {key: now for key, now in messages.items() if key in present}
        # The mirror holds everything, so it cannot confirm that a message is in no folder.
        unfiled = any(now.folder.kind == "mirror" for now in messages.values())
        return messages, unfiled or len(messages) < len(believed)

    def _in_scope(self, keys: Sequence[int]) -> dict[int, Located]:
        with self.link.account.view() as view:
            return locate(view.db, visible(view.including(self._departed), keys))


def _place(message: Located) -> tuple[int, int | None]:
    return message.folder.id, message.uids.get(message.folder)
