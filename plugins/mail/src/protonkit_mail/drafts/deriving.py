"""A new draft, an edit, a reply or a forward, from what was asked and from the original."""

import re
from collections.abc import Sequence
from dataclasses import replace

from protonkit.kit.headers import Address, message_ids
from protonkit.kit.html import to_text
from protonkit.kit.mime import Message
from protonkit.kit.text import one_line
from protonkit.plugin import Refused
from protonkit_mail.accounts import Account
from protonkit_mail.drafts.compose import shown_by
from protonkit_mail.drafts.draft import (
    MAX_REFERENCES,
    Draft,
    File,
    is_message_id,
    single_line,
    within_limits,
)
from protonkit_mail.drafts.files import files_of
from protonkit_mail.drafts.original import Original
from protonkit_mail.drafts.people import Identities, distinct, is_among, named_in, typed
from protonkit_mail.drafts.quoting import Body, body_of, forwarded, quoted
from protonkit_mail.drafts.wishes import Wishes
from protonkit_mail.index.entry import SELF_REFERENCE
from protonkit_mail.sender.domains import readable_host

_REPLY = re.compile(r"re ?:", re.IGNORECASE)
_FORWARD = re.compile(r"fwd? ?:", re.IGNORECASE)


def new(account: Account, wishes: Wishes, files: Sequence[File]) -> Draft:
    identities = Identities(account.settings)
    text = to_text(wishes.html).text if wishes.html and not wishes.body else wishes.body
    return Draft(
        sender=identities.chosen(wishes.sender) if wishes.sender else identities.default,
        to=typed(wishes.to or (), "to"),
        cc=typed(wishes.cc or (), "cc"),
        bcc=typed(wishes.bcc or (), "bcc"),
        subject=single_line(wishes.subject or "", "`subject`"),
        text=text,
        html=wishes.html or None,
        files=files,
    )


def edit(original: Original, wishes: Wishes, files: Sequence[File]) -> Draft:
    if original.role != "drafts":
        raise Refused(
            "That message is not in Drafts, so it cannot be edited.",
            fix="Each edit gives the draft a new `id`: use the latest, or search in:drafts.",
        )
    draft, held = new(original.account, wishes, files), original.message
    for field in ("to", "cc", "bcc"):
        if getattr(wishes, field) is None:
            setattr(draft, field, named_in(held, field.title(), draft.notices))
    if not wishes.sender:
        draft.sender = next(iter(named_in(held, "From", draft.notices)), draft.sender)
    if wishes.subject is None:
        draft.subject = held.subject
    # Text and HTML change together: Proton keeps only the HTML, so an old one would win.
    if wishes.body is None and not wishes.html:
        draft.text, draft.html = body_of(held)
        if wishes.html == "":
            draft.html = None
    draft.files = [*_kept_files(held, draft, everything=wishes.attachments is None), *files]
    answered = _usable_ids(message_ids(held.header("In-Reply-To")))
    return replace(
        draft,
        reply_to=[one for one in named_in(held, "Reply-To", []) if one.email != draft.sender.email],
        message_id="".join(_usable_ids([held.message_id])),
        in_reply_to="".join(answered[:1]),
        references=_usable_ids(held.references)[-MAX_REFERENCES:],
    )


def reply(
    original: Original, wishes: Wishes, files: Sequence[File], *, to_all: bool, quote: bool
) -> Draft:
    if original.role == "drafts":
        raise Refused("That message is a draft.", fix="Edit it with `mail_draft`.")
    draft, parent = _answer(original, wishes, files, _REPLY, "Re:"), original.message
    if not is_message_id(parent.message_id):
        raise Refused(
            "The message has no usable Message-ID, so a reply cannot refer to it.",
            fix="Write a new message with `mail_draft`.",
        )
    _address_reply(draft, original, to_all)
    if quote:
        draft.text, draft.html = quoted(_note(draft), parent, original.date)
        pictures = shown_by(draft.html, files_of(parent))
        draft.files = [*pictures, *(file for file in files if file not in pictures)]
        _warn_if_inexact(draft)
    earlier = [one for one in _usable_ids(parent.references) if one != parent.message_id]
    draft.in_reply_to = parent.message_id
    draft.references = [*earlier, parent.message_id][-MAX_REFERENCES:]
    return draft


