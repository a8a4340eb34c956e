"""Changing messages that were named one by one, and reporting on any change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from protonkit.plugin import Json, ProtonkitError
from protonkit_mail.accounts import Mail
from protonkit_mail.changes.actions import (
    FLAGGING,
    check_target,
    intent_for,
    junk_folders,
    resolve_target,
)
from protonkit_mail.changes.filing import Outcome
from protonkit_mail.changes.journal import Journal, Operation, TooMuchJunked
from protonkit_mail.changes.link import require_writable
from protonkit_mail.changes.writer import GONE, writing
from protonkit_mail.index.schema import public_id
from protonkit_mail.selection import find_messages

SHOWN_IDS = 50
PURGE = "The provider may empty Trash and Spam by itself, often after 30 days. Undo before then."


def organize(
    mail: Mail, ids: Sequence[str], action: str, target: str | None, *, dry_run: bool
) -> Json:
    check_target(action, target)
    with mail.views() as views:
        messages = {message.key: message for message in find_messages(views, ids)}
        junk = junk_folders(views)
    keys = defaultdict(list)
    for key, message in messages.items():
        keys[message.view.account].append(key)
    # Whatever can be refused is refused before any account is changed.
    targets = {}
    for name in keys:
        require_writable(mail.accounts[name])
        targets[name] = resolve_target(mail.accounts[name], action, target)
    bound = [(one, targets[one.view.account]) for one in messages.values()]
    junked = sum(
        (one.view.account, folder) in junk and not (one.folder and one.folder.name == folder)
        for one, folder in bound
    )
    journal = Journal(mail.context)
    if not journal.may_junk(junked):
        raise TooMuchJunked
    operation = None if dry_run else journal.new(action, target=next(iter(targets.values())))
    outcome = Outcome()
    for name, some in keys.items():
        try:
            with writing(mail.accounts[name], moves_mail=action not in FLAGGING) as writer:
                intent = intent_for(writer.link, action, targets[name], some)
                outcome.add(writer.change(operation, some, intent))
        except ProtonkitError as error:
            if not outcome.changed:
                raise
            outcome.left |= dict.fromkeys(some, str(error))  # Another account's changes stand.
    result = report(operation if outcome.changed else None, outcome)
    if dry_run:
        return result | {"changed": 0, "would_change": len(outcome.changed), "dry_run": True}
    return result | {"notice": PURGE if junked and outcome.changed else ""}


@contextmanager
def keeping(outcome: Outcome, notices: list[str]) -> Iterator[None]:
    """Once mail has changed, a failure is a notice: an error would hide the count."""
    try:
        yield
    except ProtonkitError as error:
        if not outcome.changed:
            raise
        notices.append(f"It stopped early. {error.message} {error.fix}")


def report(operation: Operation | None, outcome: Outcome) -> Json:
    """Counts of what the server confirmed, and why anything was left alone."""
    reasons = defaultdict(list)
    for key, reason in outcome.left.items():
        reasons[reason].append(key)
    return {
        "operation": operation and operation.id,
        "changed": len(outcome.changed),
        "already": len(outcome.already) or None,
        "left_alone": [
            {
                "reason": reason,
                "count": len(keys),
                "ids": [public_id(key) for key in keys[:SHOWN_IDS] if reason != GONE],
            }
            for reason, keys in reasons.items()
        ],
    }
