"""mail_attachment."""

from functools import partial
from typing import Annotated

from pydantic import Field

from protonkit.documents import (
    DEFAULT_CHARS,
    Find,
    MaxChars,
    Offset,
    Page,
    Password,
    Request,
    labelled,
    present,
    reader_for,
)
from protonkit.plugin import NotFound, Result
from protonkit_mail.accounts import Account, Mail
from protonkit_mail.attachments.files import known_document
from protonkit_mail.index.content import files_of
from protonkit_mail.originals import fetch_original
from protonkit_mail.selection import find_messages
from protonkit_mail.tools.parameters import MessageId
from protonkit_mail.tools.rows import bounded


def attachment(
    mail: Mail,
    id: MessageId,
    index: Annotated[int | None, Field(description="From `mail_read`. Default: the first.")] = None,
    offset: Offset = 0,
    max_chars: MaxChars = DEFAULT_CHARS,
    page: Page = None,
    find: Find = None,
    password: Password = None,
) -> Result:
    """Read an attachment: documents as text, pictures and scans as images."""
    with mail.views() as views:
        [message] = find_messages(views, [id])
        files = sorted(files_of(message.head), key=lambda file: file.embedded)
        chosen = next((file for file in files if index in (None, file.number)), None)
        if not files:
            raise NotFound("The message has no attachments.")
        if chosen is None:
            raise NotFound(
                "The message has no such attachment.",
                fix=f"Give an `index` from 1 to {len(files)}.",
            )
        number, name, media_type, size, _ = chosen
        known = known_document(message.view.db, message.row, number)
    result = present(
        mail.context.shared(reader_for),
        Request(offset, max_chars, page, find, password),
        name=name,
        media_type=media_type,
        load=partial(_load, mail.accounts[message.view.account], message.key, number),
        cache_key=("mail", message.key, message.received, message.size, number, name, size),
        known=known,
    )
    return Result({"index": number, **result.data, "name": bounded(name)}, result.blobs)


def _load(account: Account, key: int, number: int) -> tuple[bytes, str]:
    from protonkit.kit import mime

    for file in mime.parse(fetch_original(account, key)).attachments:
        if file.index == number:
            return file.data(), labelled(file.type, file.charset)
    raise NotFound("The message has changed on the server.", fix="Read it again in a minute.")