def forward(original: Original, wishes: Wishes, files: Sequence[File]) -> Draft:
    draft = _answer(original, wishes, files, _FORWARD, "Fwd:")
    draft.text, draft.html = forwarded(_note(draft), original.message, original.date)
    draft.files = [*within_limits(files_of(original.message)), *files]
    _warn_if_inexact(draft)
    if original.stored.head.get("hidden_text"):
        draft.notices.append("The original's HTML has hidden text, which goes along, still hidden.")
    return draft


def _answer(
    original: Original, wishes: Wishes, files: Sequence[File], known: re.Pattern[str], prefix: str
) -> Draft:
    draft = new(original.account, wishes, files)
    subject = original.message.subject
    draft.subject = draft.subject or (subject if known.match(subject) else f"{prefix} {subject}")
    draft.subject = draft.subject.strip()
    if not wishes.sender:
        fields = ["From"] if original.was_sent else ["To", "Cc", "Bcc", "Delivered-To", "From"]
        people = [one for field in fields for one in original.message.addresses(field)]
        if identity := Identities(original.account.settings).first_of(people):
            draft.sender = identity
        elif used := _address_used(original):
            draft.notices.append(
                f"The original used {one_line(used, 100)}, which is not a configured identity, "
                f"so this draft is from {draft.sender.email}."
            )
    return draft


def _address_used(original: Original) -> str:
    """The user's address in a message, even if it is an alias that the config does not name."""
    people = original.message.addresses("From" if original.was_sent else "Delivered-To")
    return people[0].email if people else ""


def _address_reply(draft: Draft, original: Original, to_all: bool) -> None:
    own = {*original.account.settings.own_addresses, _address_used(original)}

    def others(field: str) -> list[Address]:
        people = named_in(original.message, field, draft.notices)
        return [one for one in people if not is_among(one, own)]

    if not draft.to:
        fields = ("To", "Cc") if original.was_sent else ("Reply-To", "From", "Sender")
        draft.to = distinct(next(filter(None, map(others, fields)), ()))
        if not draft.to:
            raise Refused(
                "There is nobody but the user to reply to. Received mail can forge their address.",
                fix="Name the recipients in `to`.",
            )
        if not original.was_sent:
            _warn_if_diverted(draft, original.message)
    copied = [*others("To"), *others("Cc")] if to_all else []
    draft.cc = distinct([*copied, *draft.cc], without=[*draft.to, *draft.bcc])


def _warn_if_diverted(draft: Draft, parent: Message) -> None:
    author = parent.sender.email if parent.sender else ""
    domain = readable_host(author)
    if elsewhere := [one.email for one in draft.to if readable_host(one.email) != domain]:
        draft.notices.append(
            f"Check the recipient: the message's Reply-To or Sender leads to {elsewhere[0]}, on "
            f"another domain than its author, {one_line(author, 100) or 'who has no address'}."
        )


def _warn_if_inexact(draft: Draft) -> None:
    if "\ufffd" in (draft.html or draft.text or ""):
        draft.notices.append("Some characters of the original are damaged, and show as \ufffd.")


def _kept_files(held: Message, draft: Draft, *, everything: bool) -> list[File]:
    """A new list of attachments replaces the old, but not the pictures within the text."""
    files = list(files_of(held))
    if everything:
        return files
    pictures = shown_by(draft.html, files)
    listed = {file.data for file in draft.files}
    if dropped := [file.name for file in files if file not in pictures and file.data not in listed]:
        draft.notices.append(f"No longer attached: {one_line(', '.join(dropped), 500)}.")
    return [file for file in pictures if file not in draft.files]


def _note(draft: Draft) -> Body:
    return Body(draft.text or "", draft.html)


def _usable_ids(ids: Sequence[str]) -> list[str]:
    """Not Bridge's own: sending a message that refers to a draft by one deletes that draft."""
    return [one for one in ids if is_message_id(one) and not one.endswith(SELF_REFERENCE)]
