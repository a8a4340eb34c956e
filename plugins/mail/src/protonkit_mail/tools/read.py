"""mail_read and mail_thread."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from protonkit.kit.paging import PAGE_CHARS, fitting, make_cursor, read_cursor, to_json, window
from protonkit.plugin import Json
from protonkit_mail.accounts import Mail
from protonkit_mail.index.content import attachment_names, files_of
from protonkit_mail.index.view import Stored
from protonkit_mail.originals import fetch_original
from protonkit_mail.selection import find_messages, notice
from protonkit_mail.tools.parameters import Cursor, MessageId
from protonkit_mail.tools.rows import bounded, first_of, summary

LIST_CHARS = 3_000
THREAD_PAGE = 100
THREAD_BODY_CHARS = 8_000
QUOTABLE = 50
"""How many earlier messages a quote is compared with."""
CUT = "Give `mail_read` a message's `next_offset` for the rest of it."


def read(
    mail: Mail,
    id: MessageId,
    offset: Annotated[int, Field(ge=0, description="The last `next_offset`.")] = 0,
    max_chars: Annotated[int, Field(ge=1)] = 20_000,
    format: Annotated[
        Literal["text", "html", "headers"], Field(description="`html` has long links whole.")
    ] = "text",
) -> Json:
    """Read one message, with its attachment list and any invitation or receipt parsed.

    It stays unread.
    """
    with mail.views() as views:
        [message] = find_messages(views, [id])
    head = message.head
    result = summary(mail, message) | {"message_id": bounded(head.get("message_id", ""))}
    for field, addresses in head.items():
        if field in ("to", "cc", "bcc", "reply_to") and isinstance(addresses, list):
            result[field] = first_of(addresses, len(fitting(map(bounded, addresses), LIST_CHARS)))
    files = [
        {"index": index, "name": name, "type": type, "size": size, "embedded": embedded}
        for index, name, type, size, embedded in files_of(head)
    ]
    result |= {"attachments": fitting(files, 5 * LIST_CHARS), "receipt": head.get("receipt")}
    if calendar := head.get("calendar"):
        from protonkit.kit.ical import read_invitation

        result["invitation"] = read_invitation(calendar, mail.context.zone)
    text = message.body() if format == "text" else _as_sent(mail, message, format)
    room = max(LIST_CHARS, PAGE_CHARS - len(to_json(result)))
    result["body"], result["next_offset"] = window(text, offset, max_chars, room)
    if result["next_offset"]:
        result["total_chars"] = len(text)
    remarks = [head.get("flaw", "")]
    if head.get("hidden_text"):
        left_out = ", left out here" if format == "text" else ""
        remarks.append(f"The HTML holds text hidden from the reader{left_out}.")
    if unlisted := len(files) - len(result["attachments"]):
        remarks.append(f"{unlisted} more attachments follow these, with the next indexes.")
    return result | {"notice": notice([message.view], *remarks)}


def _as_sent(mail: Mail, message: Stored, format: str) -> str:
    from protonkit.kit import mime

    parsed = mime.parse(fetch_original(mail.accounts[message.view.account], message.key))
    return parsed.header_text if format == "headers" else parsed.html or parsed.body


def thread(mail: Mail, id: MessageId, cursor: Cursor = None) -> Json:
    """Read a whole conversation, from any of its messages: oldest first, repeated quotes folded."""
    after = tuple(read_cursor(cursor, id)) if cursor else ()
    with mail.views() as views:
        [message] = find_messages(views, [id])
        members: list[Any] = message.view.execute(
            "SELECT ts, id FROM visible WHERE thread = ? ORDER BY 1, 2", (message.thread,)
        ).fetchall()
        start = sum(member <= after for member in members)
        first = max(0, start - QUOTABLE)
        loaded = message.view.stored([row for _, row in members[first : start + THREAD_PAGE]])
    rows = fitting(_thread_rows(mail, loaded, start - first))
    end = start + len(rows)
    cut = CUT if any(row["next_offset"] for row in rows) else ""
    return {
        "total": len(members),
        "subject": bounded(message.head.get("subject", "")),
        "messages": rows,
        "next_cursor": make_cursor(list(members[end - 1]), id) if end < len(members) else None,
        "notice": notice([message.view], cut),
    }


def _thread_rows(mail: Mail, messages: Sequence[Stored], start: int) -> Iterator[Json]:
    from protonkit_mail.message.quotes import fold_quotes

    earlier = [message.body() for message in messages[:start]]
    for message in messages[start:]:
        row, body = summary(mail, message), message.body()
        del row["subject"]
        row["to"] = first_of(message.head.get("to", ()), 5)
        row["cc"] = first_of(message.head.get("cc", ()), 5)
        row["attachments"] = first_of(attachment_names(message.head), 10)
        folded = fold_quotes(body, earlier[-QUOTABLE:])
        row["body"], row["next_offset"] = window(folded, 0, THREAD_BODY_CHARS)
        earlier.append(body)
        yield row
