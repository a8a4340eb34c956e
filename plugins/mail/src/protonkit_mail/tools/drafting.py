"""mail_draft, mail_reply and mail_forward."""

import json
from contextlib import suppress
from typing import Annotated

from pydantic import BeforeValidator, Field

from protonkit.plugin import Call, InvalidInput, Json
from protonkit_mail.accounts import Mail
from protonkit_mail.drafts.wishes import FileSource, Wishes
from protonkit_mail.tools.parameters import MessageId

MAX_BODY_CHARS = 50_000
MAX_LINE_CHARS = 2_000


def _as_source(given: object) -> object:
    """A command line has only text: a path, or the same JSON as a model gives."""
    if not isinstance(given, str):
        return given
    with suppress(ValueError, RecursionError):
        if given.startswith("{"):
            return json.loads(given)
    return {"path": given}


Line = Annotated[str, Field(max_length=MAX_LINE_CHARS)]
People = list[Line] | None
Text = Annotated[str | None, Field(max_length=MAX_BODY_CHARS, description="Plain text.")]
Html = Annotated[str | None, Field(max_length=MAX_BODY_CHARS, description="Only for formatting.")]
Sender = Annotated[Line | None, Field(description="One of the identities in `status`.")]
Attachments = Annotated[
    list[Annotated[FileSource, BeforeValidator(_as_source)]] | None,
    Field(
        description="Each is {id, index} of a message's attachment, {path} in the save folder "
        "(`drive_save` puts a Drive file there), or {base64, name}."
    ),
]


def draft(
    mail: Mail,
    call: Call,
    id: Annotated[str | None, Field(description="A draft to edit.")] = None,
    account: Annotated[str | None, Field(description="If there are several.")] = None,
    to: People = None,
    cc: People = None,
    bcc: People = None,
    subject: Line | None = None,
    body: Text = None,
    html: Html = None,
    attachments: Attachments = None,
    sender: Sender = None,
) -> Json:
    """Save a new draft, or edit one. Nothing is sent: the user does that in their mail app.

    In an edit, a field left out stays, and one given is replaced whole: list the attachments to
    keep by the draft's id and index. The result has the draft's new `id`.
    """
    from protonkit_mail.drafts import deriving, files, storing
    from protonkit_mail.drafts.original import Original

    wishes = Wishes(to, cc, bcc, subject, body, html, attachments, sender)
    held = Original.find(mail, id) if id else None
    owner = held.account if held else storing.account_for(mail, account, sender)
    if owner not in mail.choose(account):
        raise InvalidInput(f"That draft is in {owner.name!r}.", fix="Leave out `account`.")
    if not held and not any(wishes):
        raise InvalidInput("The draft would be empty.", fix="Give `to`, `subject` or `body`.")
    storing.require_drafts(owner)
    given = files.gather(mail, call, attachments or ())
    if not held:
        return storing.store(mail, owner, deriving.new(owner, wishes, given))
    edited, key = deriving.edit(held, wishes, given), held.stored.key
    del held  # Its bytes are not needed while the new version's are written and read back.
    return storing.store(mail, owner, edited, replaces=key)


def reply(
    mail: Mail,
    call: Call,
    id: MessageId,
    body: Text = None,
    reply_all: bool = False,
    quote: Annotated[bool, Field(description="Put the original below.")] = False,
    to: Annotated[People, Field(description="In place of the derived ones.")] = None,
    cc: People = None,
    bcc: People = None,
    html: Html = None,
    attachments: Attachments = None,
    sender: Sender = None,
) -> Json:
    """Draft a reply. Nothing is sent. Recipients, sender and subject are derived, and returned.

    A reply to the user's own sent mail goes to its recipients.
    """
    from protonkit_mail.drafts import deriving, files, storing
    from protonkit_mail.drafts.original import Original

    original = Original.find(mail, id, header_only=not quote)
    owner, key = original.account, original.stored.key
    storing.require_drafts(owner)
    wishes = Wishes(to, cc, bcc, None, body, html, attachments, sender)
    given = files.gather(mail, call, attachments or ())
    answer = deriving.reply(original, wishes, given, to_all=reply_all, quote=quote)
    return storing.store(mail, owner, answer, answers=key)


def forward(
    mail: Mail,
    call: Call,
    id: MessageId,
    to: People = None,
    body: Annotated[Text, Field(description="A note above the original.")] = None,
    cc: People = None,
    bcc: People = None,
    html: Html = None,
    attachments: Attachments = None,
    sender: Sender = None,
) -> Json:
    """Draft a forward, with the original's whole text and attachments. Nothing is sent."""
    from protonkit_mail.drafts import deriving, files, storing
    from protonkit_mail.drafts.original import Original

    original = Original.find(mail, id)
    owner = original.account
    storing.require_drafts(owner)
    wishes = Wishes(to, cc, bcc, None, body, html, attachments, sender)
    passed_on = deriving.forward(original, wishes, files.gather(mail, call, attachments or ()))
    del original  # As in `draft`.
    return storing.store(mail, owner, passed_on)
