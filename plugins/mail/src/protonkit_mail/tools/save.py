"""mail_save."""

from io import BytesIO
from typing import Annotated

from pydantic import Field

from protonkit.plugin import Blob, Call, InvalidInput, Json, Result
from protonkit_mail.accounts import Mail
from protonkit_mail.tools.parameters import AccountName, Cursor


def save(
    mail: Mail,
    call: Call,
    id: Annotated[str | None, Field(description="From `mail_search`.")] = None,
    index: Annotated[
        int | None, Field(description="An attachment. Default: the whole message, as .eml.")
    ] = None,
    name: Annotated[
        str | None, Field(description="A new file's name; with `query`, a subfolder.")
    ] = None,
    query: Annotated[
        str | None, Field(description="In place of `id`: save the attachments of every hit.")
    ] = None,
    inline: Annotated[
        bool, Field(description="Return the file (5 MB at most) instead of saving it.")
    ] = False,
    account: AccountName = None,
    cursor: Cursor = None,
) -> Json | Result:
    """Save an attachment, a message, or all attachments that match a query, to the save folder.

    Nothing is overwritten. Programs and macro files are refused.
    """
    if id and not query:
        return _save_one(mail, call, id, index, name, inline)
    if not query or id or index is not None or inline:
        raise InvalidInput(
            "Give either `id` or `query`.", fix="`index` and `inline` go only with `id`."
        )
    from protonkit_mail.saving.batch import save_matching

    return save_matching(mail, call, query, account, name or "", cursor)


def _save_one(
    mail: Mail, call: Call, id: str, index: int | None, name: str | None, inline: bool
) -> Json | Result:
    from protonkit.kit.saving import for_inline, require_document
    from protonkit_mail.drafts.original import Original, damage_notice
    from protonkit_mail.saving.names import telling_name

    original = Original.find(mail, id)
    notice = ""
    if index is None:
        data, media_type, suggested = original.raw, "message/rfc822", telling_name(original)
    else:
        file = original.attachment(index)
        data, media_type, suggested = file.data(), file.type, file.name
        notice = damage_notice([file.name] if file.damaged else [])
    if not inline:
        return call.save_folder.save(data, suggested, name=name).fields() | {"notice": notice}
    require_document(BytesIO(), suggested)  # Another `name` does not make it a document.
    name = for_inline(data, name or suggested)
    return Result(
        {"name": name, "size": len(data), "notice": notice}, [Blob(data, media_type, name)]
    )
